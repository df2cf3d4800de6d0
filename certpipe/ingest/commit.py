"""The one way into the store, and the one place that knows the order of writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl
from polars import col

from certpipe.ingest import claims, misdated
from certpipe.ingest.changes import with_news
from certpipe.ingest.erased import is_erased
from certpipe.ingest.fold import Folded, fold
from certpipe.ingest.parsing import Parsed, Unread, parse_all
from certpipe.ingest.redaction import redact
from certpipe.language import tr
from certpipe.model.claim import CLAIM, KEY, Face, has_face
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError
from certpipe.model.partition import Partition
from certpipe.model.record import APART, Holding, Origin, Raw, State, Via
from certpipe.model.source import Entries, Source
from certpipe.sources import source_named
from certpipe.store.coverage import checkpoints, listed
from certpipe.store.coverage.checkpoints import Checkpoint
from certpipe.store.coverage.listed import Listed
from certpipe.store.engine.database import Database, chunks
from certpipe.store.erasure import subjects
from certpipe.store.facts import archive, dictionaries
from certpipe.store.records import buffer, change_log, history, holdings, set_aside, versions
from certpipe.store.records import claims as stored

FOLDED_AT_ONCE = 4000  # ids


@dataclass(slots=True, kw_only=True)
class Batch:
    listed: list[Listed] = field(default_factory=list)
    raws: list[Raw] = field(default_factory=list)  # to archive
    parsed: list[Parsed | Unread] = field(default_factory=list)  # archived now or earlier
    checkpoints: list[Checkpoint] = field(default_factory=list)
    entries: Entries | None = None  # the source's dictionaries, where the caller has them at hand


@dataclass(slots=True)
class Committed:
    suspect: set[str] = field(default_factory=set)
    unproved: set[str] = field(default_factory=set)  # a row says more for them than a row can prove
    outdated: set[str] = field(default_factory=set)  # their records no longer stand for the row that they did
    unsettled: set[Partition] = field(default_factory=set)  # their verdicts have to be given again


def commit(database: Database, source: Source, kind: Kind, batch: Batch) -> Committed:
    """Each write is on disk before the next starts, and each is safe to repeat.

    A record's presence is what lets a later walk skip its fetch, so all that the fetch gave is written before it. A
    checkpoint is what lets a later walk skip a page, so it comes after everything.
    """
    fresh = pl.Series([not is_erased(raw) for raw in batch.raws], dtype=pl.Boolean)
    raws = archive.framed(batch.raws)
    fetched = raws.filter(fresh)
    if subjects.load(database):
        entries = dictionaries.load(database, source.name) if batch.entries is None else batch.entries
        redacted, parsed = redact(database, source, kind, entries, batch.raws, batch.parsed)
        raws, batch = archive.framed(redacted), replace(batch, parsed=parsed)
    listed.add(database, batch.listed)
    said = claims.of_observations(source, kind, batch.parsed)
    result = commit_claims(database, source, kind, raws, said, fetched)
    unread = [item for item in batch.parsed if isinstance(item, Unread) and item.state is not State.REJECTED]
    set_aside.add_replies(database, source.name, kind, [(item.raw, item.state, item.reason) for item in unread])
    checkpoints.add(database, batch.checkpoints)
    return result


def commit_claims(
    database: Database, source: Source, kind: Kind, raws: pl.DataFrame, said: pl.DataFrame, fetched: pl.DataFrame
) -> Committed:
    """`fetched` are the observations that have just come, as against those that are only archived again."""
    now = database.now()
    _require_past(fetched["as_of"].max(), now)
    archive.add(database, source.name, kind, raws)
    stamp = stored.add(database, said)
    return _Folding(database, now, source, said, stamp, fetched.filter(col("origin") == Origin.REGISTRY)).run(said)


def commit_seen(database: Database, source: Source, kind: Kind, ids: Collection[str], at: datetime) -> set[str]:
    """The list has shown these records' rows again, unchanged. Returns those that lagged behind their claims."""
    if not ids:
        return set()
    _require_past(at, now := database.now())
    stored.add_seen(database, source.name, kind, ids, at)
    folding, keys = _Folding(database, now, source), stored.keys(source.name, kind, ids)
    return {each for some in keys.iter_slices(FOLDED_AT_ONCE) for each in folding.run(some).outdated} & {*ids}


def commit_absence(database: Database, source: Source, kind: Kind, denied: Sequence[Raw], *, gone: bool) -> None:
    """The registry has no card for these. That counts against them, unless a search has just shown their numbers."""
    if gone:
        said = claims.bare(source.name, kind, Face.DENIED, denied)
        commit_claims(database, source, kind, archive.framed([]), said, said)
    held = holdings.of_ids(database, source.name, kind, [raw.source_id for raw in denied])
    absent = [_denial(raw, held.get(raw.source_id)) if gone else (raw, State.ABSENT) for raw in denied]
    set_aside.add_replies(
        database, source.name, kind, [(*each, tr("the registry has no such card")) for each in absent]
    )


