"""What the operator sees is true, and what they do takes effect at once."""

import html
import re
from datetime import date

import pytest

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.verdict import VerdictReport
from certpipe.monitor.alerts import incidents as alerting
from certpipe.monitor.health import examine
from certpipe.operations.scheduling import show_life
from certpipe.operations.sources import switch_off
from certpipe.simulator import Status, Swis
from certpipe.sources.kg import Kyrgyzstan
from certpipe.sources.ru import Russia
from certpipe.store.coverage import verdicts
from certpipe.store.outbox import incidents
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.imports import load
from certpipe_tests.support.pages import send, text_of
from certpipe_tests.support.stock import record, stock

MISTAKE = "ЕАЭС KG417/099.Д.0000005"


@pytest.fixture
def swis(app):
    registry = app.serve(Swis(now=app.clock))
    registry.add_body("046")
    registry.skip("046", "declaration", 40)
    registry.issue("046", "declaration", 3)
    kyrgyz.start(app, *registry.first_numbers())
    return registry


def watch(app, source):
    now = app.clock()
    alerting.update(app.database, {source.name: examine(app.database, source, now)}, now, "")
    return app.sql("SELECT title, body FROM alert_messages FINAL ORDER BY created_at")


def test_a_day_with_one_kind_collected_is_not_drawn_as_complete(app, fsa, panel):
    fsa.add_day("declaration", DAY, 2)
    fsa.add_day("certificate", DAY, 2)
    app.collect()
    cell = f'title="{DAY}">(.*?)</a>'
    page = panel.get("/")
    assert text_of(page, cell) == "6 D complete C not collected"
    assert all(words in text_of(page) for words in ("1 of 2", "; certificates not collected", "No certificates are"))
    app.collect(kind="certificate")
    page = panel.get("/")
    assert (text_of(page, cell), "2 of 2" in text_of(page)) == ("6 D complete C complete", True)
    assert "No certificates are" not in page.text


def test_what_only_files_have_shown_is_counted_as_stored(app, fsa, panel):
    fsa.add_day("declaration", DAY, 4)
    lines = "".join(f"ЕАЭС N RU Д-CN.РА01.В.0000{n}/24\n" for n in range(3))
    load(app, f"n\n{lines}", by="{source: ru, columns: {number: n}}")
    shown = text_of(panel.get("/"))
    assert ("3 3 from files and look-ups" in shown, "Nothing has been collected" in shown) == (True, False)
    app.collect("ru", "declaration", DAY)
    assert "7 3 from files and look-ups" in text_of(panel.get("/"))


def test_rows_that_wait_for_their_cards_are_not_drawn_as_missing(app, fsa, panel):
    fsa.add_day("declaration", DAY, 4)
    app.collect("ru", "declaration", DAY, rows_only=True)
    chart = panel.get("/")
    assert (
        "4 on the site, 0 stored, 4 no card yet, 0 waiting for a number, 0 in quarantine, 0 on the site only"
        in text_of(chart)
    )
    assert '<rect class="lag"' not in chart.text
    shown = text_of(chart)
    assert (f"{DAY} 4 4 with no card" in shown, "listed every row is held" in shown) == (True, True)
    assert ("Rows: all read" in shown, "Not asked for: the certificates of 1 day." in shown) == (False, True)
    day = panel.get(f"/sources/ru/{DAY}")
    assert "Stored 4 Of those, with no card yet 4" in text_of(day)
    documents = html.unescape(re.search('href="([^"]*registered_from[^"]*)"', day.text)[1])
    assert all(document.number in text_of(panel.get(documents)) for document in fsa.truth())


def test_a_walk_that_is_running_is_not_listed_as_not_whole_and_a_dead_one_is(app, panel):
    partition = Partition("ru", Kind.DECLARATION, str(DAY))
    opening = VerdictReport(partition=partition, checked_at=app.clock(), walking=True, failed_walks=1, run_id="run")
    verdicts.save(app.database, opening)
    assert "Nothing is short or unverified" not in text_of(panel.get("/"))
    show_life(app.database, "run")
    shown = text_of(panel.get("/"))
    assert ("Nothing is short or unverified" in shown, "D collecting" in shown) == (True, True)


def test_a_run_s_cause_is_printed_once(app, fsa, panel):
    fsa.faults.append(Status(503))
    app.collect()
    assert text_of(panel.get(f"/sources/ru/{DAY}"), "<h2>Runs(.*)</main>").count("unreachable") == 1
    (alert,) = watch(app, Russia)
    assert alert["body"].count("unreachable") == 1


