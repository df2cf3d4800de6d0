"""The one place that says whether a list is whole.

The axiom: a query must show every known id that it admits, whoever showed that id. One that does not is no evidence.
A list is whole if its rows equal a count that cannot have been cut with them, or if two independent covers agree.
"""

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import combinations

from certpipe.collect.evidence.covers import Cover
from certpipe.collect.evidence.growth import grown
from certpipe.collect.evidence.ledger import Ledger, Query
from certpipe.collect.evidence.replies import Replies
from certpipe.model.proof import MOST_IDS, End, Ground, Proof, Purpose


def assess(ledger: Ledger, known: Set[str] = frozenset()) -> Proof | list[Query]:
    """The verdict, or the queries to ask next. `known` are ids that the list must have, and whose rows we lack."""
    step = (ledger.before and grown(ledger, ledger.before)) or _next_step(Replies(ledger))
    if isinstance(step, list) or not step.whole:
        return step
    if ledger.doubt:
        return ledger.doubt
    return _leaves_out(hidden) if known and (hidden := known - ledger.shown()) else step


def _next_step(replies: Replies) -> Proof | list[Query]:
    ledger, plans = replies.ledger, replies.ledger.listing.plans
    if any(reading.end in (End.STRAY, End.REFUSED) for reading in replies.of[()]):
        return Proof(Ground.FILTER_FAILS)
    begun = dict.fromkeys(reading.query.plan for reading in replies.own if reading.query.plan is not None)
    covers = [Cover(replies, number) for number in begun or [0]]
    sound = [cover for cover in covers if cover.sound]
    if replies.longest and not ledger.once and (proof := _by_count(replies, sound) or _by_agreement(replies, sound)):
        # One row has no order to prove it uncut, but the list's other end can still show another.
        lone = [part.reading for part in covers[0].parts if len(part.ids) == replies.longest == 1]
        return [query for reading in lone[:1] for query in covers[0].other_end(reading)] or proof
    if sum(len(reading.pages) for reading in ledger.readings) > 300 + 2 * len(ledger.rows):
        return Proof(Ground.RUNAWAY)
    if asks := [query for cover in covers for query in cover.asks]:
        return asks
    if not replies.longest and not ledger.listing.overlaps and (step := _if_empty(replies, sound)):
        return step
    if ledger.once:
        return Proof(Ground.OPEN)
    if replies.longest and (asks := _checks(replies, covers, sound)):
        return asks
    untried = [number for number in range(len(plans)) if number not in begun]
    if replies.unsorted and all(cover.in_doubt() for cover in sound):
        untried.sort(key=lambda number: not plans[number].always_split)  # only slices can tell
    return Cover(replies, untried[0]).asks if untried else _lacking(replies, covers, sound)


def _adds_up(replies: Replies) -> bool:
    """A row that is withdrawn lets paging skip another, and the sum would hide both. So the count must never fall."""
    if not replies.count or replies.totals != sorted(replies.totals):
        return False
    duplicates = {reading.duplicates for reading in replies.of[()] if reading.end is End.WHOLE}
    return (
        replies.count - len(replies.ledger.rows) in {0, *duplicates}
        and replies.ledger.shown() >= replies.ledger.rows.keys()
    )


def _by_count(replies: Replies, sound: Sequence[Cover]) -> Proof | None:
    ledger, last, rows = replies.ledger, replies.ledger.readings[-1], len(replies.ledger.rows)
    if ledger.resumed or last not in replies.of[()] or not last.totals or not _adds_up(replies):
        return None
    if rows < 2:
        uncut = "one row"
    elif () in replies.joined:
        uncut = "ends"
    elif any(replies.outruns(reading, replies.count or 0) for reading in replies.wider):
        uncut = "wider"
    elif any(max(len(part.ids) for part in cover.parts) < rows for cover in sound):
        uncut = "slices"
    else:
        return None
    return Proof(Ground.COUNTED, {"rows": rows, "count": replies.count or 0, "uncut": uncut})


def _agreeing(replies: Replies, sound: Sequence[Cover]) -> list[tuple[Cover, Cover]]:
    """Two covers that are blind in the same way would miss the same rows. A higher count outweighs any two."""
    rows = len(replies.ledger.rows)
    duplicates = max((sum(part.reading.duplicates for part in cover.parts) for cover in sound), default=0)
    if (replies.count or 0) > rows + duplicates or any(map(replies.counts_more, replies.own)):
        return []
    return [(a, b) for a, b in combinations(sound, 2) if not a.blind & b.blind and len(a.ids | b.ids) == rows]


