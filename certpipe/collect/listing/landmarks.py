"""Shows in a few requests that a long list has only grown at its head since it was last read whole."""

from dataclasses import asdict, dataclass, replace

import orjson

from certpipe.collect.listing.survey import Survey
from certpipe.model.listing import PageQuery

_MARKS = 10


@dataclass(frozen=True, slots=True)
class Landmarks:
    total: int
    head: list[str]
    tail: str = ""

    @classmethod
    def loads(cls, text: str) -> "Landmarks":
        return cls(**orjson.loads(text))

    def dumps(self) -> str:
        return orjson.dumps(asdict(self)).decode()


async def catch_up(survey: Survey, before: Landmarks) -> Landmarks | None:
    """Takes the new rows. None unless the old head follows them at exactly the place that the new count gives."""
    query = PageQuery(size=survey.page_size)
    ids: list[str] = []
    total = None
    while total is None or len(ids) < min(total - before.total + len(before.head), total):
        page = await survey.read(query)
        await survey.take(page.rows)
        if page.total is None or page.total < before.total or total not in (None, page.total) or not page.rows:
            return None
        total = page.total
        ids += [row.source_id for row in page.rows]
        query = replace(query, index=query.index + 1, after=ids[-1])
        if before.head[0] in ids[: total - before.total]:
            return None
    new = total - before.total
    if ids[new : new + len(before.head)] != before.head or len(set(ids[:new])) != new:
        return None
    now = Landmarks(total, ids[:_MARKS])
    now = replace(now, tail=ids[-1]) if len(ids) == total else await with_tail(survey, now)
    return now if before.tail in ("", now.tail) else None


async def with_tail(survey: Survey, landmarks: Landmarks) -> Landmarks:
    """If the list turns out to run oldest first, one row lost and one gained show only at its end."""
    if survey.listing.by_key:
        query = PageQuery(size=1, descending=False)  # its last page has no index to be asked by
    else:
        query = PageQuery(size=_MARKS, index=(landmarks.total - 1) // _MARKS)
    page = await survey.read(query)
    await survey.take(page.rows)
    return replace(landmarks, tail=page.rows[-1].source_id if page.rows else "?")
