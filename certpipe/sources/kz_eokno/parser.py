"""A card and its row, as a document. Both are labelled texts, in any order."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from certpipe.clean.placeholders import meant
from certpipe.language import tr
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import Unreadable
from certpipe.model.fetch import load_json
from certpipe.sources.kz.assembly import Cell, assemble
from certpipe.sources.kz.vocabulary import NUMBER, meaning_of
from certpipe.sources.kz_eokno.markup import card_lines
from certpipe.sources.kz_eokno.protocol import CARD, SITE

_IN_ROWS = ("number", "applicant_name", "manufacturer_name", "product", "status")
_FORMS = {"13.12": Kind.DECLARATION, "01.01": Kind.CERTIFICATE, "05.01": Kind.CERTIFICATE}


def kind_of(word: str, number: str) -> Kind | None:
    if re.search("деклара|declar", word, re.IGNORECASE):
        return Kind.DECLARATION
    if re.search("сертифика|certif", word, re.IGNORECASE):
        return Kind.CERTIFICATE
    parts = NUMBER.fullmatch(number)
    return _FORMS.get(parts["form"]) if parts else None


def parse(source_id: str, row: bytes, card: bytes, statuses: Mapping[str, Status] | None = None) -> Document:
    cells: dict[str, list[Cell]] = {}
    unread: dict[str, Cell] = {}
    for lines in (_lines(row), _lines(card)):
        found: dict[str, list[Cell]] = {}
        for label, text in lines:
            if text and (meaning := meaning_of(label)):
                found.setdefault(meaning, []).append(Cell(text))
            elif text:
                unread[label[:80]] = Cell(text)
        cells |= found
    if card and not found:
        unread["the whole card"] = Cell("")
    if not cells:
        raise Unreadable(tr("no label of the record is known"))
    document = assemble(cells, statuses or {}, unread)
    word = cells.get("kind", [Cell("")])[0].value
    if not kind_of(word, document.number):
        document.warnings.append(
            tr("unknown type of document '{kind_name}', kept among the certificates", kind_name=word[:60])
        )
    if card and not any(text for _, text in lines):
        document.doubts.append("the card is empty")
    elif card and not unread:  # in a layout that we do not know, a label with no text may be a heading
        blank = {meaning_of(label) for label, _ in lines} - found.keys()
        if lacking := [name for name in _IN_ROWS if name in blank and name in cells and meant(cells[name][0].value)]:
            document.doubts.append(f"the card lacks what its row has: {', '.join(lacking)}")
    document.url = f"{SITE}{CARD}?id={quote(source_id, safe='')}"
    document.unread_fields = sorted(unread)
    return document


def _lines(archived: bytes) -> list[tuple[str, str]]:
    """A row is archived as JSON, and stands in for the card where cards are not read."""
    if archived.startswith(b"{"):
        return list(load_json(archived).items())
    return card_lines(archived) if archived else []
