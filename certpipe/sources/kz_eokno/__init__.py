"""Kazakhstan's old register: the JSF pages of eokno.gov.kz."""

from datetime import timedelta

from certpipe.language import tr
from certpipe.model.document import Document, Kind
from certpipe.model.fetch import Fetcher
from certpipe.model.finding import Exam
from certpipe.model.lookup import Search
from certpipe.model.partitioning import BY_BODY
from certpipe.model.source import Dictionary, Source
from certpipe.sources.kz.vocabulary import ALMATY, searched_digits, typed_body
from certpipe.sources.kz_eokno import doctor, parser
from certpipe.sources.kz_eokno.client import EoknoClient
from certpipe.sources.kz_eokno.protocol import EoknoSettings


class Eokno(Source):
    name = "kz_eokno"
    title = tr("Kazakhstan (old eokno pages)")
    country = "KZ"
    zone = ALMATY
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE)
    partitioning = BY_BODY
    rhythm = timedelta(days=1)
    rank = 1  # the API has the fuller record
    revision = 5
    one_id_space = True
    settings_type = EoknoSettings
    settings: EoknoSettings

    @classmethod
    def body_code(cls, typed: str) -> str:
        return typed_body(typed)

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        return [[Search(None, text)]] if (text := searched_digits(key)) else []

    def connect(self, fetcher: Fetcher) -> EoknoClient:
        return EoknoClient(fetcher, self.settings)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam), self.settings)

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        return parser.parse(source_id, row, card, self.settings.statuses)

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        return self.parse(kind, source_id, row, b"", dictionary)
