"""ClickHouse and the proxy pool, as resources."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import dagster as dg

from certpipe.collect.runtime import Progress, Runtime
from certpipe.model.clock import Clock, system_clock
from certpipe.model.errors import CertpipeError, SettingsError
from certpipe.model.source import Source
from certpipe.settings import Settings
from certpipe.sources import SOURCES
from certpipe.store.database import Database
from certpipe.store.migrate import open_store

SOURCE_TAG = "certpipe/source"
AUTOMATIC_TAG = "certpipe/automatic"
VERDICT_TAG = "certpipe/verdict"


@dataclass(kw_only=True)
class Wiring:
    """What the definitions take from outside. The store is not opened until a run or a tick needs it."""

    sources: Sequence[type[Source]] = field(default_factory=lambda: SOURCES)
    load_settings: Callable[[], Settings] = Settings.load
    clock: Clock = system_clock
    progress: Callable[[Progress], None] = lambda _: None
    on_result: Callable[[Any], None] = lambda _: None  # lets a caller in the same process have a run's result

    @cached_property
    def settings(self) -> Settings:
        return self.load_settings()

    @cached_property
    def database(self) -> Database:
        return open_store(self.settings)

    def first_day(self, source: type[Source]) -> date:
        """A wrong setting must not keep the definitions from loading, since it is the watch that reports it."""
        try:
            return self.settings.first_day(source)
        except SettingsError:
            return source.first_day


@dataclass(frozen=True)
class ProxyPool:
    """A run's only way to a registry. The routes' health and the rate are shared through the store."""

    wiring: Wiring
    database: Database

    def runtime(self, run: dg.DagsterRun, log: logging.Logger) -> Runtime:
        return Runtime(
            settings=self.wiring.settings,
            database=self.database,
            clock=self.wiring.clock,
            progress=self.wiring.progress,
            run_id=run.run_id,
            automatic=AUTOMATIC_TAG in run.tags,
            log=log,
        )


def build_resources(wiring: Wiring) -> dict[str, dg.ResourceDefinition]:
    @dg.resource(description="The store: embedded, or the server in CERTPIPE_CLICKHOUSE_URL.")
    def clickhouse() -> Database:
        with plain_failures():
            return wiring.database

    @dg.resource(description="The routes in CERTPIPE_PROXIES, under one rate.", required_resource_keys={"clickhouse"})
    def proxy_pool(context: dg.InitResourceContext) -> ProxyPool:
        return ProxyPool(wiring, context.resources.clickhouse)

    return {"clickhouse": clickhouse, "proxy_pool": proxy_pool}


@contextmanager
def plain_failures() -> Iterator[None]:
    """Our own errors say what to do, so they become the run's failure as they are."""
    try:
        yield
    except CertpipeError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
