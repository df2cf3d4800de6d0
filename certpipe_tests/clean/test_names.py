import pytest

from certpipe.clean.names import fold_name, is_private_person, spellings
from certpipe.market.identity import company


def same_name(*names):
    one, other = (
        {known.key, known.weaker_key} - {""} for known in (company(n, "", "", "", "CN", "", 1) for n in names)
    )
    return bool(one & other)


SAME = [
    ("ООО «Сфера-Агро»", "Сфера-Агро, ООО", 'OOO "СФЕРА–АГРО",', "Сфера Агро ЖШС", "ОсОО Cфера-Агро", "Sfera Agro LLC"),
    ("ФГУП «Ёлка»", "Федеральное государственное унитарное предприятие Елка", "Ёлка ААТ"),
    ("ОДО Луч", "Общество с дополнительной ответственностью «Луч»", "«Луч» жоопкерчилиги чектелген коому"),
    ("ЧТУП «Кедр»", "Частное торговое унитарное предприятие «Кедр»", "«Кедр» жауапкершілігі шектеулі серіктестігі"),
    ("Fenlow Tools Co., Ltd", "FENLOW TOOLS COMPANY LIMITED", "«Fenlow Tools CО.,LTD».", "FenlowTools (Pty) Ltd"),
    ("Müllerhof GmbH&Co.KG", "MULLERHOF GmbH & Co. KG", "Müllerhof / Мюллерхоф", "Mullerhof AG (Мюллерхоф АГ)"),
    ("Corvane S.p.A.", "CORVANE SPA", "Corvane A/S", "Корвейн // Corvane s.r.l"),
    ("Dunmore Corp", 'Фирма "Dunmore GmbH"', '"Dunmore Co.";1-2 Minato, Tokyo, Япония', "Dunmore S.A.E"),
    ("КХ «Росток»", "Крестьянское хозяйство Росток", "Крестьянское (фермерское) хозяйство «Росток»"),
    ("ООО «Йод»", "ООО''Йод''", "ООО‘Йод’", "ООО &quot;Йод&quot;", "ООО И\u0306од", "Йод, ООО (ООО «Йод»)"),
    ("ФГБУ Вяз", "Федеральное государственное бюджетное учреждение «Вяз»", "ТЧУП Вяз", "АНО Вяз"),
    ("Торговое частное унитарное предприятие «Ива»", "ЧПТУП Ива", "ИООО Ива", "ФКУ Ива", "OOO Iva"),
    ("SPK Tools Co., Ltd", "SPK Tools Company Limited"),
    ("IP Tools Co., Ltd", "IP Tools Inc."),
    ("D'Arvel S.A.", "D’Arvel", "Darvel"),
    ("Завод №5", "Завод N5", "Завод No. 5"),
]
DIFFERENT = ["ООО Бета", "ООО «Бета ЛТД»", "ООО Бета+", "ООО Бета 2", "Beta Group Ltd", "Beta (Ningbo) Co., Ltd", "ООО"]


@pytest.mark.parametrize("names", SAME, ids=lambda names: names[0])
def test_the_spellings_of_one_name_are_equal(names):
    assert [name for name in names if not same_name(name, names[0])] == []


def test_names_that_are_only_alike_stay_apart():
    names = [*DIFFERENT, *(names[0] for names in SAME)]
    assert [(a, b) for a in names for b in names if a != b and same_name(a, b)] == []


def test_only_sides_in_two_scripts_are_two_spellings():
    assert spellings("Фенлоу Лтд / Fenlow Ltd") == ["fenlow", "fenlou"]
    assert spellings("Fenlow / Corvane") == ["fenlow corvane"]
    assert spellings("Fenlow Machinery Works (Китай)") == ["fenlow machinery works kitay"]


@pytest.mark.parametrize(
    "names",
    [
        ("Fenlow Tools (завод-изготовитель)", "Corvane Pumps (завод-изготовитель)"),
        ("Fenlow Tools / Китайская Республика", "Corvane Pumps / Китайская Республика"),
        ("Italco (Италия)", "Italfer (Италия)"),
        ("ООО Русса (Russia)", "ООО Росса (Russia)"),
        ('"Fenlow"; "Corvane", plant 2', '"Fenlow"; "Dunmore", plant 2'),
    ],
)
def test_what_two_names_have_beside_them_does_not_join_them(names):
    assert not same_name(*names)


def test_a_word_in_place_of_a_name_is_no_name():
    assert {fold_name(name) for name in ("", " - ", "Нет", "[erased]", "не указан", "См. приложение", "ООО")} == {""}


def test_people_are_told_from_firms():
    people = ["ИП Тестов А.Б.", "Тестов Аким Ефимович", "Тестов А. Б.", "ИП «Береке»", "Макетова Ася"]
    people += ["Тестов С.А.", "Тестов-Макетов А.Г.", "Үлгіев Әсет", "Үлгіев Әсет Серікұлы", "Макет уулу Бакыт"]
    firms = ["ООО Ефимович", "ООО Луч", "Fenlow Tools", "АО «Кедр»", "Müllerhof A.G.", "ФГБУ Вяз"]
    people += ["Иванов Иван", "Асанов Бакыт", "Серік Ахметов", "Минский Олег", "Ким Сание", "Заводов Лука", "ИП Завод"]
    people += ["ЦОЙ ГРАЦИЯ", "Макетова зоя", "Трейд-Макетов Фома", "Магазин Тестов Аким Ефимович"]
    firms += ["Минский завод", "ТЕСТОВСКАЯ ПТИЦЕФАБРИКА", "Завод Москвич", "ТД Кедр", "Луч Трейд", "Новые окна"]
    people += ["КФХ Тестов Аким Ефимович", "Глава К(Ф)Х Тестов А.Е.", "Ким Ен Су", "IP Testov A.E."]
    people += ["Крестьянское (фермерское) хозяйство Тестов Аким Ефимович", "Individual Entrepreneur Testov Akim"]
    people += ["Testov Akim Efimovich", "IP Testov", "И.П. Тестов Аким", "Тестов А Е", "Самозанятый Тестов А.Е."]
    people += ["ПБОЮЛ Тестов А.Е.", "Индивидуальный предпрениматель Тестов А.Е.", 'КФХ "Тестов А.Е."', "Ա/Ձ Արամ"]
    firms += ["КФХ «Нива»", "КФХ Нива", "Наш дом плюс", "ООО Три кита", "IP Tools Ltd"]
    assert [name for name in people + firms if is_private_person(name)] == people


def test_letters_that_a_latin_spelling_lacks_still_tell_names_apart():
    def exact(name):
        return company(name, "", "", "", "RU", "", 1).key

    for names in (("Уголь", "Угол"), ("Эль", "Ель"), ("Съём", "Сем"), ("Сталь-Уголь", "Сталь-Угол")):
        assert (len(set(map(fold_name, names))), len(set(map(exact, names)))) == (1, 2)
    assert exact("Общество с ограниченной ответственностью «Сталь-Пром»") == exact("СТАЛЬПРОМ, ООО")
    assert exact("Alfa Tools / Альфа Тулс") == exact("Alfa Tools Ltd")


def test_initials_are_no_legal_form():
    assert fold_name("Тестов С.А.") == fold_name("ИП Тестов С. А.") == "testov s a"
