import pytest

from certpipe.model.document import Kind
from certpipe.model.errors import Cause
from certpipe.simulator import Eokno, Proxy, Status, Synergy
from certpipe.store.coverage import bodies
from certpipe_tests.support.harness import TRUE_COLUMNS, requests_for

A, B = "KZ.O.01.9101", "KZ.O.02.E9102"
COLUMNS = [column for column in TRUE_COLUMNS if column != "applicant_tax_id"]
WHOLE = {"_other": ("complete", 2), A: ("complete", 25), B: ("complete", 4)}


@pytest.fixture
def eokno(app):
    app.configure("kz_eokno", page_size=20)
    return app.serve(Eokno(now=app.clock))


def fill(eokno):
    eokno.add(A, "declaration", 25, numberless=1)
    eokno.add(None, "declaration", 2)
    eokno.add(B, "declaration", 4)


def collect_all(app, kind="declaration", source="kz_eokno"):
    reports = [app.collect(source, kind, "_other")]
    known = [body for body in bodies.load(app.database, source) if body.kind == kind]
    reports += [app.collect(source, kind, body.partition.key) for body in known]
    return {r.partition.key: (r.verdict, r.stored_count + r.buffered_count) for r in reports}


def test_one_table_is_shared_out_by_kind_and_body(app, eokno):
    fill(eokno)
    eokno.add(A, "certificate", 6)
    assert collect_all(app) == WHOLE
    assert collect_all(app, "certificate") == {"_other": ("complete", 0), A: ("complete", 6)}
    app.assert_store_equals(eokno, COLUMNS)
    assert app.sql("SELECT 1 FROM records WHERE notEmpty(warnings) OR notEmpty(unread_fields)") == []
    eokno.log.clear()
    report = app.collect("kz_eokno", "declaration", A)
    assert (report.verdict, report.registry_count) == ("complete", 25)
    assert (len(requests_for(eokno, "login")), requests_for(eokno, "card")) == (1, [])
    assert len(eokno.log) < 40


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [
        {"language": "ru", "first_filter_id": 77, "columns": ("body", "status", "until", "kind", "from", "number")},
        {"max_rows": 7},
        {"row_count": False, "max_rows": 5},
        {"view_lasts": 2, "max_rows": 5},
    ],
    ids=lambda switches: next(iter(switches)),
)
def test_what_the_protocol_leaves_open_loses_nothing(app, eokno, switches):
    fill(eokno)
    eokno.until_healed(**switches)
    assert collect_all(app) == WHOLE
    app.assert_store_equals(eokno, COLUMNS)


@pytest.mark.slow
def test_a_table_that_ignores_its_filters_is_collected_and_may_be_cut(app, eokno):
    fill(eokno)
    eokno.switches.ignored_filter = True
    assert collect_all(app) == {key: ("unverified", count) for key, (_, count) in WHOLE.items()}
    app.assert_store_equals(eokno, COLUMNS)


def test_with_no_body_column_the_numbers_tell_the_bodies(app, eokno):
    fill(eokno)
    eokno.switches.columns = ("number", "from", "until", "status", "kind")
    found = collect_all(app)
    assert found == {"_other": ("complete", 1), "000": ("complete", 2), "101": ("complete", 24), "102": ("complete", 4)}
    app.assert_store_equals(eokno, COLUMNS)


def test_without_cards_a_record_is_its_row(app, eokno):
    fill(eokno)
    app.configure("kz_eokno", cards="false")
    assert collect_all(app) == WHOLE
    assert requests_for(eokno, "card") == []
    app.assert_store_equals(eokno, ["number", "status", "valid_until", "applicant_name", "product"])


def test_a_session_keeps_to_one_route_and_moves_when_it_is_banned(app, eokno):
    fill(eokno)
    proxies = [Proxy(f"kz-{place}") for place in range(3)]
    app.use_proxies(*proxies)
    eokno.switches.max_rows = 5
    eokno.faults.append(Status(403, what="listing", after=2, times=1))
    assert app.collect("kz_eokno", "declaration", "_other").verdict == "complete"
    routes = {}
    for entry in requests_for(eokno, "listing"):
        routes.setdefault(entry.request.headers["cookie"], set()).add((entry.via, entry.request.headers["user-agent"]))
    first, second = routes.values()
    assert len(first) == len(second) == 1
    assert first.pop()[0] != second.pop()[0]


@pytest.mark.parametrize(
    ("switches", "cause"),
    [
        ({"closed": True}, Cause.FORMAT_CHANGED),
        ({"silent": True}, Cause.SILENT),
        ({"view_lasts": 0}, Cause.FORMAT_CHANGED),
    ],
)
def test_a_site_that_stops_working_is_reported(app, eokno, switches, cause):
    fill(eokno)
    eokno.until_healed(**switches)
    report = app.collect("kz_eokno", "declaration", "_other")
    assert (report.verdict, report.cause, app.ids()) == ("unverified", cause, [])


def test_a_document_that_both_registries_hold_counts_once(app, eokno):
    api = app.serve(Synergy(now=app.clock))
    app.configure("kz", token=api.token)
    shared = api.add(A, "certificate", 5)
    eokno.mirror(api)
    own = eokno.add(A, "certificate", 2)
    collect_all(app, Kind.CERTIFICATE)
    collect_all(app, Kind.CERTIFICATE, "kz")
    assert len(app.ids()) == 12
    assert app.ids("documents") == sorted(shared + own)
