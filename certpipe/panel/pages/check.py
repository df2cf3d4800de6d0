"""A list to check, uploaded or pasted."""

import re

from starlette.datastructures import UploadFile
from starlette.responses import Response

from certpipe.panel.downloads import download
from certpipe.panel.visit import Page, Visit
from certpipe.query.check import check, find_layout
from certpipe.tabular import MOST_BYTES, Table, TableError, parse_tables
from certpipe.tabular.table import MOST_ROWS

ROWS_SHOWN = 500


def ask(visit: Visit, problem: str = "", **values: object) -> Response:
    limits = f"{MOST_BYTES >> 20} MB and {MOST_ROWS:,} rows"
    typed = {name: visit.field(name) for name in ("text", "column", "sheet")}
    return visit.render("check.html", 400 if problem else 200, problem=problem, limits=limits, typed=typed, **values)


def answer(visit: Visit) -> Response:
    try:
        layout = find_layout(_tables(visit), column=visit.field("column"), sheet=visit.field("sheet"))
    except TableError as error:
        return ask(visit, re.sub(r"with --(\w+)", r"in the \1 field below, and choose the file again", str(error)))
    checked = check(visit.database, layout)
    if visit.field("format"):
        return download(visit, "checked", checked.write)
    first = 1 if layout.heading_row is None else layout.heading_row + 2
    rows = enumerate(zip(layout.rows[:ROWS_SHOWN], checked.answers, strict=False), first)
    shown = [(n, [m.text for m in layout.mentions(row) or ()], found) for n, (row, found) in rows if found]
    return ask(visit, checked=checked, shown=shown)


def _tables(visit: Visit) -> list[Table]:
    upload = visit.form.get("file")
    if isinstance(upload, UploadFile) and upload.filename:
        return parse_tables(upload.file.read(), upload.filename)
    if not visit.field("text"):
        raise TableError("Choose a file, or paste some numbers.")
    return parse_tables(str(visit.form.get("text", "")).encode(), "The pasted text")


PAGES = [Page("/check", ask), Page("/check", answer, "POST")]
