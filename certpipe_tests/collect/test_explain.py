"""The proof that a walk leaves, and what the next walk takes from it."""

from datetime import date, timedelta

import pytest

from certpipe.cli.arguments import day_range
from certpipe.model.errors import UsageError
from certpipe.operations import accredited
from certpipe.query.explain import explain
from certpipe.simulator import Capped, Deaf
from certpipe.sources.ru import Russia
from certpipe_tests.support.harness import DAY, requests_for


def test_it_shows_each_query_and_why_they_prove_the_list_or_what_is_lacking(app, fsa):
    fsa.add_day("certificate", DAY, 8)
    with pytest.raises(UsageError, match="no collected partition"):
        explain(app.database, Russia, str(DAY), Russia.kinds)
    app.collect(kind="certificate", rows_only=True)
    (proved,) = explain(app.database, Russia, str(DAY), Russia.kinds)
    assert [line[1:5] for line in proved.lines] == [
        ["the whole list, newest first", 1, 8, 8],
        ["the whole list, from its other end", 1, 8, 8],
    ]
    assert "counts 8 rows" in proved.why[0] and "| 1 | the whole list, newest first |" in proved.markdown()

    fsa.lies += [Capped(rows=5), Deaf(to=["order", "number", "type"])]
    fsa.until_healed(ignored_filters={"endDate"})
    app.collect(kind="certificate", rows_only=True)
    (doubted,) = explain(app.database, Russia, str(DAY), Russia.kinds)
    assert "cause: may-be-cut" in doubted.why[0] and "its filter was ignored" in doubted.markdown()


@pytest.mark.thorough
def test_a_day_starts_from_the_slicing_that_the_day_before_needed(app, fsa):
    fsa.switches.max_pages, fsa.switches.max_page_size = 2, 10
    unsliced = []
    for day in (DAY - timedelta(1), DAY):
        fsa.add_day("declaration", day, 50)
        fsa.log.clear()
        assert app.collect(key=day, rows_only=True).verdict == "listed"
        bodies = [entry.request.body for entry in requests_for(fsa, "listing")]
        unsliced.append(any(b'"idApplicantType":[]' in body and b'"columnsSearch":[]' in body for body in bodies))
    assert unsliced == [True, False]


def test_a_day_before_2015_can_be_collected_once_the_first_day_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("CERTPIPE_HOME", str(tmp_path))
    with pytest.raises(UsageError, match="set CERTPIPE_RU__FIRST_DAY=2014-01-09"):
        day_range(Russia, "2014-01-09", None, DAY)
    monkeypatch.setenv("CERTPIPE_RU__FIRST_DAY", "2014-01-01")
    assert day_range(Russia, "2014-01-09", None, DAY) == (date(2014, 1, 9),) * 2


def test_an_accredited_body_with_no_region_is_found_by_its_number(app, fsa):
    app.configure("ru", max_pages=1)
    fsa.switches.max_pages = 1
    for serial in range(260):
        lost = serial in (130, 131)
        fsa.accredited.set(
            f"RA.RU.{11 if serial == 130 else 21}Я{'АБВ'[serial // 100]}{serial % 100:02}", has_region=not lost
        )
    assert accredited.collect(app.runtime()) == 1
