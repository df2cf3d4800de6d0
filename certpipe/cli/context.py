"""What nearly every command starts with."""

import getpass
from contextlib import suppress
from typing import Any

from certpipe.cli.output import warn
from certpipe.model.clock import system_clock
from certpipe.model.operator import Author
from certpipe.operations import market, runtime
from certpipe.operations.runtime import Runtime
from certpipe.operations.sources import F, checked_source
from certpipe.query.collection import damages
from certpipe.settings import Settings
from certpipe.sources import FEEDS, SOURCES

_opened: list[Runtime] = []


def load_settings() -> Settings:
    settings = Settings.load()
    for warning in settings.misspelt([*SOURCES, *FEEDS]):
        warn(warning)
    return settings


def open_runtime(settings: Settings | None = None, **outside: Any) -> Runtime:
    _opened.append(runtime.open_runtime(settings or load_settings(), **outside))
    return _opened[-1]


def finish() -> None:
    """Any command that has changed records leaves the market tables current."""
    if _opened:
        market.catch_up(_opened.pop())


def open_for_answers(settings: Settings | None = None, **outside: Any) -> Runtime:
    """For a command that answers from the store, which says first if that is not whole."""
    opened = open_runtime(settings, **outside)
    for damage in damages(opened.database, opened.clock()):
        if not damage.mended:
            warn(str(damage))
    return opened


def ready_source(settings: Settings, source_type: type[F]) -> F:
    return checked_source(settings, source_type, warn)


def author_now(reason: str = "") -> Author:
    who = "command line"
    with suppress(OSError, KeyError):  # a container's user may have no name
        who = getpass.getuser()
    return Author(system_clock(), who, reason)
