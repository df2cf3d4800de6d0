import asyncio
from dataclasses import replace

import pytest

from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, SettingsError
from certpipe.operations.replay import replay
from certpipe.simulator import ErrorCode, Synergy
from certpipe.simulator.synergy import registry as platform
from certpipe.sources.kz.protocol import MAIN_REGISTERS
from certpipe.store.coverage import bodies
from certpipe_tests.support.harness import TRUE_COLUMNS, requests_for

A, B = "KZ.O.01.9101", "KZ.O.02.E9102"
# The simulator's truth calls an OKPO a tax id.
COLUMNS = [column for column in TRUE_COLUMNS if column != "applicant_tax_id"]


@pytest.fixture
def kz(app):
    registry = app.serve(Synergy(now=app.clock))
    app.configure("kz", token=registry.token, page_size=20)
    return registry


def collect(app, key, kind="declaration"):
    return app.collect("kz", kind, key)


def collect_all(app, kind="declaration"):
    reports = {"_other": collect(app, "_other", kind)}
    keys = [body.partition.key for body in bodies.load(app.database, "kz") if body.kind == kind]
    return reports | {key: collect(app, key, kind) for key in keys}


def counts(reports):
    return {key: (r.verdict, r.registry_count, r.stored_count + r.buffered_count) for key, r in reports.items()}


def fill(kz):
    kz.add(A, "declaration", 45, numberless=2)
    kz.add(None, "declaration", 3)
    kz.add(B, "declaration", 7)


WHOLE = {"_other": ("complete", 3, 3), A: ("complete", 45, 45), B: ("complete", 7, 7)}


def test_bodies_are_discovered_and_every_kind_is_stored_with_its_values(app, kz):
    fill(kz)
    kz.add(A, "certificate", 12)
    kz.add(B, "identification_act", 9)
    assert counts(collect_all(app)) == WHOLE
    assert counts(collect_all(app, "certificate"))[A] == ("complete", 12, 12)
    assert counts(collect_all(app, "identification_act"))[B] == ("complete", 9, 9)
    app.assert_store_equals(kz, COLUMNS)
    stored = app.sql("SELECT source_id, applicant_tax_id || applicant_okpo AS id, body_code FROM records")
    assert {row["source_id"]: (row["id"], row["body_code"]) for row in stored} == {
        each.source_id: (each.applicant_tax_id, each.body) for each in kz.truth() if each.number
    }
    assert app.sql("SELECT warnings FROM records WHERE notEmpty(warnings)") == []


@pytest.mark.slow
def test_a_routine_pass_costs_a_few_requests_and_finds_what_is_new(app, kz):
    kz.add(A, "declaration", 130)
    collect_all(app)
    collect(app, A)  # it asks once more for the first cards that are thin
    kz.log.clear()
    assert collect(app, A).verdict == "complete"
    assert len(kz.log) <= 7
    (new,) = kz.add(A, "declaration", 1)
    kz.log.clear()
    assert counts({A: collect(app, A)}) == {A: ("complete", 131, 131)}
    assert [entry.source_id for entry in requests_for(kz, "card")] == [new]
    kz.add(B, "declaration", 2)
    kz.log.clear()
    assert collect(app, "_other").verdict == "complete"
    assert len(kz.log) <= 7
    assert collect(app, B).stored_count == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [
        {"max_page_size": 7},
        {"ignored_filter": True},
        {"unstable_order": True},
        {"bare_cards": True, "date_keys": False},
        {"renamed_fields": {"textbox_accr_numb": "x1", "listbox_status": "x2", "textbox_declaration_number": "x3"}},
    ],
    ids=lambda switches: next(iter(switches)),
)
def test_what_the_protocol_leaves_open_loses_nothing(app, kz, switches):
    fill(kz)
    kz.until_healed(**switches)
    assert counts(collect_all(app)) == WHOLE
    app.assert_store_equals(kz, COLUMNS)


def test_rows_that_are_listed_twice_are_stored_once(app, kz):
    fill(kz)
    kz.switches.repeat_every = 4
    reports = collect_all(app)
    assert {report.verdict for report in reports.values()} == {"complete"}
    assert reports["_other"].registry_count == 3
    app.assert_store_equals(kz, COLUMNS)


