"""What a run takes from the outside world, so that a test can replace it."""

import logging
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from certpipe.model.clock import Clock, system_clock
from certpipe.model.plan import Progress
from certpipe.settings import Settings
from certpipe.store.engine.database import Database

if TYPE_CHECKING:  # a command that asks no registry need not wait for httpx to load
    from certpipe.net.wire import Transports


@dataclass(frozen=True, kw_only=True)
class Runtime:
    settings: Settings
    database: Database
    clock: Clock = system_clock
    chance: random.Random = field(default_factory=random.Random)
    transports: "Transports | None" = None
    beat_seconds: float = 1
    run_id: str = ""
    automatic: bool = False  # nobody asked for this run, so it stops when its source is switched off
    urgent: bool = False  # somebody is waiting, so it takes the larger share of the rate
    log: logging.Logger = field(default_factory=lambda: logging.getLogger("certpipe"))
    progress: Callable[[Progress], None] = lambda _: None
