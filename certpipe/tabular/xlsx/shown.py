"""Numbers as their cells show them, in a Russian locale: `000124`, `20%`, `1 250,50 ₽`."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import takewhile
from xml.etree import ElementTree

from certpipe.tabular.table import Cell, Table
from certpipe.tabular.xlsx.cells import cells_in, rows_in
from certpipe.tabular.xlsx.markup import attribute
from certpipe.tabular.xlsx.package import WORKBOOK, Package, naming_damage

_BUILT_IN = {"1": "0", "2": "0.00", "9": "0%", "10": "0.00%"}
_BUILT_IN |= dict.fromkeys(("3", "5", "6", "37", "38", "41", "42"), "#,##0")
_BUILT_IN |= dict.fromkeys(("4", "7", "8", "39", "40", "43", "44"), "#,##0.00")
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*]|(\[[<>=][^]]*])|\[[^]]*]|[_*].|((?i:general)|.)', re.DOTALL)
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)

Tokens = list[tuple[str, str]]  # each is a code or a literal


def rows_as_shown(table: Table) -> Iterator[list[Cell]]:
    package = Package(table.workbook) if table.workbook else None
    formats = _formats(package) if package else {}
    in_xml = rows_in(package.read(package.sheets[table.sheet])) if package and formats else iter(())
    at, content = -1, b""
    for place, row in enumerate(table.rows):
        if formats and any(type(cell) in (int, float) for cell in row):
            while at < place:
                at, _, content = next(in_xml, (1 << 30, b"", b""))
            row = list(row)
            for column, cell in cells_in(content):
                value = row[column] if column < len(row) else None
                if type(value) in (int, float) and (code := formats.get(attribute(cell, "s"))):
                    row[column] = shown(Decimal(f"{value:.15g}"), code) or value
        yield row


def shown(value: Decimal, code: str) -> str:
    """Empty where the format would hide the number, or is a fraction or a power: then it is better as it is."""
    sections: list[Tokens] = [[]]
    conditions: list[str] = []
    for quoted, escaped, currency, condition, mark in _TOKEN.findall(code):
        if mark == ";":
            sections.append([])
        elif condition:
            conditions.append(condition)
        else:
            sections[-1].append((mark, quoted + escaped + currency))
    if conditions:
        index = next((n for n, each in enumerate(conditions) if _holds(value, each)), len(conditions))
    else:
        index = 1 if value < 0 else 2 if value == 0 else 0
    index = index if index < len(sections) else 0
    sign = "-" if value < 0 and (index == 0 or conditions or not _shows_sign(sections[index])) else ""
    text = _formatted(abs(value), sections[index]).strip()
    return sign + text if text else ""


@naming_damage()
def _formats(package: Package) -> dict[str, str]:
    """By the index of a cell's style."""
    formats = {}
    for part in package.related(WORKBOOK, "styles"):
        root = ElementTree.fromstring(package.read(part))
        codes = _BUILT_IN | {each.get("numFmtId"): each.get("formatCode") for each in root.iterfind("{*}numFmts/*")}
        formats = {str(n): codes.get(xf.get("numFmtId")) for n, xf in enumerate(root.iterfind("{*}cellXfs/*"))}
    return {index: code for index, code in formats.items() if code and code.lower() not in ("general", "@")}


def _holds(value: Decimal, condition: str) -> bool:
    found = re.fullmatch(r"\[([<>=]+)\s*(-?\d+(?:\.\d+)?)]", condition)
    return bool(found and "<=>"[int(value.compare(Decimal(found[2]))) + 1] in found[1])


def _shows_sign(tokens: Tokens) -> bool:
    """A negative number may be only red, and text has no colour."""
    return any(each in "".join(mark + text for mark, text in tokens) for each in "-−(")


def _formatted(value: Decimal, tokens: Tokens) -> str:
    marks = [mark for mark, _ in tokens]
    if any(mark.lower() == "general" for mark in marks):
        plain = f"{value.normalize():f}".replace(".", ",")
        return "".join(plain if mark.lower() == "general" else mark + text for mark, text in tokens)
    places = [n for n, mark in enumerate(marks) if mark in _DIGITS]
    if not places or {"/", "E", "e", "@"} & set(marks):
        return ""
    point = next((n for n in range(max(places[0] - 1, 0), places[-1]) if marks[n] == "."), places[-1] + 1)
    whole, decimals = [n for n in places if n < point], [n for n in places if n > point]
    scale = len(list(takewhile(",".__eq__, marks[places[-1] + 1 :])))  # each such comma shows thousands
    value = value.scaleb(2 * marks.count("%") - 3 * scale).quantize(
        Decimal(1).scaleb(-len(decimals)), context=_ROUNDING
    )
    digits, _, fraction = f"{value:f}".partition(".")
    digits = digits.lstrip("0").zfill(sum(marks[n] == "0" for n in whole))
    fraction = fraction.rstrip("0").ljust(sum(marks[n] == "0" for n in decimals), "0")
    out = [text if mark in (*_DIGITS, ",") else mark + text for mark, text in tokens]
    if "," in marks[places[0] : min(point, places[-1])] or len(whole) < 2:
        grouped = re.sub(r"(?<=\d)(?=(\d{3})+$)", " ", digits) if len(whole) > 1 else digits
        out[whole[0] if whole else point] = grouped
    else:
        for n in reversed(whole):
            out[n], digits = (digits, "") if n == whole[0] else (digits[-1:], digits[:-1])
    if decimals:
        out[point] = (out[point] if not whole else "") + ("," if fraction else "")
        out[decimals[0]] = fraction
    return "".join(out)
