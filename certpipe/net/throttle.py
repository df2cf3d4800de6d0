"""One budget of requests for a registry. It slows at once, and recovers gradually."""

import asyncio

_SLOWEST = 1 / 16  # of the set rate
_RECOVERY = 1.02  # for each success: a halving takes 35 of them to undo
_TIMER_SLACK = 0.02  # seconds of lateness that the next requests may make up; the loop's timers are that coarse


class Throttle:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self.sharers = 1.0  # all leases on this registry, for each of ours
        self.pace = 1.0
        self._turn = asyncio.Lock()
        self._next_at = float("-inf")
        self._slowed_at = float("-inf")
        self._latency: dict[str, tuple[float, float]] = {}

    async def wait(self) -> float:
        """Returns at the moment when a request may start. Unused time is not saved up for a burst."""
        loop = asyncio.get_running_loop()
        async with self._turn:
            interval = self.sharers / (self._rate * self.pace)
            if (delay := self._next_at - loop.time()) > 0:
                await asyncio.sleep(delay)
                self._next_at = max(self._next_at, loop.time() - _TIMER_SLACK) + interval
            else:
                self._next_at = max(self._next_at, loop.time() - min(_TIMER_SLACK, 4 * interval)) + interval
            return loop.time()

    def slow_down(self, started_at: float, factor: float) -> None:
        """Requests that were already on their way when the pace last fell say nothing new."""
        if started_at >= self._slowed_at:
            self.pace = max(_SLOWEST, self.pace * factor)
            self._slowed_at = asyncio.get_running_loop().time()

    def succeeded(self, started_at: float, group: str) -> None:
        """Latency is compared within a `group` of like requests on one route, so a slow proxy slows nobody else."""
        seconds = asyncio.get_running_loop().time() - started_at
        recent, usual = self._latency.get(group, (seconds, seconds))
        recent, usual = recent + 0.3 * (seconds - recent), usual + 0.02 * (seconds - usual)
        self._latency[group] = recent, usual
        if min(recent, seconds) > max(3 * usual, 1.0):
            self.slow_down(started_at, 0.8)
        else:
            self.pace = min(1.0, self.pace * _RECOVERY)
