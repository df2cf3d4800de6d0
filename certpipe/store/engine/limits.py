"""What a ClickHouse server accepts. The embedded store keeps the same limits, so that what works there works on one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from certpipe.model.errors import StoreError

FIELD_BYTES = 131_072  # of one parameter
FIELDS = 1000
_LIST_BYTES = FIELD_BYTES * 2 // 5  # leaves room for escapes
_OLDEST = (26, 3)
_SOUND_CONDITION_CACHE = (26, 3, 13, 13)  # earlier releases have a fault in the query condition cache
# Our queries name their indexes' columns and are short, so these only add a tenth to their planning.
_QUICKER = {"use_statistics": 0, "use_statistics_for_part_pruning": 0, "use_skip_indexes_on_data_read": 0}
# Records are wide, and the verdict's expression costs a millisecond for each block, however few rows that has left.
_QUICKER["preferred_block_size_bytes"] = 6 << 20


def split_long_lists(sql: str, parameters: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Sends a long list as several parameters, which the query joins again."""
    fitted = dict(parameters)
    for name, value in parameters.items():
        if isinstance(value, list | tuple) and len(repr(value).encode()) > _LIST_BYTES:
            pieces = {f"{name}__{number}": piece for number, piece in enumerate(_pieces(value))}
            joined = ", ".join(rf"{{{piece}:\1}}" for piece in pieces)
            sql, uses = re.subn(rf"\{{{name}:(Array\([^}}]*)\}}", f"arrayConcat({joined})", sql)
            del fitted[name]
            fitted |= pieces if uses else {}
    return sql, fitted


def settings_for(version: str) -> dict[str, int]:
    """What each query is sent with. Raises for a release that is too old."""
    release = tuple(int(number) for number in re.findall(r"\d+", version)[:4])
    if release < _OLDEST:
        raise StoreError(f"The server runs ClickHouse {version}, and certpipe needs 26.3 or later. Upgrade the server.")
    return _QUICKER | ({"use_query_condition_cache": 0} if release < _SOUND_CONDITION_CACHE else {})


def _pieces(items: Sequence[Any]) -> Iterator[list[Any]]:
    piece: list[Any] = []
    size = 0
    for item in items:
        width = len(repr(item).encode()) + 2
        if piece and size + width > _LIST_BYTES:
            yield piece
            piece, size = [], 0
        piece.append(item)
        size += width
    yield piece
