"""The tables that people bring: workbooks, CSV, archives and pasted text. The caller finds the headings.

`stream` reads a file a row at a time. The functions here hold all of its rows, and so have tighter limits.
"""

import tempfile
from pathlib import Path

from certpipe.language import tr
from certpipe.tabular.stream import is_workbook, lines_of
from certpipe.tabular.table import MOST_BYTES, Cell, Table, TableError, cell_text, require_size, squared, too_large
from certpipe.tabular.unpack import unpacked
from certpipe.tabular.workbook import read_workbook

__all__ = ["MOST_BYTES", "Cell", "Table", "TableError", "cell_text", "parse_tables", "read_tables"]


def read_tables(path: Path, *, prose: bool = False) -> list[Table]:
    """One table for each visible sheet that holds anything, and never none. Raises `TableError`."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise TableError(tr("Cannot read {path}: {why}.", path=path, why=error.strerror)) from None
    return parse_tables(data, path.name, prose=prose)


def parse_tables(data: bytes, name: str, *, prose: bool = False) -> list[Table]:
    """`name` is for messages. With `prose`, text whose commas are those of sentences stays in one column."""
    if len(data) > MOST_BYTES:
        raise too_large(name, f"{MOST_BYTES >> 20} MB")
    with tempfile.TemporaryDirectory(prefix="certpipe-") as folder:
        path = Path(folder, "given")
        path.write_bytes(data)
        with unpacked(path, Path(folder), name, MOST_BYTES) as members:
            if len(members) > 1:
                raise TableError(
                    tr("{name} holds {count} tables. Unpack it, and give one of them.", name=name, count=len(members))
                )
            path = members[0].path
            tables = read_workbook(path, name) if is_workbook(path) else [_of_text(path, name, prose)]
    if not tables[0].rows:
        raise TableError(tr("{name} is empty.", name=name))
    return tables


def _of_text(path: Path, name: str, prose: bool) -> Table:
    rows: list[list[Cell]] = []
    for line in lines_of(path, name, prose=prose, sample=MOST_BYTES):
        if line.fault:
            raise TableError(tr("{name}, line {line:d}: {fault}.", name=name, line=line.number, fault=line.fault))
        rows.append([cell or None for cell in line.cells])
        require_size(name, len(rows), 1)
    return squared(name, "", rows)
