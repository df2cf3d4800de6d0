"""Kyrgyzstan: a search form that needs a document's number, and no list."""

from certpipe.simulator.swis.registry import Swis
from certpipe.simulator.swis.switches import SwisSwitches

__all__ = ["Swis", "SwisSwitches"]
