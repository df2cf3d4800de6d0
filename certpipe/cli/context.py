"""What nearly every command starts with."""

import getpass
import shutil
from contextlib import suppress

from certpipe.cli.output import warn
from certpipe.model.clock import system_clock
from certpipe.model.errors import CertpipeError
from certpipe.model.source import Source
from certpipe.settings import Settings
from certpipe.sources import SOURCES, source_named
from certpipe.store.database import Database
from certpipe.store.switches import Change

LEAST_FREE_BYTES = 16 << 20


def load_settings() -> Settings:
    settings = Settings.load()
    for warning in settings.misspelt(SOURCES):
        warn(warning)
    return settings


def ready_source(settings: Settings, source_type: type[Source]) -> Source:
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


def change_now(reason: str = "") -> Change:
    who = "command line"
    with suppress(OSError, KeyError):  # a container's user may have no name
        who = getpass.getuser()
    return Change(system_clock(), who, reason)
