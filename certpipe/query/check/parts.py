"""Numbers whose series, year or further serial stands in their heading, or in a column of its own."""

import re
from operator import itemgetter

from certpipe.clean.number import SERIES_OF, TYPED_SERIES, fold
from certpipe.clean.typed_number import ANY_YEAR
from certpipe.query.check.fit.goods import fields_under
from certpipe.query.check.leftovers import REGULATIONS
from certpipe.query.check.mentions import Mention
from certpipe.query.check.rows import SheetLayout, read_cell

CODE_HEADING = re.compile(
    r"\bарт|\bкод|модел|заказ|сч[её]т|накладн|договор|парти|протокол|тамож|гтд|серия|sku|code|model|order|invoice"
)
_OTHER_FIGURES = re.compile(
    r"^\W*(?:№|n|no|#)\W*$|п/п|цен[аы]|стоим|сумм|итог|всего|скидк|курс|ндс|руб|[₽$€%]|остат|налич|склад|упак|короб|кратн"
    r"|масса|нетто|брутто|объ[её]м|размер|длина|ширина|высота|дата|срок|серийн|заводск|бланк|телефон|индекс|огрн|окп"
    r"|\b(?:кол|вес|шт|опт|розн|инв|инн\b|год|[рм]рц|id\b|qty|pcs)"
    r"|price|cost|amount|total|quantity|stock|weight|size|date|year"
)
# Of a year of make, an article or a price, the heading has some other word.
_NEUTRAL = re.compile(r"\W|\b(?:(?:номер|документ|соответстви|регистрац|document|registr|number)\w*|рег|no|of)\b")
_FURTHER = r"[2-9]|[дс]с|(?:сертиф|деклар|доп|втор|трет|друг|certif|declar|addition)[^\W\d]*|ещ[её]|часть|second|other"
_SERIAL_HEADING = re.compile(f"(?: *(?:{_FURTHER}))++")
_YEAR_HEADING = re.compile(f"(?=.*(?:год|year|суффикс))(?: *(?:{_FURTHER}|год|year|суффикс|выдачи|issue))++")
_SERIES = re.compile(rf"[\W_]*({TYPED_SERIES})(?:[\W_]|NO?|RU|KG|KZ|BY|AM|[CD])*")
_YEAR = re.compile(r"\W*(?:2\W?0)?(1[89]|[23]\d)(?:[.,]0+|\s*г(?:од)?)?\W*")
_YEAR_OF_DAY = re.compile(r"(?<!\d)20(\d\d)(?!\d)|[./](\d\d)$")
_YEAR_IN_WORDS = re.compile(r"(?<!\d)(?<!\d[./-])(?:20|/)(1[89]|[23]\d)(?![./-]?\d)")
_SERIAL = re.compile(r"(?<!\d)\d{4,7}(?!\d)")
_PADDED_SERIAL = re.compile(r"0(?<!\d0)(?<!\d[.,]0)\d{4,6}(?!\d)")
_BARE_SERIAL = re.compile(r"(?:[2-9]|\d{2,5})(?:\.0)?|\d{5}[-_]\d+")  # Excel drops zeros. 0 and 1 are «no» and «yes»
_FIGURE = re.compile(r"\d[\d\s]*(?:[.,]\d+)?")
_LONG_FIGURE = re.compile(r"\d{4,7}(?:\.0)?")
_GAPS = (None, "/")

Sightings = dict[int, dict[int, list[Mention]]]  # by column and then row, the numbers. A link adds none
Parts = dict[str, str]  # a column's texts that are parts of numbers, each as a cell would have it: `ТС `, `/24`, `; 2`


def completed_numbers(layout: SheetLayout, seen: Sightings) -> dict[int, list[Mention]]:
    """By row, what its numbers become with the parts that stand elsewhere.

    A heading or a column may mean something else, so these can cast doubt and no more.
    """
    numbered = [*layout.columns, *(column for column in layout.spare if column in seen)]
    given = (number for column in numbered for row in seen.get(column, {}).values() for number in row)
    are_whole = all(len(each.keys) == 1 and not each.guesses for each in given) and not seen.keys().isdisjoint(numbered)
    headed = [] if are_whole else [(n, part) for n in numbered for part in _in_heading(layout, n, seen)]
    parts, is_next = {}, False
    for column in range(len(layout.table.rows[0])):
        is_read = column in seen and column in layout.columns
        if not is_read and (found := _parts(layout, column, is_next, are_whole)):
            parts[column] = found
        is_next = (
            column in numbered or column in parts or (is_next and all(row[column] in _GAPS for row in layout.rows))
        )
    completed = {}
    for place in range(layout.first_row, len(layout.table.rows)) if parts or headed else ():
        row = {n: part for n in parts if (part := parts[n].get(layout.text(place, n)))}
        if not (row or headed):
            continue
        cells = {n: [m.text for m in read_cell(layout.text(place, n)) if not (m.words or m.ids)] for n in numbered}
        texts = {n: cell for n, cell in cells.items() if cell}
        for column, part in row.items():
            if owners := texts.keys() - {column}:
                # A series stands before its number, and the rest behind it.
                *_, owner = min((abs(n - column), (n < column) == part.endswith(" "), n) for n in owners)
                texts[owner] = [_with_part(text, part) for text in texts[owner]]
        for column, part in headed:
            texts[column] = [_with_part(text, part) for text in texts.get(column, ())]
        completed[place] = [m for n in texts for text in texts[n] if text not in cells[n] for m in read_cell(text)]
    return completed


