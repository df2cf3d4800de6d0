"""CSV with any usual separator, and pasted lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from certpipe.clean.typed_number import read_numbers
from certpipe.language import tr
from certpipe.model.text import decode_text
from certpipe.tabular.table import MOST_BYTES, Line, TableError, require_size

_SEPARATORS = "\t;,|"  # the first wins a tie: commas also occur in prices and in prose
# The marks and line breaks in a quoted cell tell nothing of how the file is divided.
_DIVIDING = re.compile(f"[{_SEPARATORS}\r\n]")
_QUOTED = re.compile(f'"(?<![^{_SEPARATORS}\r\n]")(?:[^"]++|"")*+"(?![^{_SEPARATORS}\r\n])')
_NO_SEPARATOR = "\uffff"
# Wholesalers' waybills are divided by `!` or `!!`, which is read as this character. `#!` is a part of an address.
_BANG = "\ufffe"
_BANGS = {"!": re.compile("(?<!#)!"), "!!": re.compile("!!")}
_BANG_BETWEEN = re.compile(r"[^\s#!]!+[^\s!]| !!? ")
_LINK_OR_ENDING = re.compile(r"://|\d{5}/\d\d|^\W*\d{5,7}\W*$")
_SAMPLE_LINES = 500
_BINARY = re.compile(r"[\x00-\x08]")
# Four Cyrillic letters of UTF-8, as they look once one bad byte has had the whole file taken for Windows-1251.
_UTF8_AS_1251 = re.compile(f"[РС][{re.escape(bytes(range(0x80, 0xC0)).decode('cp1251', 'ignore'))}]" * 4)
_MARKUP = re.compile(r"\s*(<(\?xml|!doctype|html|table|meta)|\{\\rtf)", re.IGNORECASE)

csv.field_size_limit(MOST_BYTES)


def delimited_lines(lines: Iterator[str], start: str, name: str, *, prose: bool) -> Iterator[Line]:
    """`start` is the beginning of the same text, from which its separator and its width are learned."""
    outline = _QUOTED.sub(lambda cell: _DIVIDING.sub(" ", cell[0]), start[: 1 << 20])
    sample, first = list(islice(io.StringIO(outline, newline=""), _SAMPLE_LINES)), 1
    if hint := re.match(r'"?sep=([^"\r\n])"?[ \t]*(?![^\r\n])', start, re.IGNORECASE):
        separator, first, sample, _ = hint[1], 2, sample[1:], next(lines)
    else:
        separator = find_separator(sample)
        separator = _NO_SEPARATOR if prose and _is_prose(sample, separator) else separator
    require_size(name, 1, start.count(separator))
    # Excel ends a row with CR LF, and breaks a line in a cell with LF alone.
    row_end = "\r\n" if "\r\n" in outline else ""
    return _records(lines, separator, _usual(_widths(sample, separator))[0], first, row_end)


def find_separator(lines: list[str]) -> str:
    """For lines of one column, it is a character that no text holds."""
    marks, text = [_NO_SEPARATOR, *_SEPARATORS], "".join(lines)
    if 2 * sum(bool(_BANG_BETWEEN.search(line)) for line in lines) >= sum(bool(line.strip()) for line in lines):
        marks.append("!!" if 2 * text.count("!!") > 0.9 * (text.count("!") - text.count("#!")) else "!")
    return max(marks, key=lambda mark: _fit(lines, mark) if mark in text else 0)


def fields_of(line: str, separator: str) -> list[str]:
    """One line by itself, trimmed, where a space may stand before a quote."""
    tidy = re.sub(f'(^|{re.escape(separator)}) +"', r'\1"', line)
    return [field.strip() for field in next(_records([tidy], separator)).cells]


def text_of(data: bytes, name: str) -> str:
    if data.startswith(b"%PDF"):
        raise TableError(tr("{name} is a PDF. Copy its text into a text file or a spreadsheet.", name=name))
    try:
        text = decode_text(data).rstrip("\x00")
    except UnicodeError:
        text = None
    # Exports from old databases carry a stray control character now and then.
    if text is None or len(_BINARY.findall(text[:10_000])) > max(2, len(text[:10_000]) // 100):
        raise TableError(
            tr("{name} is neither a spreadsheet nor text. Save it as xlsx, or as CSV in UTF-8.", name=name)
        )
    if (misread := _UTF8_AS_1251.search(text)) and misread[0].encode("cp1251") in data:
        raise TableError(
            tr(
                "{name} mixes UTF-8 with another encoding, or is cut short: line {line:d} is UTF-8, and some other "
                "line is not. Save it again as UTF-8.",
                name=name,
                line=len(text[: misread.end()].splitlines()),
            )
        )
    if _MARKUP.match(text):
        raise TableError(
            tr("{name} is a web page, XML or RTF, whatever its name says. Open it, and save it as xlsx.", name=name)
        )
    return text


def _is_prose(lines: list[str], separator: str) -> bool:
    """In a sentence a space follows the mark. A table that is typed so has headings, and rows of their width."""
    text, rows = "".join(lines), [line.cells for line in _records(lines, separator) if "".join(line.cells).strip()]
    if separator not in ",;" or len(re.findall(f"{separator}\\s", text)) < 0.8 * text.count(separator):
        return False
    headed = len(rows) > 1 and not re.search(r"\d\d|[.:!]", "".join(rows[0]))
    return f"{separator} " in text and not (headed and len(set(map(len, rows))) == 1)


def _widths(lines: list[str], separator: str) -> list[int]:
    return [len(line.cells) for line in _records(lines, separator) if "".join(line.cells).strip()]


def _usual(widths: list[int]) -> tuple[int, int]:
    """The commonest width of the lines that are divided, and how many have it."""
    return next(iter(Counter(width for width in widths if width > 1).most_common(1)), (0, 0))


def _fit(lines: list[str], separator: str) -> float:
    """How well a separator divides the lines into columns. Zero is as good as one column."""
    widths = _widths(lines, separator)
    divided, (usual, times) = sum(width > 1 for width in widths), _usual(widths)
    under_titles = times > 1 and widths[-times:] == [usual] * times
    if divided * 2 <= len(widths) and not under_titles and separator != "\t":
        return 0
    return (divided + times) * (1 + min(usual, 10) / 100)


def _records(
    lines: Iterable[str], separator: str, width: int = 0, number: int = 1, row_end: str = ""
) -> Iterator[Line]:
    """A stray quote spoils no line: those that it would swallow are read one by one."""
    source = iter(lines)
    if bang := _BANGS.get(separator):
        source, separator = (bang.sub(_BANG, line) for line in source), _BANG
    taken: list[str] = []  # the lines of the row that is being read
    first: list[str] = []

    def feed() -> Iterator[str]:
        while True:
            if first:
                yield first.pop()
            elif (line := next(source, None)) is None:
                return
            else:
                taken.append(line)
                yield line

    reader = csv.reader(feed(), delimiter=separator, strict=True)
    for line in source:
        while True:
            if '"' not in line:  # quicker than the csv module
                yield Line(number, text.split(separator) if (text := line.rstrip("\r\n")) else [])
                number += 1
                break
            taken[:] = first[:] = [line]
            try:
                cells = next(reader)
            except csv.Error:
                cells, reader = [], csv.reader(feed(), delimiter=separator, strict=True)
            may_hold_rows = len(taken) > 1 and line.endswith(row_end)
            if cells and not (may_hold_rows and _holds_rows(taken, separator, width, cells)):
                yield Line(number, cells)
                number += len(taken)
                break
            for line in taken[:-1] or taken:
                yield Line(number, _lenient_fields(line, separator))
                number += 1
            if len(taken) == 1:
                break
            line = taken[-1]  # its quote may open a cell of its own


def _lenient_fields(line: str, separator: str) -> list[str]:
    """A quote that does not close its field is text."""
    mark = re.escape(separator)
    found = re.findall(f'(?:"((?:[^"]|"")*+)"|([^{mark}]*)){mark}', line.rstrip("\r\n") + separator)
    return [quoted.replace('""', '"') or plain for quoted, plain in found]


def _holds_rows(lines: list[str], separator: str, width: int, cells: list[str]) -> bool:
    """Two stray quotes can pair up into one well-formed cell, with whole rows inside it.

    But a stray quote stands by a name, never by a document's number. And the marks of prose or decimals divide no row.
    """
    mark, text = re.escape(separator), "".join(cell for cell in cells if "\n" in cell or "\r" in cell)
    divides = re.search(rf"{mark}(?![ \r\n]|(?<=\d,)\d\d?\s)", text) or cells[-1].startswith(" ")
    if lines[0].count(separator) < width - 1 or not divides:
        return False
    widths = [len(_lenient_fields(line, separator)) for line in lines if line.strip()]
    mostly = 2 * widths.count(width) > len(widths)
    if len(cells) != width:
        return mostly or widths[0] == width
    first, *_, last = re.split(f"[{mark}\r\n]", text)
    return mostly and widths[0] == widths[-1] == width and not any(map(_names_document, (first, last)))


def _names_document(text: str) -> bool:
    return bool(read_numbers(text)[1] or _LINK_OR_ENDING.search(text))
