"""What is kept of a ledger."""

from collections.abc import Iterator

from certpipe.collect.evidence.covers import Cover
from certpipe.collect.evidence.ledger import Ledger, Reading
from certpipe.collect.evidence.replies import Replies, joins
from certpipe.model.listing import Slice
from certpipe.model.proof import Asked, End, Purpose


def outline(ledger: Ledger) -> Iterator[Asked]:
    replies = Replies(ledger)
    for reading in ledger.readings:
        query = reading.query
        bound = reading.end is End.WHOLE and reading in replies.of.get(query.cuts, ())
        left_out = replies.left_out(query.cuts, reading.ids.keys()) if bound else ()
        yield Asked(
            list_name=ledger.listing.name,
            purpose=query.purpose,
            rows=len(reading.ids),
            end=reading.end,
            cover=0 if query.plan is None else query.plan + 1,
            filters=", ".join(ledger.axes[name].describe(value) for name, value in dict(query.cuts).items()),
            descending=query.descending,
            new=len(reading.news),
            total=reading.totals[-1] if reading.totals else None,
            left_out=len(left_out),
            example=min(left_out, default=""),
            confirms=_confirms(replies, reading),
        )


def _confirms(replies: Replies, reading: Reading) -> bool:
    match reading.query.purpose:
        case Purpose.BACK:
            return any(joins(other, reading) for other in replies.of[reading.query.cuts] if other is not reading)
        case Purpose.WIDER:
            return replies.outruns(reading, replies.longest)
        case Purpose.CONTROL:
            return bool(reading.ids) or reading.end is End.ENOUGH
    return reading.end is End.ENOUGH and reading.totals == [reading.query.expected]


def long_slices(ledger: Ledger) -> set[Slice]:
    """Those that the next walk had better split at once, since their two ends would not meet."""
    reach = 2 * ledger.listing.max_pages * ledger.listing.plans[0].page_size
    split = Cover(Replies(ledger), 0).split
    return {cuts for cuts, needed in split.items() if needed or len(ledger.members(cuts)) >= reach}
