"""Replies that are stale or half empty for a while, and a wrong clock. None leaves a mark once it has ended."""

import pytest

from certpipe.simulator import Anothers, Belgiss, Blank, Eaeu, Partial, Stale, Status
from certpipe_tests.support.harness import DAY, requests_for

pytestmark = pytest.mark.thorough


@pytest.fixture
def ids(fsa):
    ids = fsa.add_day("declaration", DAY, 40)
    for source_id in ids:
        fsa.set_status(source_id, "active")
    return ids


def valid(app):
    return set(app.ids("validity", "verdict = 'valid'"))


def repeat(app, fsa):
    """The cards that a plain repeat fetches, once the fault has ended."""
    fsa.heal()
    fsa.log.clear()
    app.clock.advance(minutes=10)
    assert app.collect().verdict == "complete"
    app.assert_store_equals(fsa)
    return {entry.source_id for entry in requests_for(fsa, "card")}


def test_a_stale_card_under_a_terminated_row_is_never_valid(app, fsa, ids):
    app.collect()
    ended = set(sorted(valid(app))[:10])
    fsa.lies.append(Stale(faces=["card"], snapshot=fsa.snapshot()))
    app.clock.advance(hours=1)
    for source_id in ended:
        fsa.set_status(source_id, "terminated")
    assert app.collect().verdict == "short"
    assert not valid(app) & ended
    assert repeat(app, fsa) == ended
    changes = app.database.rows("SELECT source_id, old, new FROM changes WHERE change != 'new' ORDER BY ALL")
    assert list(map(tuple, changes)) == [(source_id, "active", "terminated") for source_id in sorted(ended)]


def test_a_change_is_logged_although_no_card_was_believed_before_it(app, fsa, ids):
    fsa.lies.append(Anothers(faces=["card"], ids=ids[:1], keeps_id=True))
    assert app.collect().verdict == "short"
    fsa.set_status(ids[0], "suspended")
    repeat(app, fsa)
    changes = app.database.rows("SELECT source_id, old, new FROM changes WHERE change != 'new'")
    assert list(map(tuple, changes)) == [(ids[0], "active", "suspended")]


def test_codes_that_a_later_card_adds_to_its_products_are_no_change(app, fsa, ids):
    fsa.lies.append(Partial(faces=["card"], lacks=["hs_codes"], ids=ids[:1]))
    app.collect()
    fsa.heal()
    app.clock.advance(hours=1)
    app.collect(force=True)
    app.assert_store_equals(fsa)
    assert app.ids("changes", "change != 'new'") == []


def test_a_change_that_an_accepted_card_brings_is_logged(app, fsa, ids):
    fsa.lies.append(Stale(faces=["row"], snapshot=fsa.snapshot()))
    fsa.set_status(ids[0], "suspended")
    assert app.collect().verdict == "short"
    app.clock.advance(days=1)
    assert app.collect().verdict == "complete"
    assert app.ids("changes", "change = 'status'") == ids[:1]


def test_the_surname_of_a_companys_head_does_not_stand_for_its_name(app, fsa, ids):
    company = next(each.source_id for each in fsa.truth() if '"' in each.applicant_name)
    fsa.lies.append(Partial(faces=["card"], lacks=["applicant"], ids=[company]))
    assert app.collect().verdict == "short"
    assert repeat(app, fsa) == {company}


@pytest.mark.parametrize("manner", ["stale", "blank"])
@pytest.mark.slow
def test_a_belarusian_card_is_held_against_its_rows_end_date(app, manner):
    belgiss = app.serve(Belgiss(now=app.clock))
    ended = belgiss.add("010.02", "declaration", 6)[0]
    belgiss.set_status(ended, "active")
    stale = Stale(faces=["card"], snapshot=belgiss.snapshot())
    belgiss.set_end(ended, DAY)
    belgiss.lies.append(stale if manner == "stale" else Blank(faces=["card"], ids=[ended]))
    assert "short" in {report.verdict for report in app.collect_bodies("by")}
    assert ended not in valid(app)
    belgiss.heal()
    app.clock.advance(minutes=10)
    assert {report.verdict for report in app.collect_bodies("by")} == {"complete"}
    assert app.ids("records", f"valid_until = '{DAY}' AND depth = 'card'") == [ended]


