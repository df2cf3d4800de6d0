"""A list to check, uploaded or pasted."""

from dataclasses import replace
from urllib.parse import urlencode

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from certpipe.language import joined, tr
from certpipe.operations.checking import check_list
from certpipe.panel.checks import Check
from certpipe.panel.downloads import download
from certpipe.panel.errors import as_http
from certpipe.panel.visit import Page, Visit
from certpipe.query.check import FORMATS, find_layout, pasted_tables
from certpipe.query.check.fit.goods import TITLES
from certpipe.query.check.layout import ColumnNeeded
from certpipe.query.collection import erasures
from certpipe.query.listings import Found
from certpipe.tabular import MOST_BYTES, Table, TableError, parse_tables
from certpipe.tabular.table import MOST_ROWS


def ask(visit: Visit, problem: object = "", **values: object) -> Response:
    """The form is empty but after a refusal, so that nothing of one list applies to the next."""
    typed: dict[str, object] = {name: visit.field(name) if problem else "" for name in ("text", "column", "sheet")}
    typed["fields"] = {name: visit.field(f"field_{name}") if problem else "" for name in TITLES}
    values |= {"limits": (MOST_BYTES >> 20, MOST_ROWS), "titles": TITLES}
    return visit.render("check.html", 400 if problem else 200, problem=problem, typed=typed, **values)


def answer(visit: Visit) -> Response:
    fields = {name: column.strip("-") for name in TITLES if (column := visit.field(f"field_{name}"))}
    try:
        name, tables = _tables(visit)
        layout = find_layout(tables, column=visit.field("column"), sheet=visit.field("sheet"), fields=fields)
    except ColumnNeeded as error:
        return ask(visit, joined([error.args[0], tr("Name it in the column field below, and choose the file again.")]))
    except TableError as error:
        return ask(visit, error.args[0])
    return _check(visit, Check(layout, name, visit.now, erasures(visit.database)))


def ask_registries(visit: Visit) -> Response:
    kept = kept_check(visit)
    return _check(visit, Check(kept.layout, kept.name, kept.made_at, kept.erasures))


def _check(visit: Visit, check: Check) -> Response:
    """Even a download goes through the result's page, which has the warnings and a fresh form."""
    if visit.field("live"):
        check.ask_registries(visit.panel.runtime)
    else:
        check.checked = check_list(visit.panel.runtime, check.layout)
    visit.panel.checks.keep(check)
    check.download = visit.field("format")
    return RedirectResponse(f"/check/{check.key}?{urlencode({'headings': visit.field('headings')})}", 303)


def show(visit: Visit) -> Response:
    kept = kept_check(visit)
    if kept.failure:
        return ask(visit, as_http(kept.failure).detail)
    if not (checked := kept.checked):
        waiting = visit.render("asking.html", progress=kept.progress)
        waiting.headers["Refresh"] = "1"
        return waiting
    if visit.field("format"):
        return download(visit, "checked", checked.write, FORMATS)
    language, verdict = visit.headings, visit.field("verdict")
    shown = Found.among([row for row in kept.worst_first if verdict in ("", row[2].reason)], visit.count("page"))
    rows = [
        {
            "sheet": sheet.given.sheet if len(kept.layout.sheets) > 1 else "",
            "number": place + 1,
            "goods": sheet.label(place),
            "given": [mention.text for mention in sheet.mentions(place) or () if not mention.aside],
            "answer": found,
        }
        for sheet, place, found in shown.rows
    ]
    warnings = [*kept.layout.warnings, *kept.download_notes]
    page = ask(visit, check=kept, checked=checked, shown=replace(shown, rows=rows), warnings=warnings)
    if ending := {"xlsx": checked.excel_format, "csv": "csv"}.get(kept.download):
        kept.download = ""
        page.headers["Refresh"] = f"0; url=/check/{kept.key}?{urlencode({'format': ending, 'headings': language})}"
    return page


def kept_check(visit: Visit) -> Check:
    kept = visit.panel.checks.get(visit.request.path_params["key"])
    if kept is None or kept.erasures != erasures(visit.database):
        raise HTTPException(404, tr("This checked list is no longer kept. Check it again."))
    return kept


def _tables(visit: Visit) -> tuple[str, list[Table]]:
    upload, text = visit.form.get("file"), visit.field("text")
    if isinstance(upload, UploadFile) and upload.filename:
        if text:  # a browser's Back button brings the last file back
            raise TableError(
                tr(
                    "There is both a file, {name}, and pasted text, so nothing was checked. Press Check for "
                    "the text. For the file, clear the text and choose it again.",
                    name=upload.filename,
                )
            )
        return upload.filename, parse_tables(upload.file.read(), upload.filename, prose=True)
    if not text:
        raise TableError(tr("Choose a file, or paste some numbers."))
    return tr("the pasted text"), pasted_tables(str(visit.form.get("text", "")), tr("The pasted text"))


PAGES = [
    Page("/check", ask),
    Page("/check", answer, "POST"),
    Page("/check/{key}", show),
    Page("/check/{key}", ask_registries, "POST"),
]
