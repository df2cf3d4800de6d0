"""Lists that hide documents without a sign. None ends `complete` while one is missing, and a repeat heals each."""

from types import SimpleNamespace

import pytest

from certpipe.collect import witnesses
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.partition import OTHER, Body, Partition
from certpipe.operations.checking import check_numbers
from certpipe.operations.partitions import acknowledge_cause
from certpipe.simulator import Anothers, Belgiss, Blank, Capped, Deaf, Eaeu, Eokno, Partial, Status, Synergy
from certpipe.sources.kz import Kazakhstan
from certpipe.store.control import acknowledgements
from certpipe.store.coverage import bodies, verdicts
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.imports import load, table
from certpipe_tests.support.kyrgyz import change
from certpipe_tests.support.stock import FAR, number

pytestmark = pytest.mark.thorough

BODY, NEIGHBOUR = "KZ.O.01.9101", "KZ.O.02.9102"


@pytest.fixture
def kz(app):
    registry = app.serve(Synergy(now=app.clock))
    app.configure("kz", token=registry.token, page_size=20)
    registry.add(NEIGHBOUR, "declaration", 4)
    return registry


@pytest.fixture(params=[Synergy, Eokno])
def either_kazakh(app, request):
    registry = app.serve(request.param(now=app.clock))
    if registry.source == "kz":
        app.configure("kz", token=registry.token)
    return registry


def assert_never_falsely_complete(app, registry, collect):
    reports = collect()
    if all(report.verdict == "complete" for report in reports):
        assert app.ids() == sorted(document.source_id for document in registry.truth())
    registry.heal()
    assert {report.verdict for report in collect()} == {"complete"}
    assert app.ids() == sorted(document.source_id for document in registry.truth())


@pytest.mark.parametrize("form", [None, "day"])
def test_declarations_list_nothing_while_certificates_answer(app, fsa, form):
    fsa.add_day("declaration", DAY, 100)
    fsa.add_day("certificate", DAY, 5)
    fsa.lies.append(Blank(faces=["row"], kind="declaration", form=form))
    assert_never_falsely_complete(app, fsa, lambda: [app.collect(kind=kind) for kind in ("certificate", "declaration")])


@pytest.mark.parametrize("also_ignored", [set(), {"endDate"}])
def test_the_same_rows_come_back_whatever_the_sort_and_the_filters(app, fsa, also_ignored):
    fsa.add_day("declaration", DAY, 400)
    fsa.lies += [Deaf(to=["order", "number", "type"]), Capped(rows=250)]
    fsa.until_healed(ignored_filters=also_ignored)
    assert_never_falsely_complete(app, fsa, lambda: [app.collect()])


@pytest.mark.parametrize("held", [0, 12])
@pytest.mark.parametrize("newest", [BODY, NEIGHBOUR])
@pytest.mark.slow
def test_only_one_bodys_filter_is_blank(app, kz, held, newest):
    for source_id in kz.add(BODY, "declaration", held):
        kz.set_status(source_id, "terminated")
    app.collect_bodies("kz")
    kz.add(BODY, "declaration", 8)
    app.clock.advance(days=1)
    kz.add(newest, "declaration", 1)
    for key in (NEIGHBOUR,) if held else (OTHER, NEIGHBOUR):  # `_other` discovers the body
        app.collect("kz", "declaration", key, full=True)
    kz.lies.append(Blank(faces=["row"], form="body", body=BODY))
    assert_never_falsely_complete(app, kz, lambda: [app.collect("kz", "declaration", BODY)])


@pytest.mark.slow
def test_rows_lose_their_body(app, kz):
    kz.lies.append(Partial(lacks=["body"], ids=kz.add(BODY, "declaration", 12)[:5]))
    assert_never_falsely_complete(app, kz, lambda: app.collect_bodies("kz"))


def test_a_list_of_documents_in_force_only(app, kz):
    ids = kz.add(BODY, "declaration", 12)
    for source_id in ids:
        kz.set_status(source_id, "active")
    app.collect_bodies("kz")
    for source_id in (ids[0], *kz.add(BODY, "declaration", 1)):
        kz.set_status(source_id, "terminated")
    kz.until_healed(only_in_force=True)
    assert_never_falsely_complete(app, kz, lambda: [app.collect("kz", "declaration", BODY, full=True)])


