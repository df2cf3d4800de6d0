"""Runs the partitions that `collect` and `demo` ask for, and shows their verdicts."""

from collections.abc import Iterable, Iterator, Sequence

from certpipe.cli.output import print_table, progress_bar, say, warn
from certpipe.collect.job import Options
from certpipe.collect.planner import paused_until
from certpipe.collect.probing.starting import reveal_bodies
from certpipe.defs.launch import materialising
from certpipe.model.clock import system_clock
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.partition import OTHER, Body, Partition
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.settings import Settings
from certpipe.store import bodies, switches
from certpipe.store.database import Database

GIVE_UP_AFTER = 2  # partitions of one register in a row that could not be read at all


def run_partitions(
    settings: Settings, database: Database, source: type[Source], partitions: Iterable[Partition], options: Options
) -> list[VerdictReport]:
    reports: list[VerdictReport] = []
    failures = dict.fromkeys(source.kinds, 0)
    skipped = 0
    with progress_bar() as bar, materialising(settings, source, bar) as materialise:
        for partition in partitions:
            if failures[partition.kind] >= GIVE_UP_AFTER:
                skipped += 1
                continue
            bar.start(str(partition))
            report = materialise(partition, options)
            reports.append(report)
            unread = bool(report.cause and paused_until(database, source.name, partition.kind))
            failures[partition.kind] = failures[partition.kind] + 1 if unread else 0
    if skipped:
        warn(f"{skipped} more partitions were not tried, since the registry cannot be read. Run this again later.")
    return reports


def chosen_bodies(
    database: Database, source: type[Source], kinds: Sequence[Kind], name: str | None
) -> Iterator[Partition]:
    """Lazy: the bodies are read from the store after the walk that discovers them."""
    if source.partitioning.keeps_rest and name in (None, OTHER):
        yield from (Partition(source.name, kind, OTHER) for kind in kinds)
        if name:
            return
    reveal_bodies(database, source, system_clock())
    known = [body for body in bodies.load(database, source.name) if body.kind in kinds]
    if name is None:
        if not known and source.partitioning.probed:
            raise UsageError(f"{source.name} has no bodies yet. Start one: certpipe bodies add {source.name} NUMBER")
        disabled = switches.disabled_bodies(database, source.name)
        yield from (body.partition for body in known if body.partition.key not in disabled)
        return
    code = source.body_code(name)
    named = [body for body in known if code == body.code or name == body.partition.key]
    if source.partitioning.keeps_rest:
        named = [Body(source.name, kind, named[0].code if named else code) for kind in kinds]
        bodies.add(database, named)
    if not named:
        raise UsageError(f"{source.name} has no body {name!r}. `certpipe bodies list` shows them.")
    yield from (body.partition for body in named)


def show_reports(reports: Sequence[VerdictReport]) -> None:
    holes = any(report.hole_count for report in reports)
    print_table(
        ["register", "partition", "verdict", "claimed", "listed", "stored", "buffered", "missing"]
        + ["holes"] * holes
        + ["requests", "s"],
        (
            [f"{r.partition.source}/{r.partition.kind}", r.partition.key, r.verdict, r.registry_count, r.listed_count]
            + [r.stored_count, r.buffered_count, r.missing_count]
            + [r.hole_count] * holes
            + [r.requests, round(r.seconds, 1)]
            for r in reports
        ),
    )
    trouble: dict[str, list[VerdictReport]] = {}
    for report in reports:
        for warning in report.warnings:
            warn(f"{report.partition}: {warning}")
        if report.verdict.needs_repair:
            trouble.setdefault(report.reason, []).append(report)
    for reason, (first, *rest) in trouble.items():
        say(f"{first.partition}{f' (and {len(rest)} more)' if rest else ''} is {first.verdict}: {reason}", "red")
