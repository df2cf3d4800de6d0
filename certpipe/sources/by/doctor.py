"""Tries the Belarusian API's paging, sort and filters."""

from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from certpipe.model.dates import parse_date
from certpipe.model.finding import Exam
from certpipe.model.listing import PageQuery
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.sources.by import numbers
from certpipe.sources.by.api import Api, Params
from certpipe.sources.by.client import BelgissClient
from certpipe.sources.by.listing import BodyListing
from certpipe.sources.by.protocol import record_id
from certpipe.sources.checkup import MAY_BE_UNVERIFIED, Sheet, check_absence, check_cards, check_paging, check_the_end
from certpipe.sources.eec import kinds
from certpipe.sources.eec.mapping import ZONE

_SAMPLE = 50


async def examine(exam: Exam, source: Source, client: BelgissClient) -> None:
    api = client.api

    async def ask(index: int, size: int) -> Sheet:
        found = await api.rows(f"page {index + 1}", (), page=index + 1, size=size)
        return Sheet([record_id(item) for item in found.items], found.total)

    first = await check_paging(exam, ask, api.settings.page_size, "Set CERTPIPE_BY__PAGE_SIZE to {}.")
    await check_the_end(exam, ask, first)
    with exam.step("sort") as name:
        rising = await api.rows("ascending", (), page=1, size=_SAMPLE, descending=False)
        ids = [[int(i) for i in each if i] for each in (first.ids, map(record_id, rising.items))]
        ordered = ids == [sorted(ids[0], reverse=True), sorted(ids[1])]
        exam.judge(name, ordered, "both directions of the id work", "one direction is ignored", MAY_BE_UNVERIFIED)
    sample = (await api.rows("sample", (), page=1, size=_SAMPLE)).items
    with exam.step("number filter") as name:
        await _number_filter(exam, name, api, sample)
    with exam.step("date filter", "Raise CERTPIPE_BY__SPLIT_AT, so that no body is split by date.") as name:
        await _date_filter(exam, name, api, sample)
    names = await client.kind_names()
    said = ", ".join(f"{code} {kind}" for code, name in names.items() if (kind := kinds.by_name(name)))
    exam.note("kind codes", said or "the registry has no dictionary of them")
    rows = (await BodyListing(api, source.kinds[0], "").page(PageQuery(size=_SAMPLE))).rows
    for kind in source.kinds:
        own = [row for row in rows if row.owner and row.owner.kind is kind]
        await check_cards(exam, source, client, kind, own)
    await check_absence(exam, client, source.kinds[0], "999999999")


async def _number_filter(exam: Exam, name: str, api: Api, sample: list[Any]) -> None:
    bodies = Counter(body for item in sample if (body := numbers.body_of(str(item.get("DocId") or ""))))
    if not exam.judge(
        "bodies in numbers",
        bool(bodies),
        f"{counted(len(bodies), 'body is', 'bodies are')} seen",
        "no number names a body",
    ):
        return
    text = numbers.search_text(bodies.most_common(1)[0][0])
    found, none = [await _filtered(api, [("filter[DocId][like]", each)]) for each in (text, "no such number")]
    works = bool(found) and not none and all(text.strip() in str(item.get("DocId")) for item in found)
    exam.judge(name, works, "it finds one body's numbers", "it is ignored or finds nothing, so bodies cannot be listed")


async def _date_filter(exam: Exam, name: str, api: Api, sample: list[Any]) -> None:
    async def between(first: date, last: date) -> list[Any]:
        bounds = (("gte", first), ("lte", last))
        return await _filtered(api, [(f"filter[DocStartDate][{sign}]", f"{day:%d.%m.%Y}") for sign, day in bounds])

    day = next(filter(None, map(_start, sample)), None)
    if day is None:
        exam.failed(name, "no row has a readable certdecltr_DocStartDate")
        return
    around = await between(day - timedelta(days=1), day + timedelta(days=1))
    works = bool(around) and not await between(date(1991, 1, 1), date(1991, 1, 3))
    advice = "Raise CERTPIPE_BY__SPLIT_AT, so that no body is split by date."
    if exam.judge(name, works, f"it finds the days around {day}", "it is ignored or finds nothing", advice):
        exam.note("date bounds", "included" if await between(day, day) else "left out")


async def _filtered(api: Api, filters: Params) -> list[Any]:
    return (await api.rows("filter", filters, page=1, size=_SAMPLE)).items


def _start(item: Any) -> date | None:
    with suppress(ValueError):
        return parse_date(item.get("certdecltr_DocStartDate"), ZONE)
    return None
