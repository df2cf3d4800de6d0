"""What nearly every command starts with."""

import getpass
from contextlib import suppress

from certpipe.cli.output import warn
from certpipe.model.clock import system_clock
from certpipe.operations.sources import F, checked_source
from certpipe.settings import Settings
from certpipe.sources import FEEDS, SOURCES
from certpipe.store.switches import Change


def load_settings() -> Settings:
    settings = Settings.load()
    for warning in settings.misspelt([*SOURCES, *FEEDS]):
        warn(warning)
    return settings


def ready_source(settings: Settings, source_type: type[F]) -> F:
    return checked_source(settings, source_type, warn)


def change_now(reason: str = "") -> Change:
    who = "command line"
    with suppress(OSError, KeyError):  # a container's user may have no name
        who = getpass.getuser()
    return Change(system_clock(), who, reason)