def test_rows_that_name_no_body_all_land_in_other(app, kz):
    fill(kz)
    kz.switches.renamed_fields = {"textbox_accr_numb": "x1", "textbox_number_att": "x2"}
    assert counts(collect_all(app)) == {"_other": ("complete", 55, 55)}
    assert app.one("SELECT count() AS n FROM records WHERE body_code = {b:String}", b=B)["n"] == 7
    bodies.add(app.database, [bodies.Body("kz", Kind.DECLARATION, A)])
    report = collect(app, A)
    assert report.verdict == "unverified"
    assert "CERTPIPE_KZ__FIELD_MAP" in report.reason


def test_a_list_of_documents_in_force_is_said_to_be_one_and_what_drops_out_is_read(app, kz):
    ids = kz.add(A, "declaration", 70)
    for source_id in ids:
        kz.set_status(source_id, "active")
    kz.switches.only_in_force = True
    assert "only documents in force" in collect_all(app)["_other"].reason
    kz.set_status(ids[30], "terminated")
    report = collect(app, A)
    assert (report.verdict, "only documents in force" in report.reason) == ("unverified", True)
    assert app.ids(where="status = 'terminated'") == [ids[30]]


def test_a_small_register_that_is_all_in_force_is_believed_until_it_hides_one_that_we_hold(app, kz):
    ids = kz.add(A, "declaration", 4) + kz.add(B, "declaration", 2)
    for source_id in ids:
        kz.set_status(source_id, "active")
    kz.switches.only_in_force = True
    assert {(report.verdict, *report.warnings) for report in collect_all(app).values()} == {("complete",)}
    kz.set_status(ids[0], "terminated")
    assert [collect(app, key).ground for key in (A, B)] == ["hides-ended"] * 2


def test_the_national_register_is_read_beside_the_main_one(app, kz, monkeypatch):
    monkeypatch.setitem(platform._REGISTERS, "certificates_reg_rk", "declaration")  # its rows stand in for national
    kz.add(A, "certificate", 30)
    kz.add(A, "declaration", 25)
    assert counts(collect_all(app, "certificate"))[A] == ("complete", 55, 55)
    kz.add(A, "declaration", 1)
    kz.log.clear()
    assert counts({A: collect(app, A, "certificate")}) == {A: ("complete", 56, 56)}
    assert sum(entry.what == "listing" for entry in kz.log) <= 11
    kz.switches.closed_registers = {"certificates_reg_rk"}
    app.clock.advance(days=8)
    assert collect(app, A, "certificate").verdict == "unverified"


@pytest.mark.parametrize("status", [401, 200])
def test_a_token_that_dies_in_mid_run_loses_nothing(app, kz, status):
    kz.add(A, "declaration", 45)
    collect(app, "_other")
    kz.switches.bad_token_status = status
    kz.expire_token(after=25)
    report = collect(app, A)
    assert (report.verdict, report.cause) == ("short", Cause.TOKEN_REJECTED)
    assert kz.token.split()[1] not in report.reason
    kz.heal()
    kz.log.clear()
    assert collect(app, A).verdict == "complete"
    assert len(requests_for(kz, "card")) == 45 - report.stored_count
    app.assert_store_equals(kz, COLUMNS)


def test_neither_an_error_with_status_200_nor_silence_is_an_empty_list(app, kz):
    fill(kz)
    kz.faults.append(ErrorCode())
    assert collect(app, "_other").cause == Cause.UNREACHABLE
    kz.heal()
    kz.switches.silent = True
    assert collect(app, "_other").cause == Cause.SILENT
    kz.heal()
    kz.switches.closed_registers = {MAIN_REGISTERS[Kind.DECLARATION]}
    report = collect(app, "_other")
    assert (report.verdict, report.cause) == ("unverified", Cause.LIST_CLOSED)


