"""Brings a store up to this release's schema.

A migration is a folder `migrations/NNNN_name/` of steps, run in the order of their names: SQL files, and Python files
with a function `run(database)`. Each must be additive and safe to repeat (`IF NOT EXISTS`): that is what lets several
processes migrate at once, lets a killed migration simply run again, and brings an older backup up to date.

Views hold no data, so each stands once, in `views/`, and all are made again after the last migration. A release that
changes only a view still needs a migration's number.
"""

import re
import runpy
from pathlib import Path

from certpipe.model.errors import StoreError
from certpipe.settings import Settings
from certpipe.store.engine.database import Database
from certpipe.store.engine.embedded import launcher
from certpipe.store.engine.guarded import GuardedDatabase

MIGRATIONS = Path(__file__).parent / "migrations"

# An acknowledged insert must survive a power cut, and so must the part that a merge makes of it.
_DURABLE = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"


def open_store(settings: Settings) -> GuardedDatabase:
    database = GuardedDatabase(settings)
    if (current := schema_version(database)) and current < max(_migrations(MIGRATIONS)) and not settings.clickhouse_url:
        launcher.stop(settings)  # the owner may still be the older release's. The next statement starts ours
    migrate_from(database, current)
    database.watch()
    return database


def schema_version(database: Database) -> int:
    try:
        return int(database.value("SELECT max(version) FROM schema_migrations"))
    except StoreError as error:
        if re.search("UNKNOWN_(TABLE|DATABASE)", str(error)):
            return 0
        raise


def migrate_from(database: Database, current: int, folder: Path = MIGRATIONS) -> None:
    """Runs each migration that follows the version `current`."""
    known = _migrations(folder)
    if current > max(known):
        raise StoreError(
            f"The store has schema version {current}, and this certpipe knows only up to {max(known)}. "
            "Upgrade certpipe on this machine."
        )
    for version in sorted(version for version in known if version > current):
        database.create()
        database.execute(
            "CREATE TABLE IF NOT EXISTS schema_migrations (version UInt32, applied_at DateTime DEFAULT now()) "
            f"ENGINE = ReplacingMergeTree ORDER BY version SETTINGS {_DURABLE}"
        )
        steps = sorted([*known[version].glob("*.sql"), *known[version].glob("*.py")])
        for file in steps + sorted(folder.parent.glob("views/*.sql")) * (version == max(known)):
            run_step(database, file)
        database.insert("schema_migrations", [{"version": version}])


def _migrations(folder: Path) -> dict[int, Path]:
    return {int(path.name[:4]): path for path in folder.glob("[0-9][0-9][0-9][0-9]_*")}


def run_step(database: Database, file: Path) -> None:
    if file.suffix == ".py":
        runpy.run_path(str(file))["run"](database)
        return
    text = re.sub(r"--.*", "", file.read_text(encoding="utf-8")).replace("$DURABLE", _DURABLE)
    for statement in filter(str.strip, re.split(r";\s*$", text, flags=re.MULTILINE)):
        database.execute(statement)
