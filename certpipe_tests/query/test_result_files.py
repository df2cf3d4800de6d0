from datetime import datetime

import openpyxl
import polars as pl
import pytest

from certpipe.model.errors import StoreError
from certpipe.query.result_files import write_query

QUERY = """
    SELECT '0080715964' AS tax_id, toDate('2026-09-01') AS month, toDateTime64('2026-09-01 10:20:30.5', 3, 'UTC') AS at,
        toUInt64(12) AS count, 0.25 AS share, toUInt64(12345678901234567) AS long, ['0902', '8509'] AS codes,
        CAST(NULL AS Nullable(Date32)) AS never, '=1+1' AS formula, true AS whole, ('a', 1) AS pair"""


def test_each_type_reaches_excel_as_itself_and_text_stays_text(app, tmp_path):
    done = app.run("sql", QUERY, "--out", tmp_path / "result.xlsx")
    assert (done.returncode, done.stderr) == (0, "")
    names, row = openpyxl.load_workbook(tmp_path / "result.xlsx").active.iter_rows()
    assert [cell.value for cell in names][:3] == ["tax_id", "month", "at"]
    assert [cell.value for cell in row] == [
        *("0080715964", *map(datetime.fromisoformat, ("2026-09-01", "2026-09-01 10:20:30")), 12, 0.25),
        *("12345678901234567", "0902, 8509", None, "=1+1", True, "a, 1"),
    ]
    assert row[8].data_type == "s"


def test_a_number_too_long_for_excel_keeps_its_digits(app, tmp_path):
    long = "123456789012345678901234"
    query = f"SELECT toInt128('{long}'), toDecimal128('{long}.5', 1), toDecimal32(1.5, 1), 0.25, toInt128(7), [1, 2]"
    query += ", CAST((1, 0.5, 'a'), 'Tuple(n UInt8, share Float64, name String)')"
    write_query(app.database, query, tmp_path / "result.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "result.xlsx").active.values
    assert row == (long, f"{long}.5", 1.5, 0.25, 7, "1, 2", '{"n":1,"share":0.5,"name":"a"}')


def test_csv_and_parquet(app, tmp_path):
    for name in ("result.csv", "result.parquet"):
        write_query(app.database, QUERY, tmp_path / name)
    assert (tmp_path / "result.csv").read_text("utf-8-sig").splitlines()[1] == (
        "0080715964;01.09.2026;01.09.2026 10:20:30;12;0,25;12345678901234567;0902, 8509;;'=1+1;True;a, 1"
    )
    assert pl.read_parquet(tmp_path / "result.parquet").row(0, named=True)["codes"] == ["0902", "8509"]


@pytest.mark.parametrize("query", ["SHOW TABLES LIKE 'validity'", "describe (SELECT 1 AS validity)"])
def test_a_statement_that_is_no_select_is_written_too(app, tmp_path, query):
    write_query(app.database, query, tmp_path / "result.csv")
    assert [line.split(";")[0] for line in (tmp_path / "result.csv").read_text("utf-8-sig").split()] == [
        "name",
        "validity",
    ]


def test_no_row_gives_the_headings_and_half_a_letter_fails_nothing(app, tmp_path):
    path = tmp_path / "result.csv"
    write_query(app.database, "SELECT number, verdict FROM validity", path)
    assert path.read_text("utf-8-sig").splitlines() == ["number;verdict"]
    write_query(app.database, "SELECT left('чай', 3) AS cut", path)
    assert path.read_text("utf-8-sig").splitlines() == ["cut", "ч\ufffd"]


@pytest.mark.parametrize("query", ["SELECT throwIf(number = 200000) FROM numbers(300000)", "DROP VIEW validity"])
def test_a_query_that_fails_or_writes_leaves_the_earlier_file(app, tmp_path, query):
    path = tmp_path / "result.csv"
    path.write_text("earlier")
    with pytest.raises(StoreError):
        write_query(app.database, query, path)
    assert path.read_text() == "earlier"


def test_a_column_of_bare_nulls_reaches_parquet(app, tmp_path):
    write_query(app.database, "SELECT 1 AS a, NULL AS x", tmp_path / "result.parquet")
    assert pl.read_parquet(tmp_path / "result.parquet").rows() == [(1, None)]
