"""Kyrgyzstan: a search form that needs a document's number, and no list."""

from certpipe.simulator.swis.registry import Swis

__all__ = ["Swis"]
