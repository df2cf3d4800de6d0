"""What every source promises, whatever its protocol. A new source joins with one class in `DRIVERS`."""

import asyncio
import base64
import json
from dataclasses import replace

import pytest

from certpipe.collect.upkeep.promotion import promote
from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.operator import Author
from certpipe.model.source import Source
from certpipe.operations.bodies import add_body
from certpipe.operations.replay import replay
from certpipe.simulator import Belgiss, Eaeu, Eokno, Fsa, HtmlPage, Proxy, Status, Swis, Synergy
from certpipe.sources import SOURCES, source_named
from certpipe_tests.support.harness import DAY, TRUE_COLUMNS, requests_for

KINDS = ("declaration", "certificate")
PROXY_PASSWORD = "made-up-proxy-password"


class Driver:
    """Publishes documents in a simulated registry, and collects all of it as `certpipe collect` would."""

    columns = TRUE_COLUMNS  # those that the registry shows

    def __init__(self, app):
        self.app = app
        self.registry = app.serve(self.simulator(now=app.clock))
        self.name = self.registry.source

    def publish(self, kind, count, **options):
        return self.registry.add(self.body, kind, count, **options)

    def collect(self):
        return self.app.collect_bodies(self.name)

    def run(self, work, *arguments):
        return asyncio.run(work(self.app.runtime(), self.app.source(self.name), *arguments))

    def assert_whole(self):
        assert {report.verdict for report in self.collect()} == {"complete"}
        self.app.assert_store_equals(self.registry, self.columns)


class Daily(Driver):
    def collect(self):
        return [self.app.collect(self.name, kind, DAY) for kind in KINDS]


class Ru(Daily):
    simulator = Fsa

    def publish(self, kind, count, **options):
        return self.registry.add_day(kind, DAY, count, **options)


class Shared(Daily):
    simulator = Eaeu

    def publish(self, kind, count, **options):
        return self.registry.add_day("KZ", kind, DAY, count, **options)


class By(Driver):
    simulator, body = Belgiss, "010.02"


class Kg(Driver):
    simulator, body = Swis, "049"

    def __init__(self, app):
        super().__init__(app)
        self.registry.add_body(self.body, countries={"CN": 1})

    def publish(self, kind, count, numberless=0):
        if numberless:
            pytest.skip("this registry is searched by number, so it cannot show a record that has none")
        is_first = not self.registry.first_numbers(kind)
        ids = self.registry.issue(self.body, kind, count)
        if is_first:
            number, change = self.registry.first_number(self.body, kind), Author(self.app.clock(), "tester", "")
            add_body(self.app.database, source_named(self.name), number, change)
        return ids


class Kazakh(Driver):
    body = "KZ.O.02.0317"
    columns = tuple(column for column in TRUE_COLUMNS if column != "applicant_tax_id")  # an OKPO goes to its own


class Kz(Kazakh):
    simulator = Synergy

    def __init__(self, app):
        super().__init__(app)
        app.configure("kz", token=self.registry.token)


class KzEokno(Kazakh):
    simulator = Eokno


DRIVERS = {"ru": Ru, "kg": Kg, "kz": Kz, "kz_eokno": KzEokno, "by": By, "eaeu": Shared}


@pytest.fixture(params=[source.name for source in SOURCES])
def driver(request, app):
    return DRIVERS[request.param](app)


def views(app):
    order = "ORDER BY source, kind, source_id"
    queries = [f"records {order}", f"documents {order}", f"buffer {order}", f"status_history {order}, observed_at"]
    return [app.sql(f"SELECT * FROM {query}") for query in queries]


def everything_stored(app):
    tables = app.sql("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'")
    union = " UNION ALL ".join(f"SELECT toString(tuple(*)) AS row FROM {table['name']}" for table in tables)
    return "\n".join(str(row["row"]) for row in app.sql(union))


