"""`certpipe db`."""

from pathlib import Path
from typing import Annotated

import typer

from certpipe.cli.output import progress_bar, say
from certpipe.model.text import counted

group = typer.Typer(help="Stop, back up and restore the store.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="db")


@group.command()
def stop() -> None:
    """Stop the embedded store. The next command starts it again."""
    from certpipe.operations import storage
    from certpipe.settings import Settings

    print("Stopped the embedded store." if storage.stop(Settings.load()) else "The embedded store is not running.")


@group.command()
def backup(
    file: Annotated[Path | None, typer.Argument(help="A file or a folder; by default, `backups` in the home.")] = None,
) -> None:
    """Copy the whole store to one file. Collection may go on meanwhile."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations import storage

    with progress_bar() as bar:
        file, rows = storage.back_up(open_runtime(), file, bar.start)
    say(f"Wrote {counted(rows, 'row')} to {file}")


@group.command()
def restore(file: Annotated[Path, typer.Argument(help="A backup, or a folder, to take its newest backup.")]) -> None:
    """Load a backup into an empty store."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations import storage

    with progress_bar() as bar:
        file, rows = storage.restore(open_runtime(), file, author_now(), bar.start)
    say(f"Restored {counted(rows, 'row')} from {file}")
