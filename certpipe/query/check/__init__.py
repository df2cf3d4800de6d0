"""The list check: a supplier's rows go in, and come back in order, each with a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from certpipe.model.memory import rare_collections
from certpipe.query.check.answers import COLUMNS, VERDICTS, Answer
from certpipe.query.check.layout import find_layout
from certpipe.query.check.rows import Layout
from certpipe.query.headings import translated
from certpipe.tabular import Cell
from certpipe.tabular.own_workbook import NotKept, add_columns
from certpipe.tabular.sheets import FORMATS, format_of, writing

__all__ = ["FORMATS", "Checked", "Layout", "find_layout"]


@dataclass(frozen=True)
class Checked:
    layout: Layout
    answers: list[Answer | None]  # for each row under the headings; None for one that is no item

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(answer.verdict for answer in self.answers if answer)
        return {verdict: found[verdict] for verdict in reversed(VERDICTS) if found[verdict]}

    @rare_collections()
    def write(self, path: Path, language: str) -> list[str]:
        """A workbook is given back with our columns added. Returns what was lost on the way."""
        layout, notes = self.layout, []
        if layout.table.workbook and format_of(path, FORMATS) == "xlsx":
            rows = {
                place: found.worded(language) for place, found in enumerate(self.answers, layout.first_row) if found
            }
            try:
                headings = translated(COLUMNS, language)
                return add_columns(layout.table, path, headings, layout.heading_row, rows, layout.earlier)
            except NotKept as reason:
                notes.append(
                    f"The workbook is too large or odd to keep: {reason}. Its sheet is written as plain values."
                )
        with writing(path) as writer:
            writer.table(translated(["Checked"], language)[0], self._rows(language), self.layout.heading_row or 0)
        return notes + writer.notes

    def _rows(self, language: str) -> Iterator[Sequence[Cell]]:
        table, earlier = self.layout.table, self.layout.earlier

        def joined(row: Sequence[Cell], added: Sequence[Cell]) -> list[Cell]:
            return [*row[: earlier.start], *added, *row[earlier.stop :]] if earlier else [*row, *added]

        given, *ours = translated(["given", *COLUMNS], language)
        heading_row, blank = self.layout.heading_row, [None] * len(ours)
        if heading_row is None:
            width = len(table.rows[0])
            yield joined([given] if width == 1 else [f"{given} {n + 1}" for n in range(width)], ours)
        else:
            yield from (joined(row, blank) for row in table.rows[:heading_row])
            yield joined(table.rows[heading_row], ours)
        for row, answer in zip(self.layout.rows, self.answers, strict=True):
            yield joined(row, answer.worded(language) if answer else blank)
