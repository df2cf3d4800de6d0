"""Russia: the FSA's JSON API."""

from certpipe.simulator.fsa.registry import Fsa

__all__ = ["Fsa"]
