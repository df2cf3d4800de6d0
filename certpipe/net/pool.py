"""Chooses a route for each request, and keeps each route's health for one registry."""

import asyncio
import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from certpipe.language import tr, trn
from certpipe.model.clock import Clock
from certpipe.model.errors import Cause, SourcePaused
from certpipe.model.fetch import SessionLost
from certpipe.model.route import DIRECT, NEVER, RouteHealth
from certpipe.net.proxy_list import Proxy
from certpipe.net.user_agents import random_user_agent

FIRST_COOL_DOWN = 30  # times the retry wait; it doubles with each strike
LONGEST_COOL_DOWN = timedelta(hours=6)
LONGEST_WAIT = 300  # seconds; a longer Retry-After ends the run
MOST_REFUSALS = 24  # in a row, however long the list; the next run goes on with the routes that were not tried
THROTTLED_PROBES = 6
USER_AGENT_USES = 200


@dataclass(slots=True, eq=False)
class Route:
    proxy: Proxy | None
    health: RouteHealth
    proven: bool = False  # until it has worked in this run it is on probation, with one request at a time
    refusal: Cause | None = None  # in this run
    refused_at: float = float("-inf")
    doubts: int = 0
    in_flight: int = 0
    uses: int = 0
    user_agent: str = ""


class Pool:
    """`proxies` is None for a direct connection. With a list, even an empty one, nothing goes direct."""

    def __init__(
        self,
        proxies: Sequence[Proxy] | None,
        *,
        country: str,
        retry_wait: float,
        attempts: int,
        clock: Clock,
        chance: random.Random,
    ) -> None:
        self._country, self._retry_wait, self._attempts = country, retry_wait, attempts
        self._clock, self._chance = clock, chance
        self.routes: dict[str, Route] = {}
        self.paused: SourcePaused | None = None
        self._changed = asyncio.Event()
        self._unsaved: set[str] = set()
        self._refusals = self._probes = 0
        self._resting = False
        if proxies is None:
            self.routes[DIRECT] = Route(None, RouteHealth(route=DIRECT))
        else:
            self.replace(proxies)

    def replace(self, proxies: Sequence[Proxy]) -> None:
        self.routes = {
            proxy.name: self.routes.get(proxy.name) or Route(proxy, RouteHealth(route=proxy.name)) for proxy in proxies
        }
        for proxy in proxies:
            self.routes[proxy.name].health.country = proxy.country
        self._wake()

    def absorb(self, shared: Iterable[RouteHealth]) -> None:
        """Takes over what other processes, and earlier runs, have learned."""
        for health in shared:
            route = self.routes.get(health.route)
            if route and health.updated_at > route.health.updated_at:
                route.health = replace(health, country=route.health.country)
                route.proven &= not health.strikes
        self._wake()

    def news(self) -> list[RouteHealth]:
        names, self._unsaved = self._unsaved, set()
        return [replace(self.routes[name].health) for name in sorted(names) if name in self.routes]

    def is_cooling(self, route: Route) -> bool:
        return route.health.cooling_until > self._clock()

    def others(self, tried: Collection[Route]) -> bool:
        return any(route not in tried and not self.is_cooling(route) for route in self.routes.values())

    async def acquire(self, *, avoid: Collection[Route] = (), prefer: Route | None = None, pinned: str = "") -> Route:
        while True:
            if self.paused:
                raise self.paused
            now = self._clock()
            ready = [route for route in self.routes.values() if route.health.cooling_until <= now]
            if pinned and not (ready := [route for route in ready if route.health.route == pinned]):
                raise SessionLost
            wanted = [route for route in ready if route not in avoid] or ready
            if free := [route for route in wanted if route.proven or not route.in_flight]:
                return self._take(prefer if prefer and prefer in free else self._chance.choice(free))
            if ready or self._resting or any(route.in_flight for route in self.routes.values()):
                await self._changed.wait()
            elif route := await self._last_resort():
                return self._take(route)

    def release(self, route: Route) -> None:
        route.in_flight -= 1
        self._wake()

    def worked(self, route: Route, started_at: float) -> None:
        if started_at < route.refused_at:
            return  # it left before the refusal, so it does not disprove it
        self._refusals = self._probes = route.doubts = 0
        route.refusal = None
        if not route.proven:
            route.proven = True
            health = route.health
            health.strikes, health.cooling_until, health.worked_at = 0, NEVER, self._clock()
            self._note(health)

    def refused(self, route: Route, started_at: float, cause: Cause, detail: str, retry_after: float = 0) -> None:
        now, health = self._clock(), route.health
        health.not_before = (
            max(health.not_before, now + timedelta(seconds=retry_after)) if retry_after else health.not_before
        )
        if started_at >= route.refused_at:  # requests that were on their way together earn one strike
            self._refusals += 1
            route.proven, route.refusal, route.refused_at = False, cause, asyncio.get_running_loop().time()
            health.strikes += 1
            health.failed_at, health.last_error = now, f"{cause}: {detail}" if cause is not Cause.ALL_BANNED else detail
            seconds = max(self._retry_wait * FIRST_COOL_DOWN, 5) * 2 ** min(health.strikes - 1, 20)
            cool_down = timedelta(seconds=min(seconds, LONGEST_COOL_DOWN.total_seconds()))
            health.cooling_until = now + cool_down * self._chance.uniform(0.75, 1.25)
        health.cooling_until = max(health.cooling_until, health.not_before)
        self._note(health)
        if self._refusals >= MOST_REFUSALS:
            self.pause(self._diagnosis())

    def doubt(self, route: Route, started_at: float, detail: str) -> None:
        """A request failed here and then worked on another route. Twice running, that is the route's fault."""
        route.doubts += 1
        if route.doubts >= 2:
            self.refused(route, started_at, Cause.UNREACHABLE, detail)

    def pause(self, reason: SourcePaused) -> SourcePaused:
        self.paused = self.paused or reason
        self._wake()
        return self.paused

    async def _last_resort(self) -> Route | None:
        """Every route is cooling: tries one, alone and after a growing wait, and pauses the source if that fails."""
        now = self._clock()
        route = min(
            self.routes.values(),
            key=lambda r: (max(r.health.not_before, now), r.refusal is not None, r.health.failed_at),
        )
        wait = (route.health.not_before - now).total_seconds()
        if wait > LONGEST_WAIT:
            asked = tr("the registry asked for no requests until {time} UTC", time=route.health.not_before)
            raise self.pause(SourcePaused(Cause.THROTTLED, asked))
        if route.refusal is not None:
            if self._probes >= (THROTTLED_PROBES if route.refusal is Cause.THROTTLED else self._attempts - 1):
                raise self.pause(self._diagnosis())
            wait = max(wait, self._retry_wait * 2**self._probes)
            self._probes += 1
        self._resting = True
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(max(wait, 0)):
                    while not self.paused and not self.others(()):  # an edited list, or another process, may help
                        await self._changed.wait()
                    return None
        finally:
            self._resting = False
            self._wake()
        route.health.cooling_until = NEVER
        return route

    def _diagnosis(self) -> SourcePaused:
        refused = [route for route in self.routes.values() if route.refusal]
        cause = Counter(route.refusal for route in refused).most_common(1)[0][0] or Cause.UNREACHABLE
        example = next(route for route in refused if route.refusal is cause)
        routes = (
            tr("the direct connection")
            if example.proxy is None
            else trn("{part} of {count} proxy", "{part} of {count} proxies", len(self.routes), part=len(refused))
        )
        said = example.health.last_error.removeprefix(f"{cause}: ")
        if cause is not Cause.ALL_BANNED:
            return SourcePaused(cause, tr("no route works; tried {routes} ({error})", routes=routes, error=said))
        # The reply is the same for both. A route that is local, or that used to work, points to a ban.
        banned = any(
            route.health.country == self._country or (not route.health.country and route.health.worked_at > NEVER)
            for route in refused
        )
        if banned:
            return SourcePaused(
                cause, tr("no route works; the registry blocked {routes} ({error})", routes=routes, error=said)
            )
        return SourcePaused(
            Cause.GEO_BLOCK,
            tr(
                "no route works; the registry refused {routes} ({error}). No route is known to be in {country}, so a "
                "geo-block is likelier than that all are banned",
                routes=routes,
                error=said,
                country=self._country,
            ),
        )

    def _take(self, route: Route) -> Route:
        if route.uses % USER_AGENT_USES == 0:
            route.user_agent = random_user_agent(self._chance)
        route.uses += 1
        route.in_flight += 1
        return route

    def _note(self, health: RouteHealth) -> None:
        health.updated_at = max(self._clock(), health.updated_at + timedelta(microseconds=1))
        self._unsaved.add(health.route)

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()
