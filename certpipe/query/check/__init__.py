"""The list check: a supplier's rows go in, and come back in order, each with a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from certpipe.model.memory import rare_collections
from certpipe.query.check.answers import COLUMNS, VERDICTS, Answer, answers
from certpipe.query.check.layout import Layout, find_layout
from certpipe.query.headings import translated
from certpipe.store.database import Database
from certpipe.tabular import Cell
from certpipe.tabular.sheets import FORMATS, writing

__all__ = ["FORMATS", "Checked", "Layout", "check", "find_layout"]


@dataclass(frozen=True)
class Checked:
    layout: Layout
    answers: list[Answer | None]  # for each row under the headings; None for a blank one

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(answer.verdict for answer in self.answers if answer)
        return {verdict: found[verdict] for verdict in reversed(VERDICTS) if found[verdict]}

    @rare_collections()
    def write(self, path: Path, language: str) -> list[str]:
        """Returns what Excel's limits did to it."""
        with writing(path) as writer:
            writer.table(translated(["Checked"], language)[0], self._rows(language), self.layout.heading_row or 0)
        return writer.notes

    def _rows(self, language: str) -> Iterator[Sequence[Cell]]:
        table = self.layout.table
        given, *ours = translated(["given", *COLUMNS], language)
        heading_row, blank = self.layout.heading_row, [None] * len(ours)
        if heading_row is None:
            width = len(table.rows[0])
            yield [*([given] if width == 1 else (f"{given} {n + 1}" for n in range(width))), *ours]
        else:
            yield from ([*row, *blank] for row in table.rows[:heading_row])
            yield [*table.rows[heading_row], *ours]
        for row, answer in zip(self.layout.rows, self.answers, strict=True):
            yield [*row, *(answer or blank)]


@rare_collections()
def check(database: Database, layout: Layout) -> Checked:
    return Checked(layout, answers(database, [layout.mentions(row) for row in layout.rows]))
