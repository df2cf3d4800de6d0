"""A build that is weeks old, as a user who may only read can meet it, answers as one of today would."""

import re
from contextlib import contextmanager
from datetime import timedelta

import pytest

from certpipe.market import build
from certpipe.model.document import Party, Production, Status
from certpipe.query.market.pages import Market
from certpipe.query.market.selection import Selection
from certpipe.store.engine import database as engine
from certpipe.store.migrate import MIGRATIONS, run_step
from certpipe_tests.support.stock import record, stock, today


@contextmanager
def days_ago(app, days):
    """Sets back the clock of each statement, and of the views."""

    def make_views():
        for file in sorted(MIGRATIONS.parent.glob("views/*.sql")):
            run_step(app.database, file)

    def earlier(sql, parameters, bound=engine._bound):
        clock = r"today\(\)|yesterday\(\)|now\((?:'UTC')?\)"
        return bound(re.sub(clock, rf"(\g<0> - toIntervalDay({days}))", sql), parameters)

    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(engine, "_bound", earlier)
            make_views()
            yield
    finally:
        make_views()


def serial(key, firm, age, left, **more):
    usual = {"production": Production.SERIAL, "hs_codes": ["8509400000"], "manufacturer": Party(name="Acme Ltd")}
    term = {"registered_on": today() - timedelta(age), "valid_until": today() + timedelta(left)}
    return record(key, applicant=Party(name=f"ООО «{firm}»", country="RU"), **usual | term | more)


@pytest.mark.parametrize("age", [0, 40])
def test_renewals_and_leads_do_not_hang_on_the_day_of_the_build(app, age):
    stock(
        app,
        serial(1, "Одна", 900, 80),
        *(serial(2, "Продлила", 900, 80), serial(3, "Продлила", 50, 900)),
        *(serial(4, "Давно", 900, 10), serial(5, "Давно", 200, 900)),
        *(serial(6, "Ненадолго", 900, 10), serial(7, "Ненадолго", 50, 70)),
        *(serial(8, "Дважды", 900, 10), serial(9, "Дважды", 100, 900), serial(10, "Дважды", 50, 70)),
        *(serial(11, "Неясно", 900, 80), serial(12, "Неясно", 50, 900, hs_codes=[])),
        serial(13, "Партия", 900, 80, production=Production.BATCH),
    )
    with days_ago(app, age):
        app.build_market()
    leads = Market(app.database, "en", today()).clients.leads(Selection(), "", 10)
    assert {name.text[5:-1]: (ending.value, renewal) for name, ending, *_, renewal in leads.rows} == {
        "Одна": (1, "none seen"),
        "Давно": (1, "none seen"),
        "Ненадолго": (2, "none seen"),
        "Дважды": (1, "none seen"),
        "Неясно": (1, "cannot be known"),
    }
    renewed = dict(app.database.rows("SELECT toUInt8(source_id), likely_renewed FROM expiring_documents"))
    assert renewed == dict.fromkeys((1, 4, 6, 7, 10, 13), False) | {2: True, 8: True, 11: None}


def test_verdicts_follow_the_terms_that_end_after_a_month_was_built(app):
    stock(
        app,
        serial(1, "Истёк", 900, -10),
        serial(2, "В архиве", 900, -10, status=Status.ARCHIVED),
        serial(3, "Спорный", 500, 900, collected={"earliest_end": today() - timedelta(10)}),
    )

    def verdicts(view):
        return [each for (each,) in app.database.rows(f"SELECT toString(verdict) FROM {view} ORDER BY source_id")]

    with days_ago(app, 40):
        app.build_market()
        assert verdicts("market_documents") == ["valid", "terminated", "valid"]
    assert verdicts("market_documents")[:2] == ["expired", "expired"]
    app.build_market()
    assert verdicts("market_documents") == verdicts("validity") == ["expired", "expired", "ambiguous"]


def test_a_month_is_built_again_until_the_terms_of_its_documents_have_begun(app):
    stock(app, serial(1, "Ранняя", 900, 80), serial(2, "Поздняя", 10, 900))
    with days_ago(app, 20):
        app.build_market()
    assert build.refresh(app.database) == [(today() - timedelta(10)).replace(day=1)]
