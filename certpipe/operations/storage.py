"""Stopping, backing up and restoring the store."""

import time
from collections.abc import Callable
from pathlib import Path

from certpipe.collect.runtime import Runtime
from certpipe.model.operator import Author
from certpipe.settings import Settings
from certpipe.store import backup, damage
from certpipe.store.engine.embedded import launcher


def stop(settings: Settings) -> bool:
    """Whether the embedded store was running."""
    return launcher.stop(settings)


def back_up(runtime: Runtime, place: Path | None, on_table: Callable[[str], None]) -> tuple[Path, int]:
    """`place` is a file or a folder. Returns the file, and its number of rows."""
    now = runtime.clock()
    if place is None:
        place = runtime.settings.home / "backups"
        place.mkdir(parents=True, exist_ok=True)
    for left in place.glob("certpipe-*.zip.partial"):  # by a kill. One that is being written has been touched
        if time.time() - left.stat().st_mtime > 3600:
            left.unlink(missing_ok=True)
    file = place / f"certpipe-{now:%Y%m%d-%H%M%S}.zip" if place.is_dir() else place
    return file, backup.back_up(runtime.database, file, now, on_table)


def restore(runtime: Runtime, place: Path, author: Author, on_table: Callable[[str], None]) -> tuple[Path, int]:
    """Of a folder, its newest backup. What was being written during it is half done, as after a kill."""
    from certpipe.operations.mend import finish_writes

    database = runtime.database
    file = max(place.glob("certpipe-*.zip"), key=backup.made_at, default=place) if place.is_dir() else place
    # The records are made again once the restore has ended, since until then no change is logged.
    rows = backup.restore(database, file, author, on_table, lambda: damage.begin_lag(database, author.at))
    finish_writes(runtime)
    damage.end_lag(database)
    return file, rows
