"""Answers about each partition of a large source, kept for as long as nothing that they rest on has changed.

Reading the versions of 20 million records together takes seconds, but a projection tells at once which partitions are
as they were. Only the others are asked about again, so the answer is always the one that the whole query would give.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import orjson

from certpipe.store.engine.database import Database

WORTH_KEEPING = 200_000  # versions of a source's records
_MOST_FOLLOWED = 1_000_000  # in the partitions that have changed. Past that, it is quicker to ask about all
_OURS = "source = {source:String}"
_AMONG = "partition_key IN {keys:Array(String)}"
_MARKS = {"record_versions": "written", "buffer": "0", "verdicts": "sequence", "status_sweeps": "written"}
_EACH = " UNION ALL ".join(
    f"SELECT partition_key, count() AS held, cityHash64('{table}', held, sum({mark})) AS mark "
    f"FROM {table} WHERE {_OURS} GROUP BY partition_key"
    for table, mark in _MARKS.items()
)
_STAMPS = f"""
    SELECT partition_key, sum(mark) + assumeNotNull((SELECT sum(cityHash64(*)) FROM damaged_parts FINAL)), max(held)
    FROM ({_EACH}) GROUP BY partition_key"""
# A record that has moved to another partition leaves its older version behind, until a merge.
_LEFT = f"""
    SELECT DISTINCT partition_key FROM record_versions
    WHERE {_OURS} AND source_id IN (SELECT source_id FROM record_versions WHERE {_OURS} AND {_AMONG})"""


class Question(NamedTuple):
    topic: str
    sql: str  # about `{source:String}`, and the partitions for which `$WHICH` holds. A row begins with its key
    parameters: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Remembered:
    """Of one source, for questions that are asked together. Their rows hold only text and numbers."""

    database: Database
    source: str

    def ask(self, question: Question) -> list[Any]:
        kept = self._kept(question)
        stale = self._stale(question, kept) if kept else None
        fresh = () if stale is None else (answer for key, (_, answer) in kept.items() if key not in stale)
        return [row for answer in fresh for row in orjson.loads(answer)] + self._asked(question, stale)

    def keep(self, *questions: Question) -> None:
        for question in questions:
            kept = self._kept(question)
            stale = self._stale(question, kept)
            answers: dict[str, list[Any]] = {key: [] for key in ({*kept, *self._held} if stale is None else stale)}
            for row in self._asked(question, stale):
                answers.setdefault(row[0], []).append(row)
            stamps, shared = self._stamps(question, answers), {"source": self.source, "topic": question.topic}
            rows = (
                shared | {"partition_key": key, "stamp": stamps[key], "answer": orjson.dumps(answer).decode()}
                for key, answer in answers.items()
            )
            self.database.insert("remembered_answers", rows)

    @cached_property
    def _parts(self) -> set[str]:
        return {name for (name,) in self.database.rows("SELECT _part FROM record_versions GROUP BY _part")}

    @cached_property
    def _held(self) -> dict[str, tuple[int, int]]:
        """Each partition's stamp and size. It is read before any answer, so a write in between leaves that stale."""
        return {key: (stamp, size) for key, stamp, size in self.database.rows(_STAMPS, source=self.source)}

    def _stamps(self, question: Question, keys: Collection[str]) -> dict[str, int]:
        wording = crc32(repr(question).encode())
        return {key: self._held.get(key, (0, 0))[0] ^ wording for key in keys}

    def _kept(self, question: Question) -> dict[str, tuple[int, str]]:
        sql = f"SELECT partition_key, stamp, answer FROM remembered_answers FINAL WHERE {_OURS}"
        rows = self.database.rows(sql + " AND topic = {topic:String}", source=self.source, topic=question.topic)
        return {key: (stamp, answer) for key, stamp, answer in rows}

    def _stale(self, question: Question, kept: Mapping[str, tuple[int, str]]) -> set[str] | None:
        """None for all."""
        parts, changed = self._parts, self._changed(question, kept)
        if sum(self._held[key][1] for key in changed & self._held.keys()) > _MOST_FOLLOWED:
            return None
        if changed:
            changed |= {key for (key,) in self.database.rows(_LEFT, source=self.source, keys=list(changed))}
            if (since := replace(self))._parts != parts:  # a merge may have taken such a version away meanwhile
                changed |= since._changed(question, kept)
        return changed

    def _changed(self, question: Question, kept: Mapping[str, tuple[int, str]]) -> set[str]:
        stamps = self._stamps(question, {*kept, *self._held})
        return {key for key, stamp in stamps.items() if key not in kept or kept[key][0] != stamp}

    def _asked(self, question: Question, keys: set[str] | None) -> list[Any]:
        if keys == set():
            return []
        sql = question.sql.replace("$WHICH", "true" if keys is None else _AMONG)
        return list(self.database.rows(sql, source=self.source, keys=list(keys or ()), **question.parameters))


def of_each_source(database: Database, *questions: Question) -> list[Remembered]:
    """Those of the large ones have now kept their answers to these."""
    sizes = database.rows("SELECT source, count() FROM record_versions GROUP BY source")
    known = {Remembered(database, source): size for source, size in sizes}
    for each in (each for each, size in known.items() if size >= WORTH_KEEPING):
        each.keep(*questions)
    return list(known)
