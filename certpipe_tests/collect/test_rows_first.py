from datetime import date, timedelta

import pytest

from certpipe.collect.planner import plan
from certpipe.model.estimate import estimate
from certpipe.model.partition import Partition
from certpipe.model.plan import Why
from certpipe.monitor.overview import source_state
from certpipe.operations.checking import check_numbers
from certpipe.operations.sources import switch_on
from certpipe.query.filters import Filters
from certpipe.query.search import Search
from certpipe.sources.ru import Russia
from certpipe.store.coverage import verdicts
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.kyrgyz import change


@pytest.mark.slow
def test_the_real_rows_answer_check_with_no_card_and_their_cards_change_nothing(app, fsa, captures):
    fsa.load_captures(captures)
    truth = [each for each in fsa.truth() if each.number]
    days = sorted({each.registered_on for each in truth})
    assert [app.collect(key=day, rows_only=True).verdict for day in days] == ["listed"] * 2
    found = check_numbers(app.runtime(), [each.number for each in truth])
    assert [(a.number_as_registered, a.registry_status) for a in found] == [(t.number.strip(), t.status) for t in truth]
    assert requests_for(fsa, "card") == []
    assert Search(app.database, Filters(made_in="CN")).count() == 289
    changes = app.sql("SELECT * FROM changes ORDER BY ALL")
    assert [app.collect(key=day).verdict for day in days] == ["complete"] * 2
    assert (len(requests_for(fsa, "card")), app.sql("SELECT * FROM changes ORDER BY ALL")) == (994, changes)


@pytest.mark.slow
def test_a_day_of_3700_costs_a_request_for_42_documents_and_a_search_says_what_it_cannot_see(app, fsa):
    fsa.add_day("declaration", DAY, 3700)
    report = app.collect(rows_only=True)
    assert (report.verdict, report.row_count, report.stored_count) == ("listed", 3700, 0)
    assert len(fsa.log) <= 3700 / 42
    assert "3,700 other documents have no card yet" in Search(app.database, Filters(hs="09")).left_out()[0]


@pytest.mark.slow
def test_all_rows_come_before_any_old_card_and_cards_go_newest_first(app, fsa):
    days = [DAY - timedelta(back) for back in range(3)]
    for day in days:
        for kind in Russia.kinds:
            fsa.add_day(kind, day, 2)
    switch_on(app.settings, app.database, Russia, days[-1], change(app))
    done = []
    while tasks := [task for task in plan(app.database, Russia, app.clock()) if task.partition.key <= str(DAY)]:
        at = tasks[0].partition
        done.append((tasks[0].why, tasks[0].rows_only, at.key))
        app.collect("ru", at.kind, at.key, rows_only=tasks[0].rows_only)
        if len(done) == 6:
            lines = " ".join(source_state(app.database, Russia, app.clock()).catch_up.lines(3, app.clock()))
            assert "Rows" in lines and "Cards" in lines
    keys = [str(day) for day in days for _ in Russia.kinds]
    assert done == [(Why.CATCH_UP, True, key) for key in keys] + [(Why.CARDS, False, key) for key in keys]


def test_a_plan_is_estimated_from_a_typical_day_and_then_from_the_known_ones(app, fsa):
    wanted = [Partition("ru", Russia.kinds[0], str(date(2025, 1, day))) for day in range(1, 11)]
    assert estimate(Russia, wanted, {}).card_requests == 27_000
    for back in range(7):
        fsa.add_day("declaration", DAY - timedelta(back), 5)
        app.collect(key=DAY - timedelta(back), rows_only=True)
    assert estimate(Russia, wanted, verdicts.current(app.database, "ru")).card_requests == 50
