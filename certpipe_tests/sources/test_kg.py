from datetime import date

import orjson
import pytest

from certpipe.model.errors import Junk, Unreadable, UsageError
from certpipe.model.fetch import Blocked, Reply, Transient, Unrecognised
from certpipe.sources.kg import Kyrgyzstan, pages
from certpipe.sources.kg.parser import parse

FORM = '<form id="parameters-form"></form>'
ROW = {
    "Регистрационный номер": "ЕАЭС KG 417/043.TR.02.00412",
    "Статус сертификата": "Продлен",
    "Код ТН ВЭД": "0201100001, 8428 90 800 0",
    "Сведения о продукции": "Тесто слоёное",
    "Изготовитель": "Example Gida A.S.",
    "Заявитель": "ОсОО «Пример»",
    "Дата начала действия": "3 май 2025",
    "Дата окончания действия": "-",
}


def reply(content, status=200):
    return Reply(status, {}, f"<html><body><table><tr><td>{content}</td></tr></table></body></html>".encode())


def table(*lines):
    return "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in line)}</tr>" for line in lines)


def card(*lines):
    return reply(f"<table>{table(*lines)}</table>").body


def captured(captures, name):
    (hit,) = pages.read_search(Reply(200, {}, (captures / "kg" / name).read_bytes()))
    return hit.row.source_id, parse(hit.row.source_id, hit.row.raw, b"")


def test_the_captured_certificate_is_read(captures):
    source_id, found = captured(captures, "certificate_hit.html")
    assert (found.number, found.status, found.body_code) == ("ЕАЭС KG417/016.RU.02.04561", "active", "016")
    assert (found.registered_on, found.valid_until) == (date(2026, 7, 1), date(2031, 6, 30))
    assert (found.hs_codes, found.manufacturer.country, found.unread_fields) == (["8481807900"], "RU", [])
    assert found.applicant.name == found.manufacturer.name
    assert found.applicant.name.endswith('ПРЕДПРИЯТИЕ "СМД"')
    assert (len(found.applicant.ogrn), found.url) == (13, f"https://swis.trade.kg/Doc/{source_id}")
    assert len(found.product) > 6000


def test_the_captured_declaration_is_read(captures):
    source_id, found = captured(captures, "declaration_hit.html")
    assert source_id == "1ce21ede-10e2-4fcc-a41b-bcd6158e7ad7"
    assert (found.number, found.status, found.body_code) == ("ЕАЭС KG417/18.Д.0000338", "terminated", "018")
    assert (found.registered_on, found.valid_until) == (date(2025, 6, 17), date(2026, 6, 17))
    assert (found.hs_codes, found.manufacturer.country) == (["1905100000"], "")


def test_the_captured_form_is_a_miss_names_43_bodies_and_is_no_card(captures):
    form = Reply(200, {}, (captures / "kg" / "certificate_form.html").read_bytes())
    assert (pages.read_search(form), len(pages.read_agencies(form))) == ([], 43)
    with pytest.raises(Unrecognised):
        pages.read_card(form)


@pytest.mark.parametrize(
    ("page", "error"),
    [
        (reply("Ведутся работы"), Unrecognised),
        (reply("Not Found", 404), Unrecognised),
        (reply(FORM, 503), Transient),
        (reply('<div class="g-recaptcha"></div>'), Blocked),
        (Reply(200, {}, f"<html><body>{FORM}<div".encode()), Unrecognised),
        (reply(f"{FORM}<table id=other>{table(['<a href=/Doc/1>1</a>'])}</table>"), Unrecognised),
        (reply(f"{FORM}<table id=reportTable>{table(['Номер', 'Статус'])}</table>"), Unrecognised),
        (reply(f"{FORM}<table id=reportTable>{table(ROW, ROW.values())}</table>"), Unrecognised),
    ],
)
def test_a_strange_page_is_never_a_miss(page, error):
    with pytest.raises(error):
        pages.read_search(page)


def test_columns_are_found_by_heading_and_a_rows_place_does_not_change_it():
    def row(place):
        lines = [["Показать документ", *reversed(ROW), "№"], ["<a href=/Doc/a-1>*</a>", *reversed(ROW.values()), place]]
        (hit,) = pages.read_search(reply(f"{FORM}<table id=reportTable>{table(*lines, ['1 2 3'])}</table>"))
        return hit.row

    assert row(1) == row(7)
    assert (row(1).source_id, orjson.loads(row(1).raw)) == ("a-1", ROW)


