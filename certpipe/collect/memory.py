"""Keeps the garbage collector out of the way of parsing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """A card makes hundreds of short-lived objects with no cycles, and by default each 700 of them start a sweep."""
    before = gc.get_threshold()
    gc.set_threshold(50_000, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
