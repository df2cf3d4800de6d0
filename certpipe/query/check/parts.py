"""Numbers whose series, year or further serial stands in a column of its own."""

import re
from operator import itemgetter

from certpipe.clean.number import TYPED_SERIES, fold
from certpipe.clean.typed_number import ANY_YEAR
from certpipe.query.check.fit.goods import fields_under
from certpipe.query.check.mentions import Mention
from certpipe.query.check.rows import SheetLayout, read_cell

CODE_HEADING = re.compile(
    r"\bарт|\bкод|модел|заказ|сч[её]т|накладн|договор|парти|протокол|тамож|гтд|серия|sku|code|model|order|invoice"
)
# Of a year of make, an article or a price, the heading has some other word.
_NEUTRAL = re.compile(r"\W|\b(?:(?:номер|документ|соответстви|регистрац|document|registr|number)\w*|рег|no|of)\b")
_FURTHER = r"[2-9]|[дс]с|(?:сертиф|деклар|доп|втор|трет|друг|certif|declar|addition)[^\W\d]*|ещ[её]|часть|second|other"
_SERIAL_HEADING = re.compile(f"(?: *(?:{_FURTHER}))++")
_YEAR_HEADING = re.compile(f"(?=.*(?:год|year|суффикс))(?: *(?:{_FURTHER}|год|year|суффикс|выдачи|issue))++")
_SERIES = re.compile(rf"[\W_]*({TYPED_SERIES})(?:[\W_]|NO?|RU|KG|KZ|BY|AM|[CD])*")
_YEAR = re.compile(r"\W*(?:2\W?0)?(1[89]|[23]\d)(?:[.,]0+|\s*г(?:од)?)?\W*")
_YEAR_OF_DAY = re.compile(r"(?<!\d)20(\d\d)(?!\d)|[./](\d\d)$")
_SERIAL = re.compile(r"(?<!\d)\d{4,7}(?!\d)")
_SHORT_SERIAL = re.compile(r"[2-9]|\d{2,3}")  # Excel drops its zeros. 0 and 1 are «no» and «yes»
_PADDED_SERIAL = re.compile(r"0(?<!\d0)(?<!\d[.,]0)\d{4,6}(?!\d)")
_GAPS = (None, "/")

Sightings = dict[int, dict[int, list[Mention]]]  # by column and then row, the numbers. A link adds none


def completed_numbers(layout: SheetLayout, seen: Sightings) -> dict[int, list[Mention]]:
    """By row, what its numbers become with a series, a year or a further serial from a column of its own.

    Such a column may mean something else, so these can cast doubt and no more.
    """
    numbered = [*layout.columns, *(column for column in layout.spare if column in seen)]
    given = (number for column in numbered for row in seen.get(column, {}).values() for number in row)
    are_whole = all(len(each.keys) == 1 and not each.guesses for each in given) and not seen.keys().isdisjoint(numbered)
    parts, is_next = {}, False
    for column in range(len(layout.table.rows[0])):
        is_read = column in seen and column in layout.columns
        if not is_read and (found := _parts(layout, column, is_next, are_whole)):
            parts[column] = found
        is_next = (
            column in numbered or column in parts or (is_next and all(row[column] in _GAPS for row in layout.rows))
        )
    completed = {}
    for place in range(layout.first_row, len(layout.table.rows)) if parts else ():
        if not (row := {n: part for n in parts if (part := parts[n].get(layout.text(place, n)))}):
            continue
        cells = {n: [m.text for m in read_cell(layout.text(place, n)) if _stands_alone(m)] for n in numbered}
        texts = {n: cell for n, cell in cells.items() if cell}
        for column, part in row.items():
            if owners := texts.keys() - {column}:
                # A series stands before its number, and the rest behind it.
                *_, owner = min((abs(n - column), (n < column) == part.endswith(" "), n) for n in owners)
                texts[owner] = [_with_part(text, part) for text in texts[owner]]
        completed[place] = [m for n in texts for text in texts[n] if text not in cells[n] for m in read_cell(text)]
    return completed


def _stands_alone(mention: Mention) -> bool:
    """As against words, a link, or the ending of the number before it."""
    return not (mention.words or mention.ids) and mention.readable == read_cell(mention.text)[0].readable


def _parts(layout: SheetLayout, column: int, is_next: bool, are_whole: bool) -> dict[str, str]:
    """The column's texts that are parts of numbers, each as it is written in a cell: `ТС `, `/24` or `, 00002`.

    In a column that holds nothing but serials they have `;`, and count even if they do not fit the number.
    """
    heading = layout.heading(column).lower()
    words = _NEUTRAL.sub(" ", heading).strip()
    are_serials, is_next = bool(_SERIAL_HEADING.fullmatch(words)), is_next and not CODE_HEADING.search(heading)
    is_dated = "registered_on" in fields_under({column: heading})
    if are_whole and not (are_serials or is_next):
        return {}
    cells = [*map(str.strip, map(str, filter(None, map(itemgetter(column), layout.rows))))]
    if heading and not (are_serials or is_dated or _PADDED_SERIAL.search("\n".join(cells) if is_next else "")):
        cells = cells if not are_whole and len(set(cells[:1000])) < 100 else []  # series and years are few
    texts = set(cells) - {""}
    if is_next and not heading and (layout.heading_row is not None or len(cells) < len(layout.rows)):
        are_serials = all(map(_SERIAL.search, texts))
    if are_serials:
        serials = [text for text in texts if _SHORT_SERIAL.fullmatch(text) or _SERIAL.search(text)]
    else:  # no price has a zero in front, and codes that have one fill their column
        serials = [*filter(_PADDED_SERIAL.search, cells)] if is_next else []
        serials = [] if heading and 2 * len(serials) > len(layout.rows) else serials
    serials = [text for text in serials if not any(m.readable or m.elsewhere for m in read_cell(text))]
    mark = ";" if are_serials else ","
    parts = {text: f"{mark} {text.removesuffix('.0')}" for text in serials}
    if are_whole:
        return {} if all(map(_YEAR.fullmatch, texts)) else parts
    if is_dated:
        parts = {text: f"/{year[1] or year[2]}" for text in texts if (year := _YEAR_OF_DAY.search(text))}
    elif _YEAR_HEADING.fullmatch(words) or (
        (are_serials or (is_next and not words)) and all(map(_YEAR.fullmatch, texts))
    ):
        parts = {text: f"/{year[1]}" for text in texts if (year := _YEAR.fullmatch(text))}
    return parts | {t: f"{t[: found.end(1)]} " for t in texts if len(t) < 20 and (found := _SERIES.fullmatch(fold(t)))}


def _with_part(text: str, part: str) -> str:
    """A number's own series and year stand, whatever is beside it."""
    numbers = read_cell(text)
    if part.endswith(" "):
        keys = [*numbers[0].keys, *(key for key, _ in numbers[0].guesses)]
        return part + text if keys and ":" not in keys[0] else text
    if part.startswith("/"):
        return text + part if any(key.endswith(ANY_YEAR) for key, _ in numbers[-1].guesses) else text
    return text + part if part.startswith(";") or read_cell(text + part)[-1].readable else text
