"""Tries the Russian registry's filters, sorts and page cap on one recent day."""

from collections import Counter
from datetime import date

from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.finding import Exam
from certpipe.model.listing import Axis, Cut, Page, PageQuery
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.sources.checkup import (
    COSTS_REQUESTS,
    MAY_BE_UNVERIFIED,
    Sheet,
    check_absence,
    check_cards,
    check_paging,
    check_the_end,
)
from certpipe.sources.ru.client import FsaClient
from certpipe.sources.ru.listing import PAGE_SIZE, DayListing
from certpipe.sources.ru.protocol import DATE_KEYS

_EMPTY_DAY = date(2001, 1, 1)  # before the registers began
_SMALL = 10


async def examine(exam: Exam, source: Source, client: FsaClient) -> None:
    for kind in source.kinds:
        with exam.step(f"{kind} list") as name:
            register = DayListing(client.api, kind, None, {})
            head = await register.ask(PageQuery(size=PAGE_SIZE), by_id=False)
            if not exam.judge(name, bool(head.rows), "rows have ids and dates", "the register shows nothing"):
                continue
            days = [day for row in head.rows if (day := row.facets.get("day"))]
            # A day that is over does not change between two requests.
            day = next((day for day in days if day < exam.today.isoformat()), days[0] if days else str(exam.today))
            listing = await client.listing(kind, day)
            if await _date_filter(exam, client, kind, listing, day):
                await _day(exam, kind, listing)
            await _cap(exam, kind, register)
            await check_cards(exam, source, client, kind, head.rows)
    await check_absence(exam, client, source.kinds[0], "1")


async def _date_filter(exam: Exam, client: FsaClient, kind: Kind, listing: DayListing, day: str) -> bool:
    async def honoured(keys: str) -> bool:
        never = DayListing(client.api, kind, _EMPTY_DAY, {})
        never.date_keys = listing.date_keys = keys
        if (await never.ask(PageQuery(size=_SMALL), by_id=False)).rows:
            return False
        return {row.facets.get("day") for row in (await listing.ask(PageQuery(size=_SMALL), by_id=False)).rows} == {day}

    name, usual = f"{kind} date filter", listing.date_keys
    other = next(keys for keys in DATE_KEYS if keys != usual)
    if await honoured(usual):
        exam.passed(name, f"a request for {day} gives that day alone")
    elif kind is Kind.CERTIFICATE and await honoured(other):
        exam.failed(name, f"it takes {other}, not {usual}", f"Set CERTPIPE_RU__CERTIFICATE_DATE_KEYS={other}.")
    else:
        exam.failed(name, "the filter is ignored, so no day can be collected")
        return False
    return True


async def _day(exam: Exam, kind: Kind, listing: DayListing) -> None:
    async def ask(index: int, size: int) -> Sheet:
        page = await listing.ask(PageQuery(index=index, size=size), by_id=False)
        return Sheet(_ids(page), page.total)

    first = await check_paging(exam, ask, PAGE_SIZE, COSTS_REQUESTS, f"{kind} ")
    if kind is Kind.DECLARATION:
        exam.note(f"{kind} count", f"it claims {str(exam.last_reply.json().get('total'))[:20]}, and is never used")
    elif (first.total or 0) < len(first.ids) * (listing.max_pages - 1):
        await check_the_end(exam, ask, first, f"{kind} ")
    else:
        exam.skip(f"{kind} count", "the day's end lies past the page cap")
    by_id = await _sorts_by_id(exam, kind, listing)
    sample = await listing.ask(PageQuery(size=PAGE_SIZE), by_id)
    for axis in listing.plans[0].axes:
        with exam.step(f"{kind} filter {axis.name}", MAY_BE_UNVERIFIED) as name:
            await _filter(exam, name, listing, axis, sample, by_id)


async def _sorts_by_id(exam: Exam, kind: Kind, listing: DayListing) -> bool:
    name = f"{kind} sort by id"
    try:
        page = await listing.ask(PageQuery(size=PAGE_SIZE, descending=False), by_id=True)
    except RequestFailed as error:
        exam.failed(name, str(error), MAY_BE_UNVERIFIED)
        return False
    ids = [int(source_id) for source_id in _ids(page) if source_id.isdecimal()]
    return exam.judge(name, ids == sorted(ids), "rows come in that order", "the sort is ignored", MAY_BE_UNVERIFIED)


async def _filter(exam: Exam, name: str, listing: DayListing, axis: Axis, sample: Page, by_id: bool) -> None:
    """The commonest value must give its rows of the sample, and the rarest none but its own."""
    fits = Counter({value: sum(bool(axis.admits(value, r.facets)) for r in sample.rows) for value in axis.parts(())})
    if not any(fits.values()):
        exam.skip(name, "the registry's identifiers name no value that these rows show")
        return
    ranked = [value for value, _ in fits.most_common()]
    for value in ranked[:1] if fits[ranked[0]] < len(sample.rows) else dict.fromkeys((ranked[0], ranked[-1])):
        page = await listing.ask(PageQuery(cuts=(Cut(axis.name, value),), size=PAGE_SIZE), by_id)
        if any(axis.admits(value, row.facets) is False for row in page.rows):
            exam.failed(name, "the filter is ignored", MAY_BE_UNVERIFIED)
            return
        lost = {row.source_id for row in sample.rows if axis.admits(value, row.facets)} - set(_ids(page))
        if lost and (by_id or len(page.rows) < len(sample.rows)):
            exam.failed(
                name,
                f"it leaves out {counted(len(lost), 'row that has', 'rows that have')} the value",
                MAY_BE_UNVERIFIED,
            )
            return
    exam.passed(name, "it gives the rows that have the value, and no others")


async def _cap(exam: Exam, kind: Kind, register: DayListing) -> None:
    async def page(index: int, size: int = _SMALL) -> Page:
        return await register.ask(PageQuery(index=index, size=size), by_id=False)

    name, cap = f"{kind} page cap", register.max_pages
    last, past = await page(cap - 1), await page(cap)
    if last.capped:
        served, refused = 0, cap - 1
        while refused - served > 1:
            middle = (served + refused) // 2
            served, refused = (served, middle) if (await page(middle)).capped else (middle, refused)
        exam.failed(
            name, f"only {counted(refused, 'page is', 'pages are')} served", f"Set CERTPIPE_RU__MAX_PAGES={refused}."
        )
    elif past.capped:
        exam.passed(name, f"{counted(cap, 'page is', 'pages are')} served, and the next is refused with an error")
    elif set(_ids(past)) - set(_ids(last)):
        exam.note(
            name,
            f"more than {counted(cap, 'page is', 'pages are')} served; a higher CERTPIPE_RU__MAX_PAGES may save "
            f"requests",
        )
    elif past.rows or len((await page(cap * _SMALL // PAGE_SIZE, PAGE_SIZE)).rows) > cap * _SMALL % PAGE_SIZE:
        seen = f"the cap is silent: page {cap + 1} {'repeats an earlier one' if past.rows else 'is empty'}"
        exam.failed(
            name, seen, f"If fewer than {counted(cap, 'page is', 'pages are')} served, lower CERTPIPE_RU__MAX_PAGES."
        )
    else:
        exam.skip(name, "the register is too short to reach it")


def _ids(page: Page) -> list[str]:
    return [row.source_id for row in page.rows]
