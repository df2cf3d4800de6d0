"""`certpipe collect`."""

import sys
from typing import Annotated

import typer

from certpipe.cli import NOT_WHOLE
from certpipe.cli.arguments import BodyName, DryRun, FromDay, KindName, SourceName, ToDay, day_range, parse_kinds
from certpipe.cli.output import say
from certpipe.model.clock import system_clock
from certpipe.model.errors import UsageError
from certpipe.model.text import counted


def register(app: typer.Typer) -> None:
    app.command()(collect)


def collect(
    name: SourceName,
    first: FromDay = None,
    last: ToDay = None,
    kind: KindName = None,
    body: BodyName = None,
    sweep: Annotated[bool, typer.Option("--sweep", help="Retry every recorded hole now.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Read each body's whole list, changed or not.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Fetch every stored card again.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Approve --force, or whatever reaeu lifts.")] = False,
    dry_run: DryRun = False,
    rows_only: Annotated[bool, typer.Option("--rows-only", help="Read the lists, and fetch no card.")] = False,
) -> None:
    """Collect days or bodies now, and give each a verdict."""
    from certpipe.cli.context import load_settings, open_runtime, ready_source
    from certpipe.model.partition import Partition, days_between
    from certpipe.query.collection import reports_of
    from certpipe.sources import FEEDS, feed_named, source_named

    if feed_named(name) in FEEDS:
        from certpipe.cli.feeds import collect_feed

        if body or sweep or rows_only:
            raise UsageError(f"{name} takes none of --body, --sweep and --rows-only.")
        whole = collect_feed(feed_named(name), kind, first, last, force=force or full, dry_run=dry_run, yes=yes)
        raise typer.Exit(0 if whole else NOT_WHOLE)
    source = source_named(name)
    kinds = parse_kinds(source, kind)
    if rows_only and not source.rows_suffice:
        raise UsageError(f"Leave out --rows-only: {source.name} has no rows that say enough without their cards.")
    by_day = source.partitioning.dated
    source.partitioning.check_choice(source.name, body=bool(body), days=bool(first or last))
    span = day_range(source, first, last, source.day_at(system_clock())) if by_day else None
    days = days_between(*span) if span else []
    settings = load_settings()
    if span:
        settings.require_in_partitions(source, span[0])
    rate = ready_source(settings, source).settings.rate
    database = open_runtime(settings).database

    from certpipe.cli.collecting import run_partitions, show_estimate, show_reports
    from certpipe.model.estimate import estimate
    from certpipe.model.plan import Options
    from certpipe.operations.partitions import chosen_bodies

    by_days = (Partition(source.name, each, day) for day in days for each in kinds)
    partitions = by_days if by_day else chosen_bodies(database, source, kinds, body)
    if dry_run or force:
        chosen, known = list(partitions), reports_of(database, source)
        partitions = iter(chosen)
        say(f"{counted(len(chosen), 'partition')}; never collected: {sum(p not in known for p in chosen)}.")
        show_estimate(estimate(source, chosen, known, force=force), rate, rows_only=rows_only)
        if dry_run:
            return
        if not yes and not (sys.stdin.isatty() and typer.confirm("Start?")):
            raise UsageError("Nothing was started. Add --yes to approve it.")
    options = Options(full=full, force=force, sweep=sweep, rows_only=rows_only)
    reports = run_partitions(settings, database, source, partitions, options)
    show_reports(reports)
    if any(report.verdict.needs_repair for report in reports):
        raise typer.Exit(NOT_WHOLE)
