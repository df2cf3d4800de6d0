"""Things that the Russian registry has done, or could do, by name. `fsa.heal()` ends any of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from certpipe.simulator.faults import Cut, Fault, GeoBlock, HtmlPage, Status, Trickle
from certpipe.simulator.fsa import Fsa
from certpipe.simulator.proxy import Proxy

# Low enough that a day of 300 documents has to be sliced.
_LOW_CAP = 2


@dataclass(frozen=True, slots=True)
class Incident:
    description: str
    switches: Callable[[], dict[str, object]] = dict
    faults: Callable[[list[str]], list[Fault]] = lambda names: []
    """Given the proxies' names. Faults count their strikes, so each start needs new ones."""

    def start(self, fsa: Fsa, proxies: Sequence[Proxy] = ()) -> None:
        fsa.until_healed(**self.switches())
        fsa.faults.extend(self.faults([proxy.name for proxy in proxies]))


INCIDENTS: dict[str, Incident] = {
    "ten-million": Incident(
        "Every query claims 10,000,000 matches.",
        lambda: {"declaration_total": 10_000_000, "certificate_total": 10_000_000},
    ),
    "geo-block": Incident(
        "Foreign addresses get 403. Only proxies whose names start with 'ru' get through.",
        faults=lambda names: [GeoBlock({name for name in names if name.startswith("ru")})],
    ),
    "dies-mid-walk": Incident(
        "The site serves two listing pages and 150 cards, then only 503.",
        faults=lambda names: [
            Status(503, html=True, what="listing", after=2),
            Status(503, html=True, what="card", after=150),
        ],
    ),
    "all-banned": Incident(
        "Every route in use gets 403 at once. A proxy added later works.",
        faults=lambda names: [Status(403, html=True, via=names or None)],
    ),
    "silence": Incident("The site opens, but every query finds nothing.", lambda: {"silent": True}),
    "new-infrastructure": Incident("The API has moved, and the old paths give 404.", lambda: {"path_prefix": "/v2"}),
    "page-cap": Incident(
        "A query ends with an error after two pages.", lambda: {"max_pages": _LOW_CAP, "cap": "error"}
    ),
    "silent-cap": Incident(
        "A query ends after two pages as if nothing were left.", lambda: {"max_pages": _LOW_CAP, "cap": "empty"}
    ),
    "short-page": Incident("The second page of a query loses all but 37 rows.", lambda: {"short_page": (1, 37)}),
    "ignored-filter": Incident(
        "A low page cap forces slicing, and the filter by applicant type does nothing.",
        lambda: {"max_pages": _LOW_CAP, "ignored_filters": {"idApplicantType"}},
    ),
    "unsliced-rows": Incident(
        "A low page cap forces slicing, and one row in 25 is in no slice by applicant type.",
        lambda: {"max_pages": _LOW_CAP, "unsliced_every": 25},
    ),
    "unstable-order": Incident(
        "Rows of one date come in a new order on each request, and sorting by id is ignored.",
        lambda: {"unstable_order": True, "id_sort": "ignored"},
    ),
    "arriving-rows": Incident(
        "Five documents are published between pages, shifting the rest.", lambda: {"arrivals": 5}
    ),
    "html-200": Incident(
        "After one page, listings answer 200 with a maintenance notice.",
        faults=lambda names: [HtmlPage(what="listing", after=1)],
    ),
    "failing-cards": Incident(
        "Three card requests in ten fail with 500.", faults=lambda names: [Status(500, what="card", share=0.3)]
    ),
    "cut-bodies": Incident(
        "A listing page and one card in ten break off halfway.",
        faults=lambda names: [Cut(what="listing", after=1, times=1), Cut(what="card", share=0.1)],
    ),
    "trickling-bodies": Incident(
        "A listing page and two cards arrive a byte at a time.",
        faults=lambda names: [Trickle(what="listing", after=1, times=1), Trickle(what="card", after=20, times=2)],
    ),
}
