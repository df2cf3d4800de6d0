"""Proxies, the buffer, the quarantine and the record of changes."""

from starlette.responses import Response

from certpipe.language import said
from certpipe.model.errors import SettingsError
from certpipe.model.record import NUMBER_WAIT
from certpipe.net.proxy_list import ProxyList, read_proxy_list
from certpipe.panel.visit import Page, Visit
from certpipe.query import listings
from certpipe.query.collection import route_health


def proxies(visit: Visit) -> Response:
    path = visit.panel.settings.proxies
    try:
        listed = read_proxy_list(path) if path else ProxyList()
    except SettingsError as error:
        listed = ProxyList(problems=[said(error, visit.language)])
    used = route_health(visit.database)
    countries = {proxy.name: proxy.country for proxy in listed.proxies}
    return visit.render(
        "proxies.html",
        direct=path is None,
        problems=listed.problems,
        countries=countries,
        used=sorted(used, key=lambda pair: (not pair[1].strikes, pair[1].route, pair[0])),
        unused=sorted(countries.keys() - {health.route for _, health in used}),
    )


def buffer(visit: Visit) -> Response:
    return visit.render("buffer.html", found=listings.buffered(visit.database, visit.count("page")), wait=NUMBER_WAIT)


def quarantine(visit: Visit) -> Response:
    return visit.render("quarantine.html", found=listings.quarantined(visit.database, visit.count("page")))


def changes(visit: Visit) -> Response:
    return visit.render("changes.html", found=listings.changes(visit.database, visit.count("page")))


PAGES = [Page("/proxies", proxies), Page("/buffer", buffer), Page("/quarantine", quarantine), Page("/changes", changes)]
