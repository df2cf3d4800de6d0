"""The size of Dagster's home over 2,000 runs of a register's asset, with its history bounded as the watch does it."""

from datetime import date, timedelta

import dagster as dg
from rig import row, scratch_home, settings_for, simulator

from certpipe.defs.instance import dagster_home, open_instance
from certpipe.defs.launch import materialising
from certpipe.defs.retention import forget_old_runs
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.sources.ru import Russia


def main() -> None:
    days = [str(date(2026, 7, 1) + timedelta(n)) for n in range(50)]
    with simulator(dict.fromkeys(days, 1)) as url, scratch_home() as home:
        settings = settings_for(home, url, ru__first_day=days[0])
        with materialising(settings, Russia, lambda _: None) as materialise, open_instance(settings) as instance:
            for run in range(1, 2001):
                materialise(Partition("ru", Kind.DECLARATION, days[run % len(days)]), Options())
                if run % 250 == 0:
                    forget_old_runs(instance, ["collect_ru_declaration"], [dg.AssetKey(["ru", "declaration"])])
                    size = sum(file.stat().st_size for file in dagster_home(settings).rglob("*") if file.is_file())
                    row(f"After {run} runs", f"{instance.get_runs_count()} kept", f"{size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
