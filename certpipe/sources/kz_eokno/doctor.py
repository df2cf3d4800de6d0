"""Tries the old register's table: its headings, its session, its paging and its filter."""

from certpipe.model.finding import Exam
from certpipe.model.listing import PageQuery
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.sources.checkup import COSTS_REQUESTS, Sheet, check_absence, check_cards, check_paging, check_the_end
from certpipe.sources.kz_eokno.client import EoknoClient
from certpipe.sources.kz_eokno.listing import BodyListing, body_filter, owner_of, shows_accreditations
from certpipe.sources.kz_eokno.protocol import USUAL_PAGE, EoknoSettings
from certpipe.sources.kz_eokno.visit import Visit

_HEADINGS = ("number", "kind", "registered_on", "valid_until", "status")
_NO_CARDS = "To collect what the table's rows show, set CERTPIPE_KZ_EOKNO__CARDS=false."


async def examine(exam: Exam, source: Source, client: EoknoClient, settings: EoknoSettings) -> None:
    visit = Visit(exam)
    front = await visit.front()
    meanings = [column.meaning for column in front.columns]
    lacking = ", ".join(name for name in _HEADINGS if name not in meanings)
    exam.judge("headings", not lacking, "the five known columns are there", f"no heading stands for {lacking}")
    exam.note("columns", "; ".join(f"{column.heading} = {column.meaning or '?'}" for column in front.columns))
    if not shows_accreditations(front):
        exam.note("body column", "none shows accreditations, so the three digits in a number stand for its body")

    async def ask(index: int, size: int) -> Sheet:
        table = await visit.rows(index * size, max(size, USUAL_PAGE))
        return Sheet([line.key for line in table.lines[:size]], table.total)

    first = await check_paging(exam, ask, settings.page_size, "Set CERTPIPE_KZ_EOKNO__PAGE_SIZE to {}.")
    await check_the_end(exam, ask, first)
    with exam.step("body filter", COSTS_REQUESTS) as name:
        body = next(filter(None, (owner_of(line).body for line in front.lines)), "")
        if wanted := body_filter(front, body):
            found, none = [(await visit.rows(0, USUAL_PAGE, each)).lines for each in (wanted, (wanted[0], "no such"))]
            works, seen = bool(found) and not none, "the filter is ignored or finds nothing"
            exam.judge(name, works, f"the column for {wanted[0]} narrows the list", seen, COSTS_REQUESTS)
        else:
            exam.skip(name, "the first rows name no body, or their column has no filter")
    seen = f"the site dropped it {counted(visit.sessions - 1, 'time')}"
    exam.judge("session", visit.sessions == 1, "one session served every page", seen, COSTS_REQUESTS)
    kind = source.kinds[0]
    rows = (await BodyListing(visit, front, settings, kind, "").page(PageQuery(size=settings.page_size))).rows
    for each in source.kinds:
        own = [row for row in rows if (row.owner.kind if row.owner else kind) is each]
        await check_cards(exam, source, client, each, own, _NO_CARDS)
    if settings.cards:
        await check_absence(exam, client, kind, "0")
