"""Kazakhstan's old register: a JSF table that lives in a server-side session."""

from certpipe.simulator.eokno.registry import Eokno
from certpipe.simulator.eokno.switches import EoknoSwitches

__all__ = ["Eokno", "EoknoSwitches"]
