"""Runs the partitions that `collect` and `demo` ask for, and shows their verdicts."""

from collections.abc import Iterable, Sequence

from certpipe.cli.output import print_table, progress_bar, say, warn
from certpipe.defs.launch import materialising
from certpipe.model.clock import system_clock
from certpipe.model.estimate import Estimate, duration
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.model.verdict import VerdictReport
from certpipe.operations.partitions import collect_in_turn
from certpipe.operations.runtime import Database
from certpipe.query.explain import Explanation
from certpipe.settings import Settings


def run_partitions(
    settings: Settings, database: Database, source: type[Source], partitions: Iterable[Partition], options: Options
) -> list[VerdictReport]:
    with progress_bar() as bar, materialising(settings, source, bar) as materialise:

        def collect(partition: Partition) -> VerdictReport:
            bar.start(str(partition))
            return materialise(partition, options)

        reports, skipped = collect_in_turn(database, partitions, collect, system_clock)
    if skipped:
        warn(
            f"{counted(skipped, 'more partition was', 'more partitions were')} not tried, since the registry cannot be "
            "read. Run this again later."
        )
    return reports


def show_estimate(work: Estimate, rate: float, *, rows_only: bool) -> None:
    if work.basis:
        say(f"Each that has not been read is taken to hold {work.basis}.")
    if work.unsized:
        say(f"Nothing is known yet of the size of {work.unsized} of them, so they come on top of these figures.")
    say(f"About {counted(work.documents, 'record')}. At {rate:g} request{'s' * (rate != 1)} a second:")
    say(f"  the rows: {counted(work.list_requests, 'request')}, {duration(work.list_requests, rate)}")
    cards = (
        f"{counted(work.card_requests, 'request')}, {duration(work.card_requests, rate)}"
        if work.card_requests
        else "none"
    )
    say(f"  the cards{', later' * rows_only}: {cards}")


def show_reports(reports: Sequence[VerdictReport]) -> None:
    rows = any(report.row_count for report in reports)
    holes = any(report.hole_count for report in reports)
    print_table(
        ["register", "partition", "verdict", "claimed", "listed", "stored", "buffered", "missing"]
        + ["no card"] * rows
        + ["holes"] * holes
        + ["requests", "s"],
        (
            [f"{r.partition.source}/{r.partition.kind}", r.partition.key, r.verdict, r.registry_count, r.listed_count]
            + [r.stored_count, r.buffered_count, r.missing_count]
            + [r.row_count] * rows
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


def show_explanation(explanation: Explanation) -> None:
    report = explanation.report
    say(f"\n{report.partition} is {report.verdict}: {report.reason}", "bold")
    for title, paragraphs, headings, lines in explanation.sections:
        say(f"\n{title}", "bold")
        for paragraph in paragraphs:
            say(paragraph)
        if lines:
            print_table(headings, lines)
