"""The shared register of the Eurasian Economic Union, through its open API."""

from zoneinfo import ZoneInfo

from certpipe.language import tr
from certpipe.model.document import Document, Kind
from certpipe.model.errors import Unreadable
from certpipe.model.fetch import Fetcher, load_json
from certpipe.model.finding import Exam
from certpipe.model.lookup import Search
from certpipe.model.partitioning import BY_DAY
from certpipe.model.source import Dictionary, Source
from certpipe.sources.eaeu import doctor
from certpipe.sources.eaeu.client import EaeuClient
from certpipe.sources.eaeu.protocol import CARD_PAGE, EaeuSettings, record_id
from certpipe.sources.eaeu.spellings import spellings
from certpipe.sources.eec.mapping import to_document


class SharedRegister(Source):
    name = "eaeu"
    title = tr("The shared EAEU register")
    country = "RU"
    zone = ZoneInfo("Europe/Moscow")
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE)
    partitioning = BY_DAY
    sweeps = "changed"
    rank = 2
    versioned = True
    revision = 3
    one_id_space = True
    settings_type = EaeuSettings
    settings: EaeuSettings

    @classmethod
    def page_of(cls, kind: Kind, source_id: str) -> str:
        return CARD_PAGE.format(source_id)

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        return [[Search(None, text) for text in spellings(key, typed)]]

    def speaks_for(self) -> tuple[str, ...]:
        """Armenia has no register of its own. The others' documents reach this one late, or never."""
        return tuple({"AM"} & set(self.settings.countries))

    def connect(self, fetcher: Fetcher) -> EaeuClient:
        return EaeuClient(fetcher, self.settings)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam))

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        record = load_json(card)
        if not record_id(record):
            raise Unreadable(tr("the record has no _id"))
        return to_document(record, url=CARD_PAGE.format(source_id))
