"""Writes rows for Excel, as xlsx or CSV, one at a time. No cell becomes a formula, and no limit is hit silently."""

import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import lru_cache
from pathlib import Path
from typing import Any

from certpipe.language import tr
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.tabular.table import Cell

FORMATS = ("xlsx", "csv")
EXCEL_ROWS = 1_048_576
EXCEL_CHARACTERS = 32_767
EXCEL_LINKS = 65_530

# After a sign it takes a call, a reference or a sum to make a formula. `+2...+6` and a telephone have none.
_FORMULA = re.compile(
    r"[\t\r]|\s*[=@]|\s*(?=[-+])(?:"
    r".*?(?:[|&=*^\[\"]|!\S|[^\W\d][\d.]{0,9}\(|[A-Za-z][\d.]{0,9}\s+\(|[-+/(<>,;:]\s*[^\W\d][\w.]{0,40}\s+\()"
    r"|.*?[-+/(]\s*\$?[A-Za-z]{1,3}\$?\d"
    r"|(?!\+\d[\d ()-]{8,}\d *$)[-+( ]+\d+(?:[.,]\d+)?[%) ]*(?:[-+/<>(][-+( ]*\d+(?:[.,]\d+)?[%) ]*)+$)",
    re.DOTALL,
)
_LINK = re.compile(r"https?://[!-~]{1,2000}")
_NOTES = {
    "cut": tr("Cells cut at Excel's limit of {characters} characters: {count}. CSV and Parquet keep them whole."),
    "long": tr("Cells longer than the {characters} characters that Excel can show: {count}."),
    "unlinked": tr("Excel allows {links} links on a sheet. Links written as plain text: {count}."),
    "sheets": tr("A sheet holds {rows} rows. Further sheets that the rows go on in: {count}."),
    "rows": tr("Excel opens only the first {rows} rows. Rows beyond them: {count}."),
}


class Link(str):
    """Text that a workbook makes clickable."""


def is_address(text: str) -> bool:
    return bool(_LINK.fullmatch(text))


def cut_for_excel(text: str) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    return text.encode("utf-16-le")[: 2 * EXCEL_CHARACTERS].decode("utf-16-le", errors="ignore")


def format_of(path: Path, formats: Sequence[str]) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in formats:
        raise UsageError(f"The name decides the format, so end {path.name!r} in .{' or .'.join(formats)}.")
    return suffix


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A failure leaves no half-written file, and spoils no earlier one."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".certpipe-") as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except OSError as error:
        raise CertpipeError(f"Cannot write {path}: {os.strerror(error.errno or 0)}.") from None


class Writer(ABC):
    def __init__(self) -> None:
        self._limits: Counter[str] = Counter()

    @property
    def notes(self) -> list[str]:
        """What Excel's limits have done so far."""
        limits = {"characters": EXCEL_CHARACTERS, "links": EXCEL_LINKS, "rows": EXCEL_ROWS}
        return [_NOTES[limit].format(count=count, **limits) for limit, count in self._limits.items() if count > 0]

    @abstractmethod
    def table(self, name: str, rows: Iterable[Sequence[Cell]], heading_row: int = 0) -> None: ...

    @abstractmethod
    def appendix(self, name: str, rows: Iterable[Sequence[Cell]]) -> None:
        """A second sheet, where the format has sheets."""


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    if format_of(path, FORMATS) == "csv":
        with drafted(path) as draft:
            yield _Csv(draft)
    else:
        with new_workbook(path, constant_memory=True) as workbook:
            yield _Xlsx(workbook)


@contextmanager
def new_workbook(path: Path, **options: bool) -> Iterator[Any]:
    import xlsxwriter

    with drafted(path) as draft:
        try:
            with xlsxwriter.Workbook(
                draft, {"tmpdir": draft.parent, "remove_timezone": True, "use_zip64": True, **options}
            ) as workbook:
                yield workbook
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


