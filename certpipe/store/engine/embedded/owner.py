"""The process that owns the data folder: chdb locks a folder to one process, and many need it at once."""

import itertools
import os
import secrets
import signal
import sys
import threading
from pathlib import Path

from certpipe.model.signals import setting
from certpipe.store.engine import parts
from certpipe.store.engine.embedded.engine import Engine
from certpipe.store.engine.embedded.folder import Endpoint, StoreFolder
from certpipe.store.engine.embedded.inventory import Inventory, name_of
from certpipe.store.engine.embedded.server import Server


def serve(home: Path, idle_seconds: float, memory_mb: int) -> None:
    folder = StoreFolder(home)
    folder.owner_lock.acquire(timeout=10)
    os.chdir(folder.path)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, setting(stopping))
    inventory = Inventory(folder.path)
    engine = _start_checked(inventory, memory_mb)
    server = Server(engine, secrets.token_urlsafe(24))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    folder.write_endpoint(Endpoint(os.getpid(), server.server_port, server.password))
    ticks = itertools.count()
    while not stopping.wait(0.5) and server.idle_for() < idle_seconds and folder.endpoint_file.exists():
        if engine.dropped_a_write():
            break
        if next(ticks) % 4 == 0:
            inventory.save()  # for the owner that follows a killed one
    folder.endpoint_file.unlink(missing_ok=True)
    # Closing deletes the parts that merges have replaced. Left, they stand in for a broken merged one.
    if server.drain(seconds=20) and not engine.dropped_a_write():
        engine.close()
        inventory.save()
    # The lock must outlive chdb's own, so it is left for the kernel to free.
    os._exit(0)


def _start_checked(inventory: Inventory, memory_mb: int) -> Engine:
    """No statement is answered from a part that was damaged while the store was stopped."""
    inventory.mark_lost()
    changed = inventory.changed()
    engine = Engine(memory_mb)
    if changed:
        parts.detach_broken(engine.ask, "true", lambda folder: name_of(folder) in changed)
    inventory.save()
    return engine


if __name__ == "__main__":
    serve(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
