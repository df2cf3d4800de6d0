"""Gets one request answered, or says why it cannot be. Retrying and changing route have separate budgets."""

import asyncio
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from certpipe.language import tr
from certpipe.model.clock import Clock
from certpipe.model.errors import Cause, RequestFailed, SourcePaused
from certpipe.model.fetch import (
    Auth,
    BadReply,
    Blocked,
    Reply,
    Request,
    Session,
    SlowDown,
    TokenExpired,
    Transient,
    Unrecognised,
)
from certpipe.model.text import scrubbed
from certpipe.net import redirects
from certpipe.net.pool import Pool, Route
from certpipe.net.throttle import Throttle
from certpipe.net.wire import Hang, RouteDown, Wire

T = TypeVar("T")

ROUTE_CHANGES = 30  # for one request
RENEWALS = 4
_RETRIED = (Transient, Unrecognised, Hang)
# What code raises when data is not of the shape that it expects.
_MISREAD = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass(slots=True)
class Tally:
    requests: int = 0
    failures: int = 0
    bans: int = 0


@dataclass(slots=True)
class _Call(Generic[T]):
    """One request, through all its tries."""

    request: Request
    read: Callable[[Reply], T]
    auth: Auth | None
    session: Session | None
    suspects: dict[Route, tuple[float, str]] = field(default_factory=dict)
    prefer: Route | None = None
    renewals: int = 0
    partial: bytes = b""

    def classed(self, reply: Reply) -> T:
        try:
            return self.read(reply)
        except _MISREAD as error:  # its text may quote the reply
            failure = tr("reading the reply failed with {error} ({reply})", error=type(error).__name__, reply=reply)
            raise Unrecognised(failure) from None


@dataclass(slots=True)
class _Try:
    route: Route
    proven: bool
    started_at: float = 0
    token: str = ""
    generation: int = 0
    reply: Reply | None = None


