"""`certpipe erase`."""

import sys
from typing import Annotated

import typer

from certpipe.model.errors import UsageError


def register(app: typer.Typer) -> None:
    app.command()(erase)


def erase(
    tax_id: Annotated[str, typer.Option(metavar="ID", help="A sole trader's or another person's.", show_default=False)],
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without being asked.")] = False,
) -> None:
    """Remove a person's data everywhere, and keep it out. It cannot be undone."""
    from certpipe.cli.context import change_now, load_settings
    from certpipe.cli.output import print_table, say
    from certpipe.collect.runtime import Runtime
    from certpipe.model.text import counted
    from certpipe.operations import erase as erasing
    from certpipe.store.migrate import open_store

    settings = load_settings()
    runtime = Runtime(settings=settings, database=open_store(settings))
    erasure = erasing.prepare(runtime, tax_id)
    say(f"The store knows this person as: {'; '.join(erasure.names) or 'nobody'}.")
    print_table(
        ["register", "records"], ([f"{name}/{kind}", len(ids)] for (name, kind), ids in erasure.ids.items() if ids)
    )
    say(f"Their name, ids, address and contacts go from these, and from the archived replies ({erasure.replies}).")
    if not yes and not (sys.stdin.isatty() and typer.confirm("Erase?")):
        raise UsageError("Nothing was erased. Add --yes to approve it.")
    erasing.carry_out(runtime, erasure, change_now())
    say(f"Erased from {counted(erasure.records, 'record')}, and kept out from now on. Older backups still hold it.")