def test_a_field_map_and_a_replay_mend_stored_rows(app, kz, tmp_path):
    kz.add(A, "identification_act", 4)
    collect_all(app, "identification_act")
    assert app.one("SELECT DISTINCT hasAll(unread_fields, ['textbox_qn1q28']) AS said FROM records")["said"]
    (tmp_path / "map.yaml").write_text("identification_act:\n  scheme: textarea_nhm46l\n  ignore: [textbox_qn1q28]\n")
    app.configure("kz", field_map=tmp_path / "map.yaml")
    kz.log.clear()
    replay(app.runtime(), app.source("kz"), Kind.IDENTIFICATION_ACT)
    row = app.one("SELECT DISTINCT left(scheme, 12) AS scheme, manufacturer_name FROM records")
    assert (row["scheme"], row["manufacturer_name"], kz.log) == ("Заявка", "", [])
    (tmp_path / "map.yaml").write_text("numbr: x")
    with pytest.raises(SettingsError, match="did you mean number"):
        replay(app.runtime(), app.source("kz"), Kind.IDENTIFICATION_ACT)


def test_a_missing_token_is_named_before_any_request(app, kz):
    app.configure("kz", token="")
    with pytest.raises(SettingsError, match="CERTPIPE_KZ__TOKEN"):
        collect(app, "_other")
    assert kz.log == []


class FewColumns(Synergy):
    """Shows the body alone, by three digits. Other fields come by name, unless they are `withheld`."""

    withheld = ()

    def _listing(self, kind, request):
        named = request.params("fields") or ["textbox_accr_numb"]
        query = [pair for pair in request.query if pair[0] != "fields"]
        query += [("fields", name) for name in named if name not in self.withheld]
        return super()._listing(kind, replace(request, query=query))

    def _row(self, document, fields):
        row = super()._row(document, fields)
        row["fieldValue"]["textbox_accr_numb"] = document.body[-3:]
        row["fieldKey"].pop("textbox_accr_numb", None)
        return row


@pytest.fixture
def few_columns(app):
    registry = app.serve(FewColumns(now=app.clock))
    app.configure("kz", token=registry.token)
    bodies.add(app.database, [bodies.Body("kz", Kind.DECLARATION, A)])
    return registry


def test_an_accreditation_and_a_status_that_are_no_columns_are_asked_for_by_name(app, few_columns):
    ids = few_columns.add(A, "declaration", 12)
    few_columns.add(B, "declaration", 3)
    for source_id in ids:
        few_columns.set_status(source_id, "active")
    assert counts({A: collect(app, A)}) == {A: ("complete", 12, 12)}
    few_columns.set_status(ids[4], "terminated")
    asyncio.run(refresh(app.runtime(), app.source("kz"), 100))
    assert app.ids(where="status = 'terminated'") == [ids[4]]


def test_a_status_that_no_row_shows_is_refreshed_by_card(app, few_columns):
    few_columns.withheld = ("listbox_status",)
    ids = few_columns.add(A, "declaration", 12)
    for source_id in ids:
        few_columns.set_status(source_id, "active")
    assert collect(app, A).verdict == "complete"
    few_columns.set_status(ids[4], "terminated")
    asyncio.run(refresh(app.runtime(), app.source("kz"), 100))
    assert app.ids(where="status = 'terminated'") == [ids[4]]


def test_rows_that_show_neither_prove_no_body_empty_and_get_a_warning(app, few_columns):
    few_columns.withheld = ("textbox_number_att", "listbox_status")
    few_columns.add(A, "declaration", 3)
    report = collect(app, A)
    assert report.verdict == "unverified"
    assert "do not name their bodies by accreditation number" in report.reason
    assert "show no status" in collect(app, "_other").warnings[-1]


@pytest.mark.parametrize(
    ("message", "verdict"),
    [("Внутренняя ошибка сервера", "unverified"), ("Реестр недоступен для пользователя", "complete")],
)
def test_an_extra_register_that_fails_does_not_keep_the_main_one_from_being_collected(
    app, kz, monkeypatch, message, verdict
):
    error = platform._error
    monkeypatch.setattr(platform, "_error", lambda code, _: error(code, message))
    fill(kz)
    reports = collect_all(app)
    assert {report.verdict for report in reports.values()} == {verdict}
    assert ("CERTPIPE_KZ__EXTRA_REGISTERS" in reports[A].reason) == (verdict == "unverified")
    app.assert_store_equals(kz, COLUMNS)


def test_a_body_that_is_typed_in_part_is_pointed_out(app, kz):
    kz.add(A, "declaration", 2)
    bodies.add(app.database, [bodies.Body("kz", Kind.DECLARATION, "9101")])
    assert f"'9101' is no accreditation number, and bodies go by one, as {A}" in collect(app, "9101").warnings
