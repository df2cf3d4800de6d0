"""Search, a document's page, and the export of a search."""

from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.responses import Response

from certpipe.language import term, tr
from certpipe.language.formats import country_names
from certpipe.model.document import MEMBERS, Kind, Production
from certpipe.model.errors import UsageError
from certpipe.panel.downloads import download
from certpipe.panel.visit import Page, Visit
from certpipe.query import search
from certpipe.query.export import export, gaps_in
from certpipe.query.filters import STATUSES, Filters
from certpipe.query.listings import last_page
from certpipe.sources import SOURCES

GAPS_SHOWN = 8


def find(visit: Visit) -> Response:
    form = {"choices": _choices(visit.language), "search": _search(visit)}
    try:
        filters = Filters.read(visit.request.query_params)
    except UsageError as error:
        return visit.render("documents.html", 400, problem=error, given={}, **form)
    asked = search.Search(visit.database, filters)
    found = asked.page(visit.count("page"), asked.count() if visit.field("count") else None)
    if found.page > last_page(found.total):
        found = asked.page(last_page(found.total))
    gaps = gaps_in(visit.database, filters, visit.now) if filters.registered_from or filters.registered_to else []
    lines = [gap.in_words() for gap in gaps[:GAPS_SHOWN]]
    if rest := gaps[GAPS_SHOWN:]:
        lines.append(tr("And {count} more. An Excel export lists them all.", count=len(rest)))
    left_out = asked.left_out()
    return visit.render(
        "documents.html", problem="", found=found, left_out=left_out, gaps=lines, given=filters.given(), **form
    )


def _choices(language: str) -> dict[str, dict[str, str]]:
    """For each filter that has a closed list, its values and their words."""
    countries = country_names(language)
    return {
        "country": {code: countries[code] for code in MEMBERS},
        "made_in": countries,
        "status": {status: term(status) for status in STATUSES},
        "kind": {kind: term(kind) for kind in Kind},
        "production": {each: term(each) for each in Production},
        "source": {source.name: source.title for source in SOURCES},
    }


def _search(visit: Visit) -> str:
    """A document's address carries the search that found it, so that its page can lead back."""
    names = [*Filters.names(), "page", "count"]
    return urlencode({name: value for name, value in visit.request.query_params.items() if value and name in names})


def export_found(visit: Visit) -> Response:
    filters = Filters.read(visit.request.query_params)
    return download(visit, "documents", lambda path, words: export(visit.database, filters, path, words, visit.now))


def show(visit: Visit) -> Response:
    record = search.record(visit.database, **visit.request.path_params)
    if record is None:
        raise HTTPException(404, tr("This document is not in our copy."))
    return visit.render("document.html", d=record, search=_search(visit))


PAGES = [
    Page("/documents", find),
    Page("/documents/export", export_found),
    Page("/documents/{source}/{kind}/{source_id:path}", show),
]
