import orjson
import pytest

from certpipe.simulator import Anothers, Belgiss, Blank, Capped, Deaf, Partial, Request, Stale

BODY = ("filter[DocId][like]", "004.02")


@pytest.fixture
def by():
    registry = Belgiss()
    registry.ours, registry.others = registry.add("004.02", "declaration", 3), registry.add("010", "certificate", 2)
    return registry


def listed(by, *query):
    reply = by.handle(Request("GET", "/tsouz/tsouz-certifs-light", [("sort", "certdecltr_id"), *query]))
    page = orjson.loads(reply.body)
    return [str(item["certdecltr_id"]) for item in page["items"]], page["_meta"]["totalCount"]


def card(by, source_id):
    reply = orjson.loads(by.handle(Request("GET", f"/tsouz/tsouz-certifs/{source_id}")).body)
    return reply["certdecltr_ConformityDocDetails"]


def test_a_scope_picks_a_register_a_form_of_query_a_body_or_ids(by):
    by.lies = [Blank(kind="certificate")]
    assert listed(by) == (by.ours, 3)
    by.lies = [Blank(form="body")]
    assert (listed(by, BODY), listed(by)) == (([], 0), (by.ours + by.others, 5))
    by.lies = [Blank(body="004.02", counted=True)]
    assert listed(by) == (by.others, 5)
    by.lies = [Blank(ids=by.ours[:1], faces=["card"])]
    assert (listed(by)[1], card(by, by.ours[0]), bool(card(by, by.ours[1]))) == (5, {}, True)


def test_a_spell_begins_and_ends_and_healing_ends_any(by):
    by.lies = [Capped(rows=2, after=1, times=2)]
    assert [listed(by)[1] for _ in range(4)] == [5, 2, 2, 5]
    assert by.lies[0].told == 2
    by.lies = [Deaf(to=["body"])]
    assert listed(by, BODY)[1] == 5
    by.heal()
    assert listed(by, BODY)[1] == 3


def test_lies_compose_and_leave_the_truth_alone(by):
    first, before = by.ours[0], by.snapshot()
    by.set_status(first, "terminated")
    truth, by.told = by.truth(), []
    by.lies = [Stale(snapshot=before), Partial(lacks=["number"])]
    shown = card(by, first)
    assert (shown["DocId"], shown["DocStatusDetails"]["DocStatusCode"]) == ("", "01")
    (told,) = by.told
    assert told[:5] == (first, "card", 0, tuple(by.lies), True)
    assert told.false not in (None, by.snapshot()[first])
    by.lies = [Anothers()]
    assert card(by, first)["DocId"] in {before[other].number for other in by.ours[1:]}
    assert by.truth() == truth
