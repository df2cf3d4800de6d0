"""`certpipe explain`."""

from typing import Annotated

import typer

from certpipe.cli.arguments import KindName, SourceName, parse_day, parse_kinds


def register(app: typer.Typer) -> None:
    app.command()(explain)


def explain(
    name: SourceName,
    key: Annotated[str, typer.Argument(metavar="PARTITION", help="A day, or a body.", show_default=False)],
    kind: KindName = None,
) -> None:
    """Show the proof behind a verdict, or what it lacks."""
    from certpipe.cli.collecting import show_explanation
    from certpipe.cli.context import open_runtime
    from certpipe.query import explain as query
    from certpipe.sources import source_named

    source = source_named(name)
    kinds = parse_kinds(source, kind)
    key = str(parse_day(key, "PARTITION")) if source.partitioning.dated else key
    for explanation in query.explain(open_runtime().database, source, key, kinds):
        show_explanation(explanation)