@pytest.mark.slow
def test_through_a_proxy_the_store_equals_the_truth_with_no_secret_and_a_repeat_fetches_no_card(app, driver):
    app.use_proxies(Proxy("only", user="collector", password=PROXY_PASSWORD))
    driver.publish("declaration", 14)
    driver.publish("certificate", 9)
    driver.assert_whole()
    assert {entry.via for entry in driver.registry.log} == {"only"}

    sent = {entry.request.headers.get("authorization", "").rpartition(" ")[2] for entry in driver.registry.log}
    secrets = {PROXY_PASSWORD, base64.b64encode(f"collector:{PROXY_PASSWORD}".encode()).decode()}
    secrets |= {*sent, *app.source(driver.name).settings.secrets()} - {"", "null"}
    stored = everything_stored(app)
    assert driver.registry.truth()[0].source_id in stored
    assert [secret for secret in secrets if secret in stored] == []

    driver.registry.log.clear()
    reports = driver.collect()
    assert {(report.verdict, report.fetched) for report in reports} == {("complete", 0)}
    assert not requests_for(driver.registry, "card")
    app.assert_store_equals(driver.registry, driver.columns)


@pytest.mark.slow
def test_an_outage_a_notice_or_silence_is_never_complete_and_one_run_repairs_it(app, driver):
    registry = driver.registry
    for kind in KINDS:
        driver.publish(kind, 3)
    driver.collect()
    for fault in (Status(503), HtmlPage(), None):
        for kind in KINDS:
            driver.publish(kind, 2)
        app.clock.advance(hours=7)
        if fault:
            registry.faults.append(fault)
        else:
            registry.switches.silent = True
        assert {report.verdict for report in driver.collect()} == {"unverified"}, fault
        assert not app.sql("SELECT 1 FROM completeness WHERE verdict = 'complete'")
        assert not app.ids("records", "missing_since IS NOT NULL")
        registry.heal()
        app.clock.advance(minutes=10)
        driver.assert_whole()


@pytest.mark.slow
def test_status_changes_reach_the_history_and_a_replay_gives_equal_views_with_no_request(app, driver):
    changing, *_ = driver.publish("declaration", 3)
    driver.publish("certificate", 2)
    driver.registry.set_status(changing, "active")
    driver.collect()
    for status in ("suspended", "active"):
        driver.registry.set_status(changing, status)
        app.clock.advance(days=1)
        assert driver.run(refresh, 200).problems == []
        app.assert_store_equals(driver.registry, driver.columns)
    history = app.sql("SELECT status FROM status_history WHERE source_id = {i:String} ORDER BY observed_at", i=changing)
    assert [row["status"] for row in history] == ["active", "suspended", "active"]

    before, source = views(app), app.source(driver.name)
    driver.registry.log.clear()
    assert sum(replay(app.runtime(), source, kind).records for kind in source.kinds) == 5
    assert (views(app), driver.registry.log) == (before, [])


@pytest.mark.slow
def test_a_record_without_a_number_waits_in_the_buffer_until_it_has_one_or_five_days_pass(app, driver):
    numbered_later, *_ = driver.publish("certificate", 3, numberless=1)
    never_numbered, *_ = driver.publish("declaration", 2, numberless=1)
    driver.assert_whole()
    assert app.ids("buffer") == sorted([numbered_later, never_numbered])
    driver.registry.set_number(numbered_later)
    app.clock.advance(hours=119)
    driver.run(promote)
    assert app.ids("buffer") == [never_numbered]
    driver.assert_whole()
    app.clock.advance(hours=2)
    driver.run(promote)
    assert (app.ids("buffer"), app.ids("records", "number_missing")) == ([], [never_numbered])
    assert len(app.ids("documents")) == 5


@pytest.mark.parametrize("name", ["ru", "kz", "by", "eaeu"])
def test_an_integer_of_over_64_bits_fails_no_page_card_or_dictionary(app, name, monkeypatch):
    driver = DRIVERS[name](app)
    for kind in KINDS:
        driver.publish(kind, 3)
    answer = driver.registry._answer

    def with_accounts(request, route):
        reply = answer(request, route)
        if not reply.body.startswith((b"{", b"[")):
            return reply
        body = json.loads(reply.body, object_hook=lambda it: it | {"account": 2**70} if len(it) > 2 else it)
        return replace(reply, body=json.dumps(body).encode())

    monkeypatch.setattr(driver.registry, "_answer", with_accounts)
    driver.assert_whole()


def test_a_source_whose_rows_suffice_must_be_able_to_read_one():
    with pytest.raises(TypeError, match="Hasty sets rows_suffice, so it needs a parse_row"):
        type("Hasty", (Source,), {"rows_suffice": True})
