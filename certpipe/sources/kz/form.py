"""The fields of one record, from its card and its listing row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from certpipe.language import tr
from certpipe.model.errors import Unreadable
from certpipe.model.fetch import load_json
from certpipe.sources.kz.assembly import Cell

_TABLE_ROW = re.compile(r"-b\d+$")


@dataclass(slots=True)
class Field:
    cells: list[Cell] = field(default_factory=list)  # one for each row of a table; none if it is blank
    label: str = ""
    caption: str = ""  # the text that stands just before it, which may be its label or a heading


def card_object(body: bytes) -> Any:
    """Cards have been seen without their outer braces. Raises ValueError."""
    text = body.removeprefix(b"\xef\xbb\xbf").strip()
    card = load_json(b"{" + text + b"}" if text.startswith(b'"') else text)
    return card[0] if isinstance(card, list) and len(card) == 1 else card


def read_form(row: bytes, card: bytes) -> dict[str, Field]:
    try:
        record, listed = card_object(card or b'{"data":[]}'), load_json(row or b"{}")
    except ValueError:
        raise Unreadable("not JSON") from None
    if not isinstance(record, dict) or not isinstance(record.get("data"), list):
        raise Unreadable(tr("the card has no list of components in `data`"))
    fields: dict[str, Field] = {}
    for component, caption in _components(record["data"]):
        blank = Field([], _text(component.get("label")), caption)
        found = fields.setdefault(_TABLE_ROW.sub("", str(component["id"])), blank)
        if any(cell := Cell(_text(component.get("value")), _text(component.get("key")))):
            found.cells.append(cell)
    # A blank component outranks the row too: the row may be older than the edit that cleared it.
    return {field_id: Field([cell]) for field_id, cell in row_cells(listed).items()} | fields


def card_doubts(row: bytes, card: bytes) -> list[str]:
    """For a card that `read_form` has read."""
    record, listed = card_object(card), load_json(row or b"{}")
    asked, got = (_text(listed.get("dataUUID")) if isinstance(listed, dict) else ""), _text(record.get("uuid"))
    if asked and got and asked != got:
        return [tr("the card is another document's")]
    filled = any(_text(each.get("value")) or _text(each.get("key")) for each, _ in _components(record["data"]))
    return [] if filled else [tr("the card is empty")]


def row_cells(row: Any) -> dict[str, Cell]:
    values, keys = (
        part if isinstance(row, dict) and isinstance(part := row.get(name), dict) else {}
        for name in ("fieldValue", "fieldKey")
    )
    cells = {i: Cell(_text(values.get(i)), _text(keys.get(i))) for i in values | keys}
    return {i: cell for i, cell in cells.items() if any(cell)}


def _components(data: list[Any]) -> Iterator[tuple[dict[str, Any], str]]:
    caption = ""
    for component in data:
        if not isinstance(component, dict):
            continue
        if isinstance(component.get("data"), list):
            yield from _components(component["data"])
        elif component.get("type") == "label":
            caption = _text(component.get("label")) or _text(component.get("value"))
            continue
        elif component.get("id"):
            yield component, caption
        caption = ""


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))
    return "" if value is None or isinstance(value, dict) else str(value).strip()