def _in_heading(layout: SheetLayout, column: int, seen: Sightings) -> list[str]:
    """Its series and its year, where it names just one. If no row is known for the headings, any above may be."""
    above = range(min(seen.get(column, [0])) if layout.heading_row is None else 0)
    text = REGULATIONS.sub(" ", " ".join([layout.heading(column), *(layout.text(n, column) for n in above)]))
    words = re.findall(r"\w+", re.sub(r"(?i)\b[ТT][РPR]\W*\w+", " ", text))
    series = {SERIES_OF[fold(word)]: f"{word} " for word in words if fold(word) in SERIES_OF}
    years = {f"/{year}" for year in _YEAR_IN_WORDS.findall(text)}
    return [part for found in (series.values(), years) if len(found) == 1 for part in found]


def _parts(layout: SheetLayout, column: int, is_next: bool, are_whole: bool) -> Parts:
    """A column goes on with the number if its heading says so, or if it is the next and is not known to be other."""
    heading = layout.heading(column).lower()
    words, fields = _NEUTRAL.sub(" ", heading).strip(), fields_under({column: heading})
    is_named, is_next = bool(_SERIAL_HEADING.fullmatch(words)), is_next and not CODE_HEADING.search(heading)
    goes_on = is_named or (is_next and not (fields or _OTHER_FIGURES.search(heading)))
    if are_whole and not (is_named or is_next):
        return {}
    cells = [*map(str.strip, map(str, filter(None, map(itemgetter(column), layout.rows))))]
    texts = set(cells) - {""}
    if "registered_on" in fields and not are_whole:
        return {text: f"/{year[1] or year[2]}" for text in texts if (year := _YEAR_OF_DAY.search(text))}
    if _YEAR_HEADING.fullmatch(words) or (goes_on and all(map(_YEAR.fullmatch, texts))):
        return {text: f"/{year[1]}" for text in texts if not are_whole and (year := _YEAR.fullmatch(text))}
    short = [text for text in texts if len(text) < 20] if not are_whole and len(set(cells[:1000])) < 100 else []
    series = {text: f"{text[: found.end(1)]} " for text in short if (found := _SERIES.fullmatch(fold(text)))}
    if is_named or (goes_on and not _are_amounts(layout, cells)):
        return series | _serials(texts, is_named)
    # No amount has a zero in front, and codes that have one fill their column. So a few such have slid into it.
    padded = [*filter(_PADDED_SERIAL.search, cells)] if is_next else []
    return series | (_serials({*padded}, False) if goes_on or 2 * len(padded) <= len(layout.rows) else {})


def _are_amounts(layout: SheetLayout, cells: list[str]) -> bool:
    """Figures fill most of the column. Under headings, those as long as a serial prove nothing, and nor does one."""
    figures = [*filter(_FIGURE.fullmatch, cells)]
    if layout.heading_row is None:
        return 2 * len(figures) > len(layout.rows)
    return 2 * sum(not _LONG_FIGURE.fullmatch(text) for text in figures) > max(len(layout.rows), 2)


def _serials(texts: set[str], is_named: bool) -> Parts:
    """With `;` one counts even if it does not fit the number, and with `,` only if it does."""
    return {
        text: f"{';' if is_named or is_bare else ','} {text.removesuffix('.0')}"
        for text in texts
        if (is_bare := _BARE_SERIAL.fullmatch(text)) or _SERIAL.search(text)
        if not any(mention.readable or mention.elsewhere for mention in read_cell(text))
    }


def _with_part(text: str, part: str) -> str:
    """A number's own series and year stand, whatever is beside it."""
    numbers = read_cell(text)
    if part.endswith(" "):
        keys = [*numbers[0].keys, *(key for key, _ in numbers[0].guesses)]
        return part + text if keys and ":" not in keys[0] else text
    if part.startswith("/"):
        return text + part if any(key.endswith(ANY_YEAR) for key, _ in numbers[-1].guesses) else text
    return text + part if part.startswith(";") or read_cell(text + part)[-1].readable else text
