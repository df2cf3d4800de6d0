"""The registries. A new one is a package here, and an entry in `_NAMES`."""

from pkgutil import resolve_name

from certpipe.language import tr
from certpipe.model.errors import UsageError
from certpipe.model.source import Feed, Source
from certpipe.sources.ru.accredited import AccreditedBodies
from certpipe.sources.ru.open_data import OpenData
from certpipe.sources.ru.reaeu import Reaeu

_NAMES = ("ru:Russia", "kg:Kyrgyzstan", "kz:Kazakhstan", "kz_eokno:Eokno", "by:Belarus", "eaeu:SharedRegister")
SOURCES: list[type[Source]] = [resolve_name(f"{__name__}.{name}") for name in _NAMES]
SHARED = [source for source in SOURCES if source.rank and source.sweeps]  # of several countries
# These have no partitions of documents of their own.
FEEDS: list[type[Feed]] = [OpenData, AccreditedBodies, Reaeu]


def national_registers(country: str) -> list[type[Source]]:
    return [source for source in SOURCES if source.country == country and source not in SHARED]


def feed_named(name: str) -> type[Feed]:
    """A source, or one of the other feeds."""
    return next((feed for feed in FEEDS if feed.name == name.strip().lower()), None) or source_named(name)


def switched_feed(name: str) -> type[Feed]:
    feed = feed_named(name)
    if feed.part_of:
        raise UsageError(
            tr(
                "{feed} has no switch of its own. It is collected while {source} is on.",
                feed=feed.name,
                source=feed.part_of,
            )
        )
    return feed


def source_named(name: str) -> type[Source]:
    for source in SOURCES:
        if source.name == name.strip().lower():
            return source
    if any(feed.name == name.strip().lower() for feed in FEEDS):
        raise UsageError(
            tr(
                "{name} has no records of its own. Give one of {sources}.",
                name=name,
                sources=", ".join(s.name for s in SOURCES),
            )
        )
    raise UsageError(
        tr(
            "There is no source '{name}'. The sources are {sources}.",
            name=name,
            sources=", ".join(s.name for s in SOURCES),
        )
    )
