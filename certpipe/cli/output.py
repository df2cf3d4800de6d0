"""Tables and progress. Registry text is shown as text: no markup, and no control characters."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from certpipe.model.text import printable

if TYPE_CHECKING:
    from certpipe.model.plan import Progress

_COLOURS = {
    "holds": "green",
    "fails": "red",
    "untested": "yellow",
    "complete": "green",
    "listed": "cyan",
    "open": "cyan",
    "short": "red",
    "unverified": "yellow",
    "on": "green",
    "off": "dim",
}


def console(*, errors: bool = False) -> Console:
    stream = sys.stderr if errors else sys.stdout
    # A pipe has no width, and a cell cut to 80 columns would mislead whatever reads it.
    return Console(file=stream, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 1000)


def say(text: str = "", style: str = "") -> None:
    console().print(Text(printable(text), style), soft_wrap=True)


def warn(text: str) -> None:
    console(errors=True).print(Text(f"Warning: {printable(text)}", "yellow"), soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        numeric = any(type(row[index]) in (int, float) for row in rows)
        table.add_column(Text(printable(heading)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    if title:
        say(f"\n{title}", "bold")
    console().print(table)


def _cell(value: object) -> Text:
    if isinstance(value, datetime):
        return Text(f"{value:%Y-%m-%d %H:%M}")
    text = "-" if value is None else printable(str(value))
    return Text(text, _COLOURS.get(text, ""))


class Bar:
    def __init__(self, update: Callable[..., None]) -> None:
        self._update = update

    def start(self, description: str) -> None:
        self._update(description=description, completed=0, total=0, requests=0)

    def __call__(self, progress: "Progress") -> None:
        self._update(completed=progress.settled, total=progress.listed, requests=progress.requests)


@contextmanager
def progress_bar() -> Iterator[Bar]:
    """On standard error, and only in a terminal."""
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[requests]} requests"),
        bars.TimeElapsedColumn(),
        console=console(errors=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        refresh_per_second=5,
    ) as shown:
        task = shown.add_task("Starting", total=0, requests=0)
        yield Bar(lambda **values: shown.update(task, **values))
