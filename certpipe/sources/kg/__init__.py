"""Kyrgyzstan: the registers of the Single Window (SWIS), which can be searched by number and cannot be listed."""

from certpipe.model.document import Document, Kind
from certpipe.model.fetch import Fetcher
from certpipe.model.finding import Exam
from certpipe.model.probing import ProbedSource
from certpipe.model.source import Dictionary
from certpipe.sources.kg import doctor, parser
from certpipe.sources.kg.client import SwisClient
from certpipe.sources.kg.numbering import KyrgyzNumbering, body_code
from certpipe.sources.kg.protocol import BISHKEK, KgSettings


class Kyrgyzstan(ProbedSource):
    name = "kg"
    title = "Kyrgyzstan (SWIS)"
    country = "KG"
    zone = BISHKEK
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE)
    revision = 2
    settings_type = KgSettings
    numbering = KyrgyzNumbering()

    @classmethod
    def body_code(cls, typed: str) -> str:
        return body_code(typed)

    def connect(self, fetcher: Fetcher) -> SwisClient:
        return SwisClient(fetcher)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam))

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        return parser.parse(source_id, row, card)

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        return self.parse(kind, source_id, row, b"", dictionary)
