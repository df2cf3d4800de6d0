"""The market; a body, a lab and a company; the documents behind a figure; and the month's report."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from certpipe.language import tr
from certpipe.model.dates import add_months
from certpipe.model.document import MEMBERS
from certpipe.operations import market as tables
from certpipe.operations import watchlists
from certpipe.operations.report import make_report
from certpipe.panel.charts import columns
from certpipe.panel.downloads import download
from certpipe.panel.visit import Page, Visit
from certpipe.query.export import export_found
from certpipe.query.listings import last_page
from certpipe.query.market import pages
from certpipe.query.market.coverage import KINDS
from certpipe.query.market.documents import Counted, conditions, described, party_page
from certpipe.query.market.report import write_table
from certpipe.query.market.selection import Selection, read_month

MOST_SHOWN = 500  # rows of a table that has the page to itself
Finder = Callable[[Visit, pages.Market, Selection], pages.Page | None]


def _overview(visit: Visit, market: pages.Market, at: Selection) -> pages.Page:
    country, _, kind = visit.field("register").partition("-")
    return market.overview(at, (country, kind), visit.field("winner")[:300], visit.field("loser")[:300])


def _body(visit: Visit, market: pages.Market, at: Selection) -> pages.Page | None:
    return market.body(visit.request.path_params["country"], visit.request.path_params["code"], at)


def _lab(visit: Visit, market: pages.Market, at: Selection) -> pages.Page | None:
    return market.lab(visit.request.path_params["code"], at)


def _company(visit: Visit, market: pages.Market, at: Selection) -> pages.Page | None:
    return market.company(visit.request.path_params["id"])


def _open(visit: Visit, language: str) -> pages.Market:
    tables.prepare(visit.panel.runtime)
    return pages.Market(visit.database, language, visit.now.date())


def _find(visit: Visit, find: Finder, language: str) -> tuple[pages.Market, pages.Page]:
    market = _open(visit, language)
    page = find(visit, market, market.filtered(Selection.read(visit.request.query_params)))
    if page is None:
        raise HTTPException(404, tr("Our copy has no document that names it."))
    if visit.field("table") not in ("", *page.tables):
        raise HTTPException(404, tr("This page has no such table."))
    return market, page


def _interest(at: Selection) -> tuple[str, str]:
    return (
        ("bodies", at.body.partition("/")[2]) if at.body else ("labs", at.lab) if at.lab else ("companies", at.company)
    )


def show(subject: str, find: Finder, visit: Visit) -> Response:
    key = visit.field("table")
    if key and visit.field("format"):
        return download(visit, key, lambda path, words: write_table(*_find(visit, find, words), key, path), ["xlsx"])
    market, page = _find(visit, find, visit.language)
    cover, at = market.coverage, page.selection
    asked = [key] if key else [each for each in page.tables if each not in page.apart]
    # The store answers several small questions at once sooner than one after another.
    with ThreadPoolExecutor(len(asked) + 1) as pool:
        headlines = pool.submit(list if key else page.headlines)
        shown = {each: pool.submit(page.tables[each], MOST_SHOWN if key else pages.SHOWN) for each in asked}
        watched = subject != "market" and watchlists.watching(visit.database, *_interest(at))
    ended, (first, last) = add_months(cover.this_month, -1), cover.last_quarter()
    periods = {
        tr("Last month"): (ended, ended),
        cover.period(first, last): (first, last),
        tr("12 months"): (add_months(ended, -11), ended),
        tr("This month"): (cover.this_month, cover.this_month),
    }
    return visit.render(
        "market_table.html" if key else "market.html" if subject == "market" else "market_profile.html",
        subject=subject,
        page=page,
        at=at,
        cover=cover,
        tables={each: table.result() for each, table in shown.items()},
        headlines=headlines.result(),
        registers=market.shares.registers(at) if subject == "market" and not key else [],
        described=described(market.shares, at) if key else [],
        periods=periods,
        months=sorted({*cover.months, *filter(None, (at.first, at.last))}, reverse=True),
        report_month=min(at.last or ended, max(ended, cover.months[0])),
        choices={"country": MEMBERS, "kind": KINDS, "production": ("serial", "batch", "single")},
        chart_of=columns,
        watched=watched,
    )


def watch(find: Finder, visit: Visit) -> Response:
    _, page = _find(visit, find, visit.language)
    made = watchlists.watch(visit.panel.runtime, page.name.text, *_interest(page.selection))
    watchlists.note_panel_address(visit.database, str(visit.request.base_url).rstrip("/"), visit.now)
    return RedirectResponse(f"/watchlists/{quote(made.name, safe='')}", 303)


def documents(visit: Visit) -> Response:
    market, selection = _open(visit, visit.language), Selection.read(visit.request.query_params)
    if not (total := (search := Counted.of(visit.database, selection)).count()):
        total = (search := Counted.of(visit.database, selection := market.current(selection))).count()
    if visit.field("format"):
        notes = conditions(_open(visit, visit.headings).shares, selection)
        return download(visit, "documents", lambda path, words: export_found(search, path, words, visit.now, notes))
    found = search.page(min(visit.count("page"), last_page(total)), total)
    about = {"described": described(market.shares, selection), "doubts": market.shares.doubts(selection)}
    return visit.render("market_documents.html", found=found, cover=market.coverage, **about)


def party(visit: Visit) -> Response:
    """A document's page never reads the market tables, so its links lead here."""
    tables.prepare(visit.panel.runtime)
    if not (address := party_page(visit.database, **visit.request.path_params)):
        raise HTTPException(
            404, tr("The market's figures do not hold this yet. They follow new documents within minutes.")
        )
    return RedirectResponse(address, 303)


def report(visit: Visit) -> Response:
    month, body = read_month(visit.field("month")), visit.field("body")
    stem = f"market-{month:%Y-%m}-made"
    return download(
        visit, stem, lambda path, words: make_report(visit.panel.runtime, month, path, body, words), ["xlsx"]
    )


_PROFILES: dict[str, tuple[str, Finder]] = {
    "body": ("/market/bodies/{country}/{code:path}", _body),
    "lab": ("/market/labs/{code:path}", _lab),
    "company": ("/market/companies/{id}", _company),
}
PAGES = [
    Page("/market", partial(show, "market", _overview)),
    Page("/market/documents", documents),
    Page("/market/report", report),
    Page("/market/of/{role}/{source}/{kind}/{source_id:path}", party),
    *(Page(path, partial(show, subject, find)) for subject, (path, find) in _PROFILES.items()),
    *(Page(path, partial(watch, find), "POST") for path, find in _PROFILES.values()),
]
