"""`certpipe export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from certpipe.cli.arguments import Headings, KindName
from certpipe.cli.output import say, warn
from certpipe.model.clock import system_clock
from certpipe.model.text import counted

_GAPS_SHOWN = 5


def register(app: typer.Typer) -> None:
    app.command()(export)


def _day(name: str, description: str) -> Any:
    return typer.Option(name, metavar="DAY", help=description)


def export(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Its ending is the format: .xlsx, .csv or .parquet.")],
    number: Annotated[str, typer.Option(help="A number in any spelling, or a part of one.")] = "",
    company: Annotated[str, typer.Option(help="Words of the applicant's or the manufacturer's name.")] = "",
    tax_id: Annotated[str, typer.Option(help="The applicant's or the manufacturer's, or its OGRN.")] = "",
    product: Annotated[str, typer.Option(help="Words, or their stems, of the product or its brand.")] = "",
    hs: Annotated[str, typer.Option(help="The first digits of an HS (TN VED) code.")] = "",
    regulation: Annotated[str, typer.Option(help="Such as 021/2011.")] = "",
    body: Annotated[str, typer.Option(help="A certification body's code, or words of its name.")] = "",
    status: Annotated[str, typer.Option(help="valid, expired, or a registry's status, such as suspended.")] = "",
    kind: KindName = None,
    production: Annotated[str, typer.Option(help="serial, batch or single.")] = "",
    country: Annotated[str, typer.Option(help="The issuing country, such as KG.")] = "",
    made_in: Annotated[str, typer.Option(help="The manufacturer's country, such as CN or Китай.")] = "",
    source: Annotated[str, typer.Option(help="One source's records, even those that another outranks.")] = "",
    registered_from: Annotated[str, _day("--from", "Registered on this day or later.")] = "",
    registered_to: Annotated[str, _day("--to", "Registered on this day or earlier.")] = "",
    expires_from: Annotated[str, _day("--expires-from", "Valid until this day or later.")] = "",
    expires_to: Annotated[str, _day("--expires-to", "Valid until this day or earlier.")] = "",
    headings: Headings = None,
) -> None:
    """Write the documents that match every filter to a file."""
    from certpipe.cli.context import load_settings, open_for_answers
    from certpipe.operations import market
    from certpipe.query import export as exports
    from certpipe.query.filters import Filters
    from certpipe.query.result_files import FORMATS
    from certpipe.tabular.sheets import format_of

    settings, filters = load_settings(), Filters.read(context.params)
    format_of(out, FORMATS)
    runtime = open_for_answers(settings)
    if filters.company or filters.tax_id:
        market.prepare(runtime)
    done = exports.export(runtime.database, filters, out, headings or settings.headings, system_clock())
    for note in done.notes:
        warn(note)
    for gap in done.gaps[:_GAPS_SHOWN]:
        where = f" {gap.where}" * (gap.where != "all")
        warn(f"Documents may be lacking: {'/'.join(filter(None, (gap.source, gap.kind)))}{where} is {gap.verdict}.")
    if rest := done.gaps[_GAPS_SHOWN:]:
        warn(f"And {len(rest):,} more like these. An xlsx export lists them all, on its second sheet.")
    say(f"Wrote {counted(done.count, 'document')} to {out}.")
