"""Search, a document's page, and the export of a search."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.panel.downloads import download
from certpipe.panel.visit import Page, Visit
from certpipe.query import search
from certpipe.query.export import export
from certpipe.query.filters import STATUSES, Filters
from certpipe.query.listings import last_page
from certpipe.sources import SOURCES


def find(visit: Visit) -> Response:
    choices = {"statuses": STATUSES, "kinds": list(Kind), "sources": [source.name for source in SOURCES]}
    try:
        filters = Filters.read(visit.request.query_params)
    except UsageError as error:
        return visit.render("documents.html", 400, problem=str(error), **choices)
    found = search.Search(visit.database, filters).page(visit.count("page"))
    if found.page > last_page(found.total):
        found = search.Search(visit.database, filters).page(last_page(found.total))
    left_out = search.Search(visit.database, filters).left_out()
    return visit.render("documents.html", problem="", found=found, left_out=left_out, given=filters.given(), **choices)


def export_found(visit: Visit) -> Response:
    filters = Filters.read(visit.request.query_params)
    return download(visit, "documents", lambda path, words: export(visit.database, filters, path, words, visit.now))


def show(visit: Visit) -> Response:
    record = search.record(visit.database, **visit.request.path_params)
    if record is None:
        raise HTTPException(404, "This document is not in our copy.")
    return visit.render("document.html", d=record)


PAGES = [
    Page("/documents", find),
    Page("/documents/export", export_found),
    Page("/documents/{source}/{kind}/{source_id:path}", show),
]