def test_a_card_is_told_from_a_denial_and_from_a_notice():
    assert (pages.read_card(reply("", 404)), pages.read_card(reply("Документ не найден"))) == (None, None)
    assert pages.read_card(reply(f"<p>{ROW['Регистрационный номер']}</p>"))
    with pytest.raises(Unrecognised):
        pages.read_card(reply("Ведутся работы"))


def test_a_card_with_other_labels_loses_nothing_of_the_row_and_still_gives_the_status():
    found = parse("a", orjson.dumps(ROW), card(["Состояние", "Прекращён"], ["Нормы", "см. ТР ТС 021/2011"]))
    assert (found.number, found.status, found.product) == (ROW["Регистрационный номер"], "terminated", "Тесто слоёное")
    assert (found.registered_on, found.valid_until) == (date(2025, 5, 3), None)
    assert (found.hs_codes, found.regulations) == (["0201100001", "8428908000"], ["ТР ТС 021/2011"])
    assert (found.manufacturer.country, found.unread_fields) == ("TR", ["нормы", "состояние"])


@pytest.mark.parametrize(
    ("in_row", "lines", "doubted"),
    [
        ("-", [["Годен по", "3 мая 2030"]], True),
        ("", [["Срок"], ["По", "03.05.2030"]], True),
        ("03.05.2030", [["Годен по", "03.05.2030"]], False),
        ("-", [["Дата окончания действия", ""], ["Годен по", "03.05.2030"]], True),
        ("-", [["Дата окончания действия", "бессрочно"], ["Дата оплаты", "03.05.2025"]], False),
        ("-", [["Дата регистрации", "03.05.2025"], ["Код", "00000000000017"]], False),
    ],
)
def test_an_end_date_under_a_new_label_is_not_taken_for_no_end(in_row, lines, doubted):
    row = orjson.dumps(ROW | {"Дата окончания действия": in_row})
    warnings = parse("a", row, card(["Признак действия", "Действует"], *lines)).warnings
    assert [each.startswith("unreadable date in end date") for each in warnings] == [True] * doubted


def test_a_card_overrules_an_old_rows_applicant_and_first_day_but_not_its_wording():
    def read(name, day):
        lines = [["Дата начала действия", day], ["Дата регистрации", "01.05.2025"], ["Заявитель"]]
        found = parse("a", orjson.dumps(ROW), card(*lines, ["Полное наименование", name]))
        return found.applicant.name, found.registered_on

    assert read("Общество с ограниченной ответственностью «Пример»", "03.05.2025") == (
        "ОсОО «Пример»",
        date(2025, 5, 3),
    )
    assert read("ОсОО «Другое дело»", "10.06.2025") == ("ОсОО «Другое дело»", date(2025, 6, 10))


def test_an_unknown_status_is_kept_and_flagged():
    found = parse("a", orjson.dumps(ROW), card(["Признак действия", "Не действует"]))
    assert (found.status, found.status_raw) == ("unknown", "Не действует")
    assert found.warnings == ["unknown status 'Не действует'"]


def test_a_strange_card_without_its_row_is_unreadable():
    with pytest.raises(Unreadable):
        parse("a", b"", card(["Состояние", "Действует"]))


def test_placeholders_are_junk_and_a_company_called_test_is_not():
    def with_names(*names):
        changed = dict(zip(("Заявитель", "Изготовитель", "Сведения о продукции"), names, strict=True))
        return parse("a", orjson.dumps(ROW | changed), b"")

    for names in (("тест", "Test 1", "Обувь"), ("", "-", ""), ("111", "ааа", "")):
        with pytest.raises(Junk):
            with_names(*names)
    assert with_names("Тест", "", "Тест-полоски").product == "Тест-полоски"


def test_a_body_is_named_in_any_usual_way():
    typed = ["46", "046", "46.0", "KG417/046", "kg 417/КЦА.ОСП.046", "ЕАЭС KG417/46.Д.0000412"]
    assert {Kyrgyzstan.body_code(each) for each in typed} == {"046"}
    with pytest.raises(UsageError):
        Kyrgyzstan.body_code("4600")


def test_a_spelling_gives_the_next_number_as_the_body_writes_it():
    numbering = Kyrgyzstan.numbering
    shown = numbering.place("ЕАЭС KG 417/КЦА.ОСП.025.cn.02.00999.")
    assert shown.spelling.number(shown.serial + 1, "DE") == "ЕАЭС KG 417/КЦА.ОСП.025.DE.02.01000."
    assert numbering.typed("EAEU_KG417_049.D.6245").spelling.number(6246) == "ЕАЭС KG417/049.Д.0006246"
    garbled = numbering.place("KG417/049.CHN.00412")
    assert (garbled.body, garbled.serial, garbled.spelling) == ("049", 412, "")
