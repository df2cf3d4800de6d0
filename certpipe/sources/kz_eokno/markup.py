"""Reads the register's page, its partial updates and its cards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser, LexborNode

from certpipe.language import tr
from certpipe.model.fetch import Blocked, Reply, SessionLost, Transient, Unrecognised
from certpipe.sources.kz.vocabulary import NUMBER, meaning_of
from certpipe.sources.kz_eokno.protocol import TABLE, VIEW_STATE

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_COUNT = re.compile(r"(?:rowCount|totalRecords)\"?\s*:\s*(\d+)")


class Column(NamedTuple):
    heading: str
    meaning: str
    filter: str  # the name of its input; JSF numbers these anew with each release of the page


class Line(NamedTuple):
    key: str
    cells: dict[str, str]  # by heading


@dataclass(frozen=True, slots=True)
class Table:
    lines: Sequence[Line] = ()
    total: int | None = None
    view_state: str = ""
    columns: Sequence[Column] = ()


class PageSizeRefused(Exception):
    """JSF answered with an exception of its own, as PrimeFaces does to a size that its menu does not offer."""


def read_register(reply: Reply) -> Table:
    page = _page(reply)
    state = page.css_first(f'input[name="{VIEW_STATE}"]')
    table = page.css_first(f'[id="{TABLE}"]') or page.root
    columns = _columns(table) if table else []
    if not (state and table and columns):
        if re.search(rb"captcha|challenge", reply.body, re.IGNORECASE):
            raise Blocked(tr("blocked by a challenge page"))
        raise Unrecognised(
            tr("the page has no table of the register; the old site may have closed ({reply})", reply=reply)
        )
    if not any(column.meaning == "number" for column in columns):
        raise Unrecognised(tr("no heading of the table names the registration number"))
    scripts = " ".join(script.text() for script in page.css("script"))
    return Table(_lines(table, columns), _count(scripts), state.attributes.get("value") or "", columns)


def read_update(reply: Reply, columns: Sequence[Column], *, size_is_unproven: bool = False) -> Table:
    """JSF says that a session is gone in several ways, most of them with status 200."""
    if 300 <= reply.status < 400 or reply.status == 401 or b"ViewExpired" in reply.body:
        raise SessionLost
    reply.expect_ok()
    if b"<partial-response" not in reply.body[:1000]:
        if VIEW_STATE.encode() in reply.body:
            raise SessionLost
        raise Unrecognised(tr("not a partial response ({reply})", reply=reply))
    try:
        root = ElementTree.fromstring(_NOT_XML.sub(" ", _decoded(reply.body)).strip())
    except ElementTree.ParseError:
        raise Unrecognised(tr("the partial response is not whole XML ({reply})", reply=reply)) from None
    if root.find(".//redirect") is not None:
        raise SessionLost
    if root.find(".//error") is not None:
        if size_is_unproven:
            raise PageSizeRefused
        raise Transient(tr("the page failed with an exception of its own"))
    updates = {update.get("id", ""): update.text or "" for update in root.iter("update")}
    if TABLE not in updates:
        raise SessionLost  # a view that was rebuilt knows nothing of our table
    markup = updates[TABLE]
    table = LexborHTMLParser(markup if "<table" in markup.partition("<tr")[0] else f"<table>{markup}</table>")
    assert table.root
    said = [each.text or "" for each in root.iter() if each.tag in ("extension", "eval")]
    total = _count(" ".join([*said, *(script.text() for script in table.css("script"))]))
    state = next((text for name, text in updates.items() if VIEW_STATE in name), "")
    return Table(_lines(table.root, columns), total, state.strip(), columns)


def card_lines(body: bytes) -> list[tuple[str, str]]:
    """The labels and values of a card, in order."""
    page = LexborHTMLParser(_decoded(body))
    table = page.css_first('[id="reportDataForm:reportDataPG"]') or page.root
    lines = []
    for row in table.css("tr") if table else ():
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        for label, value in zip(cells[::2], cells[1::2], strict=False):
            if value.tag == "td" and not label.css_first("tr") and (name := _heading(label)):
                lines.append((name, _text(value)))
    return lines


def read_card(reply: Reply) -> bytes | None:
    if reply.status == 404:
        return None
    if 300 <= reply.status < 400 or reply.status == 401 or b"ViewExpired" in reply.body:
        raise SessionLost
    page = _page(reply)
    if page.css_first(f'[id="{TABLE}"]'):
        raise SessionLost  # it was sent back to the register, whose rows are other documents
    # The layout is a guess. A page in another one is still a card if it shows a number, and is archived for a replay.
    if not (any(meaning_of(label) for label, _ in card_lines(reply.body)) or NUMBER.search(page.text(separator=" "))):
        raise Unrecognised(
            tr("the card has no known label ({reply}); CERTPIPE_KZ_EOKNO__CARDS=false reads rows alone", reply=reply)
        )
    return reply.body


def _page(reply: Reply) -> LexborHTMLParser:
    reply.expect_ok()
    return LexborHTMLParser(_decoded(reply.body))


def _decoded(body: bytes) -> str:
    return body.decode("utf-8-sig", "replace")


def _columns(table: LexborNode) -> list[Column]:
    """The headings, and the filters, which may stand in a row of their own."""
    rows = [cells for row in table.css("tr") if (cells := [cell for cell in row.iter() if cell.tag == "th"])]
    if not rows:
        return []
    heads = max(rows, key=lambda cells: sum(bool(meaning_of(_heading(cell))) for cell in cells))
    columns: list[Column] = []
    for place, head in enumerate(heads):
        inputs = (row[place].css_first('[name$=":filter"]') for row in rows if len(row) == len(heads))
        name = next((found.attributes.get("name") or "" for found in inputs if found), "")
        heading = _heading(head)
        if not heading or any(column.heading == heading for column in columns):
            heading = f"{heading} #{place + 1}".strip()
        columns.append(Column(heading, meaning_of(heading), name))
    return columns


def _lines(table: LexborNode, columns: Sequence[Column]) -> list[Line]:
    lines = []
    for row in table.css("tr"):
        cells = [cell for cell in row.iter() if cell.tag == "td"]
        if key := row.attributes.get("data-rk"):
            if len(cells) != len(columns):
                raise Unrecognised(
                    tr(
                        "a row and the headings differ in width: {cells} and {headings}",
                        cells=len(cells),
                        headings=len(columns),
                    )
                )
            lines.append(Line(key, {column.heading: _text(cell) for column, cell in zip(columns, cells, strict=True)}))
        elif "data-ri" in row.attributes or len(cells) == len(columns) > 1:
            raise Unrecognised(tr("a row has no data-rk"))
    return lines


def _heading(cell: LexborNode) -> str:
    title = cell.css_first(".ui-column-title")
    return " ".join((title or cell).text().split()).rstrip(": ")


def _text(cell: LexborNode) -> str:
    for title in cell.css(".ui-column-title, script"):  # a table that reflows repeats the heading in each cell
        title.decompose()
    for line_break in cell.css("br"):
        line_break.replace_with(" ")
    return cell.text().strip()


def _count(text: str) -> int | None:
    found = _COUNT.search(text)
    return int(found[1]) if found else None