def _denial(raw: Raw, before: Holding | None) -> tuple[Raw, State]:
    """A list that shows the row contradicts the denial, which then keeps its first time until it has lasted."""
    state = before and before.state
    first = before.fetched_at if before and state is State.DENIED else raw.fetched_at
    if raw.via is not Via.LIST or state is State.ABSENT or raw.fetched_at - first >= APART:
        return raw, State.ABSENT
    return replace(raw, fetched_at=first), State.DENIED


def refold(database: Database, keys: pl.DataFrame, source: Source | None = None) -> set[Partition]:
    """Makes these records again from their claims. Returns the partitions that this has unsettled."""
    folding = _Folding(database, database.now(), source)
    return {at for some in keys.iter_slices(FOLDED_AT_ONCE) for at in folding.run(some).unsettled}


def _require_past(moment: object, now: datetime) -> None:
    if isinstance(moment, datetime) and moment > horizon(now):
        raise CertpipeError(
            f"This machine's clock says {moment:%Y-%m-%d %H:%M} UTC, and the store's says {now:%Y-%m-%d %H:%M}. "
            "Nothing from the future is stored. Set the clocks right, and run this again."
        )


@dataclass
class _Folding:
    database: Database
    now: datetime
    source: Source | None
    fresh: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=CLAIM))  # stored just now
    stamp: int = 0  # of that writing
    fetched: pl.DataFrame | None = None

    def run(self, keys: pl.DataFrame) -> Committed:
        if keys.is_empty():
            return Committed()
        own = keys.select(KEY).unique()
        old, said = self._gathered(own)
        folded = fold(said)
        misfiled = claims.by_their_numbers(folded.claims.filter("misfiled"))
        if not (misfiled := misfiled.join(said, on=[*KEY, "fetched_at"], how="anti")).is_empty():
            stored.add(self.database, misfiled)
            return self.run(pl.concat([own, misfiled.select(KEY)]))
        return self._write(folded, old)

    def _gathered(self, keys: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The present records and all the claims, of these ids and of those that bear on them.

        Records are read before claims. So of two processes that write one record at once, the one that writes the
        later generation has seen all that the other has.
        """
        database = self.database
        while True:
            known = stored.known(database, keys, self.stamp)
            old, said = pl.DataFrame(schema=versions.OLD), self.fresh.join(known, on=KEY, how="anti")
            if not known.is_empty():
                old = change_log.reconciled(database, known, versions.last(database, known))
                self._parse_archived(known.filter("unparsed"))
                held = misdated.corrected(database, stored.of(database, known), self.fetched, self.now)
                said = pl.concat([said, held.drop("written")], rechunk=True)
            kinds = said.filter("one_id_space").select("source", "source_id").unique()
            kinds = kinds.join(pl.DataFrame({"kind": [kind.value for kind in Kind]}), how="cross").select(KEY)
            if not (kinds := kinds.join(keys, on=KEY, how="anti")).is_empty():
                kinds = stored.known(database, kinds, 0).select(KEY)
            others = pl.concat([kinds, stored.namesakes(database, said)]).unique().join(keys, on=KEY, how="anti")
            if others.is_empty():
                return old, said
            keys = pl.concat([keys, others])

    def _parse_archived(self, keys: pl.DataFrame) -> None:
        database = self.database
        for name, kind, ids in keys.group_by("source", "kind").agg("source_id").iter_rows():
            given = self.source if self.source and self.source.name == name else None
            source, entries = given or database.settings.source(source_named(name)), dictionaries.load(database, name)
            for some in chunks(ids, 500):
                for raws in archive.replies(database, name, Kind(kind), some):
                    parsed = parse_all(source, Kind(kind), raws, entries)
                    stored.add(database, claims.of_observations(source, Kind(kind), parsed))

    def _write(self, folded: Folded, old: pl.DataFrame) -> Committed:
        database = self.database
        records = folded.records.join(old, on=KEY, how="left", maintain_order="left")
        held = col("old.generation").is_not_null()
        ready = records.filter(pl.when("exists").then(held | ~col("waiting")).otherwise(held & col("has_void")))
        history.add(database, folded.claims)
        buffer.add(database, records.filter("exists", col("number") == "", col("asked_at").is_not_null()))
        versions.add(database, with_news(ready, folded.claims, self.now))
        cards = folded.claims.filter(has_face(Face.CARD), "readable").unique("id", keep="last")
        doubted = cards.filter((col("suspicion") != "") | col("accepted"))
        set_aside.add_cards(database, doubted)

        def differs(name: str) -> pl.Expr:
            return (col(name) != col(f"old.{name}")).fill_null(col("origin") != Origin.REGISTRY)

        moved = ready.filter(differs("partition_key") | differs("card_owed") | differs("retired"))
        places = [each.select("source", "kind", key="partition_key") for each in (moved, doubted)]
        places.append(moved.select("source", "kind", key="old.partition_key"))
        ours = col("source") == (self.source.name if self.source else "")
        return Committed(
            suspect=set(doubted.filter(ours, ~col("believed"))["source_id"]),
            unproved=set(ready.filter(ours, "unproved")["source_id"]),
            outdated=set(ready.filter(ours, col("fingerprint") != col("old.fingerprint"))["source_id"]),
            unsettled={Partition(s, Kind(k), key) for s, k, key in pl.concat(places).drop_nulls().unique().iter_rows()},
        )
