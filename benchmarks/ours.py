"""Collects the declarations of the given days, and prints what it cost as JSON."""

import asyncio
import json
import re
import sys
import time
from pathlib import Path

from certpipe.collect.run import collect
from certpipe.collect.runtime import Runtime
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.settings import Settings
from certpipe.sources.ru import Russia
from certpipe.store.migrate import open_store


def main() -> None:
    settings = Settings.load()
    runtime, source = Runtime(settings=settings, database=open_store(settings)), settings.source(Russia)
    started, cpu = time.perf_counter(), time.process_time()
    reports = [asyncio.run(collect(runtime, source, Partition("ru", Kind.DECLARATION, day))) for day in sys.argv[1:]]
    result = {
        "seconds": time.perf_counter() - started,
        "cpu": time.process_time() - cpu,
        # Not getrusage, whose peak is inherited from the parent.
        "peak_mb": int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024,
        "requests": sum(report.requests for report in reports),
        "documents": sum(report.stored_count for report in reports),
        "claims_success": all(report.verdict == "complete" for report in reports),
        "says": reports[-1].cause or reports[-1].verdict,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
