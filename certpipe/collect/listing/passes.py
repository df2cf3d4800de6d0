"""One pass over one slice: its pages in order, until they end or stop deserving trust."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from certpipe.collect.listing.survey import Survey
from certpipe.model.listing import Page, PageQuery, Row


class End(Enum):
    WHOLE = "ended cleanly"
    MET = "met the pass from the other end"
    LARGE = "is large enough to be split"
    CAPPED = "is longer than the registry will page"
    ROUND = "ended exactly at a page's end, as a silent cap does"
    REPEATED = "repeated rows between pages, so it may have skipped others"
    GAPPED = "had a short page before its end"
    MOVED = "changed its count while it was read"


@dataclass(slots=True)
class Pass:
    end: End = End.WHOLE
    ids: dict[str, None] = field(default_factory=dict)  # in the order of reading
    rows: int = 0
    duplicates: int = (
        0  # rows that one page showed twice: the register's own duplicates, since a page is read at one moment
    )
    total: int | None = None
    lengths: list[int] = field(default_factory=list)

    @property
    def matches_count(self) -> bool:
        return len(self.ids) + self.duplicates == self.total


class Pager:
    """`check` sees every row, and raises if it does not fit the slice's filters."""

    def __init__(self, survey: Survey, first: PageQuery, check: Callable[[Sequence[Row]], None]) -> None:
        self._survey, self._first, self._check = survey, first, check
        self._resuming = False

    async def run(self, *, stop_if_large: bool, stop_if_flawed: bool, meet: Pass | None = None) -> Pass:
        survey, result, query = self._survey, Pass(), self._first
        previous: list[str] = []
        while True:
            page, saved = await self._page(query)
            ids = [row.source_id for row in page.rows]
            if page.capped or (ids and ids == previous):
                if page.capped:
                    survey.page_limit, survey.may_probe = max(1, query.index), not survey.listing.by_key
                if page.capped or not result.matches_count:
                    result.end = End.CAPPED
                return result
            if meet and (overlap := [i for i in ids if i in meet.ids]):
                # Only a true reversal proves that nothing lies between the two passes.
                joined = overlap == ids[-len(overlap) :] == list(reversed(meet.ids))[: len(overlap)]
                result.end = End.MET if joined and result.end is End.WHOLE else End.REPEATED
            else:
                self._count(result, page, ids)
            finished = self._is_last(result, page)
            stop = (
                finished
                or bool(meet and result.end is not End.WHOLE)
                or (stop_if_flawed and result.end is not End.WHOLE)
            )
            if meet:
                result.ids |= dict.fromkeys(ids)
            if saved:
                survey.remember(page.rows)
            else:
                await survey.take(page.rows, None if stop else survey.checkpoint(query, page))
            if stop:
                return self._concluded(result, page) if finished else result
            if query.index == 0 and stop_if_large and await self._is_large(page):
                return replace(result, end=End.LARGE)
            if query.index + 1 >= survey.page_limit:
                return result if result.matches_count else replace(result, end=End.CAPPED)
            previous, query = ids, replace(query, index=query.index + 1, after=ids[-1])

    async def _page(self, query: PageQuery) -> tuple[Page, bool]:
        """Saved pages are trusted only while the slice still begins as it did."""
        survey = self._survey
        saved = survey.saved_page(query)
        if saved and self._resuming:
            survey.resumed = True
            return saved, True
        page = await survey.read(query)
        self._check(page.rows)
        if query.index == 0 and saved:
            self._resuming = _outline(saved) == _outline(page)
        return page, False

    def _count(self, result: Pass, page: Page, ids: list[str]) -> None:
        if not result.lengths:
            result.total = page.total
        elif None not in (page.total, result.total) and page.total != result.total and not self._survey.listing.by_key:
            result.end = End.MOVED
        if any(source_id in result.ids for source_id in ids):
            result.end = End.REPEATED
        result.duplicates += len(ids) - len(set(ids))
        result.ids |= dict.fromkeys(ids)
        result.rows += len(ids)
        if ids:
            result.lengths.append(len(ids))

    def _is_last(self, result: Pass, page: Page) -> bool:
        survey, size, length = self._survey, self._first.size, len(page.rows)
        if not length or page.last is not None:
            return not length or bool(page.last)
        if result.total is not None and result.rows <= result.total:
            return result.rows == result.total and length != size
        if result.total is not None and result.rows > 2 * result.total + size and result.end is End.REPEATED:
            return True
        return length < survey.full_length(size) and not survey.careful and not survey.listing.by_key

    def _concluded(self, result: Pass, last: Page) -> Pass:
        survey, size = self._survey, self._first.size
        full = survey.full_length(size)
        if len(result.lengths) > 1 and full < size and not survey.listing.by_key:
            survey.served_size = full
        if result.end is End.WHOLE and result.rows == survey.silent_cap:
            result.end = End.CAPPED
        if result.end is not End.WHOLE or result.matches_count or survey.listing.by_key:
            return result
        if any(length < full for length in result.lengths[:-1]):
            result.end = End.GAPPED
        elif not (last.rows or last.last) and len(result.lengths) > 1 and result.lengths[-1] == full:
            result.end = End.ROUND
        return result

    async def _is_large(self, first: Page) -> bool:
        """Told by the count, or else by one request for the last page below the limit."""
        survey, length = self._survey, len(first.rows)
        if length < survey.full_length(self._first.size):
            return False
        limit = min(survey.listing.split_at or survey.page_limit * length, survey.page_limit * length)
        if first.total is not None:
            return first.total >= limit
        index = limit // length - 1
        if not survey.may_probe or index < 2 or length < self._first.size:
            return False
        page = await survey.read(replace(self._first, index=index))
        if page.capped:
            survey.may_probe = False  # the cap is lower than was thought; reading on will show where it is
            return False
        self._check(page.rows)
        await survey.take(page.rows)
        return len(page.rows) >= length


def _outline(page: Page) -> tuple[list[str], int | None]:
    return [row.source_id for row in page.rows], page.total
