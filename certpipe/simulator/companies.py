"""Made-up firms and people, with identifiers whose check digits hold."""

from functools import cache
from random import Random

from stdnum.by import unp
from stdnum.ru import inn

from certpipe.simulator.countries import UNION, countries
from certpipe.simulator.documents import Company, Lab, Person

_STEMS = ("Вектор", "Заря", "Кедр", "Лагуна", "Меридиан", "Орбита", "Парус", "Родник", "Сфера", "Ёлка", "Янтарь")
_ENDINGS = ("Трейд", "Пром", "Снаб", "Маркет", "Агро", "Техно", "Импорт", "Групп")
_FOREIGN = ("Amberline", "Brightfold", "Corvane", "Dunmere", "Eastwick", "Fenlow", "Glenmar", "Müllerhof")
_FOREIGN_FORMS = ("Co., Ltd", "GmbH & Co. KG", "S.p.A.", "Industries Inc.", "Trading L'Est")
_SURNAMES = ("Тестов", "Макетов", "Условный", "Выдумкин", "Шаблонов", "Пробников", "Эскизов", "Черновиков")
_FIRST_NAMES = ("Аким", "Ефим", "Лука", "Назар", "Остап", "Савва", "Фома")
_PATRONYMICS = ("Акимович", "Ефимович", "Назарович", "Остапович", "Саввич")
_CITIES = {"RU": "Тверь", "KG": "Бишкек", "KZ": "Алматы", "BY": "Минск", "AM": "Ереван"}
_FORMS = {"RU": "ОБЩЕСТВО С ОГРАНИЧЕННОЙ ОТВЕТСТВЕННОСТЬЮ", "KG": "ОсОО", "KZ": "ТОО", "BY": "ООО", "AM": "ООО"}

LABS = tuple(
    Lab(f'Испытательная лаборатория "{stem}-Тест"', f"RA.RU.21ЛБ{index:02}") for index, stem in enumerate(_STEMS, 1)
)


@cache
def person(index: int) -> Person:
    rng = Random(index)
    return Person(rng.choice(_SURNAMES), rng.choice(_FIRST_NAMES), rng.choice(_PATRONYMICS))


@cache
def company(country: str, index: int) -> Company:
    """The same firm for the same arguments, so that firms hold many documents, in several registries."""
    rng = Random(f"{country}:{index}")
    head = person(index)
    land = countries()[country].name
    if country not in UNION:
        name = f"{rng.choice(_FOREIGN)} {country}{index} {rng.choice(_FOREIGN_FORMS)}"
        return Company(name, country, f"{land}, {index + 1} Sample Road", head)
    sole_trader = index % 6 == 5
    name = str(head) if sole_trader else f'{_FORMS[country]} "{rng.choice(_STEMS)}-{rng.choice(_ENDINGS)} {index}"'
    address = f"{land}, город {_CITIES[country]}, улица Вымышленная, дом {index + 1}"
    registration_id = _ogrn(rng, sole_trader) if country == "RU" else ""
    return Company(name, country, address, head, _tax_id(rng, country, sole_trader), registration_id, sole_trader)


def body_name(code: str) -> str:
    return f'Орган по сертификации "{Random(code).choice(_STEMS)}-Серт {code}"'


def _digits(rng: Random, count: int) -> str:
    return f"{rng.randrange(10**count):0{count}}"


def _tax_id(rng: Random, country: str, sole_trader: bool) -> str:
    if country == "RU":
        # No region has the code 00, so these belong to nobody.
        stem = "00" + _digits(rng, 8 if sole_trader else 7)
        return stem + str(inn.calc_personal_check_digits(stem) if sole_trader else inn.calc_company_check_digit(stem))
    if country == "KZ":
        return _kazakh_id(rng, sole_trader)
    if country == "BY":
        while not unp.is_valid(candidate := "1" + _digits(rng, 8)):
            pass
        return candidate
    return "0" + _digits(rng, 13 if country == "KG" else 7)


def _ogrn(rng: Random, sole_trader: bool) -> str:
    stem = "31500" + _digits(rng, 9) if sole_trader else "11500" + _digits(rng, 7)
    return f"{stem}{int(stem) % (13 if sole_trader else 11) % 10}"


def _kazakh_id(rng: Random, sole_trader: bool) -> str:
    while True:
        month = f"{rng.randint(1, 12):02}"
        if sole_trader:
            stem = f"{rng.randint(60, 99)}{month}{rng.randint(1, 28):02}3{_digits(rng, 4)}"
        else:
            stem = f"{rng.randint(0, 22):02}{month}40{_digits(rng, 5)}"
        for weights in (range(1, 12), (*range(3, 12), 1, 2)):
            check = sum(int(digit) * weight for digit, weight in zip(stem, weights, strict=True)) % 11
            if check < 10:
                return f"{stem}{check}"
