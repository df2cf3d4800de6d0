"""Which redirects are followed. A request carries the registry's credentials, so it never leaves the registry."""

from dataclasses import replace

import httpx

from certpipe.model.fetch import Reply, Request

MOST_HOPS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


def next_hop(url: httpx.URL, request: Request, reply: Reply) -> tuple[httpx.URL, Request] | None:
    """None for any other reply, and for a redirect to another host or port, or down to plain HTTP."""
    if reply.status not in _REDIRECTS or not reply.headers.get("location"):
        return None
    try:
        target = url.join(reply.headers["location"])
    except (httpx.InvalidURL, ValueError):
        return None
    upgraded = (url.scheme, target.scheme) == ("http", "https")
    if target.host != url.host or not (upgraded or (target.scheme, target.port) == (url.scheme, url.port)):
        return None
    if reply.status == 303:
        headers = {name: value for name, value in request.headers.items() if name.lower() != "content-type"}
        return target, replace(request, method="GET", headers=headers, body=b"")
    # A browser would drop the body after a 301 or a 302, and with it the list's filter.
    return target, request


def is_same_page(asked: httpx.URL, reached: httpx.URL) -> bool:
    """Whether the page has only moved. A site's error page, for one, is another page."""
    names = [url.path.rstrip("/").rpartition("/")[2].partition(";")[0] for url in (asked, reached)]
    return names[0] == names[1] and set(asked.params.multi_items()) <= set(reached.params.multi_items())
