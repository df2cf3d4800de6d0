"""The months of which a country's documents of a kind are all held. Pure."""

from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date

from certpipe.model.dates import months_between
from certpipe.model.partition import OTHER
from certpipe.model.source import Source
from certpipe.store.market.builds import Judged, Whole


def whole_months(
    judged: Iterable[Judged], unlisted: Set[tuple[str, str, date]], sources: Mapping[str, Source]
) -> tuple[list[Whole], set[tuple[str, str]]]:
    """Also gives the country and the kind of each register that was ever collected."""
    registers = defaultdict(list)
    for each in judged:
        for country in sources[each.source].speaks_for() if each.source in sources else ():
            registers[each.source, country, each.kind].append(each)
    whole = {
        (country, kind, month)
        for (source, country, kind), partitions in registers.items()
        for month in _of_register(sources[source], partitions)
        if (source, kind, month) not in unlisted
    }
    return sorted(whole), {register[1:] for register in registers}


def _of_register(source: Source, partitions: list[Judged]) -> Iterator[date]:
    """One that is read by body is whole up to its oldest walk. One with no list of bodies never is."""
    if source.partitioning.dated:
        days = Counter(each.key[:7] for each in partitions if each.complete)
        for month in (date.fromisoformat(f"{key}-01") for key in days):
            if days[f"{month:%Y-%m}"] == monthrange(month.year, month.month)[1]:
                yield month
    elif all(each.complete for each in partitions) and any(each.key == OTHER for each in partitions):
        first, last = source.first_day, source.day_at(min(each.checked_at for each in partitions))
        yield from months_between(first, last)[:-1]
