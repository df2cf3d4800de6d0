"""Long results a page at a time, each page going on from the last row of the one before."""

import base64
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import orjson

from certpipe.model.errors import UsageError
from certpipe.store.engine.database import Database
from certpipe.store.records import change_log

_PLACE = "toUnixTimestamp64Micro(logged_at)"
_TIE = "cityHash64(source, kind, source_id, change, shown_by)"
_MOST_STAMPS = 150  # in a cursor, which has to fit an address


class Paged(NamedTuple):
    items: list[dict[str, Any]]
    next: str | None


def by_key(
    database: Database, columns: str, rows: str, key: Sequence[str], after: str, limit: int, values: Mapping[str, Any]
) -> Paged:
    """`rows` is a FROM with its WHERE, and `key` three columns of text. An empty page has no next one."""
    start = _read(after, str, 3) or ["", "", ""]
    items = database.dicts(
        f"SELECT {columns} {rows} AND ({', '.join(key)}) > ({{a:String}}, {{b:String}}, {{c:String}}) "
        f"ORDER BY {', '.join(key)} LIMIT {limit:d}",
        **{**values, **dict(zip("abc", start, strict=True))},
    )
    return Paged(items, _written([items[-1][name] for name in key]) if items else None)


def changes(database: Database, after: str, limit: int) -> Paged:
    """In the order of logging. There is always a next page, since the log grows.

    An insert stamps its entries while it runs, and shows them when it ends, so a slow one can appear behind a quick
    one. The cursor therefore moves only over stamps that are old, and names each newer one that it has given.
    """
    place, tie, *steps = _read(after, int, 2, more=True) or (0, 0)  # of the last entry that was given
    floor, *given = accumulate(steps or [place])  # all is given below the first stamp, and under each of the others
    settled = round(change_log.settled_to(database).timestamp() * 1e6)
    items = database.dicts(
        f"SELECT source, kind, source_id, number, change, old, new, noticed_at, backfilled, {_PLACE} AS place, "
        f"{_TIE} AS tie FROM change_log FINAL WHERE NOT withdrawn "
        "AND logged_at >= fromUnixTimestamp64Micro({floor:Int64}) "
        "AND place NOT IN {given:Array(UInt64)} AND (place != {place:UInt64} OR tie > {tie:UInt64}) "
        f"ORDER BY place != {{place:UInt64}}, place, tie LIMIT {limit:d}",
        floor=min(floor, 2**52),
        given=given,
        place=place,
        tie=tie,
    )
    stamps = [place, *(item.pop("place") for item in items)]
    tie = [tie, *(item.pop("tie") for item in items)][-1]
    given = sorted({*given, *stamps} - {stamps[-1]})
    if stamps[-1] != place or len(items) < limit:
        floor = max(floor, min(settled, stamps[-1]), *given[-_MOST_STAMPS - 1 : -_MOST_STAMPS])
    kept = [floor, *(stamp for stamp in given if stamp >= floor)]
    return Paged(items, _written([stamps[-1], tie, floor, *(later - stamp for stamp, later in pairwise(kept))]))


def _written(values: list[Any]) -> str:
    return base64.urlsafe_b64encode(orjson.dumps(values)).decode().rstrip("=")


def _read(cursor: str, kind: type[Any], length: int, *, more: bool = False) -> list[Any]:
    try:
        values: Any = orjson.loads(base64.urlsafe_b64decode(cursor + "==")) if cursor else []
    except ValueError:
        values = None
    fits = isinstance(values, list) and (len(values) == length * bool(cursor) or (more and len(values) > length))
    if not fits or not all(type(each) is kind and (kind is str or each >= 0) for each in values):
        raise UsageError("`after` is not a cursor of this list. Give the `next` of an earlier page, or nothing.")
    return list(values)
