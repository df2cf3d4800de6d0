"""`certpipe promote`, `refresh` and `replay`."""

from dataclasses import replace
from typing import Annotated

import typer

from certpipe.cli import NOT_WHOLE
from certpipe.cli.arguments import (
    AnySource,
    BodyName,
    DryRun,
    FromDay,
    KindName,
    SourceName,
    ToDay,
    day_range,
    parse_kinds,
)
from certpipe.cli.output import print_table, progress_bar, say, warn
from certpipe.model.clock import system_clock
from certpipe.model.errors import CertpipeError, SettingsError
from certpipe.model.text import counted


def register(app: typer.Typer) -> None:
    for command in (promote, refresh, replay):
        app.command()(command)


def promote(name: AnySource = None) -> None:
    """Fetch every record that waits for its number, and promote those that are ready."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations.sources import sources_with_data
    from certpipe.operations.upkeep import promote_all

    with progress_bar() as bar:
        runtime = open_runtime(progress=bar)
        results, problems = promote_all(runtime, sources_with_data(runtime.database, name), bar.start)
    if rows := [[f"{source}/{done.kind}", done.checked, done.promoted, done.waiting] for source, done in results]:
        print_table(["register", "checked", "promoted", "still waiting"], rows)
    elif not problems:
        say("The buffer is empty.")
    if problems:
        raise CertpipeError("\n".join(problems))


def refresh(
    name: AnySource = None,
    budget: Annotated[int | None, typer.Option(min=1, help="The most requests to spend on each source.")] = None,
) -> None:
    """Read the statuses of stored records again, longest unseen first."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations.sources import sources_with_data
    from certpipe.operations.upkeep import refresh_all

    with progress_bar() as bar:
        runtime = open_runtime(progress=bar)
        results, wrong = refresh_all(runtime, sources_with_data(runtime.database, name), budget, bar.start, warn)
    print_table(
        ["source", "days swept", "lists read", "cards fetched", "requests", "left for next time"],
        (
            [
                source,
                done.days_swept,
                done.partitions_listed,
                done.cards_fetched,
                done.requests,
                "some" if done.exhausted else "nothing",
            ]
            for source, done in results.items()
        ),
    )
    problems = [problem for done in results.values() for problem in done.problems]
    for problem in problems:
        say(problem, "red")
    if wrong:
        raise SettingsError("\n".join(wrong))
    if problems:
        raise typer.Exit(NOT_WHOLE)


def replay(
    name: SourceName,
    first: FromDay = None,
    last: ToDay = None,
    kind: KindName = None,
    body: BodyName = None,
    dry_run: DryRun = False,
) -> None:
    """Parse the raw archive again, with no request to any registry."""
    from certpipe.cli.context import open_runtime
    from certpipe.model.partition import OTHER, body_slug, days_between
    from certpipe.operations.mend import mend
    from certpipe.operations.processes import usable_cores
    from certpipe.operations.replay import Replayed, archived_ids, replay_ids
    from certpipe.sources import source_named

    source = source_named(name)
    kinds, keys = parse_kinds(source, kind), None
    source.partitioning.check_choice(source.name, body=bool(body), days=bool(first or last))
    if first or last:
        keys = days_between(*day_range(source, first, last, source.day_at(system_clock())))
    elif body:
        keys = [body] if body == OTHER else [body, body_slug(source.body_code(body))]
    runtime, unreadable = open_runtime(), 0
    if not dry_run:
        with progress_bar() as bar:
            bar.start("the store")
            mend(replace(runtime, progress=bar), [])
    for each in kinds:
        ids = archived_ids(runtime, source, each, keys)
        say(f"{source.name}/{each}: {counted(len(ids), 'record')} to replay.")
        if not dry_run:
            with progress_bar() as bar:
                bar.start(f"{source.name}/{each}")
                shown = replace(runtime, progress=bar)
                done = replay_ids(shown, runtime.settings.source(source), each, ids, Replayed(), usable_cores())
            unreadable += done.unreadable
            say(f"Replies parsed: {done.replies}. Still unreadable: {done.unreadable}.")
            if done.unresolved:
                say(f"{done.unresolved} lack a code that is not in the stored dictionaries; `collect` asks for it.")
    if unreadable:
        say('To see why: certpipe sql "SELECT * FROM quarantine"')
        raise typer.Exit(NOT_WHOLE)
