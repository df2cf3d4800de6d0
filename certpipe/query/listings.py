"""The rows behind the figures: missing ids, runs, the buffer, the quarantine and people's changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from certpipe.model.partition import Partition
from certpipe.store.coverage import listed
from certpipe.store.engine.database import Database
from certpipe.store.records import holdings

PAGE_SIZE = 50


@dataclass(frozen=True, slots=True)
class Found:
    """One page of a longer result."""

    rows: Sequence[Any]
    total: int
    page: int  # from 0
    since: date | None = None  # older documents were not counted
    size: int = PAGE_SIZE

    @classmethod
    def among(cls, rows: Sequence[Any], page: int, size: int = 100) -> Self:
        page = min(page, last_page(len(rows), size))
        return cls(rows[page * size :][:size], len(rows), page, size=size)

    @property
    def skipped(self) -> int:
        return self.page * self.size


def last_page(total: int, size: int = PAGE_SIZE) -> int:
    """It stands in for any page past the end."""
    return max(total - 1, 0) // size


def missing_ids(database: Database, partition: Partition) -> list[str]:
    """The ids that the registry showed, and that the store knows nothing else of."""
    shown = listed.handles(database, partition).keys() - holdings.of_partition(database, partition).keys()
    return sorted(shown - holdings.of_ids(database, partition.source, partition.kind, shown).keys())


def runs_of(database: Database, source: str, key: str) -> list[dict[str, Any]]:
    return database.dicts(
        "SELECT * FROM runs FINAL WHERE source = {source:String} AND task = 'collect' AND partition_key = {key:String} "
        "ORDER BY ended_at DESC LIMIT 20",
        source=source,
        key=key,
    )


def origins(database: Database, source: str, key: str = "") -> list[dict[str, Any]]:
    """The records of a source, or of one of its partitions, by country of manufacture."""
    return database.dicts(
        "SELECT manufacturer_country AS made_in, count() AS total, total / sum(total) OVER () AS share, "
        "max(registered_on) AS newest FROM records WHERE source = {source:String} "
        "AND ({key:String} = '' OR partition_key = {key:String}) GROUP BY 1 ORDER BY 2 DESC, 1",
        source=source,
        key=key,
    )


def buffered(database: Database, page: int) -> Found:
    return _page(database, "buffer", "first_seen, source_id", page)


def quarantined(database: Database, page: int) -> Found:
    return _page(database, "quarantine", "state DESC, fetched_at DESC, source_id", page)


def changes(database: Database, page: int) -> Found:
    return _page(database, "operator_changes FINAL", "changed_at DESC, subject", page)


def _page(database: Database, table: str, order: str, page: int) -> Found:
    total = database.value(f"SELECT count() FROM {table}")
    page = min(page, last_page(total))
    rows = database.dicts(f"SELECT * FROM {table} ORDER BY {order} LIMIT {PAGE_SIZE} OFFSET {page * PAGE_SIZE:d}")
    return Found(rows, total, page)
