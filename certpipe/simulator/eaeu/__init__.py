"""The Union's shared register: an open API that takes MongoDB queries."""

from certpipe.simulator.eaeu.registry import Eaeu
from certpipe.simulator.eaeu.switches import EaeuSwitches

__all__ = ["Eaeu", "EaeuSwitches"]
