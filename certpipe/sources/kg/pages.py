"""The site's HTML: what a reply means, and the text in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import orjson
from selectolax.lexbor import LexborHTMLParser, LexborNode

from certpipe.clean.number import find_numbers
from certpipe.language import tr
from certpipe.model.fetch import BadReply, Blocked, Reply, Unrecognised
from certpipe.model.listing import Row
from certpipe.model.probing import Hit
from certpipe.sources.kg.protocol import ANY, CARDS

# A search row's columns, by the start of their headings.
COLUMNS = {
    "number": ("регистрационный номер",),
    "status": ("статус",),
    "hs_codes": ("код тн вэд",),
    "product": ("сведения о продукции",),
    "manufacturer": ("изготовитель",),
    "applicant": ("заявитель",),
    "registered": ("дата регистрации", "дата начала"),
    "ends": ("дата окончания",),
}
_COUNTER, _LINK = "№", "показать"
_CARD_LINK = f'a[href*="{CARDS}"]'
_CARD_ID = re.compile(rf"{CARDS}([\w-]+)", re.ASCII)
_CHALLENGE = re.compile(r"captcha|капч|challenge|ddos|just a moment|access denied|доступ (запрещен|ограничен)")


class Field(NamedTuple):
    section: str  # folded, like the label
    label: str
    value: str


def folded(text: str) -> str:
    return " ".join(text.lower().replace("ё", "е").split()).rstrip(": *")


def column_of(heading: str) -> str | None:
    return next((name for name, starts in COLUMNS.items() if folded(heading).startswith(starts)), None)


def read_search(reply: Reply) -> list[Hit]:
    """Each row is kept as JSON of heading and text, without its place on the page, which changes with the query."""
    page = _search_page(reply)
    table = page.css_first("table#reportTable")
    if table is None:
        if page.css_first(f"td.tb_td, td > {_CARD_LINK}"):
            raise Unrecognised(tr("the page shows documents outside table#reportTable"))
        return []
    lines = [cells for line in table.css("tr") if (cells := _cells(line))]
    if not lines:
        return []
    headings = [_text(cell) for cell in lines[0]]
    if lacking := COLUMNS.keys() - set(map(column_of, headings)):
        raise Unrecognised(tr("the result table has no column for {columns}", columns=", ".join(sorted(lacking))))
    # A line of one cell is a pager, or says that nothing was found.
    return [_hit(headings, cells) for cells in lines[1:] if len(cells) > 1 or cells[0].css_first(_CARD_LINK)]


def read_agencies(reply: Reply) -> list[str]:
    values = (option.attributes.get("value") for option in _search_page(reply).css("select[name=Agency] option"))
    return [value for value in values if value and value != ANY]


def read_card(reply: Reply) -> bytes | None:
    """No real card has been seen, so anything that shows a Kyrgyz number or a table of fields passes for one."""
    if reply.status == 404:
        return None
    reply.expect_ok()
    page = _parsed(reply.body)
    text, fields = _text(page.body), list(_fields(page))
    if not page.css_first("form#parameters-form"):
        if any(field.label.startswith(COLUMNS["number"]) for field in fields) or any(
            number.body for number in find_numbers(text)
        ):
            _expect_end(reply)
            return reply.body
        if re.search(r"документ\w* не найден|не найден\w* документ", folded(text)):
            return None
        if len(fields) >= 5 and not _CHALLENGE.search(folded(text)):
            return reply.body
    raise _strange(reply, tr("the page is no card"))


def card_fields(card: bytes) -> list[Field]:
    return list(_fields(_parsed(card)))


def _search_page(reply: Reply) -> LexborHTMLParser:
    # Which status "nothing found" has is not known, so the form decides.
    if reply.status != 404:
        reply.expect_ok()
    page = _parsed(reply.body)
    if not page.css_first("form#parameters-form"):
        reply.expect_ok()
        raise _strange(reply, tr("the page has no search form, so the site is down or has changed"))
    _expect_end(reply)
    return page


def _expect_end(reply: Reply) -> None:
    """A page that breaks off after the form would pass for a miss."""
    body = reply.body.lower()
    if b"<html" in body and b"</html" not in body and b"</body" not in body:
        raise Unrecognised(tr("the page breaks off ({reply})", reply=reply))


def _strange(reply: Reply, what: str) -> BadReply:
    if _CHALLENGE.search(folded(reply.body.decode("utf-8", "replace"))):
        return Blocked(tr("a challenge or a block page ({reply})", reply=reply))
    return Unrecognised(f"{what} ({reply})")


def _parsed(body: bytes) -> LexborHTMLParser:
    page = LexborHTMLParser(body.decode("utf-8", "replace"))
    page.strip_tags(["script", "style"])
    for line_break in page.css("br"):
        line_break.replace_with("\n")
    return page


def _hit(headings: list[str], cells: list[LexborNode]) -> Hit:
    links = (link.attributes.get("href") or "" for cell in cells for link in cell.css(_CARD_LINK))
    card = _CARD_ID.search(next(links, ""))
    if len(cells) != len(headings) or not card:
        raise Unrecognised(tr("a row of the result table has no link to its card, or does not fit the headings"))
    texts = {
        heading: _text(cell)
        for heading, cell in zip(headings, cells, strict=True)
        if heading != _COUNTER and not folded(heading).startswith(_LINK)
    }
    number = next(text for heading, text in texts.items() if column_of(heading) == "number")
    shows_status = any(text and column_of(heading) == "status" for heading, text in texts.items())
    return Hit(number, Row(source_id=card[1], raw=orjson.dumps(texts), shows_status=shows_status))


def _fields(page: LexborHTMLParser) -> Iterator[Field]:
    section = ""
    for node in page.css("tr, h2, h3, h4, legend, caption"):
        if node.css_first("table"):
            continue  # the layout is made of tables too
        texts = [_text(cell) for cell in _cells(node)] if node.tag == "tr" else [_text(node)]
        if len(texts) == 1 and texts[0]:
            section = folded(texts[0])
        elif len(texts) == 2 and texts[0]:
            yield Field(section, folded(texts[0]), texts[1])


def _cells(line: LexborNode) -> list[LexborNode]:
    return [cell for cell in line.iter() if cell.tag in ("td", "th")]


def _text(node: LexborNode | None) -> str:
    return node.text().strip() if node else ""