class PoolFetcher:
    def __init__(
        self,
        wire: Wire,
        pool: Pool,
        throttle: Throttle,
        *,
        lanes: int,
        attempts: int,
        retry_wait: float,
        secrets: Iterable[str],
        has_credentials: bool,
        clock: Clock,
        chance: random.Random,
    ) -> None:
        self._wire, self._pool, self._throttle = wire, pool, throttle
        self._attempts, self._retry_wait = attempts, retry_wait
        self._clock, self._chance = clock, chance
        self._lanes = asyncio.Semaphore(lanes)
        self._secrets = set(secrets)
        self._unauthorised = Cause.TOKEN_REJECTED if has_credentials else Cause.LIST_CLOSED
        self._accepted_generation = -1
        self.tally = Tally()

    async def fetch(
        self, request: Request, read: Callable[[Reply], T], *, auth: Auth | None = None, session: Session | None = None
    ) -> T:
        call = _Call(request, read, auth, session)
        retrying = AsyncRetrying(
            sleep=asyncio.sleep,
            stop=stop_after_attempt(self._attempts),
            wait=self._back_off,
            retry=retry_if_exception_type(_RETRIED),
            reraise=True,
        )
        try:
            return await retrying(self._attempt, call)
        except BadReply as error:
            raise RequestFailed(error.cause, f"{request.label}: {self._scrubbed(error)}", call.partial) from None

    def _back_off(self, state: RetryCallState) -> float:
        return self._retry_wait * 2.0 ** (state.attempt_number - 1) * self._chance.uniform(1, 1.25)

    async def _attempt(self, call: _Call[T]) -> T:
        changes = 0
        while True:
            if call.auth:
                await call.auth.token()  # may log in, which needs a route of its own
            async with self._lanes:
                attempt = await self._take_turn(call)
                try:
                    return await self._send(call, attempt)
                except BadReply as caught:
                    error = caught
                    self.tally.failures += 1
                    token_first = self._token_may_be_stale(call, attempt, error)
                    reroute = token_first or self._blame(call, attempt, error)
                finally:
                    self._pool.release(attempt.route)
            if token_first:
                await self._renew(call, attempt, error)
            changes += 1
            if not reroute or changes > ROUTE_CHANGES:
                raise error

    async def _take_turn(self, call: _Call[T]) -> _Try:
        pinned = call.session.route if call.session else ""
        while True:
            route = await self._pool.acquire(avoid=call.suspects, prefer=call.prefer, pinned=pinned)
            try:
                started_at = await self._throttle.wait()
            except BaseException:
                self._pool.release(route)
                raise
            if not self._pool.is_cooling(route) and not self._pool.paused:
                return _Try(route, route.proven, started_at)
            self._pool.release(route)  # it was refused while this request waited

    async def _send(self, call: _Call[T], attempt: _Try) -> T:
        route, session = attempt.route, call.session
        headers = {"User-Agent": (session and session.user_agent) or route.user_agent}
        if call.auth:
            attempt.token, attempt.generation = await call.auth.token()
            headers["Authorization"] = attempt.token
            self._secrets.add(attempt.token)
        cookies: dict[str, str] = {}
        result = await self._follow(call, attempt, headers, cookies)
        if session:
            session.route, session.user_agent = route.health.route, headers["User-Agent"]
            session.cookies |= cookies
        if call.auth:
            self._accepted_generation = max(self._accepted_generation, attempt.generation)
        self._pool.worked(route, attempt.started_at)
        self._throttle.succeeded(attempt.started_at, route.health.route + call.request.label.partition(" ")[0])
        for suspect, (started_at, detail) in call.suspects.items():
            if suspect is not route:
                self._pool.doubt(suspect, started_at, detail)
        return result

    async def _follow(self, call: _Call[T], attempt: _Try, headers: dict[str, str], cookies: dict[str, str]) -> T:
        """Reads the reply at the end of any redirects. `cookies` gains those that are set on the way."""
        request, asked = call.request, self._wire.url_of(call.request)
        url, replies = asked, []
        while True:
            jar = (call.session.cookies if call.session else {}) | cookies
            cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in jar.items())} if jar else {}
            self.tally.requests += 1
            reply = await self._wire.send(attempt.route.proxy, request, {**headers, **request.headers, **cookie}, url)
            attempt.reply = reply
            replies.append(reply)
            for line in reply.headers.get("set-cookie", "").splitlines():
                name, _, value = line.partition(";")[0].partition("=")
                cookies[name.strip()] = value
            hop = redirects.next_hop(url, request, reply)
            if hop is None or len(replies) > redirects.MOST_HOPS:
                break
            url, request = hop
            await self._throttle.wait()
        if len(replies) == 1 or 300 <= reply.status < 400 or redirects.is_same_page(asked, url):
            return call.classed(reply)
        # Another page may be a login or an error page. Its "not found" says nothing of a document.
        if reply.status not in (404, 410):
            with suppress(Unrecognised):
                return call.classed(reply)
        return call.classed(replies[0])

    def _token_may_be_stale(self, call: _Call[T], attempt: _Try, error: BadReply) -> bool:
        """An expired token can come as a 403, like a ban. It is renewed once before a route is blamed."""
        forbidden = attempt.reply is not None and attempt.reply.status == 403
        if call.auth is None or not (isinstance(error, TokenExpired) or (isinstance(error, Blocked) and forbidden)):
            return False
        if not call.renewals:
            return isinstance(error, TokenExpired) or not attempt.route.health.strikes
        # A token that has worked since it was renewed may simply have expired again.
        worked = attempt.generation <= self._accepted_generation
        return isinstance(error, TokenExpired) and worked and 0 < call.renewals < RENEWALS

    async def _renew(self, call: _Call[T], attempt: _Try, error: BadReply) -> None:
        assert call.auth
        call.renewals += 1
        call.prefer = attempt.route
        if not await call.auth.renew(attempt.generation):
            call.renewals = RENEWALS + 1
            call.prefer = None if isinstance(error, TokenExpired) else attempt.route
            call.suspects[attempt.route] = attempt.started_at, self._scrubbed(error)

    def _blame(self, call: _Call[T], attempt: _Try, error: BadReply) -> bool:
        """Tells the pool what the failure says of the route. True if the request goes on at no cost in attempts."""
        pool, route, detail = self._pool, attempt.route, self._scrubbed(error)
        retry_after = self._retry_after(attempt.reply)
        call.prefer = None
        if isinstance(error, TokenExpired):
            renewed = 0 < call.renewals <= RENEWALS
            if not (renewed and attempt.reply and attempt.reply.status == 403):
                raise pool.pause(SourcePaused(self._unauthorised, f"{call.request.label}: {detail}"))
            error = Blocked(detail)  # a 403 that survives a fresh login
        if isinstance(error, SlowDown) or retry_after:
            # While other routes work, the refusal is probably for this address alone.
            self._throttle.slow_down(attempt.started_at, 0.8 if pool.others([route]) else 0.5)
            self.tally.bans += 1
            pool.refused(route, attempt.started_at, Cause.THROTTLED, detail, retry_after)
            return True
        if isinstance(error, Blocked | RouteDown | Hang):
            self.tally.bans += isinstance(error, Blocked)
            pool.refused(route, attempt.started_at, error.cause, detail)
            return not (isinstance(error, Hang) and attempt.proven)  # else it may be this request that hangs
        if isinstance(error, Transient):
            call.partial = max(call.partial, error.partial, key=len)
        elif not isinstance(error, Unrecognised):
            return False
        call.suspects[route] = attempt.started_at, detail
        return not attempt.proven and not (call.session and call.session.route) and pool.others(call.suspects)

    def _retry_after(self, reply: Reply | None) -> float:
        value = reply.headers.get("retry-after", "").strip() if reply else ""
        seconds = 0.0
        if value.replace(".", "", 1).isdecimal():
            seconds = float(value)
        elif value:
            with suppress(ValueError):
                moment = parsedate_to_datetime(value)
                seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - self._clock()).total_seconds()
        return min(max(seconds, 0), 7 * 86400)

    def _scrubbed(self, error: BadReply) -> str:
        """A source may quote the registry's error message, which may quote a credential."""
        return scrubbed(str(error), self._secrets)
