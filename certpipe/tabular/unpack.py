"""Unpacks an archive to disk, so that its checksums hold before any row of it is believed."""

import gzip
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import py7zr
from py7zr.exceptions import ArchiveError, PasswordRequired

from certpipe.tabular import scratch
from certpipe.tabular.table import TableError

SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
MOST_BYTES = 8 << 30
MOST_RATIO = 2000  # of unpacked to packed, beyond `_SMALL`. Registry text packs about ten times
_SMALL = 256 << 20
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".jsonl", ".ndjson", ".json", "")
_DAMAGE = (ArchiveError, PasswordRequired, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


class Member(NamedTuple):
    name: str
    path: Path


@contextmanager
def unpacked(path: Path, downloads: Path) -> Iterator[list[Member]]:
    """The tables in a 7z, zip or gz file. Any other file is its own only member."""
    scratch.remove_abandoned(downloads)
    try:
        with path.open("rb") as file:
            start = file.read(6)
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from None
    unpack = _seven if start == SEVEN_ZIP else _gzip if start[:2] == b"\x1f\x8b" else _zip if _is_zip(path) else None
    if unpack is None:
        if path.suffix.lower() == ".7z":
            raise TableError(f"{path.name} is no 7z archive. A web page saved in its place looks like this.")
        yield [Member(path.name, path)]
        return
    with scratch.folder_in(downloads) as folder:
        try:
            members = unpack(path, folder)
        except (*_DAMAGE, RuntimeError):
            raise TableError(f"{path.name} is damaged, cut short or protected by a password. Get it again.") from None
        if not members:
            raise TableError(f"{path.name} holds no table.")
        yield members


def _is_zip(path: Path) -> bool:
    """A workbook is a zip too, and stays whole."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not any(name.lower().startswith("xl/workbook.") for name in archive.namelist())
    except zipfile.BadZipFile:
        return False


def _is_table(name: str) -> bool:
    member = PurePosixPath(name)
    return member.suffix.lower() in _TABLES and not member.name.startswith(".")  # macOS adds a hidden twin of each


def _require_room(path: Path, size: int, folder: Path) -> None:
    if size > min(MOST_BYTES, max(_SMALL, MOST_RATIO * path.stat().st_size)):
        raise TableError(
            f"{path.name} is too large when unpacked: the limit is {MOST_BYTES >> 30} GB, and {MOST_RATIO} times the "
            "archive's own size."
        )
    if size > shutil.disk_usage(folder).free:
        raise TableError(f"{path.name} needs {size >> 20} MB to unpack, and {folder.parent} has less. Free some space.")


def _seven(path: Path, folder: Path) -> list[Member]:
    with py7zr.SevenZipFile(path) as archive:
        _require_room(path, sum(each.uncompressed for each in archive.list()), folder)
        names = [each.filename for each in archive.list() if each.is_file and _is_table(each.filename)]
        archive.extract(folder, targets=names)
    return [Member(PurePosixPath(name).name, folder / name.lstrip("/")) for name in names]


def _zip(path: Path, folder: Path) -> list[Member]:
    with zipfile.ZipFile(path) as archive:
        found = [each for each in archive.infolist() if not each.is_dir() and _is_table(each.filename)]
        _require_room(path, sum(each.file_size for each in found), folder)
        return [
            Member(PurePosixPath(each.filename).name, _copied(archive.open(each), path, folder / str(place)))
            for place, each in enumerate(found)
        ]


def _gzip(path: Path, folder: Path) -> list[Member]:
    return [Member(path.stem, _copied(gzip.open(path), path, folder / "0"))]


def _copied(stream: IO[bytes] | gzip.GzipFile, archive: Path, target: Path) -> Path:
    with stream, target.open("wb") as file:
        while block := stream.read(8 << 20):
            _require_room(archive, file.tell() + len(block), target.parent)
            file.write(block)
    return target
