"""The Dagster instance in the home."""

from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from certpipe.settings import Settings

_NOTICE = "# Written by certpipe at each start. Remove this line to keep your own edits.\n"


def dagster_home(settings: Settings) -> Path:
    return settings.home / "dagster"


def open_instance(settings: Settings) -> dg.DagsterInstance:
    home = dagster_home(settings)
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "setup.lock"):  # two processes that create SQLite's tables at once would collide
        file, wanted = home / "dagster.yaml", _NOTICE + yaml.safe_dump(configuration(settings))
        present = file.read_text() if file.exists() else _NOTICE
        if present.startswith(_NOTICE) and present != wanted:
            draft = file.with_suffix(".new")
            draft.write_text(wanted)
            draft.replace(file)
        return dg.DagsterInstance.from_config(str(home))


def configuration(settings: Settings) -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load((Path(__file__).parent / "dagster.yaml").read_text())
    config["concurrency"]["pools"]["default_limit"] = settings.runs_per_source
    return config
