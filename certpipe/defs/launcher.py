"""Tells Dagster's run monitoring of a killed worker, whose run would hold its source's pool for hours."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.failures import is_dead
from certpipe.defs.resources import Wiring
from certpipe.model.errors import CertpipeError


class LeaseWatch:
    """For a launcher. Neither Dagster's own nor Celery sees a dead process, so the run's lease in the store tells."""

    supports_check_run_worker_health = True
    _instance: Any

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring()

    def check_run_worker_health(self, run: dg.DagsterRun) -> Any:
        with suppress(CertpipeError):  # the watch reports a store that is down
            if is_dead(self._instance.get_run_record_by_id(run.run_id), self.wiring.database):
                return internals.worker_health("its worker stopped renewing its lease, and is taken for dead")
        return internals.worker_health(None)


class LocalLauncher(LeaseWatch, dg.DefaultRunLauncher):
    pass
