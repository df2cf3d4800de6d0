from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from certpipe.clean.codes import country_code, hs_codes_in, regulations_in
from certpipe.model.dates import parse_date
from certpipe.model.fetch import load_json
from certpipe.model.partition import OTHER, body_slug
from certpipe.model.text import printable

MOSCOW = ZoneInfo("Europe/Moscow")


@pytest.mark.parametrize(
    "text",
    [
        *("2025-03-31", "31.03.2025", "31.03.2025 г.", "31 март 2025", "31 марта 2025 года", "2025-03-31 23:59:00"),
        *("2025-03-31T23:31:20.01", "2025-03-30T21:00:00Z", "2025-03-31T00:00:00+03:00", 1743368400000),
    ],
)
def test_each_form_of_a_date_gives_the_local_day(text):
    assert parse_date(text, MOSCOW) == date(2025, 3, 31)


@pytest.mark.parametrize("text", [None, "", "-", "00.00.0000", "Бессрочно"])
def test_no_date_is_no_error(text):
    assert parse_date(text, MOSCOW) is None


@pytest.mark.parametrize("text", ["31.02.2025", "03/31/2025", "31.03.25", "0025-03-31", "9999-12-31", "5 мартобря"])
def test_an_unreadable_date_is_not_guessed(text):
    with pytest.raises(ValueError):
        parse_date(text, MOSCOW)


def test_codes_keep_their_zeros_and_their_length():
    assert hs_codes_in("0201100001, из 8428 90 800 0; 3304 6109") == ["0201100001", "8428908000", "3304", "6109"]
    assert hs_codes_in("8471.30, 8428.90.800.0; 3304.99.0000. 09") == ["847130", "8428908000", "3304990000", "09"]
    assert regulations_in("«О безопасности» (TP TC 8/2011), ТР ЕАЭС № 037/2016") == [
        "ТР ТС 008/2011",
        "ТР ЕАЭС 037/2016",
    ]
    assert [country_code(code) for code in ("156", "36", "cn", "KGZ", "999")] == ["CN", "AU", "CN", "KG", ""]


def test_half_an_emoji_fails_no_page():
    assert load_json(b'\xef\xbb\xbf{"name": "a\\ud83d", "raw": "\xff"}') == {"name": "a\ufffd", "raw": "\ufffd"}


def test_registry_text_cannot_steer_a_terminal():
    assert printable("a\x1b[2J\r\nb") == "a\ufffd[2J\nb"


@given(st.text(min_size=1), st.text(min_size=1))
def test_different_bodies_never_share_a_partition(one, other):
    assert (body_slug(one) == body_slug(other)) == (one == other)
    assert "/" not in body_slug(one)
    assert body_slug(one) != OTHER
