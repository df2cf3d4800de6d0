import copy
import pickle
import re
from datetime import date

import pytest

from certpipe.language import catalogue, filled, joined, said, term, tr, trn, worded
from certpipe.language.stored import recognised
from certpipe.model.document import Kind, Production, Status
from certpipe.model.errors import Cause, UsageError
from certpipe.model.record import Origin
from certpipe.model.verdict import Verdict
from certpipe.query.check.answers import VERDICTS


@pytest.mark.parametrize(
    ("count", "english", "russian"),
    [
        (0, "0 documents", "0 документов"),
        (1, "1 document", "1 документ"),
        (3, "3 documents", "3 документа"),
        (11, "11 documents", "11 документов"),
        (1021, "1,021 documents", "1\xa0021 документ"),
    ],
)
def test_a_count_has_its_plural_and_its_thousands(count, english, russian):
    text = trn("{count} document", "{count} documents", count)
    assert (text, said(text, "ru"), recognised(english, "ru")) == (english, russian, russian)


def test_a_message_keeps_its_russian_inside_others_and_a_name_stays_as_it_is():
    inner = tr("Its status in Russia is {status}.", status=term("suspended"))
    error = UsageError(joined([inner, "active {x}", date(2026, 3, 1)]))
    assert said(error, "ru") == "Статус в России: приостановлен. active {x} 01.03.2026"
    assert said(copy.deepcopy(inner), "ru") == said(inner, "ru")
    assert str(error) == "Its status in Russia is suspended. active {x} 2026-03-01"
    assert pickle.loads(pickle.dumps(inner)) == inner


def test_every_value_of_a_closed_list_has_a_russian_word_and_those_of_files_differ():
    in_files = {*VERDICTS, *Kind, *Status, *Production, *Origin}
    assert [code for code in (*in_files, *Verdict, *Cause) if worded(code, "ru") == code] == []
    assert len({worded(code, "ru") for code in in_files}) == len(in_files)


def test_a_stored_reason_is_known_again_by_its_messages():
    stored = (
        "unreachable: not whole: declaration 2026-10-05, certificate 2026-10-04 and 3 more.\n"
        "2 of the cards failed (card 1234567: HTTP 503, text/html, 1500 bytes). Collect again later. Who knows; why"
    )
    assert recognised(stored, "ru") == (
        "нет связи: есть пробелы: декларация 05.10.2026, сертификат 04.10.2026 и ещё 3.\n"
        "не получено карточек: 2 (карточка 1234567: HTTP 503, text/html, байт: 1500). Повторите сбор позже. "
        "Who knows; why"
    )
    assert recognised(stored, "en") == stored


def test_every_message_of_collection_is_known_again_among_others():
    given = {"time": "2026-10-05 09:00", "kind": "declaration", "count": 25}
    for name in ("collection", "sources", "records", "watchlists", "explain"):
        for entry in catalogue.read(catalogue.FOLDER / f"{name}.po"):
            english = entry.id[1] if entry.pluralizable else entry.id
            values = {field: given.get(field, "Я") for field in re.findall(r"{(\w+)", english)}
            stored = f"no route works; tried Я (Я); {filled(english, values, 'en')}; asked to collect"
            left = set(re.findall(r"[a-z]{2,}", recognised(stored, "ru"))) - set(
                re.findall("[a-z]+", str(entry.string))
            )
            assert entry.context or not left, english


@pytest.mark.parametrize(
    "text", ["", "ЕАЭС N RU Д-CN.РА01.В.00001/24", " , ; . (", "{x} {0} {", "и " * 5000, "9" * 5000]
)
def test_what_is_no_message_stays_as_it_is(text):
    assert recognised(text, "ru") == text
