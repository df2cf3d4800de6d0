"""What the benchmarks share: a simulator in its own process, a scratch store, and collectors in theirs."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from certpipe.settings import Settings
from certpipe.sources import FEEDS, SOURCES
from certpipe.store.engine.database import Database
from certpipe.store.engine.embedded import launcher

HERE = Path(__file__).parent
# A process inherits its parent's peak memory, so a small one stands between the benchmark and the command.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@contextmanager
def simulator(days: dict[str, int], *options: str) -> Iterator[str]:
    """The Russian registry, with so many declarations on each day. Gives its address."""
    command = [sys.executable, "-m", "certpipe.simulator", "ru", "--certificates", "1", *options]
    command += [f"--day={day}={count}" for day, count in days.items()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline())["urls"]["ru"]
        finally:
            process.terminate()


@contextmanager
def scratch_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="certpipe-bench-") as name:
        try:
            yield Path(name)
        finally:
            launcher.stop(settings_for(Path(name)))


def settings_for(home: Path, url: str = "", **more: object) -> Settings:
    values = {f"{source.name}__base_url": "http://127.0.0.1:9" for source in (*SOURCES, *FEEDS) if not source.part_of}
    values |= {"home": home, "retry_wait": 0.02, "ru__password": "simulated-password", "ru__rate": 1e6}
    values |= {"ru__base_url": url or "http://127.0.0.1:9", **more}
    return Settings.of({f"CERTPIPE_{name.upper()}": str(value) for name, value in values.items()})


def run_collector(script: str, settings: Settings, *days: str) -> dict[str, Any]:
    """`ours.py` or `spider.py`. Each times itself, so that neither pays for its start-up."""
    done = subprocess.run(
        [sys.executable, HERE / script, *days], env=settings.environment(), stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def wait_for_merges(database: Database) -> None:
    while database.value("SELECT count() FROM system.merges"):
        time.sleep(1)


def timed(times: int, work: Callable[[], object]) -> list[float]:
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return seconds


def spread(values: Iterable[float], form: str = ".2f") -> str:
    """The median, and the range."""
    ordered = sorted(values)
    middle = f"{statistics.median(ordered):{form}}"
    return middle if len(ordered) == 1 else f"{middle} ({ordered[0]:{form}} to {ordered[-1]:{form}})"


def run_command(settings: Settings, *arguments: object) -> tuple[float, float]:
    """The seconds that `certpipe` takes, and its peak memory in MB."""
    command, started = [sys.executable, "-m", "certpipe.cli", *map(str, arguments)], time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-Sc", _PEAK, *command], env=settings.environment())
    return time.perf_counter() - started, int(peak) / 1024


def choose(*measures: Callable[[], None]) -> None:
    """Runs those that the command line names, or all."""
    named = {each.__name__: each for each in measures}
    for name in sys.argv[1:] or named:
        named[name]()


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
