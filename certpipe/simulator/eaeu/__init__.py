"""The Union's shared register: an open API that takes MongoDB queries."""

from certpipe.simulator.eaeu.registry import Eaeu

__all__ = ["Eaeu"]