@pytest.mark.parametrize("row_count", [True, False])
@pytest.mark.slow
def test_eokno_under_a_silent_cap(app, row_count):
    eokno = app.serve(Eokno(now=app.clock))
    app.configure("kz_eokno", page_size=20)
    eokno.switches.row_count = row_count
    eokno.add(BODY, "declaration", 45)
    eokno.lies.append(Capped(rows=30))
    assert_never_falsely_complete(app, eokno, lambda: app.collect_bodies("kz_eokno"))


@pytest.mark.slow
def test_eokno_caps_its_count_too_and_serves_pages_of_five(app):
    eokno = app.serve(Eokno(now=app.clock))
    eokno.switches.row_count, eokno.switches.max_rows = True, 5
    eokno.add(BODY, "declaration", 13)
    bodies.add(app.database, [Body("kz_eokno", Kind.DECLARATION, BODY)])
    eokno.lies.append(Capped(rows=10))
    assert_never_falsely_complete(app, eokno, lambda: [app.collect("kz_eokno", "declaration", BODY, full=True)])


def test_a_bodys_filter_shows_only_other_bodies(app, either_kazakh):
    registry, source = either_kazakh, either_kazakh.source
    ours = registry.add(BODY, "declaration", 6)
    registry.add(NEIGHBOUR, "declaration", 4)
    bodies.add(app.database, [Body(source, Kind.DECLARATION, BODY)])
    registry.lies.append(Anothers(faces=["row"], form="body"))
    assert (app.collect(source, "declaration", BODY).verdict, app.ids()) == ("complete", sorted(ours))


@pytest.mark.slow
def test_the_whole_register_lists_one_kind_no_more(app):
    eokno = app.serve(Eokno(now=app.clock))
    eokno.add(BODY, "declaration", 6)
    eokno.add(BODY, "certificate", 3)
    app.collect_bodies("kz_eokno")
    eokno.lies.append(Blank(faces=["row"], kind="declaration"))
    assert app.collect("kz_eokno", "declaration", OTHER, full=True).verdict == "unverified"
    eokno.heal()
    assert app.collect("kz_eokno", "declaration", OTHER).verdict == "complete"


def test_a_register_that_hides_a_kind_and_its_cards_is_doubted_on_each_walk(app):
    belgiss = app.serve(Belgiss(now=app.clock))
    belgiss.add("010.02", "declaration", 4)
    belgiss.add("010.02", "certificate", 2)
    app.collect_bodies("by")
    belgiss.lies.append(Blank(kind="declaration"))
    app.collect("by", "declaration", "010.02", full=True)  # which leaves no card that is not suspect
    assert app.collect("by", "declaration", OTHER, full=True).verdict == "unverified"


@pytest.mark.parametrize(("cap", "count", "numberless", "verdict"), [(3, 38, 0, "unverified"), (10, 26, 3, "listed")])
def test_a_silent_cap_within_the_first_page_is_learned_and_read_around(app, fsa, cap, count, numberless, verdict):
    fsa.switches.certificate_total = 10_000_000
    ids = fsa.add_day("certificate", DAY, count, numberless=numberless)
    fsa.lies.append(Capped(faces=["row"], rows=cap))
    report = app.collect(kind="certificate", rows_only=True)
    assert (report.verdict, report.listed_count) == (verdict, len(ids))


def test_a_register_is_not_empty_after_it_has_shown_rows_under_an_ignored_filter(app):
    eaeu = app.serve(Eaeu(now=app.clock))
    ids = eaeu.add_day("AM", "declaration", DAY, 3)
    eaeu.add_day("AM", "declaration", DAY.replace(day=1), 3)
    eaeu.add_day("AM", "certificate", DAY, 3)
    eaeu.lies.append(Deaf(faces=["row"], to=["day"], after=1))
    assert (app.collect("eaeu").cause, app.ids()) == ("format changed", sorted(ids))
    eaeu.heal()
    eaeu.lies.append(Blank(kind="declaration", denied=True))
    assert app.collect("eaeu").verdict == "unverified"


