"""One document across registries."""

import pytest

from certpipe.model.document import Kind
from certpipe.model.partition import Body
from certpipe.operations.replay import replay
from certpipe.simulator import Belgiss, Eaeu
from certpipe.store.coverage import bodies
from certpipe_tests.support.harness import DAY

pytestmark = pytest.mark.thorough
BODY = "010.02"
either_order = pytest.mark.parametrize("order", [("by", "eaeu"), ("eaeu", "by")], ids=" then ".join)


@pytest.fixture
def national(app):
    bodies.add(app.database, [Body("by", Kind.DECLARATION, BODY)])
    return app.serve(Belgiss(now=app.clock))


@pytest.fixture
def shared(app):
    return app.serve(Eaeu(now=app.clock))


def issue(national, count):
    ids = national.add(BODY, "declaration", count, day=DAY)
    for source_id in ids:
        national.set_status(source_id, "active")
    return ids


def collect(app, *sources):
    for source in sources:
        assert app.collect(source, key=BODY if source == "by" else DAY).verdict == "complete"


@either_order
def test_a_document_counts_once_in_any_spelling_and_the_national_record_shows(app, national, shared, order):
    ours = issue(national, 3)
    respelt, _ = shared.mirror(national.truth()[:2])
    shared.set_number(respelt, national.truth()[0].number.replace("№ ", "").replace(" ", "\xa0").replace("ТР", "TP"))
    only_shared = shared.add_day("AM", "declaration", DAY, 1)
    collect(app, *order)
    assert (app.ids("documents"), len(app.ids("records"))) == (sorted(ours + only_shared), 6)
    replay(app.runtime(), app.source("eaeu"), Kind.DECLARATION)
    collect(app, *order)
    assert app.ids("documents") == sorted(ours + only_shared)


@either_order
def test_two_national_records_of_one_number_are_never_merged(app, national, shared, order):
    first, second = issue(national, 2)
    national.set_number(second, national.truth()[0].number)
    shared.mirror(national.truth()[:1])
    collect(app, *order)
    assert app.ids("documents") == [first, second]


def test_the_version_that_was_updated_last_shows_whichever_has_the_higher_id(app, shared):
    (old,) = shared.add_day("AM", "declaration", DAY, 1)
    collect(app, "eaeu")
    new = shared.add_version(old, "suspended")
    collect(app, "eaeu")
    assert app.sql("SELECT source_id, status FROM documents") == [{"source_id": new, "status": "suspended"}]
    app.clock.advance(hours=1)
    shared.set_status(old, "terminated")
    collect(app, "eaeu")
    assert app.sql("SELECT source_id, status FROM documents") == [{"source_id": old, "status": "terminated"}]
    assert (len(app.ids("records")), app.sql("SELECT * FROM status_disagreements")) == (2, [])


@pytest.mark.parametrize("changed", ["by", "eaeu"])
def test_a_corrected_number_parts_two_records_and_its_return_joins_them(app, national, shared, changed):
    (ours,) = issue(national, 1)
    (theirs,) = shared.mirror(national.truth())
    collect(app, "by", "eaeu")
    registry, source_id = (national, ours) if changed == "by" else (shared, theirs)
    for number, shown in ((f"ЕАЭС № BY/112 11.01. ТР004 {BODY} 99999", [ours, theirs]), (None, [ours])):
        registry.set_number(source_id, number)
        collect(app, changed)
        assert app.ids("documents") == shown


def test_records_without_a_number_are_never_one_document(app, shared):
    ids = shared.add_day("AM", "declaration", DAY, 2, numberless=2)
    collect(app, "eaeu")
    app.clock.advance(days=6)
    app.collect("eaeu", force=True)
    assert app.ids("documents") == sorted(ids)


@either_order
def test_a_disagreement_is_with_the_newest_version_alone(app, national, shared, order):
    _, _, disputed = issue(national, 3)
    _, mended, outdated = shared.mirror(national.truth())
    shared.set_status(mended, "suspended")
    app.clock.advance(hours=1)
    shared.add_version(mended, "active")
    newest = shared.add_version(outdated, "terminated")
    collect(app, *order)
    columns = "source, source_id, status, other_source, other_source_id, other_status"
    found = app.one(f"SELECT {columns} FROM status_disagreements")
    assert tuple(found.values()) == ("by", disputed, "active", "eaeu", newest, "terminated")
    national.set_status(disputed, "terminated")
    collect(app, "by")
    assert app.sql("SELECT * FROM status_disagreements") == []