def test_a_termination_does_not_wait_for_a_dictionary_that_fails(app, fsa, ids):
    app.collect()
    app.database.execute("DELETE FROM dictionary_entries WHERE dictionary = 'tnved'")
    fsa.set_status(ids[0], "terminated")
    fsa.faults.append(Status(500, what="dictionary"))
    app.clock.advance(minutes=10)
    assert (app.collect().verdict, valid(app)) == ("short", set(ids[1:]))
    assert repeat(app, fsa) == set()


def test_an_incomplete_card_shows_that_a_later_reply_is_stale(app):
    eaeu = app.serve(Eaeu(now=app.clock))
    ended, *_ = eaeu.add_day("AM", "declaration", DAY, 6)
    eaeu.set_status(ended, "active")
    app.collect("eaeu")
    stale = Stale(snapshot=eaeu.snapshot())
    app.clock.advance(minutes=10)
    eaeu.set_status(ended, "terminated")
    for lies, verdict in ([Partial(ids=[ended], lacks=["status"])], "short"), ([stale], "short"), ([], "complete"):
        eaeu.lies = lies
        app.clock.advance(minutes=10)
        assert app.collect("eaeu").verdict == verdict
    assert ended not in valid(app)


def test_a_document_with_no_number_does_not_take_anothers_card(app):
    belgiss = app.serve(Belgiss(now=app.clock))
    (waiting,) = belgiss.add(None, "declaration", 1, numberless=1)
    belgiss.add("010.02", "declaration", 4)
    app.collect_bodies("by")
    belgiss.lies += [Blank(faces=["row"], ids=[waiting]), Anothers(faces=["card"], ids=[waiting], keeps_id=True)]
    assert app.collect("by", "declaration", "_other", full=True).verdict == "short"
    assert "another applicant and other goods" in app.one("SELECT reason FROM quarantine")["reason"]
    assert (app.ids("buffer"), waiting in app.ids()) == ([waiting], False)


@pytest.mark.parametrize("lacks", ["product", "hs_codes"])
@pytest.mark.parametrize("count", [5, 40])
def test_a_run_of_thin_cards_is_asked_for_again(app, fsa, ids, lacks, count):
    union = [document.source_id for document in fsa.truth() if document.number.startswith("ЕАЭС")][:count]
    fsa.lies.append(Partial(faces=["card"], lacks=[lacks], ids=union))
    assert app.collect().verdict == ("short" if lacks == "product" else "complete")  # a row shows no codes
    assert repeat(app, fsa) == set(union)
    assert repeat(app, fsa) == set()
    assert app.ids("changes", "change != 'new'") == []


def test_a_lone_card_with_no_codes_keeps_no_day_from_complete(app, fsa, ids):
    fsa.lies.append(Partial(faces=["card"], lacks=["hs_codes"], ids=ids[:1]))
    assert app.collect().verdict == "complete"


def test_cards_that_are_as_thin_on_a_later_day_are_accepted_with_a_warning(app, fsa, ids):
    fsa.lies.append(Partial(faces=["card"], lacks=["product"], ids=ids[:8]))
    assert app.collect().verdict == "short"
    app.clock.advance(days=1)
    report = app.collect()
    assert report.verdict == "complete"
    assert any("accepted" in warning for warning in report.warnings)


@pytest.mark.parametrize("lacks", ["number", "status"])
def test_a_blank_wipes_nothing_and_makes_no_history(app, fsa, ids, lacks):
    app.collect()
    fsa.lies.append(Partial(lacks=[lacks]))
    app.clock.advance(hours=1)
    app.collect()
    app.assert_store_equals(fsa)
    repeat(app, fsa)
    assert app.ids("status_history") == sorted(ids)
    assert app.ids("changes", "change != 'new'") == []


@pytest.mark.slow
def test_a_record_that_changes_kind_is_one_document(app):
    belgiss = app.serve(Belgiss(now=app.clock))
    moved = belgiss.add("010.02", "declaration", 6)[0]
    belgiss.add("010.02", "certificate", 2)
    app.collect_bodies("by")
    belgiss.set_kind(moved, "certificate")
    app.clock.advance(hours=1)
    app.collect_bodies("by", full=True)
    assert app.sql("SELECT kind FROM documents WHERE source_id = {id:String}", id=moved) == [{"kind": "certificate"}]
    assert {report.verdict for report in app.collect_bodies("by", full=True)} == {"complete"}


def test_a_run_with_the_clock_a_year_ahead_freezes_nothing(app, fsa, ids):
    app.clock.advance(days=365)
    app.collect()
    app.clock.advance(days=-365)
    fsa.set_status(ids[0], "terminated")
    repeat(app, fsa)
    assert app.ids("records", "last_seen > '2027-01-01'") == []
