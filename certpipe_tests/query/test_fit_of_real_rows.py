"""A seller's sheet is made from the registry's real rows: each product on its own document, and on another maker's."""

import csv
import io
import random
import re
from collections import Counter

import pytest
from anyascii import anyascii

from certpipe.clean.countries import country_named
from certpipe.operations.checking import check_list
from certpipe.query.check import find_layout
from certpipe.tabular import parse_tables
from certpipe_tests.sources.ru.test_rows import read, rows_of
from certpipe_tests.support.stock import SEEN, stock

HEADINGS = ["Артикул", "Бренд", "Модель", "Изготовитель", "Страна", "ТН ВЭД", "Действует до", "Номер декларации"]
FORMS = {
    "общество с ограниченной ответственностью": "ООО",
    "(?:закрытое |открытое )?акционерное общество": "АО",
    r"крестьянское (?:\(фермерское\) )?хозяйство": "КФХ",
    r",?\s*\b(?:co\W{0,3}(?:ltd|limited)|ltd|gmbh|inc|llc|s\.?r\.?l|s\.p\.a)\b\.?": "",
}
BY_EAR = {"sh": "ш", "ch": "ч", "zh": "чж", "ph": "ф", "oo": "у", "ee": "и", "x": "кс", "j": "дж"}
BY_EAR |= dict(zip("abcdefghiklmnopqrstuvwyz", "абкдефгхиклмнопкрстуввиз", strict=True))


def shorter_form(name):
    for form, short in FORMS.items():
        name = re.sub(form, short, name, flags=re.IGNORECASE)
    return name


def other_alphabet(text):
    if re.search("[а-я]{3}", text.lower()):
        return anyascii(text)
    return re.sub("|".join(BY_EAR), lambda found: BY_EAR[found[0]], anyascii(text).lower()).title()


def with_a_slip(text, chance):
    places = [found.start() for found in re.finditer(r"(?<=[^\W\d]{4})[^\W\d]{3}", text)]
    at = chance.choice(places) if places else len(text)
    return text[:at] + text[at + 1 :]


def varied(text, chance, *more):
    habits = [
        *(str.upper, str.lower, str.title, lambda s: s.replace("Ё", "Е").replace("ё", "е")),
        *(lambda s: re.sub('["«»“”]', "", s), lambda s: re.sub('"([^"]*)"', r"«\1»", s)),
        *(lambda s: s.replace("-", " "), lambda s: s.replace("-", ""), lambda s: f" {s.replace(' ', '  ')} "),
        lambda s: (
            s.translate(
                str.maketrans("AEOPCaeopc", "АЕОРСаеорс"),
            )
            if chance.random() < 0.5
            else s
        ),
    ]
    for habit in [*(each for each in more if chance.random() < 0.25), *chance.sample(habits, 2)]:
        text = habit(text)
    return text.strip()


def one_of(listed, chance):
    """As a person reads one entry out of a field."""
    if len(re.findall(r"\b[а-я]{4,}", listed)) > 8:
        return ""
    entries = re.findall('[«"“]([^«»"“”,]{2,40})[»"”]', listed) or re.split(r"[,;]\s", listed.rpartition(":")[2])
    return re.sub(r"^\W*(?:(?:модел|торгов|марк|знак|товарн|с\b)\w*\W+)+", "", chance.choice(entries), flags=re.I)[:60]


def goods_of(document, row, chance):
    item = chance.choice(document.products) if document.products else None
    maker = document.manufacturer.name
    maker = shorter_form(maker) if chance.random() < 0.7 else maker
    halves = lambda name: chance.choice(re.split("/+", name))  # noqa: E731
    code = chance.choice(document.hs_codes or ["8516710000"])
    return [
        f"{chance.choice(['', 'SKU-', 'WB'])}{chance.randrange(10 ** chance.randrange(2, 8))}",
        varied(one_of(item.brand, chance), chance, other_alphabet) if item and item.brand else "Нет бренда",
        varied(one_of(item.model, chance), chance) if item else "",
        varied(maker, chance, halves, other_alphabet, lambda name: with_a_slip(name, chance)),
        chance.choice([row["productOrig"], country_named(row["productOrig"])]),
        chance.choice([code[:4], code.ljust(10, "0"), code.ljust(10, "0").lstrip("0")]),
        f"{document.valid_until:%d.%m.%Y}" if document.valid_until else "",
    ]


def is_another_maker(one, other):
    """Told by other means than the product's: neither the applicant nor the start of the bare name is shared."""
    bare = [re.sub(r"\W", "", shorter_form(each.manufacturer.name).lower()) for each in (one, other)]
    return one.applicant.name != other.applicant.name and bare[0] not in bare[1] and bare[1] not in bare[0]


@pytest.mark.parametrize("columns", [range(7), [3]], ids=["all columns", "the maker alone"])
@pytest.mark.parametrize("kept_aside", [False, True], ids=["two thirds", "kept aside"])
def test_goods_fit_their_own_document_and_not_another_makers(app, captures, kept_aside, columns):
    rows = [row for row in rows_of(captures, "listing_202*.json") if (row["id"] % 3 == 0) == kept_aside]
    documents, chance = list(map(read, rows)), random.Random(1)
    times = dict.fromkeys(("first_seen", "last_seen", "status_since", "fetched_at"), SEEN)
    stock(app, *((each, {"source_id": str(n), "partition_key": "", **times}) for n, each in enumerate(documents)))
    lines = []
    for document, row in [*zip(documents, rows, strict=True)] * 3:
        goods = goods_of(document, row, chance)
        other = next(each for each in chance.sample(documents, 40) if is_another_maker(document, each))
        ends = f"{other.valid_until:%d.%m.%Y}" if other.valid_until else ""  # it is typed from the wrong document
        lines += [[*goods, document.number], [*goods[:-1], ends, other.number]]
    sheet = io.StringIO()
    csv.writer(sheet, delimiter=";").writerows([line[n] for n in (*columns, 7)] for line in [HEADINGS, *lines])
    answers = check_list(app.runtime(), find_layout(parse_tables(sheet.getvalue().encode(), "sheet"))).answers
    own, others = (Counter(answer.fit for answer in answers[start::2]) for start in (0, 1))
    print(f"own document: {dict(own)}; another maker's: {dict(others)}")
    wrong = [
        (line, answer.fit_note)
        for line, answer in zip(lines[::2], answers[::2], strict=True)
        if answer.fit == "differs"
    ]
    assert own["differs"] <= 0.01 * own.total(), wrong
    assert own["matches"] >= 0.7 * own.total()
    assert others["matches"] == 0
    assert others["differs"] >= 0.9 * others.total()
