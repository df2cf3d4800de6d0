"""What is kept of a ledger."""

from collections.abc import Iterator

from certpipe.collect.evidence.covers import Cover
from certpipe.collect.evidence.ledger import Ledger
from certpipe.collect.evidence.replies import Replies
from certpipe.model.listing import Slice
from certpipe.model.proof import Asked, End


def outline(ledger: Ledger) -> Iterator[Asked]:
    replies = Replies(ledger)
    for reading in ledger.readings:
        query = reading.query
        bound = reading.end is End.WHOLE and reading in replies.of.get(query.cuts, ())
        yield Asked(
            list_name=ledger.listing.name,
            purpose=query.purpose,
            rows=len(reading.ids),
            end=reading.end,
            cover=0 if query.plan is None else query.plan + 1,
            filters=", ".join(ledger.axes[name].describe(value) for name, value in dict(query.cuts).items()),
            descending=query.descending,
            pages=len(reading.pages),
            total=reading.totals[-1] if reading.totals else None,
            left_out=len(replies.left_out(query.cuts, reading.ids.keys())) if bound else 0,
        )


def long_slices(ledger: Ledger) -> set[Slice]:
    """Those that the next walk had better split at once, since their two ends would not meet."""
    reach = 2 * ledger.listing.max_pages * ledger.listing.plans[0].page_size
    split = Cover(Replies(ledger), 0).split
    return {cuts for cuts, needed in split.items() if needed or len(ledger.members(cuts)) >= reach}
