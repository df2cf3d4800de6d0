"""Which sources a request is about, and whether they can run."""

import shutil
from collections.abc import Callable
from typing import TypeVar

from certpipe.model.errors import CertpipeError
from certpipe.model.source import Feed, Source
from certpipe.settings import Settings
from certpipe.sources import SOURCES, source_named
from certpipe.store import switches
from certpipe.store.database import Database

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
    from certpipe.store import archive

    if name:
        return [source_named(name)]
    return [source for source in SOURCES if archive.holds_any(database, source.name)]


def sources_in_use(settings: Settings, database: Database) -> list[type[Source]]:
    """Those that have data, are switched on, or have a setting of their own."""
    with_data = sources_with_data(database, None)
    return [s for s in SOURCES if s in with_data or switches.is_on(database, s.name) or settings.mentions(s)]
