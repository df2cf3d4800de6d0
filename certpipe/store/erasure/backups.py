"""Takes an erased person out of a backup, and leaves all else in it as it was."""

import json
import os
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from certpipe.clean.erasure import ERASED, text_of
from certpipe.store import tables
from certpipe.store.backup import UNREADABLE
from certpipe.store.engine.database import Database
from certpipe.store.erasure.subjects import KEY

_ERASED_ITEM = re.compile(rf",'{re.escape(ERASED)}'|'{re.escape(ERASED)}',?")  # of an array
_FIRST_MEMBER = re.compile(rb"PK\x03\x04.{26}\w+\.tsv", re.DOTALL)
_ID = KEY.split(", ")


def found_in(home: Path) -> list[Path]:
    """What a killed backup has left cannot be read, and is deleted."""
    found = []
    for path in sorted(filter(Path.is_file, {*home.glob("*"), *home.glob("backups/*"), *home.rglob("*.zip")})):
        try:
            with path.open("rb") as file:
                if not (ours := bool(_FIRST_MEMBER.match(file.read(100)))):
                    continue
                if path.suffix == ".partial":
                    path.unlink()
                    continue
                ours = "manifest.json" in zipfile.ZipFile(file).namelist()
        except zipfile.BadZipFile:
            pass  # it is cut off, and its first rows can still be read
        except OSError:
            ours = path.suffix == ".zip"
        found += [path] * ours
    return found


def erase_from(database: Database, path: Path, pattern: re.Pattern[str], spared: Collection[tuple[str, ...]]) -> bool:
    """Whether it is now free of `pattern`, but for the `spared` records. Call it while `erasure_work` is filled.

    A record's personal columns are replaced by the store's, so a backup of another store may keep some.
    """
    draft, free = path.with_name(f"{path.name}.partial"), True
    try:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
            manifest = json.loads(old.read("manifest.json"))
            for listed in manifest["tables"]:
                name, columns, listed["rows"] = f"{listed['name']}.tsv", listed["columns"], 0
                with new.open(name, "w", force_zip64=True) as member:
                    for row in _rows(database, listed, old, pattern):
                        data = "\t".join(row[column] for column in columns).encode(errors="surrogateescape")
                        free &= not pattern.search(text_of(data)) or tuple(map(row.get, _ID)) in spared
                        member.write(data + b"\n")
                        listed["rows"] += 1
            new.writestr("manifest.json", json.dumps(manifest))
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except UNREADABLE:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return free


def _rows(
    database: Database, listed: dict[str, Any], backup: zipfile.ZipFile, pattern: re.Pattern[str]
) -> Iterator[dict[str, str]]:
    table, columns = tables.named(listed["name"]), listed["columns"]
    if table.name == "erased_marks":  # so that the person stays out of a restored store
        yield from _stored(database, table.name, columns, "true")
    personal = [name for name in table.personal if name in columns]
    key = [*_ID, *table.key]
    mine = f"({KEY}) IN (SELECT {KEY} FROM erasure_work)"
    stored = _stored(database, table.name, key + personal, mine) if table.by_record else ()
    clean = {tuple(row[name] for name in key): row for row in stored}
    with backup.open(f"{table.name}.tsv") as member:
        for line in member:
            row = _cells(line, columns)
            if table.by_record:
                yield row | clean.get(tuple(row[name] for name in key), {})
            else:
                yield row | {name: _ERASED_ITEM.sub("", pattern.sub(ERASED, row[name])) for name in personal}


def _stored(database: Database, table: str, columns: list[str], condition: str) -> list[dict[str, str]]:
    sql = f"SELECT {', '.join(columns)} FROM {table} FINAL WHERE {condition}"
    lines = b"".join(database.stream(sql, "TabSeparated", trusted=True)).split(b"\n")[:-1]
    return [_cells(line, columns) for line in lines]


def _cells(line: bytes, columns: list[str]) -> dict[str, str]:
    """They stay escaped. A reply may hold bytes that are no text."""
    return dict(zip(columns, line.removesuffix(b"\n").decode(errors="surrogateescape").split("\t"), strict=True))
