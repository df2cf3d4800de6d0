"""Turns one query into pages, and their replies into a line of the ledger."""

from collections.abc import Generator
from dataclasses import replace

from certpipe.collect.evidence.ledger import Ledger, Query, Reading
from certpipe.model.listing import Page, PageQuery
from certpipe.model.proof import End


def pages_of(ledger: Ledger, query: Query) -> Generator[PageQuery, Page, None]:
    """Yields each page to ask for, and is sent its reply."""
    reading = Reading(query)
    ledger.readings.append(reading)
    asked = PageQuery(cuts=query.cuts, index=query.start, size=query.size, descending=query.descending)
    flaw, previous = None, list[str]()
    while True:
        page = yield asked
        ids = [row.source_id for row in page.rows]
        met = any(source_id in query.meet for source_id in ids)
        nothing_new = bool(ids) and reading.ids.keys() >= set(ids)
        after_a_short_page = len(reading.pages) > 1 and reading.pages[-1] < reading.pages[0]
        heeded = _note(ledger, reading, page)
        if page.refused or not heeded:
            reading.end = End.REFUSED if page.refused else End.STRAY
            return
        if page.capped or (ids and set(ids) == set(previous)):
            reading.end = flaw or (End.WHOLE if reading.matches_count and not page.capped else End.CAPPED)
            return
        reading.duplicates += len(ids) - len(set(ids))
        # A row that arrives at the head pushes one onto the next page, and the count says so.
        arrived = reading.totals[-1] - reading.totals[0] if reading.totals else 0
        if nothing_new or sum(reading.pages) - reading.duplicates - len(reading.ids) > max(arrived, 0):
            flaw = End.REPEATED
        elif ids and after_a_short_page and not ledger.listing.by_key:
            flaw = End.GAPPED
        end = End.WHOLE if _is_last(ledger, reading, page) else End.MET if met else _stop(ledger, reading, asked)
        if end or nothing_new or (flaw and query.can_split):
            reading.end = flaw or end or End.FAILED
            return
        previous, asked = ids, replace(asked, index=asked.index + 1, after=ids[-1])


def _note(ledger: Ledger, reading: Reading, page: Page) -> bool:
    """False if the page shows a row that its query does not admit: a register ignores a filter without an error."""
    query, heeded = reading.query, True
    reading.pages.append(len(page.rows))
    ledger.longest_page = max(ledger.longest_page, len(page.rows))
    if (total := _count(page.total)) is not None and reading.totals[-1:] != [total]:
        reading.totals.append(total)
    cuts = [(ledger.axes[name], value) for name, value in query.cuts]
    for row in page.rows:
        reading.ids[row.source_id] = None
        ours = ledger.listing.admits(row.facets)
        if query.own and ours is False:
            heeded = False
        elif (ours or query.own) and row.source_id not in ledger.rows:
            ledger.rows[row.source_id] = row.facets
            reading.news.append(row.source_id)
        for axis, value in cuts:
            if axis.admits(value, row.facets) is False:
                heeded, reading.ignored_axis = False, axis.name
    return heeded


def _count(total: object) -> int | None:
    """JSON may give a count as text or as a float. Anything else, such as -1, is no count."""
    digits = str(total).removesuffix(".0")
    return int(digits) if digits.isdecimal() else None


def _is_last(ledger: Ledger, reading: Reading, page: Page) -> bool:
    size, length, rows = reading.query.size, len(page.rows), sum(reading.pages)
    if not length or page.last is not None:
        return not length or bool(page.last)
    if reading.totals and rows <= reading.totals[-1]:
        return rows == reading.totals[-1] and length != size
    # A register may serve less than it is asked for, so a page is short only beside a longer one.
    return length < min(size, ledger.longest_page) and not ledger.listing.by_key


def _stop(ledger: Ledger, reading: Reading, asked: PageQuery) -> End | None:
    query = reading.query
    if reading.totals == [query.expected] or (
        query.enough and max(len(reading.ids), *reading.totals, 0) >= query.enough
    ):
        return End.ENOUGH
    if asked.index + 1 >= ledger.listing.max_pages:
        return End.WHOLE if reading.matches_count else End.CAPPED
    return None