class _Csv(Writer):
    """As Excel reads it in a Russian locale: a BOM, semicolons, decimal commas and dd.mm.yyyy."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def table(self, name: str, rows: Iterable[Sequence[Cell]], heading_row: int = 0) -> None:
        self._limits["rows"], text = -EXCEL_ROWS, self._text
        with self._path.open("w", encoding="utf-8", newline="") as file:
            file.write("\ufeff")  # the codec `utf-8-sig` takes half as long again
            for row in rows:
                # Most cells are short text that begins with a letter or a digit, and need no look.
                texts = [
                    c if isinstance(c, str) and (not c or (c[0].isalnum() and len(c) < EXCEL_CHARACTERS)) else text(c)
                    for c in row
                ]
                # The csv module takes twice as long, and for a long list that is a tenth of the whole check.
                fields = [_quoted(c) if c and ('"' in c or ";" in c or "\n" in c or "\r" in c) else c for c in texts]
                file.write(";".join(fields) + "\r\n")
                self._limits["rows"] += 1

    def appendix(self, name: str, rows: Iterable[Sequence[Cell]]) -> None:
        pass

    def _text(self, cell: Cell) -> str:
        if isinstance(cell, str):
            if len(cell) > EXCEL_CHARACTERS:
                self._limits["long"] += 1
            return f"'{cell}" if not cell[:1].isalnum() and _FORMULA.match(cell) else cell
        if isinstance(cell, date):
            return _russian_date(cell)
        # A spreadsheet keeps 15 digits, and the rest is the noise of binary fractions.
        return "" if cell is None else (f"{cell:.15g}" if isinstance(cell, float) else str(cell)).replace(".", ",")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


@lru_cache(4096)  # a list's rows share most of their dates
def _russian_date(day: date) -> str:
    return day.strftime("%d.%m.%Y %H:%M:%S" if isinstance(day, datetime) else "%d.%m.%Y")


class _Xlsx(Writer):
    def __init__(self, workbook: Any) -> None:
        super().__init__()
        self._workbook = workbook
        self._links = 0
        self._heading = workbook.add_format({"bold": True, "bg_color": "#E9ECF1", "bottom": 1})
        # Without the text format, Excel turns a code into a number, or text into a formula, once the cell is edited.
        self._text = workbook.add_format({"num_format": "@"})
        self._whole = workbook.add_format({"num_format": "0"})
        self._moments = {
            kind: workbook.add_format({"num_format": pattern, "align": "left"})
            for kind, pattern in {date: "dd.mm.yyyy", datetime: "dd.mm.yyyy hh:mm", time: "hh:mm:ss"}.items()
        }

    def table(self, name: str, rows: Iterable[Sequence[Cell]], heading_row: int = 0) -> None:
        sheet, at, widths = self._workbook.add_worksheet(name), 0, Counter[int]()
        headings: Sequence[Cell] = ()
        for index, row in enumerate(rows):
            if at == EXCEL_ROWS:
                self._finish(sheet, heading_row, at, widths)
                self._limits["sheets"] += 1
                sheet, at, heading_row = self._workbook.add_worksheet(f"{name} {self._limits['sheets'] + 1}"), 1, 0
                self._write(sheet, 0, headings, self._heading)
            if index == heading_row:
                headings = row
            if heading_row <= index < heading_row + 200:
                widths |= Counter({column: len(str(cell or "")[:45]) + 4 for column, cell in enumerate(row)})
            self._write(sheet, at, row, self._heading if index == heading_row else self._text)
            at += 1
        self._finish(sheet, heading_row, at, widths)

    def appendix(self, name: str, rows: Iterable[Sequence[Cell]]) -> None:
        sheet = self._workbook.add_worksheet(name)
        sheet.set_column(0, 5, 24)
        for at, row in enumerate(rows):
            self._write(sheet, at, row, self._heading if len(row) == 1 else None)

    def _finish(self, sheet: Any, heading_row: int, height: int, widths: Counter[int]) -> None:
        self._links = 0
        sheet.freeze_panes(heading_row + 1, 0)
        sheet.autofilter(heading_row, 0, height - 1, len(widths) - 1)
        for column, width in widths.items():
            sheet.set_column(column, column, width)

    def _write(self, sheet: Any, at: int, row: Sequence[Cell], style: Any) -> None:
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                if cell:
                    self._write_text(sheet, at, column, cell, style)
            elif isinstance(cell, bool):
                sheet.write_boolean(at, column, cell)
            elif isinstance(cell, int | float):
                sheet.write_number(at, column, cell, self._whole if isinstance(cell, int) else None)
            elif cell is not None:
                sheet.write_datetime(at, column, cell, self._moments[type(cell)])

    def _write_text(self, sheet: Any, at: int, column: int, text: str, style: Any) -> None:
        if type(text) is Link and is_address(text):
            self._links += 1
            if self._links > EXCEL_LINKS:
                self._limits["unlinked"] += 1
            elif sheet.write_url(at, column, text) == 0:
                return
        if len(text) * 2 > EXCEL_CHARACTERS and (cut := cut_for_excel(text)) != text:
            self._limits["cut"] += 1
            text = cut
        write_text(sheet, at, column, text, style)


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text, style)
