"""`certpipe check` and `lookup`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from certpipe.cli.arguments import Headings
from certpipe.model.errors import UsageError


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command()(lookup)


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="xlsx, xls, CSV or text, also packed; - is stdin.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the result goes: .xlsx, .xlsm or .csv.")],
    column: Annotated[str, typer.Option(help="The numbers' column: its heading, letter or place.")] = "",
    sheet: Annotated[str, typer.Option(help="Check only this sheet.")] = "",
    field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=COLUMN",
            help="A column about the goods that was not recognised: hs_code, brand, model, article, gtin, "
            "manufacturer, made_in, kind, registered_on or valid_until. With no COLUMN, it is not compared.",
        ),
    ] = None,
    headings: Headings = None,
    live: Annotated[bool, typer.Option("--live", help="Ask the registries about every number.")] = False,
    max_age: Annotated[
        float | None,
        typer.Option(
            metavar="DAYS", min=0, help="An older status is not valid; by default, 14. --live asks only about those."
        ),
    ] = None,
) -> None:
    """Give a verdict for each number in a list, and say whether it covers the goods. Up to 50 MB and 500,000 rows."""
    if not live:
        gc.disable()  # even rare sweeps take a fifteenth of the time, and the rows all live until the process ends
    from certpipe.cli.context import load_settings, open_for_answers
    from certpipe.cli.output import print_table, progress_bar, say, warn
    from certpipe.operations.checking import check_list
    from certpipe.query import check as lists
    from certpipe.query.check.fit.goods import named_fields
    from certpipe.tabular import MOST_BYTES, parse_tables, read_tables
    from certpipe.tabular.sheets import format_of

    settings = load_settings()
    format_of(out, lists.FORMATS)
    fields = named_fields(field or ())
    if out.exists() and file.exists() and out.samefile(file):
        raise UsageError("--out names the list itself, which would be overwritten. Give another name.")
    if max_age != max_age:
        raise UsageError("--max-age takes a number of days.")
    if str(file) == "-":
        tables = parse_tables(sys.stdin.buffer.read(MOST_BYTES + 1), "The input", prose=True)
    else:
        tables = read_tables(file, prose=True)
    layout = lists.find_layout(tables, column=column.strip(), sheet=sheet.strip(), fields=fields)
    with progress_bar() as bar:
        bar.start("Checking")
        runtime = open_for_answers(settings, progress=bar)
        checked = check_list(runtime, layout, live=live, max_age=max_age)
    for note in (*layout.warnings, *checked.write(out, headings or settings.headings)):
        warn(note)
    say(f"Checked {layout.description}, and wrote {out}.")
    print_table(["verdict", "rows"], checked.counts.items())
    say(checked.call_to_action, "bold")
    for remark in checked.remarks:
        say(remark)
    if "not in our copy" in checked.counts and not live:
        say("--live asks the registries.")


def lookup(
    numbers: Annotated[list[str], typer.Argument(metavar="NUMBER...", help="In any spelling, or registry links.")],
    as_json: Annotated[bool, typer.Option("--json", help="A JSON array, with the columns of a checked list.")] = False,
) -> None:
    """Ask the registries about some numbers."""
    import orjson

    from certpipe.cli.context import load_settings, open_for_answers
    from certpipe.cli.output import print_table, progress_bar, say
    from certpipe.operations.checking import check_numbers

    settings = load_settings()
    with progress_bar() as bar:
        bar.start("Asking")
        runtime = open_for_answers(settings, progress=bar)
        found = check_numbers(runtime, numbers, live=True)
    if as_json:
        items = [{"given": given, **answer._asdict()} for given, answer in zip(numbers, found, strict=True)]
        sys.stdout.buffer.write(orjson.dumps(items, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        return
    print_table(
        ["number", "verdict", "valid until", "applicant", "as of (UTC)"],
        (
            [a.number_as_registered or given, a.verdict, a.valid_until, a.applicant_name[:50], a.last_checked]
            for given, a in zip(numbers, found, strict=True)
        ),
    )
    for given, answer in zip(numbers, found, strict=True):
        if answer.note or answer.url:
            say(f"{given}: {answer.note} {answer.url}".replace("  ", " "))
        about = {
            "product": " ".join(answer.document_product.split())[:300],
            "manufacturer": answer.document_manufacturer,
            "HS codes": answer.document_hs_codes,
            "production": answer.production.replace("unknown", ""),
        }
        for name in filter(about.get, about):
            say(f"  {name}: {about[name]}")