def test_the_shared_register_is_sliced_by_id_if_it_cuts_its_list_and_its_count_and_ignores_the_sort(app):
    eaeu = app.serve(Eaeu(now=app.clock))
    eaeu.add_day("AM", "declaration", DAY, 25)
    eaeu.switches.sorts = False
    eaeu.lies.append(Capped(rows=10))
    assert (app.collect("eaeu").verdict, len(app.ids())) == ("complete", 25)


@pytest.mark.parametrize("count", [110, 100])
@pytest.mark.parametrize("source", ["kz", "by"])
@pytest.mark.slow
def test_an_unsorted_list_with_a_round_count_is_proved_or_is_read_round_its_cap(app, kz, source, count):
    registry, body = (kz, BODY) if source == "kz" else (app.serve(Belgiss(now=app.clock)), "010.02")
    registry.add(NEIGHBOUR if source == "kz" else "018", "declaration", 3)
    registry.add(body, "declaration", count)
    bodies.add(app.database, [Body(source, Kind.DECLARATION, body)])
    registry.lies += [Deaf(to=["order", "day"]), *[Capped(rows=100, form="body")] * (count > 100)]
    report = app.collect(source, "declaration", body)
    # Only slices by number reach past Belarus's cap, and one reading proves nothing.
    verdict = "unverified" if (source, count) == ("by", 110) else "complete"
    assert (report.verdict, report.stored_count) == (verdict, count)


@pytest.mark.parametrize("source", ["kz", "by", "kz_eokno"])
def test_an_unsorted_list_of_any_length_that_may_be_cut_is_unverified(app, kz, source):
    registry = kz if source == "kz" else app.serve({"by": Belgiss, "kz_eokno": Eokno}[source](now=app.clock))
    registry.add("010.02" if source == "by" else BODY, "declaration", 12)
    registry.lies += [Deaf(to=["order", "number", "body"]), Capped(rows=7)]
    assert app.collect(source, "declaration", OTHER).ground == "may-be-cut"


@pytest.mark.slow
def test_kazakh_lists_and_counts_that_all_stop_at_fifty_in_one_order(app, kz):
    for body in (BODY, NEIGHBOUR):
        kz.add(body, "declaration", 55)
    kz.lies += [Deaf(to=["order"]), Capped(rows=50)]
    reports = [app.collect("kz", "declaration", key) for key in (OTHER, BODY, NEIGHBOUR)]
    assert [report.verdict for report in reports] == ["unverified"] * 3


def test_twenty_kazakh_documents_with_none_ended_are_not_believed_and_one_acknowledgement_covers_them(app, kz):
    kz.add(BODY, "declaration", 18)
    kz.switches.only_in_force = True
    assert {app.collect("kz", "declaration", key).ground for key in (OTHER, BODY)} == {"hides-ended"}
    with pytest.raises(UsageError, match="Its causes are hides-ended"):
        acknowledge_cause(app.database, Kazakhstan, "may-be-cut", change(app))
    assert acknowledge_cause(app.database, Kazakhstan, "hides-ended", change(app)) == 2
    app.collect("kz", "declaration", NEIGHBOUR)
    kz.faults.append(Status(503))
    app.collect("kz", "declaration", OTHER)
    accepted = acknowledgements.in_force(app.database, "kz", verdicts.current(app.database, "kz"))
    assert {partition.key for partition in accepted} == {BODY, NEIGHBOUR}


def test_a_routine_pass_owes_a_new_row_that_only_the_registers_first_page_shows(app, kz):
    kz.add(BODY, "declaration", 25)
    app.collect_bodies("kz")
    (new,) = kz.add(BODY, "declaration", 1)
    kz.lies += [Blank(faces=["row"], form=form, ids=[new]) for form in ("body", "number")]
    report = app.collect("kz", "declaration", BODY)
    assert (report.ground, report.registry_count, new in app.ids()) == ("counted", 26, True)


