"""Connects one run to one registry: routes, the shared rate and the source's client."""

import asyncio
import math
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from certpipe.collect.concurrency import task_group
from certpipe.collect.runtime import Runtime
from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RegistryError, RequestFailed, SettingsError, SourcePaused, StoreError
from certpipe.model.source import Client, Feed, Source
from certpipe.net.fetcher import PoolFetcher
from certpipe.net.pool import Pool
from certpipe.net.proxy_list import Proxy, ProxyList, read_proxy_list
from certpipe.net.throttle import Throttle
from certpipe.net.wire import Wire
from certpipe.settings import Settings
from certpipe.store.control import routes, switches
from certpipe.store.coverage.listed import any_listed
from certpipe.store.coverage.runs import RunEntry

MOST_LANES = 32
URGENT_LEASES = 4


@dataclass(frozen=True)
class Link:
    runtime: Runtime
    source: Source
    fetcher: PoolFetcher
    client: Client
    lanes: int

    async def confirm_alive(self, kind: Kind) -> bool:
        """The control query with no filter. False if the register is taken to be empty.

        Another register vouches for this one only if nothing says that this one holds documents.
        """
        if await self.client.shows_anything(kind):
            return True
        database, source = self.runtime.database, self.source
        if not source.never_empty and not await asyncio.to_thread(any_listed, database, source.name, kind):
            for other in source.kinds:
                with suppress(RequestFailed):
                    if other is not kind and await self.client.shows_anything(other):
                        return False
        raise SourcePaused(
            Cause.SILENT, tr("the registry answers, but shows no documents of this kind even with no filter")
        )

    def run_entry(
        self, task: str, kind: Kind, seconds: float, fetched: int, error: RegistryError | None = None
    ) -> RunEntry:
        tally = self.fetcher.tally
        return RunEntry(
            source=self.source.name,
            task=task,
            kind=kind,
            ended_at=self.runtime.clock(),
            succeeded=error is None,
            cause=error.cause if error else "",
            detail=f"{error}. {error.cause.advice(self.source.name)}" if error else "",
            fetched=fetched,
            requests=tally.requests,
            failures=tally.failures,
            bans=tally.bans,
            seconds=seconds,
            run_id=self.runtime.run_id,
        )


def proxies_for(settings: Settings, source: Feed) -> ProxyList | None:
    """The proxies that this source may use; None for a direct connection."""
    country = (source.settings.proxy_country or "").upper()
    required = tr(
        "CERTPIPE_{source}__PROXY_COUNTRY asks for proxies tagged {country}",
        source=source.site().upper(),
        country=country,
    )
    if settings.proxies is None:
        if country:
            raise SettingsError(tr("{need}, and CERTPIPE_PROXIES is not set. Set it to a proxy list.", need=required))
        return None
    found = read_proxy_list(settings.proxies)
    found.proxies = [proxy for proxy in found.proxies if country in ("", proxy.country)]
    if not found.proxies:
        raise SettingsError(
            tr(
                "{need}, and {path} has none. Write {country} after such a proxy.",
                need=required,
                path=settings.proxies,
                country=country,
            )
        )
    return found


def check_settings(settings: Settings, source: Feed) -> list[str]:
    """Raises `SettingsError` for what would stop a run, and returns what merely deserves a warning."""
    source.require_settings()
    Wire(source.settings, 0)
    listed = proxies_for(settings, source)
    return [f"{settings.proxies}: {problem}" for problem in listed.problems] if listed else []


@asynccontextmanager
async def connect(runtime: Runtime, source: Source, *, only: Proxy | None = None) -> AsyncIterator[Link]:
    async with routed(runtime, source, only=only) as fetcher:
        yield Link(runtime, source, fetcher, source.connect(fetcher), _lanes(source))


def _lanes(source: Feed) -> int:
    """Enough to keep up the rate when a reply takes a second."""
    return source.settings.lanes or min(MOST_LANES, math.ceil(source.settings.rate) + 1)


