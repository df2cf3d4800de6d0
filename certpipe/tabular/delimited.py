"""CSV with any usual separator, and pasted lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from certpipe.model.text import decode_text
from certpipe.tabular.table import MOST_BYTES, Cell, Table, TableError, require_size, squared

_SEPARATORS = "\t;,|"  # the first wins a tie: commas also occur in prices and in prose
_NO_SEPARATOR = "\uffff"
_SAMPLE_LINES = 500
_BINARY = re.compile(r"[\x00-\x08]")
# Four Cyrillic letters of UTF-8, as they look once one bad byte has had the whole file taken for Windows-1251.
_UTF8_AS_1251 = re.compile(f"(?:[РС][{re.escape(bytes(range(0x80, 0xC0)).decode('cp1251', 'ignore'))}]){{4}}")
_MARKUP = re.compile(r"\s*(<(\?xml|!doctype|html|table|meta)|\{\\rtf)", re.IGNORECASE)

csv.field_size_limit(MOST_BYTES)


def read_delimited(data: bytes, name: str, *, prose: bool) -> Table:
    text = text_of(data, name)
    require_size(name, max(text.count("\n"), text.count("\r")), 1)
    lines = io.StringIO(text, newline="").readlines()
    if lines and (hint := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', lines[0], re.IGNORECASE)):
        separator, lines = hint[1], lines[1:]
    else:
        separator = find_separator(lines)
        separator = _NO_SEPARATOR if prose and _is_prose(lines[:_SAMPLE_LINES], separator) else separator
    require_size(name, 1, text.count(separator))
    rows: list[list[Cell]] = [[field or None for field in record] for record in _records(lines, separator)]
    return squared(name, "", rows)


def find_separator(lines: list[str]) -> str:
    """For lines of one column, it is a character that no text holds."""
    return max((_NO_SEPARATOR, *_SEPARATORS), key=lambda mark: _fit(lines[:_SAMPLE_LINES], mark))


def fields_of(line: str, separator: str) -> list[str]:
    """One line by itself, trimmed, where a space may stand before a quote."""
    tidy = re.sub(f'(^|{re.escape(separator)}) +"', r'\1"', line)
    return [field.strip() for field in next(_records([tidy], separator), [])]


def text_of(data: bytes, name: str) -> str:
    if data.startswith(b"%PDF"):
        raise TableError(f"{name} is a PDF. Copy its text into a text file or a spreadsheet.")
    try:
        text = decode_text(data).rstrip("\x00")
    except UnicodeError:
        text = None
    # Exports from old databases carry a stray control character now and then.
    if text is None or len(_BINARY.findall(text[:10_000])) > max(2, len(text[:10_000]) // 100):
        raise TableError(f"{name} is neither a spreadsheet nor text. Save it as xlsx, or as CSV in UTF-8.")
    if (misread := _UTF8_AS_1251.search(text)) and misread[0].encode("cp1251") in data:
        raise TableError(
            f"{name} mixes UTF-8 with another encoding, or is cut short: line "
            f"{len(text[: misread.end()].splitlines())} is UTF-8, and some other line is not. Save it again as UTF-8."
        )
    if _MARKUP.match(text):
        raise TableError(f"{name} is a web page, XML or RTF, whatever its name says. Open it, and save it as xlsx.")
    return text


def _is_prose(lines: list[str], separator: str) -> bool:
    """In a sentence a space follows the mark. A table that is typed so has headings, and rows of their width."""
    text, rows = "".join(lines), [record for record in _records(lines, separator) if "".join(record).strip()]
    if separator not in ",;" or len(re.findall(f"{separator}\\s", text)) < 0.8 * text.count(separator):
        return False
    headed = len(rows) > 1 and not re.search(r"[\d.:!]", "".join(rows[0]))
    return f"{separator} " in text and not (headed and len(set(map(len, rows))) == 1)


def _fit(lines: list[str], separator: str) -> float:
    """How well a separator divides the lines into columns. Zero is as good as one column."""
    if separator == _NO_SEPARATOR:
        return 0
    widths = [len(record) for record in _records(lines, separator) if "".join(record).strip()]
    divided = [width for width in widths if width > 1]
    if not divided:
        return 0
    usual, times = Counter(divided).most_common(1)[0]
    under_titles = times > 1 and widths[-times:] == [usual] * times
    if len(divided) * 2 <= len(widths) and not under_titles and separator != "\t":
        return 0
    return (len(divided) + times) * (1 + min(usual, 10) / 100)


def lenient_fields(line: str, separator: str) -> list[str]:
    """A quote that does not close its field is text."""
    mark = re.escape(separator)
    found = re.findall(f'(?:"((?:[^"]|"")*+)"|([^{mark}]*)){mark}', line.rstrip("\r\n") + separator)
    return [quoted.replace('""', '"') or plain for quoted, plain in found]


def _records(lines: list[str], separator: str) -> Iterator[list[str]]:
    """A line with a stray quote is read by itself. A lenient reader would let it swallow the lines below."""
    start = 0
    while start < len(lines):
        first = start
        reader = csv.reader((lines[n] for n in range(first, len(lines))), delimiter=separator, strict=True)
        try:
            for record in reader:
                yield record
                start = first + reader.line_num
        except csv.Error:
            yield lenient_fields(lines[start], separator)
            start += 1
