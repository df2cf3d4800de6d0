"""Russia: the registers of the Federal Accreditation Service (FSA)."""

from datetime import timedelta
from typing import ClassVar

from certpipe.language import tr
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import SettingsError
from certpipe.model.fetch import Fetcher
from certpipe.model.finding import Exam
from certpipe.model.lookup import Search
from certpipe.model.partitioning import BY_DAY
from certpipe.model.source import Dictionary, Source
from certpipe.sources.ru import doctor, parser, searches
from certpipe.sources.ru.client import FsaClient
from certpipe.sources.ru.protocol import MOSCOW, REGISTERS, SITE, RuSettings


class Russia(Source):
    name = "ru"
    title = tr("Russia (FSA)")
    country = "RU"
    zone = MOSCOW
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE)
    partitioning = BY_DAY
    never_empty = True
    rhythm = timedelta(hours=1)
    revision = 5
    rows_suffice = finds_suffice = True
    sweeps = "unusual"
    id_pattern = "[1-9][0-9]*"
    typical_size: ClassVar = {Kind.DECLARATION: 2700, Kind.CERTIFICATE: 350}  # weekends included
    full_cards = "^(ЕАЭС|ТС)"  # the Union's forms demand an HS code, and the national ones do not
    settings_type = RuSettings
    settings: RuSettings

    def require_settings(self) -> None:
        if not self.settings.password and not self.settings.token:
            raise SettingsError(
                tr(
                    "The Russian registry needs a login. Set CERTPIPE_RU__PASSWORD to the password that the "
                    "registry's own page sends in POST /login (see your browser's network panel), or "
                    "CERTPIPE_RU__TOKEN to a whole Authorization value."
                )
            )

    @classmethod
    def page_of(cls, kind: Kind, source_id: str) -> str:
        return SITE + REGISTERS[kind].page.format(source_id)

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        return searches.searches(key)

    @classmethod
    def status_coded(cls, code: str) -> Status | None:
        return parser.STATUSES.get(int(code)) if code.isdecimal() else None

    def connect(self, fetcher: Fetcher) -> FsaClient:
        return FsaClient(fetcher, self.settings)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam))

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        return parser.parse(kind, source_id, row, card, dictionary)

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        return parser.parse_row(kind, source_id, row, dictionary)
