"""Makes the market tables current. The months that have changed are built again, and one row then shows them all."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain, count

import orjson
import polars as pl

from certpipe.market import identity
from certpipe.market.whole_months import whole_months
from certpipe.model.memory import rare_collections
from certpipe.sources import SOURCES
from certpipe.store.control.locks import exclusively
from certpipe.store.coverage import verdicts
from certpipe.store.engine.database import Database
from certpipe.store.market import builds, clients, counts, documents, parties, shares
from certpipe.store.market.builds import Month, State
from certpipe.store.records import ages, remembered

_BATCH = 350  # documents in a partition, which one statement fills, for each MB of the store's memory
_WORTH_FREEING = 50_000  # documents that were left behind in a partition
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
        _build_again(database, state, wrong)
        return [each.month for each in wrong]


def forget(database: Database) -> None:
    """Also removes all that the tables still hold of records as they were."""
    with exclusively(database, "building the market tables"):
        _build(database, lambda _: None)
        state = builds.last(database)
        untidy = {each for each, _, rest in builds.left_behind(database, state.months) if rest}
        _build_again(database, state, [each for each in state.months if each.build in untidy])
        builds.drop_others(database, builds.last(database))
        parties.drop_unmentioned(database)


def _build_again(database: Database, state: State, some: list[Month]) -> None:
    if some:
        months = [each._replace(fingerprint=0) if each in some else each for each in state.months]
        builds.publish(database, replace(state, sequence=state.sequence + 1, records_stamp=0, months=months))
        _build(database, lambda _: None)


def _build(database: Database, on_start: Progress) -> list[date]:
    old, new = builds.last(database), builds.due(database)
    new = replace(new, sequence=old.sequence + 1, build=old.build, months=old.months)
    with ThreadPoolExecutor(1) as beside:
        remembering = beside.submit(remembered.of_each_source, database, verdicts.LIVE, ages.by_hour(new.day))
        if (new.records_stamp, new.day) != (old.records_stamp, old.day):
            new = _build_months(database, old, new, on_start)
        remembering.result()
    rebuilt = [each.month for each in new.months if each not in old.months]
    sources = {source.name: database.settings.source(source) for source in SOURCES}
    whole, registers = whole_months(builds.judged(database), builds.unlisted(database), sources)
    builds.publish(database, replace(new, whole=whole, register_count=len(registers | counts.registers(database, new))))
    return rebuilt


def _build_months(database: Database, old: State, new: State, on_start: Progress) -> State:
    found = builds.fingerprints(database)
    kept = [each for each in old.months if each._replace(build=0) in found]
    if len(kept) == len(old.months) == len(found) and (new.day == old.day or not found):
        return new
    wasteful = {each for each, ours, rest in builds.left_behind(database, kept) if rest > max(ours, _WORTH_FREEING)}
    kept = [each for each in kept if each.build not in wasteful]
    numbers = count(builds.drop_others(database, old) + 1)
    build, unbuilt = next(numbers), found - {each._replace(build=0) for each in kept}
    on_start(sum(each.document_count for each in unbuilt))
    size = _BATCH * database.settings.store_memory_mb
    batches = _batches(unbuilt, numbers, size)
    _meet_parties(database, build, batches)
    relinked = _link(database, old, build, kept, list(chain(*batches)))
    again = _batches((each for each in kept if each.month in relinked), numbers, size)
    _meet_parties(database, build, again)
    with ThreadPoolExecutor(2) as both:  # one statement leaves a second core idle most of the time
        list(both.map(partial(_build_partition, database, build), batches + again))
    months = sorted(chain((each for each in kept if each.month not in relinked), *batches, *again))
    new = replace(new, build=build, months=months)
    with ThreadPoolExecutor(1) as beside:  # after a day's work these mostly copy, on one core each
        moves = beside.submit(clients.build_moves, database, old, new)
        counts.total(database, new)
        shares.build(database, old, new)
        moves.result()
    clients.build_renewals(database, new)
    return new


def _build_partition(database: Database, links: int, months: list[Month]) -> None:
    documents.build(database, months, links)
    counts.build(database, months[0].build)


def _batches(months: Iterable[Month], numbers: Iterator[int], size: int) -> list[list[Month]]:
    """Shares the months out among new partitions."""
    batches: list[list[Month]] = []
    room = number = -1
    for each in sorted(months):
        if (room := room - each.document_count) < 0:
            room, number = size - each.document_count, next(numbers)
            batches.append([])
        batches[-1].append(each._replace(build=number))
    return batches


def _meet_parties(database: Database, build: int, batches: list[list[Month]]) -> None:
    """Each way of writing a party is read once, ever.

    Reading them is the slowest step, so it never waits. The next batch's are fetched meanwhile, when all but this
    one's have been stored.
    """

    def unknown(batch: list[Month]) -> pl.DataFrame:
        next(noted)
        return parties.unknown(database, batch[0].build)

    with ThreadPoolExecutor(1) as ahead, ThreadPoolExecutor(1) as behind:
        noted, stored, new = ahead.map(partial(parties.mention, database), batches), [], None
        fetches = (behind.submit(unknown, batch) for batch in batches)
        coming = next(fetches, None)
        while coming:
            found, coming = coming.result(), next(fetches, None)
            new = found if new is None else found.join(new, on="party", how="anti")
            stored += [behind.submit(parties.add, database, _known(met, build)) for met in new.iter_slices(300_000)]
        for each in stored:
            each.result()


@rare_collections()
def _known(met: pl.DataFrame, build: int) -> pl.DataFrame:
    known = [
        (role, name, *identity.company(name, code, ogrn, okpo, country, region, build))
        if role == "company"
        else (role, name, *identity.accredited(role, name, code, country))
        for role, name, code, ogrn, okpo, country, region in map(orjson.loads, met["written"].to_list())
    ]
    return pl.DataFrame(known, ["role", "name", *identity.Known._fields], orient="row").with_columns(met["party"])


def _link(database: Database, old: State, build: int, kept: list[Month], fresh: list[Month]) -> set[date]:
    """Returns the kept months in which a party's ids have changed."""
    keys = parties.keys_touched(database, set(old.months) - set(kept), fresh, _MOST_FOLLOWED) if kept else None
    related = parties.related(database, keys, kept + fresh)
    links, before = identity.resolve(related), parties.links(database, old.build, None if keys is None else related)
    changed = pl.concat([links, before]).unique(keep="none")["party"].unique()
    parties.save_links(database, build, links, None if keys is None else (old.build, before["party"]))
    return parties.mentioned_in(database, changed, kept)
