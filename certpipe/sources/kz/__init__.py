"""Kazakhstan: the REST API of the Synergy platform behind techreg.gov.kz."""

from functools import cached_property

from certpipe.language import tr
from certpipe.model.document import Document, Kind
from certpipe.model.errors import SettingsError
from certpipe.model.fetch import Fetcher
from certpipe.model.finding import Exam
from certpipe.model.lookup import Search
from certpipe.model.partitioning import BY_BODY
from certpipe.model.source import Dictionary, Source
from certpipe.sources.kz import doctor, parser
from certpipe.sources.kz.client import SynergyClient
from certpipe.sources.kz.field_map import FieldMap, load_field_map
from certpipe.sources.kz.protocol import KzSettings
from certpipe.sources.kz.vocabulary import ALMATY, searched_digits, typed_body


class Kazakhstan(Source):
    name = "kz"
    title = tr("Kazakhstan (Synergy API)")
    country = "KZ"
    zone = ALMATY
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE, Kind.IDENTIFICATION_ACT)
    partitioning = BY_BODY
    revision = 5
    settings_type = KzSettings
    settings: KzSettings

    @cached_property
    def field_map(self) -> FieldMap:
        return load_field_map(self.settings.field_map)

    @classmethod
    def body_code(cls, typed: str) -> str:
        return typed_body(typed)

    def require_settings(self) -> None:
        if not self.settings.token:
            raise SettingsError(
                tr(
                    "The Kazakh registry needs a token. Set CERTPIPE_KZ__TOKEN to a whole Authorization value that "
                    "you are entitled to use: the word Basic, a space, and the base64 of login:password."
                )
            )
        _ = self.field_map  # a wrong map is reported before the first request

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        return (
            [[Search(kind, text) for kind in (Kind.CERTIFICATE, Kind.DECLARATION)]]
            if (text := searched_digits(key))
            else []
        )

    def connect(self, fetcher: Fetcher) -> SynergyClient:
        return SynergyClient(fetcher, self.settings, self.field_map)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam))

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        return parser.parse(kind, source_id, row, card, dictionary, self.field_map)

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        return self.parse(kind, source_id, row, b"", dictionary)
