"""Kazakhstan: the REST API of the Synergy platform."""

from certpipe.simulator.synergy.registry import ErrorCode, Synergy
from certpipe.simulator.synergy.switches import SynergySwitches

__all__ = ["ErrorCode", "Synergy", "SynergySwitches"]
