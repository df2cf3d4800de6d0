"""Kazakhstan's old register: a JSF table that lives in a server-side session."""

from certpipe.simulator.eokno.registry import Eokno

__all__ = ["Eokno"]
