"""Numbers that the shared register has, and a national copy lacks."""

from datetime import timedelta

import pytest

from certpipe.monitor.health import examine
from certpipe.simulator import Belgiss, Eaeu, Fsa
from certpipe.sources import source_named
from certpipe_tests.support.harness import DAY


@pytest.fixture
def shared(app):
    return app.serve(Eaeu(now=app.clock))


def finding(app, source):
    return examine(app.database, source_named(source), app.clock())["second_witness"]


@pytest.mark.slow
def test_a_missing_number_alerts_once_every_body_was_walked_again_and_clears_when_it_comes(app, shared):
    national = app.serve(Belgiss(now=app.clock))
    national.add("018", "declaration", 1, day=DAY)
    late, _ = national.add("010.02", "declaration", 2, day=DAY)
    number = national.truth()[1].number
    shared.add_version(shared.mirror(national.truth())[1])
    shared.add_day("AM", "declaration", DAY, 2)
    national.set_number(late, "ЕАЭС № BY/112 11.01. ТР004 010.02 99999")
    app.collect_bodies("by")
    assert finding(app, "by") is None
    app.collect("eaeu")
    app.collect("by", key="018")
    early = finding(app, "by")
    assert early.summary == f"this copy lacks 1 of the shared register's numbers, such as {number}."
    assert not early.alerts
    assert app.sql(early.next_step.partition(": ")[2]) == [{"kind": "declaration", "number": number, "day": DAY}]
    app.collect_bodies("by")
    assert (finding(app, "by").alerts, finding(app, "eaeu")) == (True, None)
    national.set_number(late)
    app.collect("by", key="010.02")
    assert finding(app, "by") is None


def test_only_days_that_were_collected_whole_are_compared_and_a_withdrawn_record_is_no_witness(app, shared):
    national = app.serve(Fsa(now=app.clock))
    national.add_day("declaration", DAY, 3)
    shared.mirror(national.truth())
    (extra,) = shared.add_day("RU", "declaration", DAY, 1)
    shared.add_day("RU", "declaration", DAY - timedelta(1), 4)
    for day in (DAY, DAY - timedelta(1)):
        app.collect("eaeu", key=day)
    app.collect("ru")
    found = finding(app, "ru")
    assert ("lacks 1 of" in found.summary, found.alerts) == (True, True)
    assert len(app.sql(found.next_step.partition(": ")[2])) == 1
    shared.remove(extra)
    app.collect("eaeu")
    assert finding(app, "ru") is None
