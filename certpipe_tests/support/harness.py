"""The real collector, a real store and simulated registries, ready for a test."""

import asyncio
import json
import random
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta

from certpipe.collect.run import collect
from certpipe.collect.runtime import Runtime
from certpipe.market.build import refresh
from certpipe.model.document import Kind
from certpipe.model.partition import OTHER, Partition
from certpipe.model.plan import Options
from certpipe.settings import Settings
from certpipe.simulator import serve, serve_proxy
from certpipe.sources import FEEDS, SOURCES, source_named
from certpipe.store.coverage.scope import body_partitions
from certpipe.store.engine.database import Database
from certpipe.store.migrate import open_store
from certpipe_tests.support.databases import keep_fresh

DAY = date(2026, 10, 6)
NOWHERE = "http://127.0.0.1:9"
TRUE_COLUMNS = (
    *("number", "status", "registered_on", "valid_until", "country", "applicant_name", "applicant_tax_id"),
    *("manufacturer_name", "manufacturer_country", "product", "hs_codes", "regulations"),
)


class Clock:
    """Stands still but for a microsecond a reading, so that events keep their order."""

    def __init__(self, at=datetime(2026, 10, 9, 9, tzinfo=UTC)):
        self.at = at

    def __call__(self):
        self.at += timedelta(microseconds=1)
        return self.at

    def advance(self, **duration):
        self.at += timedelta(**duration)


_BY_STORE, _real_now = {}, Database.now


def _now(database):
    """In this process, a store has its harness's clock, through whichever connection it is asked."""
    settings = database.settings
    harness = _BY_STORE.get(
        settings.clickhouse_url.get_secret_value() if settings.clickhouse_url else str(settings.home)
    )
    return harness.clock() if harness else _real_now(database)


Database.now = _now


class Harness(ExitStack):
    def __init__(self, home, clickhouse_url=None, database=None):
        super().__init__()
        self.home = home
        self.clock = Clock()
        self.values = {
            "CERTPIPE_HOME": str(home),
            "CERTPIPE_CLICKHOUSE_URL": clickhouse_url or "",
            "CERTPIPE_RETRY_WAIT": "0.01",
            "CERTPIPE_RU__PASSWORD": "simulated-password",
        }
        for source in (*SOURCES, *(feed for feed in FEEDS if not feed.part_of)):
            self.configure(source.name, base_url=NOWHERE, rate=5000, lanes=8)
        self._database = database
        self.unawaited = set()  # processes
        _BY_STORE[store := clickhouse_url or str(home)] = self
        self.callback(_BY_STORE.pop, store, None)

    def configure(self, source="", **values):
        prefix = f"CERTPIPE_{source.upper()}__" if source else "CERTPIPE_"
        self.values |= {prefix + name.upper(): str(value) for name, value in values.items()}

    @property
    def settings(self):
        return Settings.of(self.values)

    @property
    def database(self):
        if not self._database:
            self._database = open_store(self.settings)
            if not self._database.read_only:
                keep_fresh(self._database)
        return self._database

    def serve(self, registry, **options):
        self.configure(registry.source, base_url=self.enter_context(serve(registry, **options)).url)
        return registry

    def use_proxies(self, *proxies, countries=None):
        urls = {proxy.name: self.enter_context(serve_proxy(proxy)).url for proxy in proxies}
        self.write_proxies(f"{url} {(countries or {}).get(name, '')}" for name, url in urls.items())
        return urls

    def write_proxies(self, lines):
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "proxies.txt").write_text("\n".join(lines))
        self.configure(proxies=self.home / "proxies.txt")

    def runtime(self, **changes):
        parts = {"settings": self.settings, "database": self.database, "clock": self.clock, "chance": random.Random(1)}
        return Runtime(**parts | changes)

    def source(self, name):
        return self.settings.source(source_named(name))

    def collect(self, source="ru", kind="declaration", key=DAY, **options):
        partition = Partition(source, Kind(kind), str(key))
        return asyncio.run(collect(self.runtime(), self.source(source), partition, Options(**options)))

    def collect_bodies(self, source, **options):
        """As `certpipe collect SOURCE` does: the walks that discover the bodies, and then each body."""
        source_type = source_named(source)
        reports = [self.collect(source, p.kind, p.key, **options) for p in self._bodies(source_type) if p.key == OTHER]
        return reports + [
            self.collect(source, p.kind, p.key, **options) for p in self._bodies(source_type) if p.key != OTHER
        ]

    def _bodies(self, source_type):
        return body_partitions(self.database, source_type)

    def build_market(self):
        return refresh(self.database)

    def sql(self, query, **parameters):
        return self.database.dicts(query, **parameters)

    def one(self, query, **parameters):
        (row,) = self.sql(query, **parameters)
        return row

    def ids(self, view="records", where="true"):
        return sorted(row["source_id"] for row in self.sql(f"SELECT source_id FROM {view} WHERE {where}"))

    def assert_store_equals(self, registry, columns=TRUE_COLUMNS):
        """Each published document is there once, with the right values, or is buffered if it has no number."""
        truth = [document for document in registry.truth() if not document.junk]
        ours = f"source = '{registry.source}'"
        stored = self.sql(f"SELECT source_id, kind, {', '.join(columns)} FROM records WHERE {ours} ORDER BY source_id")
        expected = sorted((document for document in truth if document.number), key=lambda d: d.source_id)
        assert [row["source_id"] for row in stored] == [document.source_id for document in expected]
        assert self.ids("buffer", ours) == sorted(document.source_id for document in truth if not document.number)
        for row, document in zip(stored, expected, strict=True):
            for column in ("kind", *columns):
                assert _plain(row[column]) == _plain(getattr(document, column)), (column, document.source_id)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "certpipe.cli", *map(str, arguments)]
        self.home.mkdir(parents=True, exist_ok=True)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, **{"env": self.settings.environment(), "cwd": self.home} | pipes | options)
        self.callback(_end, process)
        self.unawaited.add(process)
        return process

    def run(self, *arguments, **options):
        """The command line, in a process of its own and on the real clock."""
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=360)
        self.unawaited.remove(process)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run_sql(self, query):
        done = self.run("sql", query, "--format", "JSONEachRow")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]


def requests_for(registry, what):
    return [entry for entry in registry.log if entry.what == what]


def _plain(value):
    return sorted(value) if isinstance(value, list | tuple) else value.strip() if isinstance(value, str) else value


def _end(process):
    if process.poll() is None:
        process.terminate()
        try:
            process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            process.kill()
