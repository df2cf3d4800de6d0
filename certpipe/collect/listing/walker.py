"""Asks a list whatever `assess` names, until that gives a verdict. It serves days, bodies and sweeps alike."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence

from certpipe.collect.concurrency import task_group
from certpipe.collect.evidence.assess import assess
from certpipe.collect.evidence.ledger import Ledger, Query
from certpipe.collect.evidence.pages import pages_of
from certpipe.model.listing import BrokenPage, Listing, Page, PageQuery, Row
from certpipe.model.proof import Proof, Purpose


class Walker(ABC):
    def __init__(self, lanes: int) -> None:
        self._lanes = lanes

    async def prove(self, ledger: Ledger) -> Proof:
        turns = asyncio.Semaphore(min(ledger.listing.slices_at_once, self._lanes))

        async def ask(query: Query) -> None:
            async with turns:
                if query.purpose is Purpose.CONTROL:
                    await self._control(ledger, query)
                else:
                    await self.ask(ledger, query, None if query.own else ledger.listing.wider())

        while isinstance(step := assess(ledger), list):
            async with task_group() as group:
                for query in step:
                    group.create_task(ask(query))
        return step

    async def ask(self, ledger: Ledger, query: Query, other: Listing | None = None) -> Sequence[Row]:
        """Returns the last page. Each row of the list is collected, whatever becomes of the query that showed it."""

        async def share(rows: Sequence[Row]) -> None:
            await self.take([row for row in rows if not other or ledger.listing.admits(row.facets)])
            if other:
                await self.notice([row for row in rows if not ledger.listing.admits(row.facets)])

        pages = pages_of(ledger, query)
        asked: PageQuery | None = next(pages)
        while current := asked:
            try:
                page = await (other.page(current) if other else self.page(ledger, current))
            except BrokenPage as broken:
                await share(broken.rows)
                await self.notice(broken.misfits)
                raise broken.error from None
            try:
                asked = pages.send(page)
            except StopIteration:
                asked = None
            await (share(page.rows) if other or not asked else self.turn(ledger, current, page))
        return page.rows

    async def page(self, ledger: Ledger, query: PageQuery) -> Page:
        return await ledger.listing.page(query)

    async def turn(self, ledger: Ledger, query: PageQuery, page: Page) -> None:
        """Takes a page that is not its slice's last."""
        await self.take(page.rows)

    @abstractmethod
    async def take(self, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    async def notice(self, rows: Sequence[Row]) -> None:
        """Takes rows that are not the list's own. One of them may say that a document which we hold has ended."""

    async def last_control(self, ledger: Ledger, query: Query) -> None:
        """For a list that offers no row to build a control from."""
        if not ledger.listing.wider():
            await self.ask(ledger, query, ledger.listing)

    async def _control(self, ledger: Ledger, query: Query) -> None:
        """Finds some row of the register, and asks for it in the way in which the empty list was asked for."""
        listing = ledger.listing
        rows, wider = listing.sample, listing.wider()
        while wider and not rows:
            rows, wider = await self.ask(ledger, query, wider), wider.wider()
        if ledger.rows:
            return
        if control := next(filter(None, map(listing.showing, rows)), None):
            await self.ask(ledger, query, control)
        elif listing.sample or not rows:
            await self.last_control(ledger, query)
