"""Lists a simulated Kazakhstan with no throttle, then stores it, and compares the store with the simulator's truth.

    .venv/bin/python benchmarks/kz_listing.py [--bodies 46] [--documents 32000]

The simulator runs in a process of its own. Partitions are collected without Dagster, which adds seconds to each.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from urllib.request import ProxyHandler, build_opener

from certpipe.collect.run import collect
from certpipe.collect.runtime import Runtime
from certpipe.model.partition import OTHER, Partition
from certpipe.settings import Settings
from certpipe.sources.kz import Kazakhstan
from certpipe.store.coverage import bodies
from certpipe.store.engine.embedded import launcher
from certpipe.store.migrate import open_store


def timed(title: str, runtime: Runtime, partitions: list[Partition]) -> None:
    source = runtime.settings.source(Kazakhstan)
    started, cpu = time.perf_counter(), time.process_time()
    reports = [asyncio.run(collect(runtime, source, partition)) for partition in partitions]
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    verdicts = dict(Counter(report.verdict.value for report in reports))
    requests = sum(report.requests for report in reports)
    print(f"{title}: {seconds:.1f} s ({cpu:.1f} s of the collector's CPU), {requests} requests, {verdicts}", flush=True)


def measure(settings: Settings, url: str) -> bool:
    database = open_store(settings)
    runtime = Runtime(settings=settings, database=database)
    timed("listing", runtime, [Partition("kz", kind, OTHER) for kind in Kazakhstan.kinds])
    found = bodies.load(database, "kz")
    ((queued,),) = database.rows("SELECT uniqExact(source_id) FROM listed_ids")
    print(f"queued: {queued} documents of {len({body.code for body in found})} bodies", flush=True)
    timed("storing", runtime, [body.partition for body in found])
    with build_opener(ProxyHandler({})).open(f"{url}/_sim/truth") as reply:
        truth = sorted((each["source_id"], each["number"], each["status"]) for each in json.load(reply))
    stored = sorted(map(tuple, database.rows("SELECT source_id, number, toString(status) FROM records")))
    print(
        f"stored: {len(stored)} of {len(truth)}; ids, numbers and statuses {'agree' if stored == truth else 'DIFFER'}"
    )
    return stored == truth


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=int, default=46)
    parser.add_argument("--documents", type=int, default=32_000)
    options = parser.parse_args()
    sizes = [f"--bodies={options.bodies}", f"--documents={options.documents}"]
    command = [sys.executable, "-m", "certpipe.simulator", "kz", *sizes]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as simulator, tempfile.TemporaryDirectory() as home:
        try:
            assert simulator.stdout
            facts = json.loads(simulator.stdout.readline())
            url = facts["urls"]["kz"]
            own = {"BASE_URL": url, "TOKEN": facts["kz_token"], "RATE": "100000", "LANES": "8"}
            settings = Settings.of({"CERTPIPE_HOME": home} | {f"CERTPIPE_KZ__{k}": v for k, v in own.items()})
            try:
                return 0 if measure(settings, url) else 1
            finally:
                launcher.stop(settings)
        finally:
            simulator.terminate()


if __name__ == "__main__":
    sys.exit(main())
