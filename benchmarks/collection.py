"""Collection beside its baselines: requests, time, speed, memory, replay and incidents.

python benchmarks/collection.py [requests] [speed] [size] [replay] [incidents] [commands]
"""

import math
import subprocess
import sys
from collections.abc import Callable
from datetime import date

from rig import (
    choose,
    row,
    run_collector,
    run_command,
    scratch_home,
    settings_for,
    simulator,
    spread,
    timed,
    wait_for_merges,
)

from certpipe.model.document import Kind
from certpipe.simulator import INCIDENTS, Fsa, serve
from certpipe.sources.ru import replies
from certpipe.store.facts import archive
from certpipe.store.migrate import open_store

DAY, USUAL = "2026-10-06", 3700
RUNS = 3
TABLES = ("raw_replies", "claims", "record_versions", "status_observations", "change_log", "listed_ids", "verdicts")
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
    """The two take turns, each into an empty store that has the dictionaries."""
    days = {f"2026-09-{day:02}": 1900 for day in (1, 2, 3)}
    ours, spider = [], []
    with simulator(days) as url, scratch_home() as home:
        settings = settings_for(home, url)
        run_collector("ours.py", settings, *days)
        for script, results in (("ours.py", ours), ("spider.py", spider)) * RUNS:
            for table in TABLES:
                open_store(settings).execute(f"TRUNCATE TABLE {table}")
            results.append(run_collector(script, settings, *days))
            assert results[-1]["claims_success"]
            assert results[-1]["documents"] == open_store(settings).value("SELECT count() FROM records") == 5700
    compare("Documents a second, against Scrapy", ours, spider, lambda result: 5700 / result["seconds"], ".0f")
    compare("Collector's CPU for each, ms", ours, spider, lambda result: result["cpu"] / 5.7, ".2f")


def compare(name: str, ours: list[dict], others: list[dict], figure: Callable[[dict], float], form: str) -> None:
    ratios = (figure(one) / figure(other) for one, other in zip(ours, others, strict=True))
    row(name, spread(map(figure, ours), form), spread(map(figure, others), form), spread(ratios))


def size() -> None:
    large, usual = [], []
    for count, results in ((10 * USUAL, large), (USUAL, usual)) * RUNS:
        with simulator({DAY: count}) as url, scratch_home() as home:
            results.append(run_collector("ours.py", settings_for(home, url), DAY))
        assert results[-1]["claims_success"] and results[-1]["documents"] == count
    compare("Peak memory on a day of 37,000, MB", large, usual, lambda result: result["peak_mb"], ".0f")
    compare("Time for each document in it, ms", large, usual, lambda r: 1000 * r["seconds"] / r["documents"], ".2f")


def replay() -> None:
    """The archive of one collected day is copied under new ids, to the size of a real replay."""
    copies, kind = 30, Kind.CERTIFICATE

    def validate() -> None:
        for raw in raws:
            replies.Card.model_validate_json(raw.card), replies.ListRow.model_validate_json(raw.row)

    with simulator({DAY: 1}, "--certificates", "1850") as url, scratch_home() as home:
        settings = settings_for(home, url)
        command = [sys.executable, "-m", "certpipe.cli", "collect", "ru", "--from", DAY, "--kind", kind]
        subprocess.run(command, env=settings.environment(), stdout=subprocess.DEVNULL, check=True)
        database = open_store(settings)
        raws = list(archive.latest(database, "ru", kind, archive.ids(database, "ru", kind)).values())
        for copy in range(1, copies):
            database.execute(
                "INSERT INTO raw_replies SELECT * EXCEPT (old, new) REPLACE (new AS source_id, "
                "replaceAll(row, old, new) AS row, replaceAll(card, old, new) AS card) "
                f"FROM (SELECT *, source_id AS old, concat('{copy}00', source_id) AS new FROM raw_replies "
                "WHERE source_id IN {ids:Array(String)})",
                ids=[raw.source_id for raw in raws],
            )
        wait_for_merges(database)
        count, ours, alone = copies * len(raws), [], []
        for _ in range(RUNS):
            ours.append(count / run_command(settings, "replay", "ru", "--kind", kind)[0])
            wait_for_merges(database)
            alone.append(len(raws) / timed(1, validate)[0])
        assert database.value("SELECT count() FROM records WHERE depth = 'card'") == count
    ratios = (one / other for one, other in zip(ours, alone, strict=True))
    row("Replay, certificates a second", spread(ours, ".0f"), spread(alone, ".0f"), spread(ratios))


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
                    for table in (*TABLES, "set_aside", "route_health"):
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
        open_store(settings).execute(
            "INSERT INTO verdicts SELECT one.* REPLACE (['declaration', 'certificate'][n % 2 + 1] AS kind, "
            f"toString(toDate('{DAY}') - intDiv(n, 2) - 1) AS partition_key, 0 AS listed_count, 0 AS stored_count, "
            "0 AS held_count) "
            "FROM (SELECT * FROM verdicts FINAL) AS one, (SELECT number AS n FROM numbers(8752)) AS copies"
        )
        for argument in ("--help", "status"):
            row(f"`certpipe {argument}`, s", spread(run_command(settings, argument)[0] for _ in range(5)), "", "")


if __name__ == "__main__":
    row("Measure", "certpipe", "Baseline", "Ratio")
    choose(requests, speed, size, replay, commands, incidents)
