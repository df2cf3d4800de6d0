"""The outline of each partition's latest ledger."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson

from certpipe.model.listing import Cut, Slice
from certpipe.model.partition import Partition
from certpipe.model.proof import Asked, End, Ground, Proof, Purpose
from certpipe.store.engine.database import Database

_REGISTER = "source = {source:String} AND kind = {kind:String}"


class Outline(NamedTuple):
    walked_at: datetime
    proof: Proof
    asked: Sequence[Asked]


def save(database: Database, at: Partition, outline: Outline, long_slices: Iterable[Slice]) -> None:
    text = orjson.dumps((outline.proof.ground, outline.proof.facts, outline.asked), default=tuple).decode()
    slices = [orjson.dumps(cuts, default=tuple).decode() for cuts in sorted(long_slices)]
    key = {"source": at.source, "kind": at.kind, "partition_key": at.key}
    database.insert("ledgers", [key | {"walked_at": outline.walked_at, "outline": text, "long_slices": slices}])


def latest(database: Database, at: Partition) -> Outline | None:
    sql = f"SELECT walked_at, outline FROM ledgers FINAL WHERE {_REGISTER} AND partition_key = {{key:String}}"
    for walked_at, text in database.rows(sql, source=at.source, kind=at.kind.value, key=at.key):
        ground, facts, lines = orjson.loads(text)
        asked = [Asked(name, Purpose(purpose), rows, End(end), *rest) for name, purpose, rows, end, *rest in lines]
        return Outline(walked_at, Proof(Ground(ground), facts), asked)
    return None


def long_slices(database: Database, at: Partition) -> set[Slice]:
    """Those that were too long for one query in any of the seven days nearest to this one."""
    sql = f"""
        SELECT long_slices FROM ledgers FINAL WHERE {_REGISTER}
        ORDER BY abs(dateDiff('day', toDate32OrZero(partition_key), toDate32({{key:String}}))), partition_key LIMIT 7"""
    days = database.rows(sql, source=at.source, kind=at.kind.value, key=at.key)
    return {tuple(Cut(*cut) for cut in orjson.loads(text)) for (slices,) in days for text in slices}
