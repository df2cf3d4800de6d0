"""Seeded fakes of the registries, proxies and incidents, which know the truth that a collector should reach.

Nothing here is shared with the collector: a mistake made in both would prove nothing.
"""

from certpipe.simulator.belgiss import Belgiss
from certpipe.simulator.eaeu import Eaeu
from certpipe.simulator.eokno import Eokno
from certpipe.simulator.faults import (
    Cut,
    Drop,
    EmptyBody,
    Fault,
    GeoBlock,
    Hang,
    HtmlPage,
    NewShape,
    Status,
    Trickle,
)
from certpipe.simulator.fsa import Fsa
from certpipe.simulator.incidents import INCIDENTS
from certpipe.simulator.lies import Anothers, Blank, Capped, Deaf, Partial, Stale, WrongClock
from certpipe.simulator.market import Market
from certpipe.simulator.opendata import OpenData
from certpipe.simulator.proxy import Proxy
from certpipe.simulator.proxy_server import serve_proxy, serve_socks
from certpipe.simulator.reaeu import Reaeu
from certpipe.simulator.registry import Registry
from certpipe.simulator.server import serve
from certpipe.simulator.swis import Swis
from certpipe.simulator.synergy import ErrorCode, Synergy
from certpipe.simulator.wire import Request, Response

__all__ = [
    "INCIDENTS",
    "Anothers",
    "Belgiss",
    "Blank",
    "Capped",
    "Cut",
    "Deaf",
    "Drop",
    "Eaeu",
    "EmptyBody",
    "Eokno",
    "ErrorCode",
    "Fault",
    "Fsa",
    "GeoBlock",
    "Hang",
    "HtmlPage",
    "Market",
    "NewShape",
    "OpenData",
    "Partial",
    "Proxy",
    "Reaeu",
    "Registry",
    "Request",
    "Response",
    "Stale",
    "Status",
    "Swis",
    "Synergy",
    "Trickle",
    "WrongClock",
    "serve",
    "serve_proxy",
    "serve_socks",
]