def test_rows_that_were_shown_just_before_the_list_are_owed(app, either_kazakh):
    registry, source = either_kazakh, either_kazakh.source
    hidden = registry.add(BODY, "declaration", 2)
    registry.add(NEIGHBOUR, "declaration", 2)
    registry.lies.append(Blank(faces=["row"], body=BODY, after=1))
    assert app.collect(source, "declaration", OTHER).verdict == "unverified"
    assert (app.collect(source, "declaration", BODY).verdict, app.ids()) == ("unverified", sorted(hidden))


def test_an_eokno_card_whose_applicant_is_blank_under_a_row_that_names_one_is_suspect(app):
    eokno = app.serve(Eokno(now=app.clock))
    thin, *_ = eokno.add(BODY, "declaration", 4)
    eokno.lies.append(Partial(faces=["card"], ids=[thin], lacks=["applicant"]))
    assert "short" in {report.verdict for report in app.collect_bodies("kz_eokno")}
    assert app.ids("quarantine") == [thin]


def test_a_change_that_the_whole_registers_list_shows_does_not_wait_for_its_body(app, kz):
    ended, *_ = kz.add(BODY, "declaration", 3)
    kz.set_status(ended, "active")
    app.collect_bodies("kz")
    kz.set_status(ended, "terminated")
    kz.log.clear()
    assert app.collect("kz", "declaration", OTHER, full=True).verdict == "complete"
    assert app.one("SELECT status, partition_key FROM records WHERE source_id = {id:String}", id=ended) == {
        "status": "terminated",
        "partition_key": BODY,
    }
    assert len(requests_for(kz, "card")) == 1


def test_a_blank_body_filter_in_belarus(app):
    belgiss = app.serve(Belgiss(now=app.clock))
    belgiss.add("010.02", "declaration", 12)
    belgiss.add("018", "declaration", 3)
    app.collect_bodies("by")
    belgiss.add("010.02", "declaration", 8)
    belgiss.lies.append(Blank(faces=["row"], form="body", body="010.02"))
    assert_never_falsely_complete(app, belgiss, lambda: [app.collect("by", "declaration", "010.02", full=True)])


def test_a_count_is_believed_though_one_year_has_all_of_it(app):
    belgiss = app.serve(Belgiss(now=app.clock))
    belgiss.lies.append(Blank(faces=["row"], ids=belgiss.add("010.02", "declaration", 6)[:3], counted=True))
    assert_never_falsely_complete(app, belgiss, lambda: app.collect_bodies("by"))


def test_records_of_the_shared_register_with_no_start_date(app):
    eaeu = app.serve(Eaeu(now=app.clock))
    eaeu.undated.update(eaeu.add_day("AM", "declaration", DAY, 9)[:3])
    assert_never_falsely_complete(app, eaeu, lambda: [app.collect("eaeu")])


@pytest.mark.parametrize("manner", [Blank, Anothers])
def test_a_kazakh_card_that_is_empty_or_anothers_is_fetched_again(app, kz, manner):
    spoilt = kz.add(BODY, "declaration", 12)[:3]
    kz.lies.append(manner(faces=["card"], ids=spoilt))
    assert {r.partition.key: r.verdict for r in app.collect_bodies("kz") if r.listed_count}[BODY] == "short"
    kz.heal()
    kz.log.clear()
    assert app.collect("kz", "declaration", BODY).verdict == "complete"
    assert len(requests_for(kz, "card")) == 3
    app.assert_store_equals(kz, ["number", "status", "product", "hs_codes"])


@pytest.mark.parametrize("witness", ["file", "shared register"])
def test_a_day_owes_a_number_that_a_lesser_copy_shows_without_an_id(app, fsa, witness):
    hidden, *_ = fsa.add_day("declaration", DAY, 30)
    fsa.lies.append(Blank(faces=["row"], form="day", ids=[hidden]))
    if witness == "file":
        load(app, table(("", fsa.truth()[0].number, "ok", DAY, "", "")), as_of=DAY)
    else:
        app.serve(Eaeu(now=app.clock)).mirror(fsa.truth()[:1])
        app.collect(source="eaeu")
    assert (app.collect().ground, len(app.ids("documents", "source = 'ru'"))) == ("leaves-out", 30)
    fsa.heal()
    assert app.collect().verdict == "complete"


