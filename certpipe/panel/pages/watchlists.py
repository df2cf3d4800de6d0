"""The watchlists, and each one's state and news."""

from collections import Counter
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from certpipe.language import said, tr
from certpipe.operations import watchlists
from certpipe.operations.checking import check_numbers
from certpipe.panel.pages.check import kept_check
from certpipe.panel.visit import Page, Visit
from certpipe.query.check.answers import VERDICTS
from certpipe.query.listings import Found

NEWS_SHOWN = 5000


def show_all(visit: Visit) -> Response:
    return visit.render("watchlists.html", lists=list(watchlists.every(visit.database).values()))


def show(visit: Visit) -> Response:
    found = watchlists.find(visit.database, visit.request.path_params["name"])
    if found is None:
        raise HTTPException(404, tr("There is no such watchlist."))
    if visit.field("ask") == "remove":
        return visit.render("watchlist_removal.html", watchlist=found, interests=watchlists.interests(found))
    answers = list(zip(found.numbers, check_numbers(visit.panel.runtime, found.numbers), strict=True))
    answers.sort(key=lambda pair: VERDICTS.index(pair[1].verdict))
    return visit.render(
        "watchlist.html",
        watchlist=found,
        shown=Found.among(
            [pair for pair in answers if visit.field("verdict") in ("", pair[1].verdict)], visit.count("page")
        ),
        counts=Counter(answer.verdict for _, answer in answers),
        news=watchlists.news(visit.database, found, NEWS_SHOWN, visit.now),
        added=visit.count("added") if visit.field("added") else None,
        unread=visit.count("unread"),
    )


def watch(visit: Visit) -> Response:
    """A second tap leads where the first did."""
    kept, database = kept_check(visit), visit.database
    name = visit.field("name") or said(tr("List of {time:%Y-%m-%d %H.%M.%S}", time=kept.made_at), visit.language)
    with kept.lock:
        before = watchlists.find(database, name)
        if not (before and name in kept.watched):
            mentions = kept.layout.named()
            made = watchlists.add(visit.panel.runtime, name, mentions)
            watchlists.note_panel_address(database, str(visit.request.base_url).rstrip("/"), visit.now)
            outcome = {"added": len(made.numbers) - len(before.numbers)} if before else {}
            outcome |= {"unread": len(unread)} if (unread := watchlists.unread(mentions)) else {}
            kept.watched[name] = f"/watchlists/{quote(made.name, safe='')}?{urlencode(outcome)}".rstrip("?")
    return RedirectResponse(kept.watched[name], 303)


def remove(visit: Visit) -> Response:
    if found := watchlists.find(visit.database, visit.request.path_params["name"]):  # or else it is a second tap
        watchlists.remove(visit.database, found.name, visit.change)
    return RedirectResponse("/watchlists", 303)


PAGES = [
    Page("/watchlists", show_all),
    Page("/watchlists/{name:path}/remove", remove, "POST"),
    Page("/watchlists/{name:path}", show),
    Page("/check/{key}/watch", watch, "POST"),
]
