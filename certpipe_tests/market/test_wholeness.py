"""What the views and the report claim of a month in which one register is whole and another is not."""

import re
from datetime import date
from zipfile import ZipFile

import openpyxl
import pytest

from certpipe.model.document import Party
from certpipe.operations import market
from certpipe.query.market.pages import Market
from certpipe.query.market.report import write_report
from certpipe.simulator import Belgiss
from certpipe_tests.support.imports import MAP, load, table
from certpipe_tests.support.stock import record, stock, today

MARCH, BODY = date(2024, 3, 1), "RA.RU.11АБ01"


@pytest.fixture
def certified(app):
    """One certificate, in a March that is whole."""
    stock(app, record(1, body_code=BODY, manufacturer=Party(name="Acme", country="CN")), kind="certificate")
    app.database.execute(
        "INSERT INTO verdicts (source, kind, partition_key, checked_at, verdict, basis) SELECT 'ru', 'certificate', "
        "toString(toDate('2024-03-01') + number), now(), 'complete', 'complete' FROM numbers(31)"
    )
    app.build_market()
    return app


def test_origins_are_not_whole_while_they_count_a_register_that_was_never_collected(certified):
    def whole():
        return {each for (each,) in certified.database.rows("SELECT month_complete FROM origin_trends")}

    assert whole() == {True}
    stock(certified, record(2))
    certified.build_market()
    assert whole() == {False}


def test_the_report_judges_each_register_by_itself_and_hatches_what_is_not_whole(certified, tmp_path):
    stock(certified, record(2), record(3), record(4))
    certified.build_market()
    write_report(Market(certified.database, "en", today()), MARCH, path := tmp_path / "march.xlsx", BODY)
    book = openpyxl.load_workbook(path)
    for sheet in ("Main figures", "Its share", "Bodies"):
        text = repr(list(book[sheet].values))
        assert re.findall(r"(\d+)% of the documents name a body", text) == ["100"] * (sheet == "Main figures")
        assert "Most documents lack" not in text
    with ZipFile(path) as parts:  # by month, bodies, origins
        assert [b"pattFill" in parts.read(f"xl/charts/chart{n}.xml") for n in (1, 2, 3)] == [True, False, True]


def test_a_verdict_that_a_killed_walk_has_left_reaches_the_tables_within_five_minutes(certified):
    def whole():
        market.prepare(certified.runtime())
        return certified.database.value("SELECT month_complete FROM market_size")

    certified.database.execute(
        "INSERT INTO verdicts (source, kind, partition_key, verdict, sequence) "
        "VALUES ('ru', 'certificate', '2024-03-05', 'unverified', 1)"
    )
    assert whole()
    certified.database.execute(
        "INSERT INTO market_builds SELECT * REPLACE (built_at - 301 AS built_at, sequence + 1 AS sequence) "
        "FROM (SELECT * FROM market_builds FINAL)"
    )
    assert not whole()


def test_a_month_is_not_whole_while_it_holds_an_id_of_a_body_that_was_never_walked(app):
    def whole():
        app.build_market()
        return dict(app.database.rows("SELECT month, min(month_complete) FROM market_size GROUP BY month"))

    belgiss, april = app.serve(Belgiss(now=app.clock)), date(2024, 4, 1)
    for month in (MARCH, april):
        belgiss.add("002", "declaration", 3, day=month)
    for key in ("_other", "002"):
        app.collect("by", "declaration", key)
    assert whole() == {MARCH: True, april: True}
    (source_id,) = belgiss.add("077", "declaration", 1, day=april)
    line = table((source_id, belgiss.snapshot()[source_id].number, "ok", april, "", ""))
    load(app, line, by=MAP.replace("source: ru", "source: by"))
    assert whole() == {MARCH: True, april: False}
