"""Decides which record `documents` shows when several sources hold one number."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

from certpipe.model.document import Kind, Status
from certpipe.model.partition import Partition
from certpipe.model.record import NEVER
from certpipe.store.engine.database import Database, chunks
from certpipe.store.records import versions

Row = dict[str, Any]


def settle(database: Database, kind: Kind, number_keys: Collection[str]) -> None:
    """Call it after writing. Of two processes that write one number at once, the later then sees both records."""
    for chunk in chunks(key for key in number_keys if key):
        _settle(database, kind, "{keys:Array(String)}", keys=chunk)


def settle_partition(database: Database, partition: Partition) -> None:
    """Makes up for a process that was killed between writing and settling."""
    keys = """(
        SELECT number_key FROM record_versions
        WHERE source = {source:String} AND kind = {kind:String} AND partition_key = {key:String} AND number_key != ''
    )"""
    _settle(database, partition.kind, keys, source=partition.source, key=partition.key)


def _settle(database: Database, kind: Kind, keys: str, /, **parameters: Any) -> None:
    # National records are always shown, so only numbers that a lesser source holds need a look.
    contested = database.rows(
        f"SELECT DISTINCT number_key, country FROM record_versions WHERE rank > 0 AND kind = {{kind:String}} "
        f"AND number_key IN {keys}",
        kind=kind.value,
        **parameters,
    )
    for chunk in chunks(contested):
        rivals = defaultdict(list)
        for row in database.dicts(
            "SELECT number_key, source, source_id, rank, versioned, registry_updated_at, superseded, gainsaid, as_of, "
            "last_seen, status, missing_since FROM record_versions FINAL WHERE kind = {kind:String} "
            "AND NOT retired AND country IN {countries:Array(String)} AND number_key IN {keys:Array(String)}",
            kind=kind.value,
            keys=[key for key, _ in chunk],
            countries=list({country for _, country in chunk}),
        ):
            rivals[row["number_key"]].append(row)
        changes: dict[tuple[Callable[..., None], str, bool], list[str]] = defaultdict(list)
        for group in rivals.values():
            best = max(group, key=_standing)
            denied_at = max(
                (max(row["as_of"], row["last_seen"]) for row in group if _denies(row, group)), default=NEVER
            )
            for row in group:
                superseded = row["rank"] > best["rank"] or (row["versioned"] and row is not best)
                if superseded != row["superseded"]:
                    changes[versions.mark_superseded, row["source"], superseded].append(row["source_id"])
                gainsaid = not superseded and row["status"] == Status.ACTIVE and denied_at > row["as_of"]
                if gainsaid != row["gainsaid"]:
                    changes[versions.mark_contradicted, row["source"], gainsaid].append(row["source_id"])
        for (mark, source, value), ids in changes.items():
            mark(database, source, kind, ids, value)


def _standing(row: Row) -> tuple[int, int, str]:
    return -row["rank"], row["registry_updated_at"], row["source_id"]


def _denies(row: Row, group: list[Row]) -> bool:
    """Whether it is a lesser source's latest word, and says that the document is not in force."""
    outdated = row["versioned"] and any(o["rank"] == row["rank"] and _standing(o) > _standing(row) for o in group)
    ended = row["status"] not in (Status.ACTIVE, Status.UNKNOWN)
    return bool(row["rank"] and ended and not outdated and not row["missing_since"])
