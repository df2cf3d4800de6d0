"""What it takes to get years of history, to keep its statuses fresh, and to bring it over from format 1.

python benchmarks/history.py [rows] [importing] [sweep] [migration]
"""

import asyncio
import random
import shutil
import time
from datetime import date, timedelta
from pathlib import Path

import polars as pl
from list_check import FILL
from rig import choose, row, run_command, scratch_home, settings_for, simulator, timed, wait_for_merges

from certpipe.collect.run import collect
from certpipe.collect.runtime import Runtime
from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.clock import system_clock
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.simulator import Fsa, serve
from certpipe.sources.ru import Russia
from certpipe.store.engine.database import Database
from certpipe.store.engine.embedded import launcher
from certpipe.store.migrate import MIGRATIONS, migrate_from, open_store

FIRST, USUAL, SWEPT_DAYS = date(2026, 7, 1), 3700, 54
MAP = """
source: ru
kind: declaration
columns: {source_id: id, number: number, status: status, registered_on: from, valid_until: to, applicant_name: name,
  applicant_tax_id: inn, applicant_address: address, manufacturer_name: maker, product: product, hs_codes: codes}
"""


def rows() -> None:
    """60 days through the Dagster asset, as `certpipe collect` runs it, at the default rate."""
    days, rate = [str(FIRST + timedelta(n)) for n in range(60)], 3
    with simulator(dict.fromkeys(days, USUAL), "--latency", "0.2") as url, scratch_home() as home:
        settings = settings_for(home, url, ru__rate=rate)
        arguments = ("--from", days[0], "--to", days[-1], "--kind", "declaration", "--rows-only")
        seconds, _ = run_command(settings, "collect", "ru", *arguments)
        database = open_store(settings)
        assert database.value("SELECT sum(row_count) FROM completeness WHERE verdict = 'listed'") == 60 * USUAL
        requests = database.value("SELECT sum(requests) FROM runs FINAL")
    row(
        "Rows of 60 days",
        f"{requests} requests",
        f"{seconds:.0f} s",
        f"{seconds / (requests / rate):.2f} of their time",
    )


def write_table(path: Path, count: int) -> None:
    """Rows of 2 KB, most of it a description of made-up words."""
    chance = random.Random(1)
    words = ["".join(chance.choices("абвгдеиклмнопрстуя", k=chance.randint(4, 10))) for _ in range(20_000)]
    with path.open("w", encoding="utf-8") as file:
        file.write("id;number;status;from;to;name;inn;address;maker;product;codes\n")
        for n in range(count):
            day, firm, product = FIRST - timedelta(n // 3000), n % 50_000, " ".join(chance.choices(words, k=118))
            file.write(
                f"{10**7 + n};ЕАЭС N RU Д-CN.РА{n // 10**5:02}.В.{n % 10**5:05}/{day:%y};Действует;{day:%d.%m.%Y};"
                f"{day + timedelta(1800):%d.%m.%Y};ООО «Фирма {firm}»;77{firm:08};Москва, {words[firm % 999]} улица, 1;"
                f"Works {n % 9000} Ltd;{product};8516{n % 97:02}0000\n"
            )


def importing() -> None:
    peaks = []
    for count in (100_000, 100_000, 100_000, 1_000_000):
        with scratch_home() as home:
            settings, table = settings_for(home), home / "old.csv"
            write_table(table, count)
            (home / "map.yaml").write_text(MAP)
            database = open_store(settings)
            (bare,) = timed(1, lambda table=table, database=database: insert_bare(database, table))
            seconds, peak = run_command(settings, "import", table, "--map", home / "map.yaml", "--as-of", FIRST)
            assert database.value("SELECT count() FROM records") == count
            peaks.append(peak)
            speeds = f"{count / seconds:.0f} rows/s", f"polars {count / bare:.0f}", f"{bare / seconds:.2f}"
            row(f"Import of {count:,} rows of {table.stat().st_size // count} bytes", *speeds, f"{peak:.0f} MB")
    row("Its memory, ten times the rows", f"{peaks[-1] / peaks[0]:.2f}")


def insert_bare(database: Database, table: Path) -> None:
    frame = pl.read_csv(table, separator=";", infer_schema=False).fill_null("")
    columns = ", ".join(f"`{name}` String" for name in frame.columns)
    database.execute(f"CREATE TABLE bare ({columns}) ENGINE = MergeTree ORDER BY id")
    for part in frame.iter_slices(50_000):
        block = part.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest())
        database.insert_block("bare", block.getvalue(), "ArrowStream")
    database.execute("DROP TABLE bare SYNC")


def sweep() -> None:
    """Here the simulator runs in this process, since only requests are counted."""
    registry, chance, earlier = Fsa(), random.Random(1), timedelta(days=2)
    days = [system_clock().date() - timedelta(100 - n) for n in range(SWEPT_DAYS)]  # no term has ended yet
    ids = [each for day in days for each in registry.add_day("declaration", day, USUAL + 4)]
    for source_id in ids:
        registry.set_status(
            source_id, chance.choice(["suspended", "terminated"]) if chance.random() < 0.05 else "active"
        )
    with serve(registry) as served, scratch_home() as home:
        settings = settings_for(home, served.url)
        database, source = open_store(settings), settings.source(Russia)
        runtime = Runtime(settings=settings, database=database, clock=lambda: system_clock() - earlier)
        for day in days:
            asyncio.run(collect(runtime, source, Partition("ru", Kind.DECLARATION, str(day)), Options(rows_only=True)))
        changed = [each.source_id for each in registry.truth() if each.status == "active"][::2000]
        for source_id in changed:
            registry.set_status(source_id, "suspended")
        registry.log.clear()
        asyncio.run(refresh(Runtime(settings=settings, database=database), source, 100_000))
        assert database.value("SELECT count() FROM changes WHERE change = 'status'") == len(changed)
        assert database.value("SELECT countIf(as_of < now() - INTERVAL 1 DAY) FROM records") == 0
    hours = len(registry.log) / len(ids) * 20e6 / 3 / 3600
    row(f"Sweep of {len(ids):,} records", f"{len(registry.log)} requests", f"20 million at 3/s: {hours:.1f} hours")


def migration() -> None:
    """A million records of format 1, each with its history. The store does the work, so its memory counts."""
    with scratch_home() as home:
        settings = settings_for(home)
        shutil.copytree(MIGRATIONS / "0001_initial", home / "format-1/0001_initial")
        migrate_from(database := Database(settings), 0, home / "format-1")
        database.execute(FILL.replace("$STORED", "1000000"))
        for when, status in (("last_seen", "status"), ("last_seen - 86400", "'active'")):
            database.execute(
                "INSERT INTO status_observations (source, kind, source_id, observed_at, status) "
                f"SELECT source, kind, source_id, {when}, {status} FROM record_versions"
            )
        wait_for_merges(database)
        launcher.stop(settings)
        started = time.perf_counter()
        changes = open_store(settings).value("SELECT count() FROM changes")
        seconds, status = time.perf_counter() - started, Path(f"/proc/{launcher.ensure_running(settings).pid}/status")
        peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
        assert changes == 1_000_000 + len(range(0, 1_000_000, 7))
    row("Migration of a million records", f"{seconds:.0f} s", f"{peak:.0f} MB")


if __name__ == "__main__":
    choose(rows, importing, sweep, migration)
