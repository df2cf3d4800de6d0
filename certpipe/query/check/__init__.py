"""The list check: a supplier's rows go in, and come back in order, each with a verdict."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from certpipe.language import translated, worded
from certpipe.model.memory import rare_collections
from certpipe.query.check.answers import COLUMNS, VERDICTS, Answer
from certpipe.query.check.layout import SUMMARY, find_layout
from certpipe.query.check.rows import Layout, SheetLayout
from certpipe.query.check.tidying import a_number_a_line
from certpipe.tabular import Cell, Table, parse_tables
from certpipe.tabular.sheets import format_of, writing
from certpipe.tabular.xlsx.cells import Styled
from certpipe.tabular.xlsx.patch import has_macros, patch
from certpipe.tabular.xlsx.sheet import Addition
from certpipe.tabular.xlsx.shown import rows_as_shown
from certpipe.tabular.xlsx.styles import Look

__all__ = ["FORMATS", "Checked", "Layout", "find_layout", "pasted_tables"]

FORMATS = ("xlsx", "xlsm", "csv")
_LOOKS = {
    "valid": Look.GOOD,
    **dict.fromkeys(("terminated", "not valid in Russia", "expired", "not in the registry"), Look.BAD),
    **dict.fromkeys(("suspended", "ambiguous", "unreadable", "source unavailable"), Look.DOUBTFUL),
}


def pasted_tables(text: str, name: str) -> list[Table]:
    return parse_tables(a_number_a_line(text).encode(), name, prose=True)


@dataclass(frozen=True)
class Checked:
    layout: Layout
    answers: list[Answer | None]  # for each of the layout's places; None for a row that is no item

    @cached_property
    def counts(self) -> dict[str, int]:
        found = Counter(answer.verdict for answer in self.answers if answer)
        return {verdict: found[verdict] for verdict in reversed(VERDICTS) if found[verdict]}

    @property
    def oldest_valid(self) -> datetime | None:
        times = (answer.last_checked for answer in self.answers if answer and answer.verdict == "valid")
        return min(filter(None, times), default=None)

    @property
    def remarks(self) -> list[str]:
        """What is said of the verdicts, wherever they are shown."""
        remarks = []
        if "not in our copy" in self.counts:
            remarks.append('"Not in our copy" says nothing against a document: the copy may be behind or partial.')
        if oldest := self.oldest_valid:
            remarks.append(f"The oldest status behind a `valid` is of {oldest:%Y-%m-%d %H:%M} UTC.")
        return remarks

    @property
    def excel_format(self) -> str:
        return "xlsm" if has_macros(self.layout.sheets[0].given.workbook) else "xlsx"

    @rare_collections()
    def write(self, path: Path, language: str) -> list[str]:
        """A workbook is given back with our columns added. Returns what was lost on the way."""
        if format_of(path, FORMATS) == "csv":
            with writing(path) as writer:
                writer.table("", self._csv_rows(language))
            return writer.notes
        sheets, notes = self._by_sheet, list[str]()
        if not sheets[0][0].given.workbook:
            sheets, notes = self._in_a_workbook(language)
        headings = translated(COLUMNS, language)
        looks = {verdict: _coloured(verdict, language) for verdict in VERDICTS}
        additions = [
            Addition(
                sheet.given,
                headings,
                sheet.heading_row,
                {n: (looks[a.verdict], *a.worded(language)[1:]) for n, a in enumerate(found, sheet.first_row) if a},
                sheet.earlier,
            )
            for sheet, found in sheets
        ]
        (name,), earlier = translated([SUMMARY], language), self.layout.summary
        return notes + patch(path, additions, lambda more: self._summary(language, [*notes, *more]), name, earlier)

    @cached_property
    def _by_sheet(self) -> list[tuple[SheetLayout, list[Answer | None]]]:
        answers = iter(self.answers)
        return [(sheet, [next(answers) for _ in sheet.rows]) for sheet in self.layout.sheets]

    def _in_a_workbook(self, language: str) -> tuple[list[tuple[SheetLayout, list[Answer | None]]], list[str]]:
        """A list that came in no xlsx is first written as one."""
        sheets = []
        with tempfile.TemporaryDirectory(prefix="certpipe-") as folder:
            with writing(path := Path(folder, "list.xlsx")) as writer:
                for sheet, answers in self._by_sheet:
                    name, rows = sheet.given.sheet or translated(["Checked"], language)[0], sheet.given.rows
                    if sheet.heading_row is None:
                        rows = [_given_headings(sheet, language), *rows]
                    writer.table(name, rows, sheet.heading_row or 0)
                    given = Table(name, rows, caveat=sheet.given.caveat)
                    sheets.append((replace(sheet, given=given, heading_row=sheet.heading_row or 0), answers))
            data = path.read_bytes()
        return [(replace(s, given=replace(s.given, workbook=data)), answers) for s, answers in sheets], writer.notes

    def _summary(self, language: str, notes: Sequence[str]) -> list[list[Cell]]:
        def row(name: str, *cells: Cell) -> list[Cell]:
            return [Styled.of(translated([name], language)[0], Look.HEADING), *cells]

        sheets = [sheet for sheet, _ in self._by_sheet]
        counts = [Counter(answer.verdict for answer in found if answer) for _, found in self._by_sheet]
        totals: list[list[Cell]] = [[_coloured(v, language), *(each[v] for each in counts)] for v in self.counts]
        return [
            row("sheet", *(sheet.given.sheet or translated(["Checked"], language)[0] for sheet in sheets)),
            row("Numbers in", *(", ".join(map(sheet.name, sheet.columns)) for sheet in sheets)),
            *reversed(totals),
            row("Rows", *(each.total() for each in counts)),
            row("Oldest valid status (UTC)", self.oldest_valid),
            *(row("note", text) for text in (*self.layout.warnings, *notes)),
        ]

    def _csv_rows(self, language: str) -> Iterator[Sequence[Cell]]:
        """Sheets follow one another, with our columns in the same place, and the sheet's name behind them."""
        ours, blank = translated(COLUMNS, language), [None] * len(COLUMNS)
        sheets = self._by_sheet
        width = max(sheet.earlier.start if sheet.earlier else len(sheet.given.rows[0]) for sheet, _ in sheets)
        for sheet, answers in sheets:
            own = sheet.earlier.start if sheet.earlier else len(sheet.given.rows[0])
            padding, several = [None] * (width - own), len(sheets) > 1
            rows = rows_as_shown(sheet.given)
            for _ in range(sheet.heading_row or 0):
                title = next(rows)
                yield [*title, *[None] * (width + len(blank) - len(title))]
            headings = _given_headings(sheet, language) if sheet.heading_row is None else next(rows)
            rest, name = sheet.earlier.stop or own, [sheet.given.sheet] * several
            yield [*headings[:own], *padding, *ours, *translated(["sheet"] * several, language), *headings[rest:]]
            for row, answer in zip(rows, answers, strict=True):
                yield [*row[:own], *padding, *(answer.worded(language) if answer else blank), *name, *row[rest:]]


def _coloured(verdict: str, language: str) -> Styled:
    return Styled.of(worded(verdict, language), _LOOKS.get(verdict, Look.UNKNOWN))


def _given_headings(sheet: SheetLayout, language: str) -> list[Cell]:
    (given,), width = translated(["given"], language), len(sheet.given.rows[0])
    return [given] if width == 1 else [f"{given} {n + 1}" for n in range(width)]
