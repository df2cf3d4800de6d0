"""Russian replies with placeholders, unknown codes and odd types. Each test rewrites the simulator's JSON for a run."""

import random
from dataclasses import replace
from datetime import timedelta

import orjson
import pytest

from certpipe.simulator import Capped, Deaf, Stale, Status
from certpipe_tests.collect.test_bad_hours import ids, repeat, valid  # noqa: F401
from certpipe_tests.support.harness import DAY

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("ids")]


def collect_with(app, fsa, *, row=None, card=None, page=None, entry=None, **options):
    """Each function changes its object in place."""
    answer = fsa._answer

    def rewritten(request, route):
        reply = answer(request, route)
        if reply.status != 200 or route.what == "login":
            return reply
        body = orjson.loads(reply.body)
        if route.what == "listing":
            parts = [(page, body["items"]), *((row, item) for item in body["items"])]
        elif request.path.endswith("/multi"):
            parts = [(entry, item) for items in body.values() for item in items]
        else:
            parts = [(card, body)] * (route.what == "card")
        for change, part in parts:
            if change:
                change(part)
        return replace(reply, body=orjson.dumps(body))

    app.clock.advance(hours=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fsa, "_answer", rewritten)
        return app.collect(**options)


def test_a_row_of_an_unknown_status_outweighs_an_active_card(app, fsa):
    app.collect()
    assert collect_with(app, fsa, row=lambda row: row.update(idStatus=43)).verdict == "short"
    assert not valid(app)
    repeat(app, fsa)
    assert len(valid(app)) == 40


@pytest.mark.parametrize(
    ("row", "card"),
    [({"group": ["a"]}, {}), ({"idStatus": None}, {"product": 7}), ({"idStatus": None}, {"idStatus": None})],
)
def test_a_termination_that_cannot_be_read_is_not_valid(app, fsa, row, card):
    app.collect()
    ended = sorted(valid(app))[0]
    fsa.set_status(ended, "terminated")
    collect_with(app, fsa, row=lambda it: it["id"] == int(ended) and it.update(row), card=lambda it: it.update(card))
    assert (len(valid(app)), ended in valid(app)) == (39, False)
    repeat(app, fsa)


@pytest.mark.parametrize("blank", [{"number": "-"}, {"idStatus": 0}])
def test_a_placeholder_wipes_nothing(app, fsa, blank):
    app.collect()
    assert collect_with(app, fsa, row=lambda it: it.update(blank), card=lambda it: it.update(blank)).verdict == "short"
    app.assert_store_equals(fsa)
    repeat(app, fsa)
    assert app.ids("changes", "change != 'new'") == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda card: [lab.update(protocols=[]) for lab in card["testingLabs"]],
        lambda card: [item.update(tradeMark=None) for item in card["product"]["identifications"]],
    ],
    ids=["reports", "brands"],
)
def test_a_blank_inside_a_list_wipes_nothing(app, fsa, spoil):
    app.collect()
    before = app.sql("SELECT products, labs FROM records ORDER BY source_id")
    assert collect_with(app, fsa, card=spoil, force=True).verdict == "short"
    assert app.sql("SELECT products, labs FROM records ORDER BY source_id") == before
    repeat(app, fsa)
    assert app.ids("changes", "change != 'new'") == []


def test_a_hollow_dictionary_entry_is_asked_for_again(app, fsa):
    collect_with(app, fsa, entry=lambda entry: entry.update(code=None, name=None, docNum=None))
    assert app.ids("records", "notEmpty(hs_codes)") == []
    repeat(app, fsa)


def test_a_day_of_cards_with_no_regulations_is_asked_for_again(app, fsa):
    app.collect()
    fsa.add_day("declaration", later := DAY + timedelta(1), 12)
    assert collect_with(app, fsa, card=lambda it: it.update(idTechnicalReglaments=[]), key=later).verdict == "complete"
    app.clock.advance(minutes=10)
    assert app.collect(key=later).verdict == "complete"
    assert app.ids("records", f"registered_on = '{later}' AND notEmpty(regulations)")
    app.assert_store_equals(fsa)


@pytest.mark.parametrize("kind", ["declaration", "certificate"])
def test_the_same_cut_list_in_a_new_shuffle_is_no_second_reading(app, fsa, kind):
    fsa.add_day("certificate", DAY, 40)
    fsa.lies += [Capped(rows=25), Deaf(to=["order", "number", "type"])]
    fsa.until_healed(ignored_filters={"endDate"})
    assert collect_with(app, fsa, page=random.Random(1).shuffle, kind=kind).verdict == "unverified"
    fsa.heal()
    report = collect_with(app, fsa, page=random.Random(1).shuffle, kind=kind)
    assert (report.verdict, report.stored_count) == ("complete", 40)


def test_a_row_alone_does_not_make_a_terminated_document_valid(app, fsa):
    before = fsa.snapshot()
    fsa.set_status(ended := min(before), "terminated")
    app.collect()
    fsa.lies.append(Stale(faces=["row"], snapshot=before))
    collect_with(app, fsa, rows_only=True)
    assert app.ids("validity", "verdict != 'valid'") == [ended]
    fsa.set_status(ended, "active")
    repeat(app, fsa)
    assert ended in valid(app)


def test_a_listed_row_whose_card_is_denied_is_held_and_the_denial_is_believed_only_on_a_later_day(app, fsa):
    denied, *_ = fsa.add_day("declaration", day := DAY - timedelta(1), 8)
    fsa.set_status(denied, "active")
    fsa.faults.append(Status(404, ids=[denied]))
    verdicts = []
    for hours in (0, 7, 7, 1):
        app.clock.advance(hours=hours)
        verdicts.append(app.collect(key=day).verdict)
        counts = app.one("SELECT verdict, stored_count, row_count, absent_count, listed_count FROM completeness")
        assert list(counts.values()) == [verdicts[-1], 7, 0, 1, 8]
    assert verdicts == ["short", "short", "complete", "complete"]
    record = "SELECT depth, disputed, missing_since FROM records WHERE source_id = {id:String}"
    assert list(app.one(record, id=denied).values()) == ["row", True, None]
    fsa.heal()
    assert (app.collect(key=day).absent_count, *app.one(record, id=denied).values()) == (0, "card", False, None)
    assert app.ids("changes", "change IN ('vanished', 'returned')") == []
