"""Runs the real collector with no sockets and no waiting: a loop whose clock jumps, and registries called in place."""

import asyncio
import math
import random
import selectors
from datetime import timedelta
from urllib.parse import parse_qsl

import httpx

from certpipe.collect.run import collect
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.simulator import Request
from certpipe_tests.support.harness import DAY


class _JumpingSelector(selectors.SelectSelector):
    def __init__(self, on_wait):
        super().__init__()
        self._on_wait = on_wait

    def select(self, timeout=None):
        assert timeout is not None, "every task waits for another: a deadlock"
        self._on_wait(timeout)
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """Moves `clock` as its own time passes. Work for threads runs in place, so a seed decides the whole order."""

    def __init__(self, clock):
        self._now, self._calendar, self._give_up_at = 0.0, clock, 2 * 86400
        super().__init__(_JumpingSelector(self._pass))

    def _pass(self, seconds):
        self._now += seconds
        self._calendar.at += timedelta(seconds=seconds)
        if self._now > self._give_up_at:
            self._give_up_at = math.inf  # the tasks have yet to be cancelled
            raise AssertionError("the run never ends:\n" + "\n".join(map(_waits_at, asyncio.all_tasks(self))))

    def time(self):
        return self._now

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        try:
            result = function(*arguments)
        except BaseException as error:
            future.set_exception(error)
        else:
            # The store takes time, and the lanes go on meanwhile.
            self.call_later(0.02, lambda: future.cancelled() or future.set_result(result))
        return future


def _waits_at(task):
    places, waiting = [], task.get_coro()
    while frame := getattr(waiting, "cr_frame", None):
        places.append(f"{frame.f_code.co_qualname}:{frame.f_lineno}")
        waiting = waiting.cr_await
    return " > ".join(places)


def run_virtually(coroutine, clock):
    with asyncio.Runner(loop_factory=lambda: VirtualLoop(clock)) as runner:
        return runner.run(coroutine)


class _Body(httpx.AsyncByteStream):
    def __init__(self, response):
        self._response = response

    async def __aiter__(self):
        body, delivery = self._response.body, self._response.delivery
        if delivery == "whole":
            yield body
        elif delivery == "cut":
            yield body[: len(body) // 2]
            raise httpx.RemoteProtocolError("cut")
        else:
            for index in range(len(body)):
                yield body[index : index + 1]
                await asyncio.sleep(1)


class InPlace(httpx.AsyncBaseTransport):
    def __init__(self, answer, chance):
        self._answer, self._chance = answer, chance

    async def handle_async_request(self, request):
        await asyncio.sleep(self._chance.uniform(0.01, 0.1))
        query = parse_qsl(request.url.query.decode(), keep_blank_values=True)
        response = self._answer(
            Request(request.method, request.url.path, query, dict(request.headers), request.content)
        )
        await asyncio.sleep(86400 if response.delivery == "hang" else response.delay + self._chance.uniform(0.01, 0.1))
        if response.delivery == "drop":
            raise httpx.ReadError("dropped")
        return httpx.Response(response.status, headers=response.headers, stream=_Body(response))


def transports(registry, proxies, chance):
    """A proxy is found by its host's name."""

    def transport(route):
        if route is None:
            return InPlace(registry.handle, chance)
        (proxy,) = (proxy for proxy in proxies if proxy.name == route.host)
        return InPlace(lambda request: proxy.relay(registry, request), chance)

    return transport


class Virtual:
    """A registry and its proxies, wired to a harness with the product's default rate, waits and deadlines."""

    def __init__(self, app, registry, proxies=(), seed=0):
        self.app, self.registry, self.proxies = app, registry, list(proxies)
        self.chance = random.Random(seed)
        app.configure(retry_wait="")
        app.configure(registry.source, rate="", lanes="")
        self.write_list()

    def write_list(self, countries=None):
        if self.proxies:
            self.app.write_proxies(f"{p.name}:8080 {(countries or {}).get(p.name, '')}" for p in self.proxies)

    def runtime(self, **changes):
        wire = transports(self.registry, self.proxies, self.chance)
        return self.app.runtime(**{"transports": wire, "chance": self.chance, "beat_seconds": 3600} | changes)

    def run(self, work, *arguments, **changes):
        """`work` is `collect`, `promote` or the like."""
        source = self.app.source(self.registry.source)
        return run_virtually(work(self.runtime(**changes), source, *arguments), self.app.clock)

    def collect(self, kind="declaration", key=DAY, options=None, **changes):
        return self.run(collect, Partition(self.registry.source, Kind(kind), str(key)), options, **changes)
