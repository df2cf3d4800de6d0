"""`certpipe sql`."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from certpipe.cli.output import print_table, say, warn
from certpipe.model.errors import UsageError
from certpipe.model.text import decode_text, printable

TABLE_ROWS = 1000


def register(app: typer.Typer) -> None:
    app.command()(sql)


def sql(
    query: Annotated[str, typer.Argument(help="A SELECT; `-` reads it from standard input.", show_default=False)],
    output: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="A ClickHouse format, such as JSONEachRow or CSV.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the result to this .xlsx, .csv or .parquet file.")
    ] = None,
) -> None:
    """Run a read-only query."""
    from certpipe.cli.context import open_for_answers
    from certpipe.operations import market
    from certpipe.query.result_files import FORMATS, write_query
    from certpipe.tabular.sheets import format_of

    text = (decode_text(sys.stdin.buffer.read()) if query == "-" else query).strip().rstrip("; \t\r\n")
    text = re.sub(r";(?:\s*--[^\n'\"`]*)+$", "", text)  # a remark behind its end
    if named := re.search(r"\sFORMAT\s+(\w+)$", text, re.IGNORECASE):
        text, output = text[: named.start()], output or named[1]
    if not text or not re.fullmatch(r"\w+", output or "table"):
        raise UsageError("Give a query, and for --format the name of a ClickHouse format, such as JSONEachRow.")
    if out and output:
        raise UsageError("The name of --out decides the format, so give no other.")
    if not output and re.search(r"\sWITH\s+TOTALS\b", text, re.IGNORECASE):
        warn("The totals are no row, and are left out. WITH ROLLUP gives them as one.")
    if out:
        format_of(out, FORMATS)
    runtime = open_for_answers()
    market.prepare(runtime)
    database = runtime.database
    if out:
        for note in write_query(database, text, out):
            warn(note)
        say(f"Wrote the result to {out}.")
        return
    if output:
        try:
            for chunk in database.stream(text, output):
                sys.stdout.buffer.write(
                    printable(chunk.decode(errors="replace")).encode() if sys.stdout.isatty() else chunk
                )
            sys.stdout.flush()
        except BrokenPipeError:  # as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    data = b""
    for chunk in database.stream(text, "JSONCompactStringsEachRowWithNames"):
        data += chunk
        if data.count(b"\n") > TABLE_ROWS + 1:
            warn(f"Only the first {TABLE_ROWS} rows are shown. Use --out or --format for all of them.")
            break
    lines = [json.loads(line.decode(errors="replace")) for line in data.split(b"\n")[:-1][: TABLE_ROWS + 1]]
    if lines:
        print_table(lines[0], ([None if cell == "ᴺᵁᴸᴸ" else cell for cell in line] for line in lines[1:]))
