"""The size of Dagster's home over a year of runs, on a clock that jumps from day to day.

Each day has a walk of that day, the closing pass of the day before and a watch, and then what the sensors ask for.
An argument gives more walks a day.
"""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import dagster as dg
from rig import row, scratch_home, settings_for, simulator

from certpipe.defs.build import build_definitions
from certpipe.defs.instance import dagster_home, open_instance
from certpipe.defs.launch import QUIET
from certpipe.defs.resources import Wiring
from certpipe.sources.ru import Russia

ASSET, JOB = dg.AssetKey(["ru", "declaration"]), "collect_ru_declaration"


def main(walks: int) -> None:
    now, runs = datetime.now(UTC) - timedelta(days=366), 0
    days = [str(Russia.day_at(now) + timedelta(n)) for n in range(1, 366)]
    with simulator(dict.fromkeys(days, 1)) as url, scratch_home() as home:
        settings = settings_for(home, url, ru__first_day=days[0])
        wiring = Wiring(sources=[Russia], load_settings=lambda: settings, clock=lambda: now)
        repository, instance = build_definitions(wiring).get_repository_def(), open_instance(settings)

        def run(job: str, day: str | None = None) -> None:
            nonlocal now, runs
            now, runs = now + timedelta(seconds=1), runs + 1
            result = repository.get_job(job).execute_in_process(QUIET, instance, day, raise_on_error=False)
            assert result.success, f"{job} failed for {day}"

        def asked_by(sensor: str) -> Sequence[dg.RunRequest]:
            context = dg.build_sensor_context(instance, repository_def=repository)
            return repository.get_sensor_def(sensor).evaluate_tick(context).run_requests or []

        for count, day in enumerate(days, 1):
            now = datetime.fromisoformat(f"{day}T12:00:00").replace(tzinfo=Russia.zone).astimezone(UTC)
            for each in days[: count - 1][-1:] + [day] * walks:
                run(JOB, each)
            run("watch")
            run("build_market")
            for request in asked_by("follow_store"):  # a new day's asset of rows always differs, so it prunes too
                run(str(request.job_name))
            if count % 73 == 0:
                size = sum(file.stat().st_size for file in dagster_home(settings).rglob("*") if file.is_file())
                row(f"Day {count}", f"{runs} runs", f"{instance.get_runs_count()} kept", f"{size / 1e6:.0f} MB")
        assert instance.get_materialized_partitions(ASSET) == set(days) and not asked_by("follow_store")
        assert size < 500e6


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
