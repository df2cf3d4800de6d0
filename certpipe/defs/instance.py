"""The Dagster instance: SQLite in the home, or PostgreSQL, with runs on this machine or on the farm."""

import os
import subprocess
import sys
from contextlib import nullcontext
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from certpipe.defs import internals, postgres
from certpipe.model.errors import CertpipeError, SettingsError
from certpipe.settings import Settings

_NOTICE = "# Written by certpipe at each start. Remove this line to keep your own edits.\n"
# Dagster shows its configuration in the UI and sends it with each run, so that names these variables and no value.
_POSTGRES, _BROKER = "DAGSTER_POSTGRES_URL", "DAGSTER_BROKER_URL"


def dagster_home(settings: Settings) -> Path:
    return settings.home / "dagster"


def dagster_environment(settings: Settings) -> dict[str, str]:
    """What a process needs in order to open this instance."""
    return {"DAGSTER_HOME": str(dagster_home(settings))} | _secrets(settings)


def open_instance(settings: Settings) -> dg.DagsterInstance:
    home, secrets = dagster_home(settings), _secrets(settings)
    write_configuration(settings)
    os.environ.update(secrets)
    # Two processes that create the tables at once would collide.
    with FileLock(home / "setup.lock"), postgres.locked(secrets[_POSTGRES]) if _POSTGRES in secrets else nullcontext():
        if not settings.postgres_url and not (home / "history").exists():
            _migrated(settings).write_text(dg.__version__)
        return dg.DagsterInstance.from_config(str(home))


def prepare_for_daemon(settings: Settings, instance: dg.DagsterInstance, now: datetime) -> None:
    """Migrates Dagster's own tables, once for each new version of Dagster, and clears ticks that lie in the future."""
    if not (mark := _migrated(settings)).exists() or mark.read_text() != dg.__version__:
        _run_dagster(settings, "instance", "migrate")
        mark.write_text(dg.__version__)
    if internals.has_future_ticks(instance, now):
        if not internals.automation_is_as_shipped(instance):
            raise CertpipeError(
                "Sensors and schedules last ticked in the future, and would wait for that time. If the clock is right "
                f"now, run `dagster schedule wipe` with DAGSTER_HOME={dagster_home(settings)}. It deletes all ticks "
                "and cursors, also those of your own code, and puts every sensor and schedule back to its default."
            )
        _run_dagster(settings, "schedule", "wipe", answer="DELETE")


def _migrated(settings: Settings) -> Path:
    return dagster_home(settings) / ("postgres-version" if settings.postgres_url else "sqlite-version")


def _run_dagster(settings: Settings, *command: str, answer: str = "") -> None:
    environment = os.environ | dagster_environment(settings)
    done = subprocess.run(
        [sys.executable, "-m", "dagster", *command], input=answer, env=environment, capture_output=True, text=True
    )
    if done.returncode:  # its output may hold the database's password
        raise CertpipeError(
            f"`dagster {' '.join(command)}` failed. Run it with DAGSTER_HOME={dagster_home(settings)} to see why."
        )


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
