"""What Dagster loads."""

from certpipe.defs.build import build_definitions
from certpipe.defs.resources import Wiring

defs = build_definitions(Wiring())
