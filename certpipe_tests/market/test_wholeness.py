"""What the views and the report claim of a month in which one register is whole and another is not."""

import re
from datetime import date
from zipfile import ZipFile

import openpyxl
import pytest

from certpipe.model.document import Party
from certpipe.query.market.pages import Market
from certpipe.query.market.report import write_report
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
