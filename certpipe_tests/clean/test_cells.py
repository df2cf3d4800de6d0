"""What a cell of somebody's table says."""

import pytest

from certpipe.clean.countries import country_named
from certpipe.clean.terms import term_in

COUNTRIES = {
    "KP": ["КОРЕЯ, НАРОДНО-ДЕМОКРАТИЧЕСКАЯ РЕСПУБЛИКА", "Корея (КНДР)", "Корея, Северная"],
    "KR": ["КОРЕЯ, РЕСПУБЛИКА", "Корея (Южная)"],
    "CD": ["КОНГО, ДЕМОКРАТИЧЕСКАЯ РЕСПУБЛИКА"],
    "VI": ["ВИРГИНСКИЕ ОСТРОВА, США"],
    "TW": ["Китай (Тайвань)"],
    "CN": ["Китай, г. Шэньчжэнь", "Китай, Россия"],
    "TM": ["ТУРКМЕНИЯ"],
    "NE": ["Республика Нигер"],
    "": ["Евросоюз", "Республика", "Импортная", "Северная Ирландия"],
}


def test_a_country_is_never_taken_for_the_one_that_its_name_begins_with():
    assert {code: list(map(country_named, names)) for code, names in COUNTRIES.items()} == {
        code: [code] * len(names) for code, names in COUNTRIES.items()
    }


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("31.03.2025 - 30.03.2030", ("31.03.2025", "30.03.2030")),
        ("31.03.25-30.03.30", ("31.03.25", "30.03.30")),
        ("с 31.03.2025 г. по 30.03.2030 г. включительно", ("31.03.2025", "30.03.2030")),
        ("2025-03-31 – бессрочно", ("2025-03-31", "бессрочно")),
        ("до 30 марта 2030 года", ("", "30 марта 2030")),
        ("с 31.03.2025", None),
        ("5 лет", None),
    ],
)
def test_a_term_in_one_cell_is_divided(text, ends):
    assert term_in(text) == ends
