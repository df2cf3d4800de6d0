"""Unpacks an archive to disk, so that its checksums hold before any row of it is believed."""

import gzip
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from certpipe.language import tr
from certpipe.tabular import scratch
from certpipe.tabular.table import TableError

SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
MOST_RATIO = 2000  # of unpacked to packed, beyond `_SMALL`. Registry text packs about ten times
_SMALL = 256 << 20
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".parquet", ".jsonl", ".ndjson", ".json", "")
_DAMAGE = (lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, ValueError)

Room = Callable[[int], None]  # raises unless so many bytes may be unpacked


class Member(NamedTuple):
    name: str
    path: Path


@contextmanager
def unpacked(path: Path, downloads: Path, name: str = "", most: int = 0) -> Iterator[list[Member]]:
    """The tables in a 7z, zip or gz file, within `most` bytes if given. Any other file is its own only member."""
    scratch.remove_abandoned(downloads)
    name = name or path.name
    try:
        with path.open("rb") as file:
            start = file.read(6)
    except OSError as error:
        raise TableError(tr("Cannot read {path}: {why}.", path=path, why=error.strerror)) from None
    unpack = _seven if start == SEVEN_ZIP else _gzip if start[:2] == b"\x1f\x8b" else _zip if _is_zip(path) else None
    if unpack is None:
        if name.lower().endswith(".7z"):
            raise TableError(tr("{name} is no 7z archive. A web page saved in its place looks like this.", name=name))
        yield [Member(name, path)]
        return

    def require_room(size: int) -> None:
        if most and size > most:
            raise TableError(
                tr("{name} is too large when unpacked: the limit is {size} MB.", name=name, size=most >> 20)
            )
        if size > max(_SMALL, MOST_RATIO * path.stat().st_size):
            raise TableError(
                tr(
                    "{name} is too large when unpacked: the limit is {ratio} times its own size.",
                    name=name,
                    ratio=MOST_RATIO,
                )
            )
        if size > shutil.disk_usage(downloads).free:
            raise TableError(
                tr(
                    "{name} needs {size} MB to unpack, and {folder} has less. Free some space.",
                    name=name,
                    size=size >> 20,
                    folder=downloads,
                )
            )

    with scratch.folder_in(downloads) as folder:
        try:
            members = unpack(path, folder, require_room)
        except _DAMAGE:
            raise TableError(
                tr("{name} is damaged, cut short or protected by a password. Get it again.", name=name)
            ) from None
        if not members:
            raise TableError(tr("{name} holds no table. Save the list as xlsx or CSV.", name=name))
        yield members


def _is_zip(path: Path) -> bool:
    """A workbook is a zip too, and stays whole."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not any(name.lower().startswith(("xl/workbook.", "mimetype")) for name in archive.namelist())
    except _DAMAGE:
        return False


def _is_table(name: str) -> bool:
    member = PurePosixPath(name)
    aside = member.name.startswith(".") or member.stem.lower() == "readme"  # macOS adds a hidden twin of each
    return member.suffix.lower() in _TABLES and not aside


def _seven(path: Path, folder: Path, require_room: Room) -> list[Member]:
    import py7zr
    from py7zr.exceptions import ArchiveError, PasswordRequired

    try:
        with py7zr.SevenZipFile(path) as archive:
            require_room(sum(each.uncompressed for each in archive.list()))
            names = [each.filename for each in archive.list() if each.is_file and _is_table(each.filename)]
            archive.extract(folder, targets=names)
    except (ArchiveError, PasswordRequired) as error:
        raise ValueError from error
    return [Member(PurePosixPath(name).name, folder / name.lstrip("/")) for name in names]


def _zip(path: Path, folder: Path, require_room: Room) -> list[Member]:
    with zipfile.ZipFile(path) as archive:
        found = [each for each in archive.infolist() if not each.is_dir() and _is_table(each.filename)]
        require_room(sum(each.file_size for each in found))
        if any(each.header_offset < 0 for each in found):
            raise zipfile.BadZipFile
        return [
            Member(PurePosixPath(each.filename).name, _copied(archive.open(each), folder / str(place), require_room))
            for place, each in enumerate(found)
        ]


def _gzip(path: Path, folder: Path, require_room: Room) -> list[Member]:
    return [Member(path.stem, _copied(gzip.open(path), folder / "0", require_room))]


def _copied(stream: IO[bytes] | gzip.GzipFile, target: Path, require_room: Room) -> Path:
    with stream, target.open("wb") as file:
        while block := stream.read(8 << 20):
            require_room(file.tell() + len(block))
            file.write(block)
    return target
