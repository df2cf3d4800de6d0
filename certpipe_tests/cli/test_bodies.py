import openpyxl
import pytest

from certpipe.model.errors import CertpipeError, UsageError
from certpipe.operations import bodies, body_list
from certpipe.simulator import Swis
from certpipe.sources import source_named
from certpipe.sources.kg import Kyrgyzstan
from certpipe_tests.support.kyrgyz import change, queries, start, views

RUSSIAN = """Органы на октябрь;;;;;;;
Страна;Код;Наименование;Вид;Активен;Начальный номер;Окно;Режим
KG;46;"ОсОО ""Пример; Юг""\";Декларация;да;6 245;30;
;;;;;;;
Кыргызстан;KG417/КЦА.ОСП.044;;;нет;ЕАЭС KG 417/044.CN.02.02191;;небрежный
BY;010.02;;сертификат;нет;;;
"""


def import_file(app, path):
    entries, warnings = body_list.read_entries(path, None)
    return [*warnings, *body_list.apply(app.database, entries, change(app))]


@pytest.mark.slow
def test_add_then_collect_is_all_that_it_takes_and_a_body_that_is_off_is_left_alone(app):
    swis = app.serve(Swis())
    swis.populate(2, declarations=3, certificates=0, irregular=False)
    start(app, swis.first_number("012", "declaration"))
    assert app.run("bodies", "add", "kg", "EAEU", "KG417/011.D.0000001").returncode == 0
    assert app.run("bodies", "set", "kg", "12", "--off").returncode == 0
    done = app.run("collect", "kg")
    assert done.returncode == 0, done.stderr
    assert (len(app.ids()), [query for query in queries(swis) if "/012" in query]) == (3, [])
    lines = [" ".join(line.split()) for line in app.run("bodies", "list").stdout.splitlines()]
    assert lines[2:] == [
        "kg 011 declaration on ЕАЭС KG417/011.Д.0000004 1 20 tidy 0",
        "kg 012 declaration off ЕАЭС KG 417/012.Д.0000001 1 20 tidy 0",
    ]


def test_a_russian_csv_is_imported_and_importing_again_rewinds_nothing(app, tmp_path):
    path = tmp_path / "bodies.csv"
    path.write_bytes(RUSSIAN.encode("cp1251"))
    assert import_file(app, path) == []
    assert [(v.name, v.enabled, v.next_number, v.look_ahead, v.sloppy) for v in views(app)] == [
        ("", False, "ЕАЭС KG 417/044.??.02.02191", 11, True),
        ('ОсОО "Пример; Юг"', True, "ЕАЭС KG417/046.Д.0006245", 30, False),
    ]
    assert [(v.code, v.enabled) for v in bodies.list_bodies(app.database, source_named("by"))] == [("010.02", False)]

    app.clock.advance(seconds=1)
    bodies.set_start(app.database, Kyrgyzstan, "46", "7000", change(app))
    before = views(app), app.sql("SELECT * FROM operator_changes ORDER BY ALL")
    import_file(app, path)
    assert (views(app), app.sql("SELECT * FROM operator_changes ORDER BY ALL")) == before
    assert views(app)[1].next_number == "ЕАЭС KG417/046.Д.0007000"


def test_a_workbook_with_numeric_cells_is_imported_and_a_row_with_no_start_is_reported(app, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Code", "Kind", "Active", "Start number"], [46, "certificate", True, 412], [47], ["Total", 2]):
        book.active.append(row)
    book.save(tmp_path / "bodies.xlsx")
    note, warning = import_file(app, tmp_path / "bodies.xlsx")
    assert "row 4 names no body" in note
    assert "row 3 was skipped. Body 047 has no documents yet" in warning
    assert [view.next_number for view in views(app)] == ["ЕАЭС KG417/046.??.02.00412"]


def test_a_merged_cell_speaks_for_each_row_and_a_count_of_the_rows_is_no_serial(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Номер", "Орган", None, "Активен"], [None, "Код", "Вид"], [1, 46, "дс", "нет"], [2, 47, "дс"]):
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "D1:D2", "D3:D4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "bodies.xlsx")
    entries, _ = body_list.read_entries(tmp_path / "bodies.xlsx", None)
    assert [(each.code, each.active, each.place) for each in entries] == [("046", False, None), ("047", False, None)]


def test_each_mistake_in_a_file_is_named_by_its_row(tmp_path):
    path = tmp_path / "bodies.csv"
    path.write_text("code,active,start number\n46,maybe,\n47,yes,ЕАЭС KG417/046.Д.0000001\n48,yes,12\n49,,\n")
    with pytest.raises(CertpipeError) as caught:
        body_list.read_entries(path, None)
    assert str(caught.value).splitlines() == [
        "Nothing was imported.",
        "bodies.csv, row 2: 'maybe' is not understood as `active`. Write yes or no.",
        "bodies.csv, row 3: 'ЕАЭС KG417/046.Д.0000001' is a declaration of body 046, and the row says otherwise.",
        "bodies.csv, row 4: the bare serial 12 needs a code and one kind beside it. Or give the whole number.",
    ]


def test_adding_more_numbers_of_a_body_only_widens_its_range(app):
    start(app, "KG417/046.Д.0000100", "KG417/046.Д.0000500", "KG417/046.Д.0000040")
    assert [(view.first_serial, view.next_number) for view in views(app)] == [(40, "ЕАЭС KG417/046.Д.0000040")]
    for number in ("ЕАЭС RU С-CN.АБ01.В.00412/23", "KG417/046.Д.0000000", "KG417/046.Д.9000000", "46"):
        with pytest.raises(UsageError):
            start(app, number)
    with pytest.raises(UsageError, match="of body 047"):
        bodies.set_start(app.database, Kyrgyzstan, "46", "KG417/047.Д.0000001", change(app))
