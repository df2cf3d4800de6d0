"""Collection beside its baselines: requests, time, speed, memory, replay and incidents.

python benchmarks/collection.py [requests] [speed] [size] [replay] [incidents] [commands]
"""

import math
import subprocess
import sys
from datetime import date
from functools import partial

from rig import best_of, row, run_collector, scratch_home, settings_for, simulator, wait_for_merges

from certpipe.collect.runtime import Runtime
from certpipe.model.document import Kind
from certpipe.operations.replay import replay as replay_archive
from certpipe.simulator import INCIDENTS, Fsa, serve
from certpipe.sources.ru import Russia, replies
from certpipe.store import archive
from certpipe.store.migrate import open_store

DAY, USUAL = "2026-10-06", 3700
LEAST = USUAL + math.ceil(USUAL / 100)


def requests() -> None:
    rate = 50
    with simulator({DAY: USUAL}, "--latency", "0.2") as url, scratch_home() as home:
        ours = run_collector("ours.py", settings_for(home, url, ru__rate=rate), DAY)
    assert ours["claims_success"] and ours["documents"] == USUAL
    row("Requests for a day of 3,700", ours["requests"], LEAST, f"{ours['requests'] / LEAST:.3f}")
    seconds, least = ours["seconds"], LEAST / rate
    row(f"Its time at {rate}/s, 200 ms latency", f"{seconds:.1f} s", f"{least:.1f} s", f"{seconds / least:.3f}")


def speed() -> None:
    """Each collector gets an empty store with the dictionaries in it, and the best of three runs counts."""
    days = {f"2026-09-{day:02}": 1900 for day in (1, 2, 3)}
    results = {}
    with simulator(days) as url, scratch_home() as home:
        settings = settings_for(home, url)
        run_collector("ours.py", settings, *days)
        for script in ("ours.py", "spider.py") * 3:
            for table in ("raw_replies", "record_versions", "status_observations", "listed_ids", "verdicts"):
                open_store(settings).execute(f"TRUNCATE TABLE {table}")
            result = run_collector(script, settings, *days)
            assert result["documents"] == open_store(settings).value("SELECT count() FROM records") == 5700
            results[script] = min(result, results.get(script, result), key=lambda r: r["seconds"])
    ours, spider = (5700 / results[script]["seconds"] for script in ("ours.py", "spider.py"))
    row("Documents a second, against Scrapy", f"{ours:.0f}", f"{spider:.0f}", f"{ours / spider:.2f}")
    ours, spider = (1000 * results[script]["cpu"] / 5700 for script in ("ours.py", "spider.py"))
    row("Collector's CPU for each", f"{ours:.2f} ms", f"{spider:.2f} ms", f"{ours / spider:.2f}")


def size() -> None:
    results = []
    for count in (10 * USUAL, USUAL):
        with simulator({DAY: count}) as url, scratch_home() as home:
            results.append(run_collector("ours.py", settings_for(home, url), DAY))
        assert results[-1]["claims_success"] and results[-1]["documents"] == count
    large, usual = (result["peak_mb"] for result in results)
    row("Peak memory, a day of 37,000", f"{large:.0f} MB", f"{usual:.0f} MB", f"{large / usual:.2f}")
    large, usual = (1000 * result["seconds"] / result["documents"] for result in results)
    row("Time for each document in it", f"{large:.2f} ms", f"{usual:.2f} ms", f"{large / usual:.2f}")


def replay() -> None:
    """The archive of one collected day is copied under new ids, to the size of a real replay."""
    copies, kind = 140, Kind.CERTIFICATE
    with simulator({DAY: 1}, "--certificates", "1850") as url, scratch_home() as home:
        settings = settings_for(home, url)
        command = [sys.executable, "-m", "certpipe.cli", "collect", "ru", "--from", DAY, "--kind", kind]
        subprocess.run(command, env=settings.environment(), stdout=subprocess.DEVNULL, check=True)
        database = open_store(settings)
        raws = list(archive.latest(database, "ru", kind, archive.ids(database, "ru", kind)).values())
        for copy in range(1, copies):
            database.execute(
                f"INSERT INTO raw_replies SELECT * REPLACE (concat('{copy:03}-', source_id) AS source_id) "
                "FROM (SELECT * FROM raw_replies WHERE source_id NOT LIKE '%-%')"
            )
        wait_for_merges(database)
        runtime, count = Runtime(settings=settings, database=database), copies * len(raws)
        ours = count / best_of(1, lambda: replay_archive(runtime, settings.source(Russia), kind))
        assert database.value("SELECT count() FROM records") == count

    def validate() -> None:
        for raw in raws:
            replies.Card.model_validate_json(raw.card), replies.ListRow.model_validate_json(raw.row)

    alone = len(raws) / best_of(3, validate)
    row("Replay, against pydantic alone", f"{ours:.0f}/s", f"{alone:.0f}/s", f"{ours / alone:.2f}")
    row(f"Replay of {count:,} certificates", f"{count / ours:.0f} s", "", "")


def incidents() -> None:
    """Here the simulator runs in this process, since nothing is timed."""
    row("Incident", "certpipe finds", "and says", "Scrapy finds", "and says")
    with scratch_home() as home:
        for name, incident in INCIDENTS.items():
            cells = []
            for script in ("ours.py", "spider.py"):
                registry = Fsa()
                registry.add_day("declaration", date.fromisoformat(DAY), 640)
                incident.start(registry)
                with serve(registry) as served:
                    settings = settings_for(home, served.url, ru__timeout=5)
                    for table in ("record_versions", "listed_ids", "verdicts", "route_health"):
                        open_store(settings).execute(f"TRUNCATE TABLE {table}")
                    result = run_collector(script, settings, DAY)
                truth = len(registry.truth())
                says = result.get("says") or ("success" if result["claims_success"] else "errors")
                false = result["claims_success"] and result["documents"] < truth
                cells += [f"{result['documents']} of {truth}", f"**{says}, falsely**" if false else says]
            row(name, *cells)


def commands() -> None:
    with simulator({DAY: 300}) as url, scratch_home() as home:
        settings = settings_for(home, url)
        run_collector("ours.py", settings, DAY)
        for argument in ("--help", "status"):
            command = [sys.executable, "-m", "certpipe.cli", argument]
            run = partial(subprocess.run, command, env=settings.environment(), capture_output=True, check=True)
            row(f"`certpipe {argument}`", f"{best_of(5, run):.2f} s", "", "")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (requests, speed, size, replay, commands, incidents)}
    row("Measure", "certpipe", "Baseline", "Ratio")
    for chosen in sys.argv[1:] or measures:
        measures[chosen]()
