"""The watchlists, and each one's state and news."""

from collections import Counter
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from certpipe.operations import watchlists
from certpipe.operations.checking import check_numbers
from certpipe.panel.pages.check import ROWS_SHOWN, kept_check
from certpipe.panel.visit import Page, Visit
from certpipe.query.check.answers import VERDICTS


def show_all(visit: Visit) -> Response:
    return visit.render("watchlists.html", lists=list(watchlists.every(visit.database).values()))


def show(visit: Visit) -> Response:
    found = watchlists.every(visit.database).get(visit.request.path_params["name"])
    if found is None:
        raise HTTPException(404, "There is no such watchlist.")
    answers = list(zip(found.numbers, check_numbers(visit.panel.runtime, found.numbers), strict=True))
    answers.sort(key=lambda pair: VERDICTS.index(pair[1].verdict))
    counts = Counter(answer.verdict for _, answer in answers)
    latest = watchlists.news(visit.database, found, 5000)
    return visit.render("watchlist.html", watchlist=found, answers=answers[:ROWS_SHOWN], counts=counts, news=latest)


def watch(visit: Visit) -> Response:
    mentions = [
        mention for row in kept_check(visit).layout.all_mentions() for mention in row or () if not mention.aside
    ]
    made = watchlists.add(
        visit.panel.runtime, visit.field("name") or f"List of {visit.now:%Y-%m-%d %H.%M.%S}", mentions
    )
    return RedirectResponse(f"/watchlists/{quote(made.name, safe='')}", 303)


def remove(visit: Visit) -> Response:
    watchlists.remove(visit.database, visit.request.path_params["name"])
    return RedirectResponse("/watchlists", 303)


PAGES = [
    Page("/watchlists", show_all),
    Page("/watchlists/{name}", show),
    Page("/watchlists/{name}/remove", remove, "POST"),
    Page("/check/{key}/watch", watch, "POST"),
]
