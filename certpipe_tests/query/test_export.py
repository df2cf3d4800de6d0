from datetime import date, timedelta

import openpyxl
import polars as pl
import pytest

from certpipe.model.document import Party
from certpipe.model.errors import CertpipeError, StoreError
from certpipe.query.export import export
from certpipe.query.filters import Filters
from certpipe.tabular import sheets
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.stock import FAR, SEEN, csv_rows, link, number, record, stock

FORMULAS = ["=1+1", "+7(1)", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}"]


def exported(app, path, language="en", **typed):
    return export(app.database, Filters.read(typed), path, language, app.clock())


def test_a_workbook_has_codes_as_text_dates_as_dates_and_links(app, tmp_path):
    person = Party(name="Луч", tax_id="0012", address="дом 1")
    stock(app, record(1, hs_codes=["0201100001", "09"], applicant=person, accepted_by="Подписант", country="KG"))
    assert exported(app, tmp_path / "a.xlsx", hs="02").count == 1
    documents, about = openpyxl.load_workbook(tmp_path / "a.xlsx")
    cells = {heading.value: cell for heading, cell in zip(*documents.rows, strict=True)}
    values = {name: cell.value for name, cell in cells.items()}
    assert (values["number"], values["applicant_tax_id"], values["hs_codes"]) == (number(1), "0012", "0201100001, 09")
    assert (values["valid_until"].date(), values["last_seen"]) == (FAR, SEEN.replace(tzinfo=None))
    assert (values["verdict"], values["status_in_russia"]) == ("valid", "no public source")
    assert cells["url"].hyperlink.target == link(1)
    assert not {"дом 1", "Подписант"} & set(values.values())
    assert ("hs", "02") in [row[:2] for row in about.values]


def test_no_cell_becomes_a_formula_or_a_script_link(app, tmp_path):
    stock(app, *(record(n, product=text, url="javascript:alert(1)") for n, text in enumerate(FORMULAS)))
    exported(app, tmp_path / "a.xlsx")
    exported(app, tmp_path / "a.csv", "ru")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["N"][1:]] == [(text, "s") for text in FORMULAS]
    assert not any(cell.hyperlink for row in sheet.rows for cell in row)
    products = [row[13] for row in csv_rows(tmp_path / "a.csv")]
    assert products == ["Продукция", *(f"'{text}" for text in FORMULAS[:-1]), "{=1}"]


def test_excels_limits_are_reported_and_lose_no_row(app, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "EXCEL_ROWS", 4)
    monkeypatch.setattr(sheets, "EXCEL_LINKS", 2)
    stock(app, record(0, product="я" * 40_000), *map(record, range(1, 5)))
    notes = exported(app, tmp_path / "a.xlsx").notes
    assert [note.split()[0] for note in notes] == ["Cells", "Excel", "A"]
    first, second, about = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [cell.value for cell in first["A"] + second["A"]] == [
        *("number", *map(number, range(3))),
        *("number", number(3), number(4)),
    ]
    assert len(first["N2"].value) == 32_767
    assert set(notes) < {cell.value for cell in about["A"]}
    assert "Rows beyond them: 2" in "".join(exported(app, tmp_path / "a.csv").notes)
    assert len(csv_rows(tmp_path / "a.csv")[1][13]) == 40_000


def test_days_that_are_not_complete_are_listed(app, fsa, tmp_path):
    fsa.add_day("declaration", DAY, 3)
    app.collect()
    app.collect(key=app.clock().date())
    typed = {"kind": "declaration", "registered_from": str(DAY - timedelta(2)), "registered_to": "2030-01-01"}
    assert exported(app, tmp_path / "a.xlsx", **typed).count == 3
    about = list(openpyxl.load_workbook(tmp_path / "a.xlsx")["About"].values)
    assert [row[2:4] for row in about if row[0] == "ru"] == [
        ("2026-10-04 to 2026-10-05", "not collected"),
        ("2026-10-07 to 2026-10-08", "not collected"),
        ("2026-10-09", "open"),
    ]


def test_a_result_that_breaks_off_leaves_the_earlier_file(app, tmp_path, monkeypatch):
    monkeypatch.setattr(app.database, "stream", lambda *_, **__: iter([b"Code: 241. Memory limit exceeded\n"]))
    folder = tmp_path / "out"
    folder.mkdir()
    for name in ("a.xlsx", "a.csv", "a.parquet"):
        (folder / name).write_text("earlier")
        with pytest.raises(StoreError, match="broke off"):
            exported(app, folder / name)
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"] * 3
    with pytest.raises(CertpipeError, match=r"Cannot write .*a\.csv: No such file"):
        exported(app, tmp_path / "none" / "a.csv")


def test_the_command_writes_parquet_with_real_types(app):
    stock(app, record(1, hs_codes=["0201"]), record(2, registered_on=date(2023, 1, 1)))
    done = app.run("export", "--out", "a.parquet", "--from", "2024-01-01")
    assert (done.returncode, done.stdout) == (0, "Wrote 1 document to a.parquet.\n"), done.stderr
    columns = pl.read_parquet(app.home / "a.parquet").select("number", "valid_until", "hs_codes", "last_seen", "kind")
    assert columns.rows() == [(number(1), FAR, ["0201"], SEEN, "declaration")]
    assert app.run("export", "--out", "a.pdf").returncode == 2
