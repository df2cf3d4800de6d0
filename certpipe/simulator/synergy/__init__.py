"""Kazakhstan: the REST API of the Synergy platform."""

from certpipe.simulator.synergy.registry import ErrorCode, Synergy

__all__ = ["ErrorCode", "Synergy"]