def _by_agreement(replies: Replies, sound: Sequence[Cover]) -> Proof | None:
    """Both could be cut at one place, so one must be shown not to be. A blind one will do only if no other can."""
    for pair in _agreeing(replies, sound):
        uncut = [cover for cover in pair if not cover.in_doubt()]
        untried = any(cover.other_end(reading) for cover in pair for reading in cover.in_doubt())
        if any(not cover.blind or not untried for cover in uncut):
            how = "ends" if replies.joined else "wider" if replies.wider else "slices"
            facts = {"rows": len(replies.ledger.rows), "first": pair[0].number + 1, "second": pair[1].number + 1}
            how = "one row" if replies.longest < 2 else how
            return Proof(Ground.AGREED, {**facts, "uncut": how, "list": replies.ledger.listing.name})
    return None


def _if_empty(replies: Replies, sound: Sequence[Cover]) -> Proof | list[Query] | None:
    """Silence is believed only of a query whose like shows something."""
    ledger, controls = replies.ledger, replies.asked(Purpose.CONTROL)
    if not controls and not ledger.rows:
        return [Query(purpose=Purpose.CONTROL, size=ledger.listing.plans[0].page_size, enough=1)]
    if ledger.rows or not (controls[-1].ids or ledger.never_shown or controls[-1].end is End.ENOUGH):
        return Proof(Ground.SILENT)
    if len(sound) > 1 and not replies.count and replies.answered_again(Purpose.CONTROL):
        return Proof(Ground.NEVER_SHOWN if ledger.never_shown else Ground.EMPTY)
    return None


def _checks(replies: Replies, covers: Sequence[Cover], sound: Sequence[Cover]) -> list[Query]:
    """The few requests that may make a proof of what has been read."""
    ledger, last = replies.ledger, replies.ledger.readings[-1]
    size, counted = ledger.listing.plans[0].page_size, _adds_up(replies) and not ledger.resumed
    if counted or _agreeing(replies, sound):
        # A count that adds up needs no sound cover, only the other end of the list.
        for cover in covers:
            for reading in cover.in_doubt():
                if (cover.sound or (counted and not reading.query.cuts)) and (asks := cover.other_end(reading)):
                    return asks
    in_doubt = all(cover.in_doubt() for cover in sound)
    if replies.unsorted and in_doubt and not replies.asked(Purpose.WIDER) and ledger.listing.wider():
        rows = max(replies.longest, replies.count or 0)
        return [Query(purpose=Purpose.WIDER, size=size, enough=rows + 1, expected=replies.count)]
    if last.query.purpose is Purpose.WIDER and replies.count is None:
        longest = max(replies.own, key=lambda reading: len(reading.ids))
        start = 0 if ledger.listing.by_key else sum(map(bool, longest.pages)) - 1
        return [replace(longest.query, purpose=Purpose.TAIL, plan=None, start=start, meet=())]
    stale = last not in replies.of[()] or len(last.totals) > 1 or len(set(replies.totals)) > 1
    if replies.totals and stale and last.query.purpose is not Purpose.HEAD:
        return [Query(purpose=Purpose.HEAD, size=size, meet=ledger.rows)]
    return []


def _lacking(replies: Replies, covers: Sequence[Cover], sound: Sequence[Cover]) -> Proof:
    rows = replies.ledger.rows
    if hidden := rows.keys() - replies.ledger.shown():
        return _leaves_out(hidden)
    if _adds_up(replies) or _agreeing(replies, sound):
        return Proof(Ground.MAY_BE_CUT, {"rows": len(rows)})
    if (replies.count or 0) > len(rows):
        return Proof(Ground.COUNT_HIGHER, {"count": replies.count or 0, "rows": len(rows)})
    return Proof(Ground.DISAGREE, {"found": ", ".join(str(len(cover.ids)) for cover in covers), "rows": len(rows)})


def _leaves_out(hidden: Set[str]) -> Proof:
    ids = sorted(hidden)[:MOST_IDS]
    return Proof(Ground.LEAVES_OUT, {"hidden": len(hidden), "example": ids[0], "ids": "\n".join(ids)})
