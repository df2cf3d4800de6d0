"""A list to check, uploaded or pasted."""

import re
from urllib.parse import urlencode

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from certpipe.operations.checking import check_list
from certpipe.panel.checks import Check
from certpipe.panel.downloads import download
from certpipe.panel.visit import Page, Visit
from certpipe.query.check import Layout, find_layout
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
    return _check(visit, layout)


def _check(visit: Visit, layout: Layout) -> Response:
    if visit.field("live"):
        started = visit.panel.checks.keep(Check(layout))
        started.ask_registries(visit.panel.runtime)
        return RedirectResponse(f"/check/{started.key}?{urlencode({'headings': visit.field('headings')})}", 303)
    checked = check_list(visit.panel.runtime, layout)
    if visit.field("format"):
        return download(visit, "checked", checked.write)
    return _result(visit, visit.panel.checks.keep(Check(layout, checked=checked)))


def show_again(visit: Visit) -> Response:
    kept = kept_check(visit)
    if kept.checked and visit.field("format"):
        return download(visit, "checked", kept.checked.write)
    if kept.checked or kept.problem:
        return _result(visit, kept)
    waiting = visit.render("asking.html", progress=kept.progress)
    waiting.headers["Refresh"] = "1"
    return waiting


def ask_registries(visit: Visit) -> Response:
    return _check(visit, kept_check(visit).layout)


def kept_check(visit: Visit) -> Check:
    kept = visit.panel.checks.get(visit.request.path_params["key"])
    if kept is None:
        raise HTTPException(404, "This checked list is no longer kept. Check it again.")
    return kept


def _result(visit: Visit, kept: Check) -> Response:
    if not kept.checked:
        return ask(visit, kept.problem)
    layout, language = kept.layout, visit.field("headings") or visit.panel.settings.headings
    rows = enumerate(zip(layout.rows[:ROWS_SHOWN], kept.checked.answers, strict=False), layout.first_row)
    shown = [
        (
            place + 1,
            [m.text for m in layout.mentions(row, place) or () if not m.aside],
            found.verdict,
            found.worded(language),
        )
        for place, (row, found) in rows
        if found
    ]
    return ask(visit, checked=kept.checked, shown=shown, key=kept.key)


def _tables(visit: Visit) -> list[Table]:
    upload = visit.form.get("file")
    if isinstance(upload, UploadFile) and upload.filename:
        return parse_tables(upload.file.read(), upload.filename, prose=True)
    if not visit.field("text"):
        raise TableError("Choose a file, or paste some numbers.")
    return parse_tables(str(visit.form.get("text", "")).encode(), "The pasted text", prose=True)


PAGES = [
    Page("/check", ask),
    Page("/check", answer, "POST"),
    Page("/check/{key}", show_again),
    Page("/check/{key}", ask_registries, "POST"),
]
