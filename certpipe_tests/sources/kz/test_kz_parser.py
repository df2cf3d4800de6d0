from datetime import date

import orjson
import pytest

from certpipe.model.document import Kind, Status
from certpipe.model.errors import SettingsError, Unreadable
from certpipe.model.source import Dictionary
from certpipe.settings import Settings
from certpipe.sources.kz import Kazakhstan
from certpipe.sources.kz.protocol import EXTRA_REGISTERS, MAIN_REGISTERS
from certpipe.sources.kz.vocabulary import accreditation_in, status_of

NUMBER = "ЕАЭС KZ.7500101.01.01.00017"


def source(**settings):
    return Settings.of({f"CERTPIPE_KZ__{k.upper()}": str(v) for k, v in settings.items()}).source(Kazakhstan)


def parse(*components, row=None, using=None, **values):
    data = [*components, *({"id": i, "value": v} for i, v in ({"textbox_certificate_number": NUMBER} | values).items())]
    listed = orjson.dumps({"fieldValue": row}) if row else b""
    return (using or source()).parse(Kind.CERTIFICATE, "id", listed, orjson.dumps({"data": data}), Dictionary())


@pytest.mark.parametrize(
    "cell",
    [
        {"value": "03.02.2025"},
        {"value": "2025-02-03 00:00:00"},
        {"value": "3 февраля 2025 г."},
        {"value": "02/03/25", "key": "2025-02-03 00:00:00"},
    ],
)
def test_mixed_date_formats_give_one_date(cell):
    assert parse({"id": "date_registration"} | cell).registered_on == date(2025, 2, 3)


@pytest.mark.parametrize("cell", [{"value": "03.02.2031"}, {"value": "02/03/31", "key": "2031-02-03 00:00:00"}])
def test_an_end_date_under_a_new_id_is_not_taken_for_no_end(cell):
    for old in ({}, {"date_validity": ""}, {"date_validity": "-"}):
        assert parse({"id": "q1"} | cell, **old).warnings == ["unreadable date in end date: it may now be called 'q1'"]


def test_other_unread_fields_raise_no_doubt_of_the_end():
    assert parse(q1="Заявка от 03.02.2025", q2="87000000000", date_issue="03.02.2025").warnings == []
    assert parse(date_validity="бессрочно", q1="03.02.2025").warnings == []
    act = orjson.dumps({"data": [{"id": "counter_act", "value": "1"}, {"id": "q1", "value": "03.02.2025"}]})
    assert source().parse(Kind.IDENTIFICATION_ACT, "id", b"", act, Dictionary()).warnings == []


def test_an_unreadable_date_is_flagged():
    document = parse(date_validity="02/03/25")
    assert (document.valid_until, document.warnings) == (None, ["unreadable date in end date: '02/03/25'"])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("990140000017", ("990140000017", "bin", "")),
        ("991301300000", ("991301300000", "iin", "")),
        ("00001234", ("", "", "00001234")),
    ],
)
def test_bin_iin_and_okpo_are_told_apart(value, expected):
    applicant = parse(textbox_bin=value).applicant
    assert (applicant.tax_id, applicant.tax_id_type, applicant.okpo) == expected


def test_unknown_ids_are_read_by_label_caption_or_name_and_still_reported():
    cited = "ТР ТС 021/2011 «О безопасности», ст. 7; ГОСТ 0000-00, п. 1,2"
    goods = [{"id": f"textbox_tnved-b{row}", "value": code} for row, code in enumerate(["0401 10 100 0", "2202"], 1)]
    document = parse(
        {"id": "a1", "label": "Нормативные документы", "value": cited},
        {"id": "l1", "type": "label", "label": "Страна изготовителя:"},
        {"id": "a2", "value": "КИТАЙ", "key": "4"},
        {"id": "a3", "label": "Телефон заявителя", "value": "000"},
        {"id": "goods", "data": goods},
    )
    assert (document.regulations, document.standards) == (["ТР ТС 021/2011"], [cited])
    assert (document.manufacturer.country, document.applicant.name) == ("CN", "")
    assert document.hs_codes == ["0401101000", "2202"]
    assert document.unread_fields == ["a1", "a2", "a3", "textbox_tnved"]


def test_the_row_fills_what_the_card_lacks_and_the_card_outranks_it():
    document = parse(row={"listbox_status": "Действует", "textarea_pro_name": "Чай"}, listbox_status="Прекращён")
    assert (document.status, document.product) == (Status.TERMINATED, "Чай")


@pytest.mark.parametrize("card", [b'{"data": [{"id": "q", "value": "w"}]}', b'{"uuid": "1"}', b"[]", b"<html>"])
def test_a_card_of_another_shape_is_no_half_empty_record(card):
    with pytest.raises(Unreadable):
        source().parse(Kind.CERTIFICATE, "id", b"", card, Dictionary())


def test_status_words_are_not_confused():
    words = ["Действует", "Не действует", "Жарамды", "Жарамсыз", "Тоқтатыла тұрған", "Тоқтатылған", "Иное"]
    expected = ["active", "invalid", "active", "invalid", "suspended", "terminated", "unknown"]
    assert list(map(status_of, words)) == expected
    in_force = ("Документ выдан", "Действует / Әрекет етеді", "Действие возобновлено", "Действителен до 01.03.2030")
    assert set(map(status_of, in_force)) == {"active"}
    unclear = ("Действует частично", "Выдано предписание", "Действие ограничено", "Продление", "Validation pending")
    assert set(map(status_of, unclear)) == {"unknown"}


def test_a_map_in_json_moves_ids_and_names_statuses(tmp_path):
    (tmp_path / "map").write_text('{"manufacturer_name": "textbox_name", "statuses": {"В силе": "active"}}')
    document = parse(using=source(field_map=tmp_path / "map"), textbox_name="Завод", listbox_status="в силе")
    assert (document.manufacturer.name, document.applicant.name, document.status) == ("Завод", "", Status.ACTIVE)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "No such file"),
        ("a: [", "line 1"),
        ("- a", "name: value"),
        ("number:", "field id"),
        ("statuses: {a: b}", "active"),
    ],
)
def test_a_wrong_map_is_explained(tmp_path, text, said):
    if text:
        (tmp_path / "map").write_text(text)
    with pytest.raises(SettingsError, match=said):
        source(token="Basic x", field_map=tmp_path / "map").require_settings()


def test_no_setting_can_name_a_register_of_applications():
    with pytest.raises(SettingsError, match="public registers"):
        source(extra_registers="registry_certification_conformity_porducts_eaeu")


def test_the_captured_menu_and_bodies_are_understood(captures):
    menu = (captures / "kz/registry_list_excerpt.json").read_text()
    assert [code for code in (*MAIN_REGISTERS.values(), *EXTRA_REGISTERS) if f'"{code}"' not in menu] == []
    codes = (captures / "kz/body_codes.txt").read_text().split()
    assert list(map(accreditation_in, codes)) == codes
