"""Opens the store for a door, which then hands it to operations and queries and does nothing else with it."""

from typing import Any

from certpipe.collect.runtime import Runtime
from certpipe.settings import Settings
from certpipe.store.engine.database import Database
from certpipe.store.migrate import open_store

__all__ = ["Database", "Runtime", "open_runtime"]


def open_runtime(settings: Settings, **outside: Any) -> Runtime:
    """`outside` are the other fields of `Runtime`, such as its clock."""
    return Runtime(settings=settings, database=open_store(settings), **outside)
