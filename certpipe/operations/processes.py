"""Worker processes, for work that one core would hold back."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from certpipe.model.errors import CertpipeError

MOST = 8  # each takes about 500 MB, and the store needs cores too


def usable_cores() -> int:
    return min(MOST, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@contextmanager
def worker_processes(count: int) -> Iterator[Executor]:
    """They are spawned, since a fork would copy locks that other threads hold."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _serve_parent)
    try:
        yield pool
    except BrokenExecutor:
        raise CertpipeError("A worker process died, perhaps for lack of memory. Run again; nothing is lost.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
