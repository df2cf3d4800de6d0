"""ClickHouse and the proxy pool, as resources."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field, SecretStr

from certpipe.model.clock import Clock, system_clock
from certpipe.model.errors import CertpipeError, SettingsError, StoreError
from certpipe.model.plan import Progress
from certpipe.model.source import Feed, Source
from certpipe.operations.runtime import Database, Runtime, open_runtime
from certpipe.operations.scheduling import show_life
from certpipe.settings import Settings
from certpipe.sources import SOURCES

SOURCE_TAG = "certpipe/source"
AUTOMATIC_TAG = "certpipe/automatic"
PARTITION_TAG = "dagster/partition"
BEAT_SECONDS = 20.0

Context = dg.OpExecutionContext | dg.AssetExecutionContext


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
        return open_runtime(self.settings).database

    def with_settings(self, **changes: Any) -> "Wiring":
        return replace(self, load_settings=lambda: self.settings.model_copy(update=changes))

    # The definitions are built from these two, and must load even with a wrong setting, which the watch reports.

    def first_day(self, source: type[Feed]) -> date:
        try:
            return self.settings.first_day(source)
        except SettingsError:
            return source.first_day

    @property
    def panel_url(self) -> str:
        try:
            return self.settings.panel_url.rstrip("/")
        except SettingsError:
            return Settings().panel_url


@dataclass(frozen=True)
class ProxyPool:
    """A run's only way to a registry. The routes' health and the rate are shared through the store."""

    wiring: Wiring
    database: Database

    def runtime(self, context: Context) -> Runtime:
        return Runtime(
            settings=self.wiring.settings,
            database=self.database,
            clock=self.wiring.clock,
            progress=self.wiring.progress,
            run_id=context.run.run_id,
            automatic=AUTOMATIC_TAG in context.run.tags,
            log=context.log,
        )


class ClickHouseResource(dg.ConfigurableResource[Database]):
    """The store. An asset takes it as `clickhouse: dg.ResourceParam[Database]`."""

    url: str | None = Field(
        default=None,
        description="A server, as in CERTPIPE_CLICKHOUSE_URL. It holds a password, so give it as an EnvVar. By "
        "default, the store that certpipe's settings name.",
    )
    wiring: dg.ResourceDependency[Wiring | None] = None  # type: ignore[assignment]

    def create_resource(self, context: dg.InitResourceContext) -> Database:
        wiring = self.wiring or Wiring()
        with plain_failures():
            return wiring.with_settings(clickhouse_url=SecretStr(self.url)).database if self.url else wiring.database


class ProxyPoolResource(dg.ConfigurableResource[ProxyPool]):
    """The routes to the registries, under one rate. An asset takes it as `proxy_pool: dg.ResourceParam[ProxyPool]`."""

    clickhouse: dg.ResourceDependency[Database]
    proxies: str | None = Field(default=None, description="The path of a proxy list. By default, CERTPIPE_PROXIES.")
    wiring: dg.ResourceDependency[Wiring | None] = None  # type: ignore[assignment]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Generator[ProxyPool]:
        wiring = self.wiring or Wiring()
        with signs_of_life(self.clickhouse, context.run.run_id if context.run else ""):
            yield ProxyPool(
                wiring.with_settings(proxies=Path(self.proxies)) if self.proxies else wiring, self.clickhouse
            )


def build_resources(wiring: Wiring) -> dict[str, Any]:
    clickhouse = ClickHouseResource(wiring=wiring)
    return {"clickhouse": clickhouse, "proxy_pool": ProxyPoolResource(clickhouse=clickhouse, wiring=wiring)}


@contextmanager
def signs_of_life(database: Database, run_id: str) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(StoreError):  # the run itself reports that
                show_life(database, run_id)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def plain_failures() -> Iterator[None]:
    """Our own errors say what to do, so they become the run's failure as they are."""
    try:
        yield
    except CertpipeError as error:
        raise dg.Failure(str(error), {"error": type(error).__name__}, allow_retries=False) from None
