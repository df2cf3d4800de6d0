"""Russia: the FSA's JSON API."""

from certpipe.simulator.fsa.registry import Fsa
from certpipe.simulator.fsa.switches import FsaSwitches

__all__ = ["Fsa", "FsaSwitches"]
