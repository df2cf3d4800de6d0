"""Belarus: the register that BelGISS keeps."""

import re
from typing import Any
from zoneinfo import ZoneInfo

from certpipe.language import tr
from certpipe.model.document import Document, Kind
from certpipe.model.errors import Unreadable
from certpipe.model.fetch import Fetcher, load_json
from certpipe.model.finding import Exam
from certpipe.model.lookup import Search
from certpipe.model.partitioning import BY_BODY
from certpipe.model.source import Dictionary, Source
from certpipe.sources.by import doctor, numbers
from certpipe.sources.by.client import BelgissClient
from certpipe.sources.by.protocol import CARD_PAGE, DETAILS, BySettings, details_of
from certpipe.sources.eec.mapping import to_document
from certpipe.sources.eec.notation import plain

_SHOWN_IN_A_ROW = {
    "docId": "docId",
    "certdecltr_DocStartDate": "docStartDate",
    "certdecltr_DocValidityDate": "docValidityDate",
    "certdecltr_DocStatusDetails": "docStatusDetails",
}


class Belarus(Source):
    name = "by"
    title = tr("Belarus (BelGISS)")
    country = "BY"
    zone = ZoneInfo("Europe/Minsk")
    kinds = (Kind.DECLARATION, Kind.CERTIFICATE)
    partitioning = BY_BODY
    revision = 3
    rows_suffice = True
    one_id_space = True
    settings_type = BySettings
    settings: BySettings

    @classmethod
    def page_of(cls, kind: Kind, source_id: str) -> str:
        return CARD_PAGE.format(source_id)

    @classmethod
    def body_code(cls, typed: str) -> str:
        return numbers.typed_body(typed)

    @classmethod
    def body_of(cls, number: str) -> str:
        return numbers.body_of(number)

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        """By the body and the serial, and then by the serial alone. The rest is spaced in many ways."""
        if not key.rpartition(":")[2].startswith("BY112"):
            return []
        body = re.search(r"(?<![\d.])(\d{3}(?:\.\d\d)?)\s*\d{5}$", typed)
        return [[Search(None, text)] for text in (*([f"{body[1]} {key[-5:]}"] if body else []), key[-5:])]

    def connect(self, fetcher: Fetcher) -> BelgissClient:
        return BelgissClient(fetcher, self.settings)

    async def examine(self, exam: Exam) -> None:
        await doctor.examine(exam, self, self.connect(exam))

    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        details = details_of(reply := load_json(card))
        # A member that is gone, or has another shape, is a change of format. One that is blank is only a bad reply.
        if not details and not (isinstance(reply, dict) and DETAILS in reply and not reply[DETAILS]):
            raise Unreadable(tr("the card has no {field}", field=DETAILS))
        document = self._document(source_id, row, details)
        document.doubts += ["the card is empty"] * (not details)
        return document

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        return self._document(source_id, row, {})

    def _document(self, source_id: str, row: bytes, details: dict[str, Any]) -> Document:
        listed: dict[str, Any] = plain(load_json(row or b"{}")) or {}
        from_row = {member: listed[key] for key, member in _SHOWN_IN_A_ROW.items() if key in listed}
        if details:
            from_row.pop("docId", None)  # an honest card may lack its status, but it is known by its own number
        document = to_document(from_row | details, url=CARD_PAGE.format(source_id), country=self.country)
        if not document.body_code and (body := numbers.body_of(document.number)):
            document.body_code = f"BY/112 {body}"
        return document
