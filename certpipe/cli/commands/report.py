"""`certpipe report`."""

from pathlib import Path
from typing import Annotated

import typer

from certpipe.cli.arguments import Headings
from certpipe.cli.output import say, warn
from certpipe.model.text import counted


def register(app: typer.Typer) -> None:
    app.command()(report)


def report(
    month: Annotated[str, typer.Option(metavar="YYYY-MM", help="The month of registration.")],
    out: Annotated[Path, typer.Option(metavar="FILE.xlsx")],
    body: Annotated[
        str, typer.Option(metavar="CODE", help="Add this body's clients won and lost, and its leads.")
    ] = "",
    headings: Headings = None,
) -> None:
    """Write the month's market to a workbook, with charts."""
    from certpipe.cli.context import open_for_answers
    from certpipe.operations.report import make_report, read_month
    from certpipe.tabular.sheets import format_of

    first = read_month(month.strip())
    format_of(out, ["xlsx"])
    done = make_report(open_for_answers(), first, out, body, headings)
    for gap in done.gaps:
        warn(f"Not whole in our copy, so its figures are marked: {gap}.")
    say(f"Wrote the report of {first:%Y-%m} to {out}. The month has {counted(done.document_count, 'document')}.")
