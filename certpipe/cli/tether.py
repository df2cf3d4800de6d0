"""Runs a module as `python -m` does, and ends its process group when the supervisor is gone, even by `kill -9`.

The supervisor holds the other end of standard input, and never writes to it.
"""

import os
import runpy
import signal
import sys
import threading


def _end_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    # A job that a shell started in the background ignores SIGINT, and Dagster gives SIGTERM the same handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