def test_a_body_says_which_kind_and_serials_it_lacks_and_its_junk_is_not_missing(app, swis, panel):
    swis.issue("046", "declaration", 1, junk=True)
    swis.issue("046", "certificate", 1)
    kyrgyz.collect_all(app)
    assert "complete from serial 41 on certificates not collected" in text_of(panel.get("/bodies"))
    assert "certificates are not collected" in text_of(panel.get("/sources/kg/046"))
    assert "alarming" not in panel.get("/sources/kg/046").text
    chart = panel.get("/?source=kg")
    assert "1 in quarantine, 0 on the site only; certificates not collected" in text_of(chart)
    assert '<rect class="lag"' not in chart.text
    assert "Certificates not collected Start its certificates" in text_of(panel.get("/bodies/kg/046"))
    started = send(panel, "/bodies/kg/046/add", kind="certificate", number=swis.first_number("046", "certificate"))
    assert (started.status_code, "Start its" in started.text) == (200, False)


def test_a_wrong_number_for_a_body_s_other_kind_is_refused_on_the_body_s_own_page(app, swis, panel):
    for number in (swis.first_number("046", "declaration"), "ЕАЭС KG417/099.CN.02.00007"):
        page = send(panel, "/bodies/kg/046/add", kind="certificate", number=number, from_page="/bodies/kg/046")
        assert (page.status_code, f'value="{number}"' in page.text) == (400, True)
        assert "Give a certificate of body 046. ← Kyrgyzstan" in text_of(page)
        assert set(re.findall('name="from_page" value="(.*?)"', page.text)) == {"/bodies/kg/046"}
    assert len(app.sql("SELECT * FROM known_bodies FINAL")) == 1


def test_an_order_whose_run_fails_before_its_walk_is_no_longer_queued(app, fsa, panel):
    app.configure("ru", password="")
    daemon, day = Daemon(app, [Russia]), f"/sources/ru/{DAY}"
    assert "Queued just now" in send(panel, f"{day}/collect", kind="declaration").text
    daemon.tick()
    daemon.tick()
    shown = text_of(panel.get(day))
    assert ("Queued" in shown, "failed before it began" in shown, "RU__PASSWORD" in shown) == (False, True, True)
    assert "Queued just now" in send(panel, f"{day}/collect", kind="declaration").text


@pytest.mark.parametrize("action", ["switch", "remove"])
@pytest.mark.slow
def test_a_failing_body_that_is_switched_off_or_removed_has_not_recovered(app, swis, panel, action):
    kyrgyz.start(app, MISTAKE)
    kyrgyz.collect_all(app)
    assert len(watch(app, Kyrgyzstan)) == 1
    assert "kg · collection" in text_of(panel.get("/"))
    send(panel, f"/bodies/kg/099/{action}", state="off", reason="a slip")
    shown = text_of(panel.get("/?source=kg"))
    assert ("kg · collection" in shown, "not whole" in shown) == (False, False)
    _, ending = watch(app, Kyrgyzstan)
    assert ending["title"].startswith("Closed: certpipe kg")
    assert ending["body"] == "Not repaired, but switched off or removed, and no longer collected: declaration 099."


def test_a_removed_body_leaves_its_documents_and_can_be_added_again(app, swis, panel):
    kyrgyz.collect_all(app)
    assert "No body has been started" in send(panel, "/bodies/kg/046/remove", reason="a slip").text
    assert (app.sql("SELECT * FROM completeness"), len(app.ids())) == ([], 3)
    assert "kg 046 removed a slip" in text_of(panel.get("/changes"))
    kyrgyz.start(app, *swis.first_numbers())
    assert [(report.verdict, report.stored_count) for report in kyrgyz.collect_all(app)] == [("complete", 3)]


def test_a_banner_gives_one_advice_and_goes_with_the_fix(app, fsa, panel):
    lost, *_ = fsa.add_day("declaration", DAY, 3)
    fsa.faults.append(Status(500, ids=[lost]))
    app.collect()
    (alert,) = watch(app, Russia)
    assert ("the registry's fault" in alert["body"], "BASE_URL" in alert["body"]) == (True, False)
    page = panel.get("/")
    assert ("ru · collection" in text_of(page), "<code>certpipe collect</code>" in page.text) == (True, True)
    assert "`" not in page.text
    fsa.faults.clear()
    app.collect()
    assert (len(incidents.open_incidents(app.database)), "ru · collection" in text_of(panel.get("/"))) == (1, False)
    assert watch(app, Russia)[-1]["title"] == "Recovered: certpipe ru, unreachable"


