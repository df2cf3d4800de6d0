"""`certpipe erase`."""

import sys
from typing import Annotated

import typer

from certpipe.cli.output import print_table, say
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.text import counted


def register(app: typer.Typer) -> None:
    app.command()(erase)


def erase(
    tax_id: Annotated[str, typer.Option(metavar="ID", help="A sole trader's or another person's.", show_default=False)],
    name: Annotated[
        str, typer.Option(help="Their full name, for records that show no tax id.", show_default=False)
    ] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without being asked.")] = False,
) -> None:
    """Remove a person's data everywhere, and keep it out. It cannot be undone."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations import erase as erasing

    runtime = open_runtime()
    erasure = erasing.prepare(runtime, tax_id, name)
    say(f"The name: {'; '.join(erasure.names) or 'no record gives one for this tax id'}.")
    print_table(["register", "records"], (["/".join(at), len(ids)] for at, ids in erasure.ids.items() if ids))
    say(f"Their name, ids, address and contacts go from these, and from the archived replies ({erasure.replies}).")
    say("The backups in the home are rewritten. Its downloads, and any damaged parts of the store, are deleted.")
    if not yes and not (sys.stdin.isatty() and typer.confirm("Erase?")):
        raise UsageError("Nothing was erased. Add --yes to approve it.")
    remains = erasing.carry_out(runtime, erasure, author_now())
    say(f"Erased from {counted(erasure.records, 'record')}, and kept out from now on.")
    if remains:
        raise CertpipeError(
            "\n".join(["The erasure is not finished. What remains:", *(f"- {each}." for each in remains)])
        )
    say("Exports, and backups outside the home, are beyond reach.")
