"""Tries each part of the shared register's queries on its latest records."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from certpipe.model.finding import Exam
from certpipe.model.listing import Row
from certpipe.model.source import Source
from certpipe.sources.checkup import COSTS_REQUESTS, Sheet, check_cards, check_paging, check_the_end
from certpipe.sources.eaeu.api import Api, Condition, iso_date, object_id
from certpipe.sources.eaeu.client import EaeuClient
from certpipe.sources.eaeu.listing import COUNTRY, START
from certpipe.sources.eaeu.protocol import ALL_COUNTRIES, kind_of, record_id
from certpipe.sources.eec.mapping import instant
from certpipe.sources.eec.notation import plain
from certpipe.sources.shapes import stable_bytes

_SAMPLE = 40
_KIND = "conformityDocKindCode"


async def examine(exam: Exam, source: Source, client: EaeuClient) -> None:
    api = client.api
    sample = [
        each for each in (await api.find("sample", [], limit=_SAMPLE, descending=True)).records if record_id(each)
    ]
    starts = sorted(moment for record in sample if (moment := instant(plain(record.get(START)))))
    if not exam.judge("dates", bool(starts), f"records have a readable {START}", f"no record has a readable {START}"):
        return
    midnights = Counter(f"{moment.astimezone(UTC):%H:%M}" for moment in starts)
    exam.note("midnight", f"days begin at {' or '.join(sorted(at for at, _ in midnights.most_common(3)))} UTC")
    # Counting the whole register would be slow, so lists are tried on the week around a recent record.
    middle = starts[len(starts) // 2]
    week = [_between(middle - timedelta(days=6), middle + timedelta(days=1))]

    async def ask(index: int, size: int) -> Sheet:
        found = await api.find(f"page {index}", week, limit=size, skip=index * size, count=True)
        return Sheet([record_id(record) for record in found.records], found.matched)

    first = await check_paging(exam, ask, api.settings.page_size, "Set CERTPIPE_EAEU__PAGE_SIZE to {}.")
    await check_the_end(exam, ask, first)
    ids = [record_id(record) for record in sample]
    ordered = ids == sorted(ids, reverse=True) and first.ids == sorted(first.ids)
    exam.judge("sort", ordered, "both directions of _id work", "the sort by _id is ignored", COSTS_REQUESTS)
    before_all = _between(datetime(1991, 1, 1, tzinfo=UTC), datetime(1991, 1, 2, tzinfo=UTC))
    await _filter(exam, api, START, week, [before_all])
    this, other = ({"_id": {"$in": [object_id(ids[0])]}}, {"_id": {"$gt": object_id("f" * 24)}})
    await _filter(exam, api, "_id", [this], [other])
    if code := next((record[_KIND] for record in sample if isinstance(record.get(_KIND), str)), None):
        await _filter(exam, api, _KIND, [*week, {_KIND: {"$ne": "?"}}], [*week, {_KIND: code}, {_KIND: {"$ne": code}}])
    await _filter(exam, api, COUNTRY, [{COUNTRY: {"$in": ALL_COUNTRIES}}], [*week, {COUNTRY: {"$in": ["ZZ"]}}])
    for kind in source.kinds:
        await check_cards(exam, source, client, kind, [_row(record) for record in sample if kind_of(record) is kind])


async def _filter(exam: Exam, api: Api, field: str, some: list[Condition], none: list[Condition]) -> None:
    with exam.step(f"filter {field}") as name:
        found, stray = [(await api.find(f"filter {field}", each, limit=1)).records for each in (some, none)]
        seen = "the filter is ignored" if stray else "the filter finds nothing"
        exam.judge(name, bool(found) and not stray, "it finds what fits, and nothing else", seen)


def _between(after: datetime, until: datetime) -> Condition:
    return {START: {"$gt": iso_date(after), "$lte": iso_date(until)}}


def _row(record: Any) -> Row:
    return Row(source_id=record_id(record), raw=stable_bytes(record), whole=True)
