"""A card, its listing row and the field map, as a document."""

from collections.abc import Callable, Mapping
from urllib.parse import quote

from certpipe.language import tr
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import Unreadable
from certpipe.model.source import Dictionary
from certpipe.sources.kz.assembly import Cell, assemble
from certpipe.sources.kz.field_map import DEFAULTS, IGNORE, FieldMap
from certpipe.sources.kz.form import Field, card_doubts, read_form
from certpipe.sources.kz.protocol import SITE
from certpipe.sources.kz.vocabulary import NUMBER, meaning_of

_PAGE = f"{SITE}/Synergy/#submodule=common&action=open_document&document_identifier="
_SPREAD = ("applicant_tax_id", "manufacturer_tax_id", "regulations", "standards", "hs_codes", "body")  # over fields
_SWITCHES = ("check", "radio")  # "the manufacturer is the applicant" names nobody


def parse(kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary, field_map: FieldMap) -> Document:
    fields = read_form(row, card)
    ids = sources_of(kind, fields, field_map, lambda i: str(dictionary.get(labels_name(kind), i).get("label") or ""))
    cells: dict[str, list[Cell]] = {}
    for name, candidates in ids.items():
        filled = [fields[i].cells for i in candidates if fields[i].cells]
        if filled and name != IGNORE:
            cells[name] = [cell for each in (filled if name in _SPREAD else filled[:1]) for cell in each]
    if not cells:
        raise Unreadable(tr("no field of the record is in the field map; `certpipe doctor kz` proposes one"))
    # A field that was read by its label is reported too, until the operator confirms it in the map.
    unmapped = {i: found.cells[0] for i, found in fields.items() if found.cells and i not in field_map.known[kind]}
    has_term = kind is not Kind.IDENTIFICATION_ACT
    unread = {i: cell for i, cell in unmapped.items() if has_term and i not in ids["registered_on"]}
    document = assemble(cells, field_map.statuses, unread)
    if kind is Kind.IDENTIFICATION_ACT and not document.status_raw:
        document.status = Status.ACTIVE  # the form has neither a status nor an end date: a published act stands
    document.doubts = card_doubts(row, card) if card else []
    document.url = _PAGE + quote(source_id, safe="")
    document.unread_fields = sorted(unmapped)
    return document


def labels_name(kind: Kind) -> str:
    """The dictionary of a register's column labels."""
    return f"{kind} columns"


def sources_of(
    kind: Kind, fields: Mapping[str, Field], field_map: FieldMap, column_label: Callable[[str], str]
) -> dict[str, list[str]]:
    """The ids that hold each meaning: the mapped ones, and failing those, the ones whose label or id says so."""
    mapped = {name: [i for i in ids if i in fields] for name, ids in field_map.ids[kind].items()}
    guessed: dict[str, list[str]] = {}
    for field_id, found in fields.items():
        if field_id in field_map.known[kind] or not found.cells or field_id.startswith(_SWITCHES):
            continue
        label = found.label or column_label(field_id)
        name = meaning_of(label) if label else meaning_of(field_id) or meaning_of(found.caption)
        if not (name or label or mapped["number"]) and NUMBER.fullmatch(found.cells[0].value):
            name = "number"
        if name in DEFAULTS and (name in _SPREAD or not mapped[name]):
            guessed.setdefault(name, []).append(field_id)
    return {name: ids + guessed.get(name, []) for name, ids in mapped.items()}
