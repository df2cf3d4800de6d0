"""`certpipe import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from certpipe.cli.arguments import parse_day
from certpipe.cli.output import print_table, progress_bar, say, warn
from certpipe.model.clock import system_clock
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.text import counted

if TYPE_CHECKING:
    from certpipe.operations.importing import Loaded

_CORRECTED = (
    "Another {name} was loaded today, and stands too: for one day, the worse status and the earlier end count. If this "
    "one corrects it, run `certpipe import {name} --withdraw --yes`, and import this one again."
)


def register(app: typer.Typer) -> None:
    app.command("import")(import_files)


def import_files(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, xlsx, Parquet, JSON lines, 7z or zip.")],
    map_file: Annotated[Path | None, typer.Option("--map", metavar="FILE", help="Says which column is which.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DAY", help="The day on which its statuses were true.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be read.")] = False,
    source: Annotated[str | None, typer.Option(metavar="reaeu", help="The table holds statuses in Russia.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take back all that was imported from it.")] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Lift most statuses in Russia, or withdraw each file of that name.")
    ] = False,
) -> None:
    """Load FSA's open data, an export of certpipe, or any table by a map."""
    from certpipe.cli.context import load_settings, open_runtime
    from certpipe.operations import importing, maps, market

    day, now = parse_day(as_of, "--as-of") if as_of else None, system_clock()
    if day and (day - now.date()).days > 1:
        raise UsageError(f"--as-of {day} is in the future. Give the day on which the file was made.")
    if withdraw and (dry_run or source):
        raise UsageError("--withdraw takes only the files.")
    if source is not None and (source.lower() != "reaeu" or map_file or len(files) > 1):
        raise UsageError("--source takes only `reaeu`, with one file and no map. A map names any other source itself.")
    for path in files:
        if not path.is_file():
            raise CertpipeError(f"There is no file {path}.")
    layouts, settings = [maps.read_map(map_file)] if map_file else maps.KNOWN, load_settings()
    unread = []
    with progress_bar() as bar:
        runtime = open_runtime(settings, progress=bar)
        if source:
            from certpipe.cli.feeds import import_russian_statuses

            import_russian_statuses(runtime, files[0], day, dry_run=dry_run, yes=yes)
            return
        for path in files:
            bar.start(path.name)
            if withdraw:
                count = importing.withdraw_file(runtime, path, every_version=yes)
                say(f"{path.name} is withdrawn{'' if count else ' already'}.")
                if others := importing.versions_of(runtime, path):
                    warn(f"Another {path.name}, of {others[-1].loaded_at:%Y-%m-%d}, stands. --yes withdraws every one.")
                continue
            earlier = [each for each in importing.versions_of(runtime, path) if each.lines]
            try:
                for loaded in importing.import_file(runtime, path, layouts, day, dry_run=dry_run, passed_over=_name):
                    _show(loaded, dry_run=dry_run)
                    today = (each.loaded_at.date() == now.date() for each in earlier if each.name == loaded.name)
                    if any(today) and not (loaded.repeated or loaded.replaced or dry_run):
                        warn(_CORRECTED.format(name=path.name))
                    unread += [loaded.name] * (loaded.rejected > 0 and not loaded.rows)
            except importing.NeedsMap as error:
                say(error.proposal)
                raise
    if not dry_run:
        market.refresh(runtime)  # even if it is loaded already: that import may have been killed as it built them
    if unread:
        raise CertpipeError(f"No row of {', '.join(unread)} could be read. Correct the map or the file.")


def _name(sheet: str) -> None:
    warn(f"{sheet} lacks the headings, and is not loaded. If it holds documents, give it the same ones.")


def _show(loaded: "Loaded", *, dry_run: bool) -> None:
    if loaded.repeated:
        say(f"{loaded.name} is loaded already.")
        return
    verb = "would be" if dry_run else "was" if loaded.rows == 1 else "were"
    rows = counted(loaded.rows, "row")
    say(f"{loaded.name} ({loaded.layout}): {rows} {verb} loaded, and {loaded.rejected:,} quarantined.")
    if dry_run:
        print_table(["column", "heading"], loaded.columns.items())
        print_table(
            ["id", "number", "status", "registered", "until", "applicant"],
            ([i, d.number, d.status, d.registered_on, d.valid_until, d.applicant.name[:40]] for i, d in loaded.sample),
            "The first rows",
        )
    if loaded.replaced:
        say("Its earlier import, by another map or date, is withdrawn.")
    for fault in loaded.faults:
        warn(fault)
    if loaded.rejected > len(loaded.faults) and not dry_run:
        warn("The view `quarantine` has the other bad rows.")
    for word, count in loaded.unknown_statuses.most_common(5):
        what = f"the unknown status {word!r}; name it under `statuses` in a map" if word else "no status"
        warn(f"Never valid: {counted(count, 'row')} with {what}.")
    if rest := loaded.unknown_statuses.most_common()[5:]:
        warn(f"So too {counted(sum(count for _, count in rest), 'row')} with other unknown statuses.")
    if loaded.unsure:
        warn(f"Not valid: {counted(loaded.unsure, 'active row')} with an end or a doubt in another column.")
    if loaded.unread_numbers:
        warn(f"The numbers under {loaded.unread_numbers!r} are not loaded. Give each document a row of its own.")
    if loaded.unread_dates and "status" in loaded.columns:
        warn(f"Map valid_until, or this table alone makes nothing valid: {loaded.unread_dates!r} may hold the term.")
    if loaded.undated:
        what = "The file" if loaded.undated >= loaded.rows else f"The status in {counted(loaded.undated, 'row')}"
        warn(f"{what} has no date, so each such status counts as old as its document. --as-of DAY gives the date.")
