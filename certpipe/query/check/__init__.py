"""The list check: a supplier's rows go in, and come back in order, each with a verdict."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from certpipe.language import Text, joined, said, term, tr, translated, trn, worded
from certpipe.model.memory import rare_collections
from certpipe.query.check.answers import COLUMNS, REASONS, VERDICTS, Answer
from certpipe.query.check.fit.compare import FITS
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
    **dict.fromkeys(("valid", "matches"), Look.GOOD),
    **dict.fromkeys(("terminated", "not valid in Russia", "expired", "not in the registry", "differs"), Look.BAD),
    **dict.fromkeys(("suspended", "ambiguous", "unreadable", "source unavailable", "batch", "single"), Look.DOUBTFUL),
}


_REASONS = {
    "differs": tr("goods or details differ"),
    "batch": tr("for one batch only"),
    "single": tr("for a single item only"),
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

    @cached_property
    def actions(self) -> dict[str, int]:
        """The rows that need action, each under its gravest reason."""
        found = Counter(answer.reason for answer in self.answers if answer)
        return {reason: found[reason] for reason in REASONS[:-1] if found[reason]}

    @property
    def call_to_action(self) -> Text:
        if not self.actions:
            return tr("No row needs action.")
        reasons = joined(
            (joined([_REASONS.get(each) or term(each), count], ": ") for each, count in self.actions.items()), "; "
        )
        count, total = sum(self.actions.values()), sum(self.counts.values())
        return trn(
            "{count} row of {total} needs action ({reasons}).",
            "{count} rows of {total} need action ({reasons}).",
            count,
            total=total,
            reasons=reasons,
        )

    @cached_property
    def oldest_valid(self) -> datetime | None:
        times = (answer.last_checked for answer in self.answers if answer and answer.verdict == "valid")
        return min(filter(None, times), default=None)

    @property
    def remarks(self) -> list[Text]:
        """What is said of the verdicts, wherever they are shown."""
        compared = dict.fromkeys(sheet.compared for sheet in self.layout.sheets if sheet.fields)
        remarks = [tr("Compared with the documents: {fields}.", fields=fields) for fields in compared]
        if fits := Counter(answer.fit for answer in self.answers if answer and answer.fit):
            counts = (joined([term(fit), fits[fit]], ": ") for fit in reversed(FITS) if fits[fit])
            remarks.append(tr("The fit of goods and documents: {counts}.", counts=joined(counts, "; ")))
        if "not in our copy" in self.counts:
            remarks.append(tr('"Not in our copy" says nothing against a document: the copy may be behind or partial.'))
        if oldest := self.oldest_valid:
            remarks.append(tr("The oldest status behind a `valid` is of {time} UTC.", time=oldest))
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
        looks = {word: _coloured(word, language) for word in (*VERDICTS, *FITS, "batch", "single")}

        def cells(answer: Answer) -> tuple[Cell, ...]:
            _, *middle, production, product, maker, codes, _, why = answer.worded(language)
            production = looks.get(answer.production, production)
            return looks[answer.verdict], *middle, production, product, maker, codes, looks.get(answer.fit), why

        additions = [
            Addition(
                sheet.given,
                headings,
                sheet.heading_row,
                {n: cells(a) for n, a in enumerate(found, sheet.first_row) if a},
                sheet.earlier,
                sheet.columns,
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
        counts, reasons, fits = (
            [Counter(getattr(answer, name) for answer in found if answer) for _, found in self._by_sheet]
            for name in ("verdict", "reason", "fit")
        )

        def totals(words: Iterable[str], sheets: Sequence[Counter[str]]) -> list[list[Cell]]:
            return [[_coloured(word, language), *(each[word] for each in sheets)] for word in words]

        compared = [row("Compared", *(said(sheet.compared, language) for sheet in sheets)), *totals(FITS, fits), []]
        actions = totals(self.actions, reasons)
        for line, reason in zip(actions, self.actions, strict=True):
            if reason in _REASONS:
                line[0] = Styled.of(said(_REASONS[reason], language), _LOOKS[reason])
        return [
            row("sheet", *(sheet.given.sheet or translated(["Checked"], language)[0] for sheet in sheets)),
            row("Numbers in", *(", ".join(map(sheet.name, sheet.columns)) for sheet in sheets)),
            [],
            row("Need action", *(each.total() - each["valid"] for each in reasons)),
            *actions,
            [],
            *(compared if any(sheet.fields for sheet in sheets) else ()),
            row("Rows", *(each.total() for each in counts)),
            *totals(reversed(self.counts), counts),
            row("Oldest valid status (UTC)", self.oldest_valid),
            *(row("note", said(text, language)) for text in (*self.layout.warnings, *notes)),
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