def test_a_day_is_acknowledged_with_a_reason(app, fsa, panel):
    fsa.add_day("declaration", DAY, 3)
    fsa.faults.append(Status(404))
    app.collect()
    watch(app, Russia)
    day = f"/sources/ru/{DAY}"
    assert "Acknowledge" in panel.get(day).text
    assert send(panel, f"{day}/acknowledge", kind="declaration").status_code == 400
    page = send(panel, f"{day}/acknowledge", kind="declaration", reason="the site is gone")
    assert ("has accepted this verdict" in page.text, "Acknowledge" in page.text) == (True, False)
    assert "ru · collection" not in text_of(panel.get("/"))
    assert f"Not repaired, but accepted by an operator: declaration {DAY}." in watch(app, Russia)[-1]["body"]


def test_an_acknowledgement_does_not_cover_a_loss_after_the_day_was_whole(app, fsa, panel):
    ids = fsa.add_day("declaration", DAY, 4)
    fsa.faults.append(Status(500, ids=ids[:2]))
    app.collect()
    day = f"/sources/ru/{DAY}"
    assert "has accepted this verdict" in send(panel, f"{day}/acknowledge", kind="declaration", reason="lost").text
    app.collect()
    assert "has accepted this verdict" in panel.get(day).text
    fsa.faults.clear()
    assert app.collect().verdict == "complete"
    app.database.execute("DELETE FROM record_versions WHERE source_id = {id:String}", id=ids[-1])
    assert "has accepted this verdict" not in panel.get(day).text
    assert f"declaration {DAY}" in watch(app, Russia)[-1]["body"]


def test_a_day_before_the_partitions_is_refused_with_the_setting_to_change(app, start_panel):
    app.configure("ru", first_day="2026-10-07")
    panel = start_panel()
    for reply in (send(panel, "/sources/ru/switch", state="on", since=DAY), send(panel, f"/sources/ru/{DAY}/collect")):
        assert (reply.status_code, f"CERTPIPE_RU__FIRST_DAY={DAY}" in reply.text) == (400, True)
    day, overview = panel.get(f"/sources/ru/{DAY}").text, panel.get("/").text
    assert ("Collect now" in day, f"CERTPIPE_RU__FIRST_DAY={DAY}" in day) == (False, True)
    assert [f'href="/sources/ru/{each}"' in overview for each in (DAY, "2026-10-07")] == [False, True]
    assert "Show all partitions" in panel.get("/sources/ru/first-day").text
    assert "since 2026-10-08" in send(panel, "/sources/ru/switch", state="on", since="2026-10-08").text


def test_a_page_past_the_end_is_the_last_page(app, panel):
    stock(app, *map(record, range(60)))
    switch_off(app.database, Russia, kyrgyz.change(app))
    assert "51–60 of 60" in text_of(panel.get("/documents?page=7"))
    assert "switched off" in text_of(panel.get("/changes?page=7"))


def test_a_bad_parameter_gets_a_whole_page_that_names_it(panel):
    expected = {
        "/?source=xx": "no source 'xx'",
        "/?day=0001-01-01": "not a date",
        "/bodies?source=ru": "has no bodies",
        "/sources/kg/first-day": "has no first day",
        "/documents?registered_to=9999-12-31": "not a date",
        "/documents/export?format=pdf": "no format 'pdf'",
        "/sources/ru/2026-10-06/collect": "only takes a form",
        "/static/none.css": "no such page",
    }
    for path, words in expected.items():
        reply = panel.get(path)
        assert (reply.is_client_error, words in text_of(reply)) == (True, True), path
    assert "Russia (FSA)" in text_of(panel.get("/?day=soon"))


def test_the_calendar_and_the_overview_reach_back_to_the_first_day_that_is_set(app, fsa, start_panel):
    app.configure("ru", first_day="2014-01-01")
    fsa.add_day("certificate", date(2014, 1, 9), 2)
    app.collect(kind="certificate", key="2014-01-09")
    panel = start_panel()
    assert 'href="/sources/ru/2014-01-02"' in panel.get("/?source=ru&day=2014-01-09").text
    assert "Collect again" in panel.get("/sources/ru/2014-01-09").text
    assert 'min="2014-01-01"' in panel.get("/sources/ru/first-day").text


def test_a_short_day_s_page_names_what_is_missing_and_the_next_step_in_russian(app, fsa, panel):
    missing, *_ = fsa.add_day("declaration", DAY, 3)
    fsa.faults.append(Status(500, what="card", ids=[missing]))
    app.collect()
    page = panel.get(f"/sources/ru/{DAY}", headers={"Accept-Language": "ru"}).text
    proof = re.sub(r"<code>.*?</code>|<[^>]*>|UTC", " ", re.search("<details open>(.*?)</details>", page, re.DOTALL)[1])
    assert f"недостающих: {missing}" in proof and "только номера, содержащие" in proof
    assert re.findall("[a-zA-Z]+", proof) == []
