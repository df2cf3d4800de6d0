"""`certpipe db`."""

from pathlib import Path
from typing import Annotated

import typer

group = typer.Typer(help="Stop, back up and restore the store.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="db")


@group.command()
def stop() -> None:
    """Stop the embedded store. The next command starts it again."""
    from certpipe.settings import Settings
    from certpipe.store.embedded import launcher

    print("Stopped the embedded store." if launcher.stop(Settings.load()) else "The embedded store is not running.")


@group.command()
def backup(
    file: Annotated[Path | None, typer.Argument(help="A file or a folder; by default, `backups` in the home.")] = None,
) -> None:
    """Copy the whole store to one file. Collection may go on meanwhile."""
    from certpipe.cli.context import load_settings
    from certpipe.cli.output import progress_bar, say
    from certpipe.model.clock import system_clock
    from certpipe.store.backup import back_up
    from certpipe.store.migrate import open_store

    settings, now = load_settings(), system_clock()
    database = open_store(settings)
    if file is None:
        file = settings.home / "backups"
        file.mkdir(parents=True, exist_ok=True)
    if file.is_dir():
        file /= f"certpipe-{now:%Y%m%d-%H%M%S}.zip"
    with progress_bar() as bar:
        rows = back_up(database, file, now, bar.start)
    say(f"Wrote {rows} rows to {file}")


@group.command()
def restore(file: Annotated[Path, typer.Argument(help="A backup, or a folder, to take its newest backup.")]) -> None:
    """Load a backup into an empty store."""
    from certpipe.cli.context import change_now, load_settings
    from certpipe.cli.output import progress_bar, say
    from certpipe.store import backup as backups
    from certpipe.store.migrate import open_store

    if file.is_dir():
        file = max(file.glob("certpipe-*.zip"), default=file)
    database = open_store(load_settings())
    with progress_bar() as bar:
        rows = backups.restore(database, file, change_now(), bar.start)
    say(f"Restored {rows} rows from {file}")
