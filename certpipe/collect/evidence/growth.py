"""Shows in two queries that a long list has only grown at its head since it was last proved whole."""

from itertools import islice

from certpipe.collect.evidence.covers import GLANCE
from certpipe.collect.evidence.ledger import Landmarks, Ledger, Query
from certpipe.collect.evidence.replies import Replies
from certpipe.model.proof import End, Ground, Proof, Purpose


def grown(ledger: Ledger, before: Landmarks) -> Proof | list[Query] | None:
    """None unless the old head follows the new rows at exactly the place that the new count gives."""
    if not ledger.readings:
        return [Query(purpose=Purpose.HEAD, size=ledger.listing.plans[0].page_size, meet=before.head)]
    head, *later = ledger.readings
    if head.end not in (End.MET, End.WHOLE) or len(head.totals) != 1 or head.totals[0] < before.total:
        return None
    total, ids = head.totals[0], list(head.ids)
    old = ids[total - before.total :][: len(before.head)]
    if not old or old != before.head[: len(old)]:
        return None
    if len(ids) < total and not later:
        # If the list turns out to run oldest first, one row lost and one gained show only at its end.
        if ledger.listing.by_key:
            return [Query(purpose=Purpose.TAIL, size=1, descending=False, enough=1)]
        size = min(GLANCE, head.pages[0])
        return [Query(purpose=Purpose.TAIL, size=size, start=(total - 1) // size, enough=1)]
    if before.tail not in ("", _tail(ledger, total)) or any(each.query.purpose is not Purpose.TAIL for each in later):
        return None
    return Proof(Ground.GROWN, {"rows": total, "new": total - before.total})


def landmarks(ledger: Ledger, proof: Proof) -> Landmarks | None:
    replies = Replies(ledger)
    heads = [each for each in replies.of[()] if each.query.descending and each.ids and each.totals]
    if not heads or not (proof.ground is Ground.GROWN or replies.count == len(ledger.rows)):
        return None
    total = heads[-1].totals[0]
    return Landmarks(total, list(islice(heads[-1].ids, GLANCE)), _tail(ledger, total))


def _tail(ledger: Ledger, total: int) -> str:
    for reading in reversed(ledger.readings):
        query = reading.query
        if query.purpose is Purpose.TAIL or (
            query.own and query.descending and not query.cuts and len(reading.ids) == total
        ):
            return next(reversed(reading.ids), "?")
    return ""
