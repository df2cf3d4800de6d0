"""Which sources a request is about, and whether they can run."""

import shutil
from collections.abc import Callable
from datetime import date, datetime
from typing import TypeVar

from certpipe.language import tr
from certpipe.model.clock import horizon
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.operator import Author
from certpipe.model.source import Feed, Source
from certpipe.settings import Settings
from certpipe.sources import SOURCES, source_named
from certpipe.store.control import switches
from certpipe.store.engine.database import Database

LEAST_FREE_BYTES = 16 << 20
F = TypeVar("F", bound=Feed)


def checked_source(settings: Settings, source_type: type[F], warn: Callable[[str], None]) -> F:
    """Fails before the first request, where it can be known that a run would."""
    from certpipe.collect.link import check_settings

    source = settings.source(source_type)
    for warning in check_settings(settings, source):
        warn(warning)
    if settings.home.is_dir() and shutil.disk_usage(settings.home).free < LEAST_FREE_BYTES:
        raise CertpipeError("The disk is full.")
    return source


def sources_with_data(database: Database, name: str | None) -> list[type[Source]]:
    from certpipe.store.facts import archive

    if name:
        return [source_named(name)]
    return [source for source in SOURCES if archive.holds_any(database, source.name)]


def sources_in_use(settings: Settings, database: Database) -> list[type[Source]]:
    """Those that have data, are switched on, or have a setting of their own."""
    with_data = sources_with_data(database, None)
    return [s for s in SOURCES if s in with_data or switches.is_on(database, s.name) or settings.mentions(s)]


def switch_on(
    settings: Settings, database: Database, feed: type[Feed], since: date | None, change: Author
) -> date | None:
    """Returns the first day to collect. Without `since` it stays as it was, so the days of a pause are caught up."""
    if issubclass(feed, Source) and feed.partitioning.dated:
        today, before = feed.day_at(change.at), switches.sources(database).get(feed.name)
        if since and since > today:
            raise UsageError(tr("The first day, {day}, has not come yet. Give today, or an earlier day.", day=since))
        if since:
            settings.require_in_partitions(feed, since)
        since = since or min((before and before.since) or today, today)
    elif since:
        raise UsageError(f"{feed.name} is not collected by day, so it has no first day. Leave out --since.")
    switches.set_source(database, feed.name, True, since, change)
    return since


def switch_off(database: Database, feed: type[Feed], change: Author) -> None:
    before = switches.sources(database).get(feed.name)
    switches.set_source(database, feed.name, False, before.since if before else None, change)


def correct_first_day(settings: Settings, database: Database, source: type[Source], now: datetime) -> None:
    """A source that was switched on under a clock that was ahead would have no day in range."""
    switch = switches.sources(database).get(source.name)
    if switch and switch.enabled and switch.since and switch.since > source.day_at(horizon(now)):
        switch_on(settings, database, source, None, Author(now, "certpipe", tr("its first day lay in the future")))
