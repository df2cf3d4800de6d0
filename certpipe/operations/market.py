"""Keeps the market tables current."""

from datetime import date

from certpipe.collect.runtime import Runtime
from certpipe.model.errors import StoreError
from certpipe.store import damage
from certpipe.store.market import builds
from certpipe.store.market.builds import version

__all__ = ["version"]

_WORTH_SAYING = 500_000  # documents


def refresh(runtime: Runtime) -> list[date]:
    """Returns the months that were built again. A user who may only read leaves it to those who may write."""
    database = runtime.database
    if database.read_only or builds.is_current(database) or damage.unfinished_restores(database):
        return []
    from certpipe.market import build  # it loads polars, for which most commands need not wait

    def announce(count: int) -> None:
        if count > _WORTH_SAYING:
            runtime.log.warning("Building the market tables from %s documents.", f"{count:,}")

    return build.refresh(database, announce)


def verify(runtime: Runtime) -> list[date]:
    """Returns the months in which the tables differed from the records. Those have been built again."""
    from certpipe.market import build

    return build.verify(runtime.database)


def prepare(runtime: Runtime) -> None:
    """Before an answer. Whoever changes records builds the tables, unless killed. A new day changes no record."""
    if builds.is_overdue(runtime.database):
        try:
            refresh(runtime)
        except StoreError as error:  # a full disk must not keep people from reading
            runtime.log.warning("The market tables may be out of date. %s", error)


def catch_up(runtime: Runtime) -> None:
    """After work that may have changed records. If it has not, this asks the store nothing."""
    if builds.are_owed():
        refresh(runtime)
