"""Reads the tables that people bring: workbooks, CSV, zipped files and pasted text. The caller finds the header."""

import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from certpipe.tabular.delimited import read_delimited
from certpipe.tabular.table import MOST_BYTES, MOST_UNPACKED_BYTES, Cell, Table, TableError, cell_text, too_large
from certpipe.tabular.workbook import read_workbook

__all__ = ["MOST_BYTES", "Cell", "Table", "TableError", "cell_text", "parse_tables", "read_tables"]

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".xlsb")


def read_tables(path: Path, *, prose: bool = False) -> list[Table]:
    """One table for each visible sheet that holds anything, and never none. Raises `TableError`."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from None
    return parse_tables(data, path.name, prose=prose)


def parse_tables(data: bytes, name: str, *, prose: bool = False) -> list[Table]:
    """The content decides the format, since files are often misnamed. `name` is for messages.

    With `prose`, text whose commas are those of sentences stays in one column.
    """
    if len(data) > MOST_BYTES:
        raise too_large(name, f"{MOST_BYTES >> 20} MB")
    tables = [table for table in _parse(data, name, prose) if table.rows]
    if not tables:
        raise TableError(f"{name} is empty.")
    return tables


def _parse(data: bytes, name: str, prose: bool, *, nested: bool = False) -> list[Table]:
    if data.startswith(_OLE):
        return read_workbook(data, name, None)
    if not data.startswith(_ZIP):
        return [read_delimited(data, name, prose=prose)]
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise too_large(name, f"{MOST_UNPACKED_BYTES >> 20} MB when unpacked")
            names = archive.namelist()
            if any(member.lower().startswith("xl/workbook.") for member in names):
                return read_workbook(data, name, archive)
            found = [member for member in archive.infolist() if _is_table(PurePosixPath(member.filename))]
            if nested or not found:
                raise TableError(f"{name} holds no table. Save the list as xlsx or CSV.")
            if len(found) > 1:
                raise TableError(f"{name} holds {len(found)} tables. Unpack it, and give one of them.")
            if found[0].file_size > MOST_BYTES:
                raise too_large(name, f"{MOST_BYTES >> 20} MB when unpacked")
            return _parse(archive.read(found[0]), name, prose, nested=True)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise TableError(f"{name} is damaged, cut short or protected by a password. Save it again.") from None


def _is_table(member: PurePosixPath) -> bool:
    # macOS adds a hidden twin of each file.
    return member.suffix.lower() in _TABLE_SUFFIXES and not member.name.startswith(".")