def test_a_body_owes_a_number_that_the_shared_register_shows(app):
    by = app.serve(Belgiss(now=app.clock))
    hidden, *_ = by.add("010.02", "declaration", 5, day=DAY)
    app.serve(Eaeu(now=app.clock)).mirror(by.truth()[:1])
    app.collect(source="eaeu")
    bodies.add(app.database, [Body("by", Kind.DECLARATION, "010.02")])
    by.lies.append(Blank(faces=["row"], form="body", ids=[hidden], times=2))  # a search uses the same filter
    report = app.collect("by", "declaration", "010.02")
    assert (report.ground, hidden in app.ids("documents", "source = 'by'")) == ("leaves-out", True)


def test_a_day_is_complete_once_each_number_that_its_list_lacks_has_been_denied(app, fsa, monkeypatch):
    monkeypatch.setattr(witnesses, "MOST_SOUGHT", 2)
    monkeypatch.setattr(witnesses, "GROUP", 2)
    fsa.add_day("declaration", DAY, 5)
    load(app, table(*(("", number(n), "ok", DAY, "", "") for n in (777, 778, 779))), as_of=DAY)
    fsa.lies.append(Blank(faces=["row"], form="number"))
    assert number(777) in app.collect().reason
    fsa.heal()
    assert [app.collect().verdict for _ in range(2)] == ["unverified", "complete"]
    assert app.database.rows("SELECT DISTINCT verdict FROM validity WHERE source_id LIKE 'number:%'") == [
        ("ambiguous",)
    ]


def test_the_rest_of_a_register_owes_a_number_of_a_body_that_nobody_lists(app):
    by = app.serve(Belgiss(now=app.clock))
    by.add("018", "certificate", 3, day=DAY)
    app.collect_bodies("by")
    by.add("077.01", "certificate", 1, day=DAY)
    app.serve(Eaeu(now=app.clock)).mirror(by.truth()[-1:])
    app.collect(source="eaeu", kind="certificate")
    owed = {key: witnesses.unsought(job_of(app, key)) for key in ("018", OTHER)}
    assert {key: [each.number for each in found] for key, found in owed.items()} == {
        "018": [],
        OTHER: [by.truth()[-1].number],
    }


def job_of(app, key):
    link = SimpleNamespace(source=app.source("by"))
    return SimpleNamespace(link=link, database=app.database, partition=Partition("by", Kind.CERTIFICATE, key))


def test_a_routine_walk_reads_the_whole_list_once_a_look_up_has_added_to_it(app):
    by = app.serve(Belgiss(now=app.clock))
    app.configure("by", page_size=5)
    hidden = by.add("010.02", "declaration", 14, day=DAY)[3]
    by.lies.append(lie := Blank(faces=["row"], ids=[hidden]))
    app.collect_bodies("by")
    by.heal()
    check_numbers(app.runtime(), [by.snapshot()[hidden].number], live=True)
    by.lies.append(lie)
    assert app.collect("by", "declaration", "010.02").ground == "leaves-out"


def test_a_kazakh_register_searches_once_for_a_shared_number_and_denies_none_that_the_other_may_have(app, kz):
    eokno, eaeu = app.serve(Eokno(now=app.clock)), app.serve(Eaeu(now=app.clock))
    kz.add(BODY, "certificate", 2)
    for source_id in eokno.add(BODY, "declaration", 2, day=DAY):
        eokno.amend(source_id, status="active", valid_until=FAR)
    held, shared = eokno.truth()
    eaeu.mirror([shared])
    app.collect(source="eaeu")
    check_numbers(app.runtime(), [held.number], live=True)
    searched = []
    for _ in range(2):
        kz.log.clear()
        report = app.collect("kz", "declaration", OTHER, full=True)
        assert report.verdict == "complete", report.reason
        searched.append([any(each.number[-5:] in str(entry.request) for entry in kz.log) for each in (held, shared)])
    assert searched == [[False, True], [False, False]]
    assert [each.verdict for each in check_numbers(app.runtime(), [held.number, shared.number])] == ["valid"] * 2
