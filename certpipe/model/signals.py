"""Turns a signal into an event."""

import threading
from collections.abc import Callable


def setting(event: threading.Event) -> Callable[..., None]:
    """A signal handler. The thread that it interrupts may hold the event's lock, so another thread sets it."""
    return lambda *_: threading.Thread(target=event.set, daemon=True).start()
