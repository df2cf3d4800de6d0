"""A build of the months that changed, against one from nothing."""

from datetime import date, timedelta
from random import Random

import pytest

from certpipe.market import build
from certpipe.model.document import Party, Status
from certpipe.store.records import remembered
from certpipe.store.tables import TABLES, Role
from certpipe_tests.support.stock import record, stock, today

VIEWS = ("market_size", "body_market_share", "body_production_share", "client_moves", "body_risk", "renewal_leads")


def document(serial, rng, month):
    firm = rng.randrange(6)
    return record(
        serial,
        registered_on=date(2024, month, rng.randint(1, 28)),
        valid_until=today() + timedelta(rng.choice((-5, 30, 900))),
        status=rng.choice((Status.ACTIVE, Status.ACTIVE, Status.SUSPENDED)),
        body_code=f"RA.RU.11АБ0{rng.randrange(4)}",
        applicant=Party(name=f"ООО «Фирма {firm}»", country="RU"),
    )


@pytest.mark.parametrize("large_from", [1, 1000])
def test_only_the_months_that_changed_are_built_and_the_views_equal_a_build_from_nothing(app, monkeypatch, large_from):
    monkeypatch.setattr(remembered, "WORTH_KEEPING", large_from)
    rng = Random(1)
    stock(app, *(document(n, rng, 1 + n % 6) for n in range(30)))
    assert len(build.refresh(app.database)) == 6
    stock(app, document(30, rng, 2), document(31, rng, 8), document(4, rng, 2))  # the last one leaves May
    assert build.refresh(app.database) == [date(2024, month, 1) for month in (2, 5, 8)]

    def shown():
        return {view: sorted(map(repr, app.database.rows(f"SELECT * FROM {view}"))) for view in VIEWS}

    step_by_step = shown()
    for table in (name for name, table in TABLES.items() if table.role is Role.MARKET):
        app.database.execute(f"TRUNCATE TABLE {table}")
    build.refresh(app.database)
    assert step_by_step == shown()
    assert all(step_by_step.values())


def test_a_company_s_moves_do_not_hang_on_another_company_s_documents(app):
    def issued(serial, firm, body, **more):
        applicant = Party(name=f"ООО «Фирма {firm}»", country="RU")
        return record(serial, registered_on=date(2024, serial, 1), body_code=body, applicant=applicant, **more)

    def moves():
        build.refresh(app.database)
        return app.database.value("SELECT count() FROM client_moves")

    stock(app, issued(1, "А", "RA.RU.11АБ01"), issued(2, "Б", "RA.RU.11АБ01"), issued(3, "Б", "RA.RU.11АБ02"))
    assert moves() == 1
    last = app.database.value("SELECT number FROM documents WHERE body_code = 'RA.RU.11АБ02'")
    stock(app, issued(1, "А", "RA.RU.11АБ01", replaced_by=last))
    app.database.execute("TRUNCATE TABLE market_builds")
    assert moves() == 1
    for typed in (last, "RU D-CN.PA01.B.00003/24"):
        stock(app, issued(2, "Б", "RA.RU.11АБ01", replaced_by=typed))
        assert moves() == 0


def test_a_partition_that_is_mostly_left_behind_is_built_again_and_erasure_leaves_nothing_behind(app, monkeypatch):
    def held():
        return app.database.value("SELECT count() FROM built_documents")

    rng = Random(1)
    stock(app, *(document(n, rng, month) for n, month in enumerate((1, 2, 3, 3, 3))))
    build.refresh(app.database)
    monkeypatch.setattr(build, "_WORTH_FREEING", 0)
    stock(app, document(5, rng, 1))
    assert (build.refresh(app.database), held()) == ([date(2024, 1, 1)], 7)
    build.forget(app.database)
    assert held() == len(app.ids("market_documents")) == 6
    stock(app, document(6, rng, 3))
    assert build.refresh(app.database) == [date(2024, month, 1) for month in (2, 3)]


def test_a_term_lapses_at_its_country_s_midnight_and_a_suspension_never(app):
    last = {"valid_until": date(2098, 3, 1)}
    made = record(1, **last), record(2, country="KG", **last), record(3, status=Status.SUSPENDED, **last)
    stock(app, *made, record(4, valid_until=date(1960, 1, 1)), record(5, valid_until=None))
    app.build_market()
    rows = app.database.rows("SELECT toString(lapses_at), verdict FROM market_documents ORDER BY source_id")
    assert list(map(tuple, rows)) == [
        ("2098-03-01 21:00:00", "valid"),
        ("2098-03-01 18:00:00", "valid"),
        ("2106-02-07 06:28:15", "suspended"),
        ("1970-01-01 00:00:00", "expired"),
        ("2106-02-07 06:28:15", "valid"),
    ]
