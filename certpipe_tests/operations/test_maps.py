import pytest
import yaml

from certpipe.operations.maps import proposed_map

OTHERS = ["№", "№ п/п", "Номер бланка", "Номер таможенной декларации", "Статус заказа", "ID товара", "Цена"]


@pytest.mark.parametrize(
    ("source_id", "number", "status"),
    [
        ("id", "number", "idStatus"),
        ("ID декларации", "Регистрационный номер декларации о соответствии", "Статус декларации"),
        ("ИД в реестре", "РегистрационныйНомерСертификата", "Состояние"),
        ("cert_id", "cert_number", "cert_status"),
        ("Идентификатор записи", "№ Серт. соотв.", "Статус действия сертификата"),
        ("fsa_id", "Рег. №", "Текущий статус"),
        ("docId", "Certificate No.", "Status (current)"),
        ("id_decl", "Номер ДС/СС", "Статус ФСА"),
        ("UUID", "Декларация о соответствии", "Действует"),
    ],
)
def test_a_proposed_map_knows_the_headings_that_people_use(source_id, number, status):
    proposed = yaml.safe_load(proposed_map([*OTHERS, status, number, source_id]))["columns"]
    found = [proposed.get(name) for name in ("source_id", "number", "status")]
    assert found == [source_id, number, status]


def test_a_plain_number_gives_way_to_the_documents():
    assert yaml.safe_load(proposed_map(["Номер", "Номер сертификата"]))["columns"] == {"number": "Номер сертификата"}


def test_a_shelf_life_gives_way_to_the_term_and_a_row_counter_is_no_id():
    headings = ["id", "Номер", "Годен до", "Дата окончания декларации"]
    counted, copied = (yaml.safe_load(proposed_map(headings, [[first]]))["columns"] for first in ("1", "18000001"))
    assert (counted, copied["source_id"]) == ({"number": "Номер", "valid_until": headings[3]}, "id")


@pytest.mark.parametrize("heading", ["Срок окончания", "Годен до", "Действительна до", "Дата окончания действия ДС"])
def test_a_proposed_map_knows_the_last_day(heading):
    assert yaml.safe_load(proposed_map(["Номер", "Дата", heading]))["columns"]["valid_until"] == heading
