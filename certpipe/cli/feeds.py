"""`certpipe collect` for the feeds that have no partitions of documents."""

from datetime import date
from pathlib import Path

from certpipe.cli.arguments import parse_kinds
from certpipe.cli.context import load_settings, open_runtime, ready_source
from certpipe.cli.output import print_table, progress_bar, say, warn
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError, StoreError, UsageError
from certpipe.model.source import Feed
from certpipe.model.text import counted
from certpipe.operations import accredited, open_data, reaeu
from certpipe.operations.runtime import Runtime
from certpipe.query.market.selection import read_month
from certpipe.sources.ru import Russia
from certpipe.sources.ru.open_data import OpenData
from certpipe.sources.ru.reaeu import Reaeu


def collect_feed(
    feed: type[Feed], kind: str | None, first: str | None, last: str | None, *, force: bool, dry_run: bool, yes: bool
) -> bool:
    """Whether it is whole."""
    if feed is not OpenData and (kind or first or last or dry_run):
        raise UsageError(f"{feed.name} is collected whole. Leave out --kind, --from, --to and --dry-run.")
    settings = load_settings()
    ready_source(settings, feed)
    with progress_bar() as bar:
        bar.start(feed.title)
        runtime = open_runtime(settings, progress=bar)
        if feed is OpenData:
            return _collect_open_data(runtime, parse_kinds(Russia, kind), first, last, force=force, dry_run=dry_run)
        if feed is Reaeu:
            _show_statuses(reaeu.collect(runtime, confirmed=yes))
        else:
            say(f"Read {counted(accredited.collect(runtime), 'certification body', 'certification bodies')}.")
    return True


def import_russian_statuses(runtime: Runtime, path: Path, day: date | None, *, dry_run: bool, yes: bool) -> None:
    _show_statuses(reaeu.import_table(runtime, path, day, dry_run=dry_run, confirmed=yes), dry_run=dry_run)


def _show_statuses(updated: reaeu.Updated, *, dry_run: bool = False) -> None:
    for name, done in updated.files.items():
        changes = f"New or changed: {done.new:,}. Lifted: {done.lifted:,}."
        held = counted(done.entries, "status", "statuses")
        say(f"{name}: {held} in Russia. {changes}{' Nothing was changed.' * dry_run}")
    if not updated.files:
        say("There is no newer file.")
    for warning in updated.warnings[:20]:
        warn(warning)


def _parse_month(text: str | None, option: str, this_month: str) -> str:
    if text is None:
        return ""
    try:
        month = f"{read_month(text.strip()):%Y-%m}"
    except UsageError as error:
        raise UsageError(f"{option} {error}") from None
    if month > this_month:
        raise UsageError(f"{option} {month} is in the future. Give an earlier month.")
    return month


def _collect_open_data(
    runtime: Runtime, kinds: tuple[Kind, ...], first: str | None, last: str | None, *, force: bool, dry_run: bool
) -> bool:
    """Whether every file was loaded."""
    this_month = f"{OpenData.day_at(runtime.clock()):%Y-%m}"
    start, end = _parse_month(first, "--from", this_month), _parse_month(last, "--to", this_month)
    if end and end < start:
        raise UsageError(f"--to {end} is before --from {start}. Swap the months.")
    if dry_run:
        found = ((kind, each) for kind in kinds for each in open_data.published(runtime, kind))
        chosen = ([kind, each.month, each.name] for kind, each in found if start <= each.month <= (end or this_month))
        print_table(["kind", "month", "archive"], chosen)
        return True
    rows, problems = [], []
    for kind in kinds:
        try:
            for month, problem in open_data.collect_months(runtime, kind, start, end, force=force):
                rows.append([kind, month.month, month.state, month.rows, month.rejected])
                problems += [f"{kind}s of {month.month}: {problem}"] * bool(problem)
        except StoreError:
            raise
        except CertpipeError as error:
            problems.append(f"{kind}s: {error}")
    print_table(["kind", "month", "state", "rows", "quarantined"], rows)
    for problem in problems:
        say(problem, "red")
    return not problems
