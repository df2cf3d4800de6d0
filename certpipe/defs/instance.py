"""The Dagster instance: SQLite in the home, or PostgreSQL, with runs on this machine or on the farm."""

import os
from contextlib import nullcontext
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from certpipe.defs import postgres
from certpipe.defs.internals import (
    GRPC_INFO_TAG,
    JobTickTable,
    ScheduleInstigatorData,
    SensorInstigatorData,
    SqlScheduleStorage,
)
from certpipe.model.clock import SKEW
from certpipe.model.errors import SettingsError
from certpipe.settings import Settings

_NOTICE = "# Written by certpipe at each start. Remove this line to keep your own edits.\n"
_UPGRADED_TO = "certpipe/dagster_version"
# Dagster shows its configuration in the UI and sends it with each run, so that names these variables and no value.
_POSTGRES, _BROKER = "DAGSTER_POSTGRES_URL", "DAGSTER_BROKER_URL"


def dagster_home(settings: Settings) -> Path:
    return settings.home / "dagster"


def dagster_environment(settings: Settings) -> dict[str, str]:
    """What a process needs in order to open this instance."""
    return {"DAGSTER_HOME": str(dagster_home(settings))} | _secrets(settings)


def open_instance(settings: Settings) -> dg.DagsterInstance:
    write_configuration(settings)
    home, secrets = dagster_home(settings), _secrets(settings)
    os.environ.update(secrets)
    # Two processes that create the tables at once would collide.
    with FileLock(home / "setup.lock"), postgres.locked(secrets[_POSTGRES]) if _POSTGRES in secrets else nullcontext():
        instance = dg.DagsterInstance.from_config(str(home))
        if _tables_version(instance) is None:
            instance.run_storage.set_cursor_values({_UPGRADED_TO: dg.__version__})
        return instance


def upgrade(instance: dg.DagsterInstance) -> None:
    """Migrates Dagster's own tables, once for each new version of Dagster."""
    if _tables_version(instance) != dg.__version__:
        instance.upgrade()
        instance.run_storage.set_cursor_values({_UPGRADED_TO: dg.__version__})


def requeue_unstarted(instance: dg.DagsterInstance) -> None:
    """A run whose process was still loading at the last stop would hold its pool until it timed out."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTING])):
        if GRPC_INFO_TAG in run.tags:  # the others wait in the farm's queues
            instance.report_dagster_event(dg.DagsterEvent.job_enqueue(run), run.run_id)


def forget_future_ticks(instance: dg.DagsterInstance) -> None:
    """Sensors and schedules go on from their last tick, and would wait for as long as the clock was once ahead."""
    storage, now = instance.schedule_storage, datetime.now(UTC)
    if isinstance(storage, SqlScheduleStorage):
        with storage.connect() as connection:
            connection.execute(JobTickTable.delete().where(JobTickTable.c.timestamp > now + SKEW))
        for state in storage.all_instigator_state():
            data: SensorInstigatorData | ScheduleInstigatorData | None = state.instigator_data
            ahead: dict[str, Any] = {
                name: now.timestamp()
                for name, value in (data._asdict() if data else {}).items()
                if name.endswith("_timestamp") and value and value > (now + SKEW).timestamp()
            }
            if data and ahead:
                storage.update_instigator_state(state.with_data(data._replace(**ahead)))


def write_configuration(settings: Settings) -> None:
    home, wanted = dagster_home(settings), _NOTICE + yaml.safe_dump(configuration(settings))
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "setup.lock"):
        file = home / "dagster.yaml"
        present = file.read_text() if file.exists() else _NOTICE
        if present.startswith(_NOTICE) and present != wanted:
            draft = file.with_suffix(".new")
            draft.write_text(wanted)
            draft.replace(file)


def configuration(settings: Settings) -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load((Path(__file__).parent / "dagster.yaml").read_text())
    config["concurrency"]["pools"]["default_limit"] = settings.runs_per_source
    if settings.postgres_url:
        config["storage"] = {"postgres": {"postgres_url": {"env": _POSTGRES}}}
    if settings.broker_url:
        _require_farm(settings)
        config["run_launcher"] = {
            "module": "certpipe.defs.farm.launcher",
            "class": "FarmLauncher",
            "config": {"broker": {"env": _BROKER}},
        }
        config["run_monitoring"]["start_timeout_seconds"] = 1800  # a run may have to wait for a free slot
    return config


def _tables_version(instance: dg.DagsterInstance) -> str | None:
    return instance.run_storage.get_cursor_values({_UPGRADED_TO}).get(_UPGRADED_TO)


def _secrets(settings: Settings) -> dict[str, str]:
    found = {}
    if settings.postgres_url:
        found[_POSTGRES] = postgres.with_driver(settings.postgres_url.get_secret_value())
    if settings.broker_url:
        found[_BROKER] = settings.broker_url.get_secret_value()
    return found


def _require_farm(settings: Settings) -> None:
    """A worker with a store of its own would call days complete that the others never see."""
    shared = {"CERTPIPE_POSTGRES_URL": settings.postgres_url, "CERTPIPE_CLICKHOUSE_URL": settings.clickhouse_url}
    if unset := [name for name, value in shared.items() if not value]:
        raise SettingsError(f"CERTPIPE_BROKER_URL is for a farm, which shares its servers. Set {' and '.join(unset)}.")
    if not (find_spec("dagster_celery") and find_spec("redis")):
        raise SettingsError("CERTPIPE_BROKER_URL needs Celery. Install certpipe again with its extra: certpipe[farm].")
