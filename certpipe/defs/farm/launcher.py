"""Sends each run that asks a registry to that source's queue, and keeps the others on this machine."""

from collections.abc import Mapping
from typing import Any, Self

import dagster as dg
from dagster_celery.launcher import CeleryRunLauncher

from certpipe.defs import internals
from certpipe.defs.failures import pooled_source
from certpipe.defs.farm.broker import queue_name
from certpipe.defs.launcher import LeaseWatch


class FarmLauncher(LeaseWatch, CeleryRunLauncher):
    """The watch stays here, since it must run when every worker is busy or dead. So does a replay."""

    def __init__(self, broker: str, inst_data: Any = None) -> None:
        super().__init__(default_queue="dagster", broker=broker, inst_data=inst_data)
        self._local = dg.DefaultRunLauncher()

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {"broker": dg.StringSource}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(config_value["broker"], inst_data)

    def register_instance(self, instance: dg.DagsterInstance) -> None:
        super().register_instance(instance)
        self._local.register_instance(instance)

    def launch_run(self, context: Any) -> None:
        run = context.dagster_run
        if source := pooled_source(run):
            routed = run.with_tags({**run.tags, "dagster-celery/queue": queue_name(source)})
            super().launch_run(context._replace(dagster_run=routed))
        else:
            self._local.launch_run(context)

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished or not internals.is_on_farm(run):
            return bool(self._local.terminate(run_id))  # type: ignore[no-untyped-call]
        # Without this, an interrupted run counts as crashed, and is retried.
        self._instance.report_run_canceling(run)
        if run.status is dg.DagsterRunStatus.STARTING:
            self._instance.report_run_canceled(run)  # there may be no worker to say so
        return super().terminate(run_id)

    @property
    def supports_resume_run(self) -> bool:
        return False

    def get_run_worker_debug_info(self, run: dg.DagsterRun, include_container_logs: bool | None = True) -> str | None:
        source = pooled_source(run)
        if source and run.status is dg.DagsterRunStatus.STARTING:
            return f"No worker took it. Start `certpipe worker --source {source}`, or give the workers more slots."
        return None
