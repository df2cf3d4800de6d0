"""Makes the market tables current. The months that have changed are built again, and one row then shows them all."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import count

import polars as pl

from certpipe.market import identity
from certpipe.market.whole_months import relied_on, whole_months
from certpipe.sources import SOURCES
from certpipe.store.control.locks import exclusively
from certpipe.store.engine.database import Database
from certpipe.store.market import builds, clients, counts, documents, parties, shares
from certpipe.store.market.builds import Month, State

_PARTITION = 50_000  # documents. Smaller months share one, since each partition costs a write to the disk
_BATCH = 350  # documents in a statement, for each MB of the store's memory
_MOST_FOLLOWED = 50_000  # parties. Past that, it is quicker to look at all

Progress = Callable[[int], None]  # is told how many documents are about to be read


def refresh(database: Database, on_start: Progress = lambda _: None) -> list[date]:
    """Returns the months that were built again."""
    with exclusively(database, "building the market tables"):
        return _build(database, on_start)


def verify(database: Database) -> list[date]:
    """A month whose records have changed since its build is not wrong: it waits for the next."""
    with exclusively(database, "building the market tables"):
        if not (differing := builds.differing(database)):
            return []
        state, found = builds.last(database), builds.fingerprints(database)
        wrong = [each for each in state.months if each.month in differing and each._replace(build=0) in found]
        if wrong:
            months = [each._replace(fingerprint=0) if each in wrong else each for each in state.months]
            builds.publish(database, replace(state, sequence=state.sequence + 1, records_stamp=0, months=months))
            _build(database, lambda _: None)
        return [each.month for each in wrong]


def forget(database: Database) -> None:
    """Also removes all that the tables still hold of records as they were."""
    with exclusively(database, "building the market tables"):
        _build(database, lambda _: None)
        state = builds.last(database)
        builds.drop_others(database, state)
        parties.drop_unmentioned(database)


def _build(database: Database, on_start: Progress) -> list[date]:
    old, new = builds.last(database), builds.due(database)
    new = replace(new, sequence=old.sequence + 1, build=old.build, months=old.months)
    if (new.records_stamp, new.day) != (old.records_stamp, old.day):
        new = _build_months(database, old, new, on_start)
    rebuilt = [each.month for each in new.months if each not in old.months]
    builds.publish(database, _with_whole_months(database, old, new))
    return rebuilt


def _with_whole_months(database: Database, old: State, new: State) -> State:
    """Counting every partition's records takes seconds, so a whole month that has not changed is not counted."""
    sources = {source.name: database.settings.source(source) for source in SOURCES}
    judged, changed = builds.judged(database), {each.month for each in set(old.months) ^ set(new.months)}
    unsure = set(whole_months(judged, sources)[0]) - {each for each in old.whole if each[2] not in changed}
    fallen = builds.overturned(database, relied_on(judged, sources, unsure))
    whole, registers = whole_months(
        (each._replace(complete=each.complete and each not in fallen) for each in judged), sources
    )
    return replace(new, whole=whole, register_count=registers)


def _build_months(database: Database, old: State, new: State, on_start: Progress) -> State:
    found = builds.fingerprints(database)
    stale = {each.build for each in old.months if each._replace(build=0) not in found}
    kept = [each for each in old.months if each.build not in stale]
    if len(kept) == len(old.months) == len(found) and (new.day == old.day or not found):
        return new
    numbers = count(builds.drop_others(database, old) + 1)
    build = next(numbers)
    fresh = _numbered(set(found) - {each._replace(build=0) for each in kept}, numbers)
    on_start(sum(each.document_count for each in fresh))
    _meet_parties(database, fresh, build)
    relinked = _link(database, old, build, kept, fresh)
    again = _numbered((each for each in kept if each.build in relinked), numbers)
    _meet_parties(database, again, build)
    kept, fresh = [each for each in kept if each.build not in relinked], sorted(fresh + again)
    for batch in _batches(database, fresh):
        documents.build(database, batch, build)
        counts.build(database, batch)
    new = replace(new, build=build, months=sorted(kept + fresh))
    counts.total(database, new)
    shares.build(database, old, new)
    clients.build_moves(database, old, new)
    clients.build_renewals(database, new)
    return new


def _numbered(months: Iterable[Month], numbers: Iterator[int]) -> list[Month]:
    numbered, size, number = [], _PARTITION, 0
    for each in sorted(months):
        if size + each.document_count > _PARTITION:
            size, number = 0, next(numbers)
        size += each.document_count
        numbered.append(each._replace(build=number))
    return numbered


def _batches(database: Database, months: list[Month]) -> Iterator[list[Month]]:
    batch: list[Month] = []
    most = _BATCH * database.settings.store_memory_mb
    for each in months:
        if batch and each.build != batch[-1].build and sum(held.document_count for held in batch) > most:
            yield batch
            batch = []
        batch.append(each)
    if batch:
        yield batch


def _meet_parties(database: Database, months: list[Month], build: int) -> None:
    """Each way of writing a party is read once, ever."""
    for batch in _batches(database, months):
        for met in parties.mention(database, batch).iter_slices(100_000):
            known = [
                identity.company(name, code, ogrn, okpo, country, region, build)
                if role == "company"
                else identity.accredited(role, name, code, country)
                for role, _, name, code, ogrn, okpo, country, region in met.iter_rows()
            ]
            read = pl.DataFrame(known, schema=identity.Known._fields, orient="row")
            parties.add(database, met.select("role", "party", "name").hstack(read))


def _link(database: Database, old: State, build: int, kept: list[Month], fresh: list[Month]) -> set[int]:
    """Returns the kept partitions in which a party's ids have changed."""
    keys = parties.keys_touched(database, set(old.months) - set(kept), fresh, _MOST_FOLLOWED) if kept else None
    related = parties.related(database, keys, kept + fresh)
    links, before = identity.resolve(related), parties.links(database, old.build, None if keys is None else related)
    changed = pl.concat([links, before]).unique(keep="none")["party"].unique()
    parties.save_links(database, build, links, None if keys is None else (old.build, before["party"]))
    return parties.mentioned_in(database, changed, kept)