@asynccontextmanager
async def routed(runtime: Runtime, source: Feed, *, only: Proxy | None = None) -> AsyncIterator[PoolFetcher]:
    settings = runtime.settings
    source.require_settings()
    listed = ProxyList([only]) if only else proxies_for(settings, source)
    proxies: Sequence[Proxy] | None = listed.proxies if listed else None
    pool = Pool(
        proxies,
        country=source.country,
        retry_wait=settings.retry_wait,
        attempts=settings.attempts,
        clock=runtime.clock,
        chance=runtime.chance,
    )
    throttle = Throttle(source.settings.rate)
    wire = Wire(source.settings, int(settings.max_reply_mb * 2**20), runtime.transports)
    fetcher = PoolFetcher(
        wire,
        pool,
        throttle,
        lanes=_lanes(source),
        attempts=settings.attempts,
        retry_wait=settings.retry_wait,
        secrets=[*source.settings.secrets(), *(proxy.password for proxy in proxies or ())],
        has_credentials=bool(source.settings.secrets()),
        clock=runtime.clock,
        chance=runtime.chance,
    )
    heartbeat = _Heartbeat(runtime, source, pool, throttle, follow_list=listed is not None and only is None)
    try:
        await heartbeat.beat()
        async with task_group() as group:
            beating = group.create_task(heartbeat.keep_beating())
            if throttle.sharers > 1:
                await asyncio.sleep(1.3 * runtime.beat_seconds)  # until the others have seen us, and slowed down
            yield fetcher
            heartbeat.stopping.set()
            await beating
    except BaseException:
        with suppress(StoreError):  # the lease runs out by itself, and the run's own error matters more
            heartbeat.release()
        raise
    else:
        heartbeat.release()
    finally:
        await wire.close()


class _Heartbeat:
    """Keeps the lease, trades route health with other processes, and follows the switch and the proxy list."""

    def __init__(self, runtime: Runtime, source: Feed, pool: Pool, throttle: Throttle, follow_list: bool) -> None:
        self._runtime, self._source, self._pool, self._throttle = runtime, source, pool, throttle
        self._holders = [uuid.uuid4().hex for _ in range(URGENT_LEASES if runtime.urgent else 1)]
        self._follow_list = follow_list
        self._list_stamp: tuple[int, int] | None = None
        self.stopping = asyncio.Event()

    async def keep_beating(self) -> None:
        while not self.stopping.is_set():
            try:
                async with asyncio.timeout(self._runtime.beat_seconds):
                    await self.stopping.wait()
            except TimeoutError:
                await self.beat()

    async def beat(self) -> None:
        database, name = self._runtime.database, self._source.site()
        if self._follow_list:
            self._reload_list()
        await asyncio.to_thread(routes.renew_leases, database, name, self._holders, self._runtime.run_id)
        self._throttle.sharers = max(
            1, await asyncio.to_thread(routes.live_leases, database, name) / len(self._holders)
        )
        await asyncio.to_thread(routes.save_health, database, name, self._pool.news())
        if self._runtime.automatic and not await asyncio.to_thread(switches.is_on, database, name):
            self._pool.pause(
                SourcePaused(Cause.SWITCHED_OFF, tr("the operator switched the source off during the run"))
            )
        self._pool.absorb(await asyncio.to_thread(routes.load_health, database, name))

    def release(self) -> None:
        database, name = self._runtime.database, self._source.site()
        routes.save_health(database, name, self._pool.news())
        routes.renew_leases(database, name, self._holders, self._runtime.run_id, released=True)

    def _reload_list(self) -> None:
        path = self._runtime.settings.proxies
        assert path
        try:
            status = path.stat()
            stamp = status.st_mtime_ns, status.st_size
            if stamp != self._list_stamp:
                self._list_stamp = stamp
                if listed := proxies_for(self._runtime.settings, self._source):
                    self._pool.replace(listed.proxies)
                    for problem in listed.problems:
                        self._runtime.log.warning("%s: %s", path, problem)
        except (OSError, SettingsError) as error:
            self._runtime.log.warning("Keeping the proxy list as it was: %s", error)
