"""`certpipe check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from certpipe.cli.arguments import Headings
from certpipe.model.errors import UsageError


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="xlsx, xls, CSV, a zip or text; - is standard input.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the result goes: .xlsx or .csv.")],
    column: Annotated[str, typer.Option(help="The numbers' column: its heading, letter or place.")] = "",
    sheet: Annotated[str, typer.Option(help="The sheet's name, if several hold numbers.")] = "",
    headings: Headings = None,
) -> None:
    """Give a verdict for each number in a list, from the store. Up to 50 MB and 500,000 rows."""
    from certpipe.cli.context import load_settings
    from certpipe.cli.output import print_table, say, warn
    from certpipe.query import check as lists
    from certpipe.store.migrate import open_store
    from certpipe.tabular import MOST_BYTES, parse_tables, read_tables
    from certpipe.tabular.sheets import format_of

    settings = load_settings()
    format_of(out, lists.FORMATS)
    if out.exists() and file.exists() and out.samefile(file):
        raise UsageError("--out names the list itself, which would be overwritten. Give another name.")
    tables = parse_tables(sys.stdin.buffer.read(MOST_BYTES + 1), "The input") if str(file) == "-" else read_tables(file)
    layout = lists.find_layout(tables, column=column.strip(), sheet=sheet.strip())
    checked = lists.check(open_store(settings), layout)
    for note in checked.write(out, headings or settings.headings):
        warn(note)
    say(f"Checked {layout}, and wrote {out}.")
    print_table(["verdict", "rows"], checked.counts.items())
    if "not in our copy" in checked.counts:
        say('"Not in our copy" says nothing against a document: the copy may be behind or partial.')
