import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from certpipe.clean.number import (
    candidate_keys,
    find_numbers,
    issuer_of,
    loose_key,
    maker_country,
    match_key,
    parse_number,
)
from certpipe.model.document import Kind

ONE_NUMBER_EACH = [
    ["ЕАЭС N RU Д-CN.РА01.В.12345/23", "EAEU № RU D-CN.PA01.B.12345_23.", "eac ru д-cn.ра01.в.12345/23"],
    ["ЕАЭС N RU Д-CN.РА01.В.12345/24"],
    ["РОСС RU Д-CN.РА01.В.12345/23", "POCC RU D-CN.PA01.B.12345/23"],
    ["ВП RU Д-CN.РА01.В.12345/23"],
    ["RU Д-CN.РА01.В.12345/23", "№ RU Д- CN.РА 01В12345/23", "Д-CN.РА01.В.12345/23"],
    ["ЕАЭС KG417/018.Д.0000412", "EAEU KG 417.18/D/0000412.", "ЕАЭС_KG417_КЦА.ОСП.018.д.412"],
    ["ЕАЭС KG417/018.DE.02.00412", "ЕАЭС KG 417/018.de.02.00412"],
    ["ЕАЭС KZ 7000001.01.01.00412", "EAC KZ.7000001.01.01.00412"],
    ["KZ.7000001.01.01.00412"],
    ["ЕАЭС № BY/112 02.01. ТР003 001.01 00412", "EAES-BY-112-02.01.-TP003-001.01-00412"],
    ["BY/112 03.12. 001.01 00412", "VU112-03.12.-001.01-00412"],
    ["ЕАЭС AM-001/S.A-0412-2020", "ЕАЭС AM № 001/S.A-0412-2020"],
    ["ЕАЭС AM-001/S.A-0412-2021"],
    ["ЕАЭС N ЦС/412/25", "EAEU цс_412_25"],
]


def test_spellings_of_a_number_share_a_key_that_no_other_number_has():
    keys = [{match_key(spelling) for spelling in spellings} for spellings in ONE_NUMBER_EACH]
    assert [len(group) for group in keys] == [1] * len(keys)
    assert len(set.union(*keys)) == len(keys)


@pytest.mark.parametrize("text", ["", "  ", "-", "б/н", "ЕАЭС N", "нет номера"])
def test_a_placeholder_is_no_number(text):
    assert (match_key(text), candidate_keys(text), parse_number(text)) == ("", [], None)


def test_a_number_without_its_series_may_mean_any_series():
    bare = "RU Д-CN.РА01.В.12345/23"
    assert candidate_keys(bare) == [match_key(f"{series} {bare}") for series in ("", "ЕАЭС", "ТС", "РОСС", "ВП")]
    assert candidate_keys(f"ВП {bare}") == [match_key(f"ВП {bare}")]
    assert loose_key(f"ВП {bare}") == loose_key(f"ЕАЭС N {bare}") == match_key(bare)


def test_numbers_are_found_in_prose_and_file_names():
    text = "см. RU С-JP.НА01.В.00412_23_BRAND.pdf; ЕАЭС_KG417_026.Д.0000412_22, ТС RU C-RU.АБ01.В.00412 12.05.2015"
    assert [(number.text, number.country, number.kind) for number in find_numbers(text)] == [
        ("RU С-JP.НА01.В.00412_23", "RU", Kind.CERTIFICATE),
        ("ЕАЭС_KG417_026.Д.0000412", "KG", Kind.DECLARATION),
        ("ТС RU C-RU.АБ01.В.00412", "RU", Kind.CERTIFICATE),
    ]
    assert parse_number(text) is None


@pytest.mark.parametrize(
    ("number", "issuer", "kind", "made_in"),
    [
        ("ЕАЭС KG417/091.RU.02.00101", "KG", "certificate", "RU"),
        ("ЕАЭС KG417/091.Д.0000101", "KG", "declaration", ""),
        ("ЕАЭС N RU Д-KG.РА01.В.00101/24", "RU", "declaration", "KG"),
        ("С-JP.АЕ25.А.00101", "RU", "certificate", "JP"),
        ("ЕАЭС RU СТ-CN.ЯЯ01.00101", "RU", "certificate", "CN"),
        ("РОСС BY.ЯЯ01.Д00101", "RU", "declaration", "BY"),
        ("РОСС RU.ЯЯ01.Н00101", "RU", "certificate", "RU"),
        ("ЕАЭС BY/112 02.01. ТР018 099.01 00101", "BY", "certificate", ""),
        ("ЕАЭС № BY/112 11.01. ТР021 099 00101", "BY", "declaration", ""),
        ("ЕАЭС KZ 7000001.05.01.00101", "KZ", "certificate", ""),
        ("ЕАЭС KZ.7000001.13.12.00101", "KZ", "declaration", ""),
        ("ЕАЭС AM-001/S.A-0101-2020", "AM", None, ""),
    ],
)
def test_a_number_tells_its_issuer_its_kind_and_where_the_goods_are_made(number, issuer, kind, made_in):
    key = match_key(number)
    assert (issuer_of(key), parse_number(number).kind, maker_country(key)) == (issuer, kind, made_in)


def test_a_kyrgyz_number_is_taken_apart():
    number = parse_number("EAEU KG417/44.RU.02.00412")
    assert (number.country, number.body, number.made_in, number.segment, number.serial) == (
        *("KG", "044", "RU", "02", "00412"),
    )


@given(st.sampled_from([spellings[0] for spellings in ONE_NUMBER_EACH]), st.randoms(use_true_random=False))
def test_the_key_survives_careless_typing(number, chance):
    twins = dict(zip("АВЕКМНОРСТУХДABEKMHOPCTYX", "ABEKMHOPCTYXDАВЕКМНОРСТУХ", strict=True))
    twins |= {"/": "_", ".": ". ", " ": "\u00a0 "}
    typed = "".join(chance.choice([letter, letter.lower(), twins.get(letter, letter)]) for letter in number)
    assert match_key(f" {typed}{chance.choice(['', '.', ' '])}") == match_key(number)


@given(st.sampled_from([spellings[0] for spellings in ONE_NUMBER_EACH]), st.data())
def test_another_digit_is_another_number(number, data):
    place = data.draw(st.sampled_from([place for place, letter in enumerate(number) if letter.isdigit()]))
    digit = data.draw(st.sampled_from(sorted(set("0123456789") - {number[place]})))
    assert match_key(number[:place] + digit + number[place + 1 :]) != match_key(number)


@given(st.text())
def test_what_is_found_in_any_text_has_the_key_of_its_own_spelling(noise):
    found = find_numbers(f"{noise} и ЕАЭС KG417/018.Д.0000412 и {noise}")
    assert match_key("ЕАЭС KG417/018.Д.0000412") in [number.key for number in found]
    assert all(number.key == match_key(number.text) for number in found)


def test_real_spellings_are_read(captures):
    lines = [line for line in (captures / "numbers.tsv").read_text().splitlines() if not line.startswith("#")]
    rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["grade"] != "other"]
    read = {row["spelling"]: parse_number(row["spelling"]) for row in rows}
    assert [spelling for spelling, number in read.items() if not number] == ["ЦСП 389497"]
    assert all(number.country == row["country"] for row in rows if (number := read[row["spelling"]]))
    assert [spelling for spelling, number in read.items() if number and number.key != match_key(spelling)] == [
        "ЕАЭС_KG417_026.Д.0002615_22"
    ]
