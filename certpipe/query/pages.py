"""Long results a page at a time, each page going on from the last row of the one before."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from certpipe.model.errors import UsageError
from certpipe.store.engine.database import Database
from certpipe.store.records import change_log

_PLACE = "toUnixTimestamp64Micro(logged_at)"
_TIE = "cityHash64(source, kind, source_id, change, shown_by)"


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
    """In the order of logging. There is always a next page, since the log grows."""
    place, tie = _read(after, int, 2) or (0, 0)
    items = database.dicts(
        f"SELECT source, kind, source_id, number, change, old, new, noticed_at, backfilled, {_PLACE} AS place, "
        f"{_TIE} AS tie FROM change_log FINAL WHERE NOT withdrawn AND logged_at < {{settled:DateTime64(6)}} "
        "AND logged_at >= fromUnixTimestamp64Micro({place:Int64}) AND (place, tie) > ({place:Int64}, {tie:UInt64}) "
        f"ORDER BY place, tie LIMIT {limit:d}",
        settled=change_log.settled_to(database),
        place=min(place, 2**52),
        tie=tie,
    )
    for item in items:
        place, tie = item.pop("place"), item.pop("tie")
    return Paged(items, _written([place, tie]))


def _written(values: list[Any]) -> str:
    return base64.urlsafe_b64encode(orjson.dumps(values)).decode().rstrip("=")


def _read(cursor: str, kind: type[Any], length: int) -> list[Any]:
    try:
        values: Any = orjson.loads(base64.urlsafe_b64decode(cursor + "==")) if cursor else []
    except ValueError:
        values = None
    fits = isinstance(values, list) and len(values) == length * bool(cursor)
    if not fits or not all(type(each) is kind and (kind is str or each >= 0) for each in values):
        raise UsageError("`after` is not a cursor of this list. Give the `next` of an earlier page, or nothing.")
    return list(values)
