"""Copies every table to one file and back, over HTTP, so that it also moves a store from one server to another.

The file is a zip: `manifest.json`, and a file of tab-separated rows for each table.
"""

import json
import uuid
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from certpipe.language import tr
from certpipe.model.errors import CertpipeError
from certpipe.model.operator import Author
from certpipe.store import damage, tables
from certpipe.store.control import switches
from certpipe.store.engine.database import Database
from certpipe.store.engine.guarded import GuardedDatabase
from certpipe.store.facts import loaded_files
from certpipe.store.migrate import migrate_from, schema_version
from certpipe.store.tables import TABLES

FORMAT = 1
UNREADABLE = (OSError, zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError)
_BLOCK_BYTES = 32 << 20


def back_up(database: Database, path: Path, now: datetime, on_table: Callable[[str], None] = lambda _: None) -> int:
    """Returns the number of rows. The file appears only when it is whole."""
    if isinstance(database, GuardedDatabase):
        database.require_restored()
        database.verify()  # so that the copy holds the record of any damage, which the restored store then mends
    columns = _columns(database)
    # Against the order of writing, so that even while collection goes on, no cursor, verdict or record in the copy is
    # ahead of what it stands on.
    order = [name for name in (*sorted(columns.keys() - TABLES.keys()), *reversed(TABLES)) if name in columns]
    draft = path.with_name(path.name + ".partial")
    copied, read_as = [], {"loaded_files": loaded_files.to_back_up(database)}
    try:
        draft.touch(mode=0o600)  # the raw archive holds personal data
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for table in order:
                on_table(table)
                held = read_as.get(table, f"{table} FINAL")
                sql = f"SELECT {', '.join(columns[table])} FROM {held} SETTINGS max_block_size = 2048"
                rows = 0
                with file.open(f"{table}.tsv", "w", force_zip64=True) as member:
                    for chunk in database.stream(sql, "TabSeparated", trusted=True):
                        member.write(chunk)
                        rows += chunk.count(b"\n")
                copied.append({"name": table, "columns": columns[table], "rows": rows})
            manifest = {"format": FORMAT, "id": uuid.uuid4().hex, "schema": schema_version(database)}
            file.writestr("manifest.json", json.dumps(manifest | {"made_at": now.isoformat(), "tables": copied}))
        draft.replace(path)
    except OSError as error:
        raise CertpipeError(
            f"Cannot write {path}: {error.strerror}. Choose another place, or free some space."
        ) from None
    finally:
        if draft.is_file():
            draft.unlink()
    return sum(int(str(table["rows"])) for table in copied)


def made_at(path: Path) -> str:
    """As in a backup's usual name, which stands in if it cannot be read."""
    with suppress(*UNREADABLE), zipfile.ZipFile(path) as file:
        return f"{datetime.fromisoformat(json.loads(file.read('manifest.json'))['made_at']):%Y%m%d-%H%M%S}"
    return path.stem.partition("-")[2]


def restore(
    database: Database,
    path: Path,
    change: Author,
    on_table: Callable[[str], None] = lambda _: None,
    on_loaded: Callable[[], None] = lambda: None,
) -> int:
    """Into an empty store. The store counts as damaged until it has ended; one that was cut off can be run again."""
    try:
        with zipfile.ZipFile(path) as file:
            manifest = json.loads(file.read("manifest.json"))
            if file.testzip():
                raise zipfile.BadZipFile
            rows: int = sum(table["rows"] for table in manifest["tables"])
            if damage.lags_behind(database, manifest["id"]):
                return rows
            _check_fits(database, manifest)
            if not damage.unfinished_restores(database):
                damage.begin_restore(database, manifest["id"], str(path.resolve()), change.at)
            if isinstance(database, GuardedDatabase):
                database.half_restored = False  # this connection is the one that may write
            for table in reversed(manifest["tables"]):
                on_table(table["name"])
                with file.open(f"{table['name']}.tsv") as member:
                    while lines := member.readlines(_BLOCK_BYTES):
                        database.insert_block(table["name"], b"".join(lines), "TabSeparated", table["columns"])
            migrate_from(database, manifest["schema"])
            on_loaded()
            switches.record(database, "store", tr("restore of {backup} ended", backup=manifest["id"]), change)
            damage.mark_mended(database, damage.unfinished_restores(database))
            return rows
    except OSError as error:
        raise CertpipeError(f"Cannot read {path}: {error.strerror}.") from None
    except UNREADABLE:
        raise CertpipeError(f"{path} is not a certpipe backup, or is damaged. Nothing was restored.") from None


def _check_fits(database: Database, manifest: dict[str, Any]) -> None:
    if manifest["format"] > FORMAT or manifest["schema"] > schema_version(database):
        raise CertpipeError("The backup was made by a newer certpipe. Upgrade this one, then restore.")
    columns = _columns(database)
    for table in manifest["tables"]:
        if not set(table["columns"]) <= set(columns[table["name"]]):
            raise ValueError
    if begun := damage.unfinished_restores(database):
        if not begun[0].part.startswith(manifest["id"]):
            raise CertpipeError(f"{begun[0]} This is another backup, and needs a new CERTPIPE_HOME or database.")
    elif any(database.value(f"SELECT count() FROM {table}") for table in ("verdicts", "raw_replies")):
        raise CertpipeError("The store is not empty. Restore into a new CERTPIPE_HOME, or a new database.")
    elif database.value("SELECT count() FROM erased_marks"):
        raise CertpipeError("The backup could bring back a person who was erased here. Restore elsewhere, then erase.")


def _columns(database: Database) -> dict[str, list[str]]:
    rows = database.rows(
        "SELECT table, name FROM system.columns WHERE database = currentDatabase() "
        "AND default_kind NOT IN ('MATERIALIZED', 'ALIAS') AND table IN "
        "(SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree') "
        "ORDER BY table, position"
    )
    columns: dict[str, list[str]] = {}
    for table, name in rows:
        if tables.named(table).backed_up:
            columns.setdefault(table, []).append(name)
    return columns
