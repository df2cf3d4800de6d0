import html
import re
from datetime import date, timedelta

from certpipe.model.document import Kind, LabTest, Party, Product, Status, StatusChange
from certpipe.model.operator import Author, Order
from certpipe.model.partition import Body, Partition
from certpipe.model.route import RouteHealth
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.operations import erase
from certpipe.panel.charts import Bar, scale
from certpipe.sources import SOURCES
from certpipe.store import damage
from certpipe.store.control import orders, routes, switches
from certpipe.store.coverage import bodies, verdicts
from certpipe.store.outbox import incidents
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.pages import send, text_of
from certpipe_tests.support.stock import HOSTILE, number, record, stock

PARTITION = Partition("ru", Kind.DECLARATION, str(DAY))


def test_every_page_of_an_empty_store_says_that_it_is_empty(panel):
    expected = {
        "/": "Nothing has been collected yet",
        **{f"/?source={source.name}": "Nothing was collected" for source in SOURCES},
        "/?day=2299-01-01": "11 Oct 2026",
        f"/sources/ru/{DAY}": "No run has ended yet",
        "/bodies": "No body has been started",
        "/bodies?source=by": "No body is known yet",
        "/documents?page=x": "No document is stored yet",
        "/documents?hs=09&page=9": "The registry may still hold such documents",
        "/check": "50 MB and 500,000 rows",
        "/proxies": "requests go direct",
        "/buffer": "No record is waiting",
        "/quarantine": "Every reply has been read",
        "/changes": "Nobody has changed anything",
    }
    for path, text in expected.items():
        reply = panel.get(path)
        assert (reply.status_code, text in reply.text) == (200, True), path


def test_a_wrong_address_or_filter_gets_a_page_that_says_why(panel):
    expected = {
        "/nothing": (404, "no such page"),
        "/sources/xx/2026-10-06": (404, "no such source"),
        "/sources/ru/2030-01-01": (404, "to today"),
        "/sources/ru/20261006": (404, "to today"),
        "/bodies/kg/999": (404, "no such body"),
        "/documents/ru/declaration/1": (404, "not in our copy"),
        "/documents?hs=tea": (400, "not an HS code"),
        "/documents/export?headings=de": (400, "Give en or ru"),
        "/?day=soon": (400, "not a date"),
    }
    for path, (status, text) in expected.items():
        reply = panel.get(path)
        assert (reply.status_code, text in reply.text) == (status, True), path


def test_registry_text_stays_text_on_every_page(app, panel):
    database, now, party = app.database, app.clock(), Party(name=HOSTILE, tax_id=HOSTILE, address=HOSTILE)
    body = Body("by", Kind.CERTIFICATE, HOSTILE, HOSTILE)
    texts = dict.fromkeys(("number", "product", "body_code", "body_name", "replaces", "url"), HOSTILE)
    nested = {"labs": [LabTest(name=HOSTILE)], "products": [Product(brand=HOSTILE)]}
    history = [StatusChange(status=Status.ACTIVE, basis=HOSTILE)]
    stock(app, record(1, applicant=party, manufacturer=party, status_changes=history, **texts, **nested))
    bodies.add(database, [body])
    verdicts.save(database, VerdictReport(partition=PARTITION, checked_at=now, reason=HOSTILE, warnings=[HOSTILE]))
    switches.record(database, HOSTILE, HOSTILE, Author(now, HOSTILE, HOSTILE))
    routes.save_health(database, "ru", [RouteHealth(route="direct", strikes=1, last_error=HOSTILE)])
    times = dict.fromkeys(("opened_at", "since", "told_at"), now)
    told = dict.fromkeys(("summary", "next_step", "run_id"), HOSTILE)
    incidents.save(database, incidents.Incident(source="ru", topic="collection", **times, **told), now)
    for path in (
        *("/", f"/sources/ru/{DAY}", "/documents", "/documents/ru/declaration/1", "/changes", "/proxies"),
        *("/bodies?source=by", f"/bodies/by/{body.partition.key}", f"/sources/by/{body.partition.key}"),
        f"/documents?company={HOSTILE}",
    ):
        text = panel.get(path).text
        assert "&lt;script&gt;alert(1)" in text, path
        assert not any(raw in text for raw in ("<script", "<img src=x", "\u202e")), path


def test_the_buffer_and_the_proxies_are_shown_without_secrets(app, fsa, start_panel):
    waiting, *_ = fsa.add_day("declaration", DAY, 3, numberless=1)
    app.collect()
    app.write_proxies(["127.0.0.1:9:some-user:top-secret", "top-secret, and no address"])
    panel = start_panel()
    assert waiting in panel.get("/buffer").text
    proxies = panel.get("/proxies").text
    assert "127.0.0.1:9" in proxies
    assert "line 2" in proxies.lower()
    assert "top-secret" not in proxies


def test_a_day_in_progress_shows_its_lag(app):
    counts = {"registry_count": 120, "listed_count": 110, "stored_count": 100, "buffered_count": 5, "absent_count": 1}
    bar = Bar(str(DAY), [VerdictReport(partition=PARTITION, checked_at=app.clock(), verdict=Verdict.OPEN, **counts)])
    assert (bar.on_site, bar.lag, scale([bar]), scale([])) == (120, 14, 120, 2)


def test_an_order_that_no_daemon_took_lapses_after_a_day(app):
    at = app.clock()
    orders.add(app.database, PARTITION, Author(at, "tester"))
    assert orders.load(app.database, "ru", at + timedelta(hours=23)) == {PARTITION: Order(at)}
    assert orders.load(app.database, "ru", at + timedelta(hours=25)) == {}


def test_a_count_of_the_newest_documents_says_so_and_leads_to_the_whole_one(app, panel, monkeypatch):
    monkeypatch.setattr("certpipe.query.search.NEWEST_SEARCHED", 60)
    stock(app, *(record(n, product="Чай", registered_on=date(2024, 1 + n // 60, 5)) for n in range(120)))
    app.build_market()
    newest = panel.get("/documents?product=чай")
    assert "60 documents since 2024-02-01" in text_of(newest) and "1–50 of 60+" in text_of(newest)
    whole = panel.get(html.unescape(re.search('href="([^"]*)">Count the older', newest.text)[1]))
    assert "120 documents" in text_of(whole) and "1–50 of 120" in text_of(whole) and "count=all" in whole.text


def test_a_long_checked_list_and_its_watchlist_have_pages(app, panel):
    stock(app, *map(record, range(120)))
    checked = send(panel, "/check", text="\n".join(map(number, range(120))))
    for page in (checked, send(panel, f"{checked.url.path}/watch")):
        assert "1–100 of 120" in text_of(page)


def test_each_page_of_answers_says_that_the_store_is_not_whole(app, panel):
    stock(app, record(1))
    checked = send(panel, "/check", text=number(1))
    damage.begin_lag(app.database, app.clock())
    for path in ("/market", "/documents", "/documents/ru/declaration/1", checked.url.path):
        assert text_of(panel.get(path)).count("Tell whoever runs certpipe") == 1, path


def test_a_checked_list_is_not_kept_past_an_erasure(app, panel):
    stock(app, record(1))
    checked = send(panel, "/check", text=number(1))
    erase.carry_out(app.runtime(), erase.prepare(app.runtime(), "990000000115"), Author(app.clock(), "tester"))
    assert (checked.status_code, panel.get(checked.url.path).status_code) == (200, 404)
