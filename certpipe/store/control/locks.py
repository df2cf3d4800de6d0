"""One process at a time, on any machine, for work that cannot be repeated safely, such as sending a message."""

import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from certpipe.model.errors import CertpipeError, StoreError
from certpipe.store.control import routes
from certpipe.store.engine.database import Database

PATIENCE = 600  # seconds


@contextmanager
def exclusively(database: Database, work: str) -> Iterator[None]:
    """Each takes a lease and only then counts them, so of two at once at least one sees the other, and steps back.

    A killed process's lease runs out by itself.
    """
    name, holder, deadline = f"lock: {work}", uuid.uuid4().hex, time.monotonic() + PATIENCE
    ended = threading.Event()

    def hold(*, released: bool = False) -> None:
        routes.renew_leases(database, name, [holder], "", released=released)

    def keep_holding() -> None:
        while not ended.wait(1):
            with suppress(StoreError):  # the work itself meets that
                hold()

    hold()
    while routes.live_leases(database, name) > 1:
        hold(released=True)
        if time.monotonic() > deadline:
            raise CertpipeError(f"Another process is still {work}. Try again when it has ended.")
        time.sleep(random.uniform(0.1, 1))
        hold()
    renewing = threading.Thread(target=keep_holding, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()
        hold(released=True)
