"""Numbers as people type them."""

import random
import re

import pytest

from certpipe.model.document import Status
from certpipe.operations.checking import check_numbers
from certpipe.simulator import Belgiss, Swis
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.stock import number, record, stock

# The cell, the documents that it means, and whether a guess is needed.
CASES = [
    ("РОСС IT.АЮ11.Д70001  РОСС RU.0001.11АЮ11", "РОСС IT.АЮ11.Д70001", False),
    ("ТС RU С-PL.АЛ12.В.70002, орган РОСС RU.0001.11АЛ12", "ТС RU С-PL.АЛ12.В.70002", False),
    ("РОСС RU.ФМО7.Д70003", "РОСС RU.ФМ07.Д70003", True),
    ("POCC TR.AГ14.НО7004", "РОСС TR.АГ14.Н07004", True),
    ("ССРОСС FR.ИМ15.В70005", "РОСС FR.ИМ15.В70005", True),
    ("ДекларацияРОСС AT.ФМ16.Д70006", "РОСС AT.ФМ16.Д70006", True),
    ("EAEU N RU D-TR.RA04.V.70007/25", "ЕАЭС N RU Д-TR.РА04.В.70007/25", True),
    ("ROSS RU.FM18.D70008", "РОСС RU.ФМ18.Д70008", True),
    ("РОСС RU.ИМ19.70009", "РОСС RU.ИМ19.В70009", True),
    ("ТС BY/112 10.2. 3Д 020 70010 до 01.02.2030", "ТС BY/112 10.2. 3Д 020 70010", False),
    ("BY/112 10.2.6Д02070011 от 03.04.2014", "ТС BY/112 10.2. 6Д 020 70011", False),
    ("ЕАЭС N RU Д-РУ.РА05.В.70012/21", "ЕАЭС N RU Д-RU.РА05.В.70012/21", True),
    ("ЕАЭС N RU Д-RU.РА05.В.70013/2021", "ЕАЭС N RU Д-RU.РА05.В.70013/21", True),
    ("ЕАЭС N RU Д-RU.РА05.В.70014", "ЕАЭС N RU Д-RU.РА05.В.70014/21", True),
    ("ЕАЭС RU С-CN.НА10.В.70015/24; 70016/24", "ЕАЭС RU С-CN.НА10.В.70015/24; ЕАЭС RU С-CN.НА10.В.70016/24", True),
]
BY_SOUND = str.maketrans("РАВДСНЕМТК", "RAVDSNEMTK")
SLIPS = [
    str.lower,
    lambda text: re.sub("0", "О", text, count=1),
    lambda text: "Декларация" + text,
    lambda text: text.replace("ЕАЭС", "EAEU").translate(BY_SOUND),
    lambda text: text.replace("-RU", "-РУ"),
    lambda text: re.sub(r"/(\d\d)$", r"/20\1", text),
    lambda text: re.sub(r"/\d\d$", "", text),
    lambda text: re.sub(r"^(ЕАЭС|РОСС|ТС) (N )?", "", text),
    lambda text: text + ", орган RA.RU.11АБ01",
]


def found(app, cases):
    registered = dict.fromkeys(each for _, meant, *_ in cases for each in meant.split("; "))
    stock(app, *(record(n, number=each) for n, each in enumerate(registered)))
    answers = check_numbers(app.runtime(), [typed for typed, *_ in cases])
    assert [(a.verdict, a.number_as_registered) for a in answers] == [("valid", meant) for _, meant, *_ in cases]
    return answers


def test_each_slip_finds_its_document_and_a_guess_is_named(app):
    guessed = ["by a guess" in answer.note for answer in found(app, CASES)]
    assert [(typed, said) for (typed, *_), said in zip(CASES, guessed, strict=True)] == [(t, g) for t, _, g in CASES]


def test_the_cells_of_suppliers_lists(app, captures):
    lines = (captures.parent / "cases/numbers.tsv").read_text().splitlines()
    assert len(found(app, [line.split("\t") for line in lines if not line.startswith("#")][1:])) >= 14


def test_a_guess_never_joins_two_registered_numbers(app):
    twins = ["РОСС RU.ФМ05.Д70001", "РОСС RU.ФМО5.Д70001", number(1, year=23), number(1)]
    stock(app, *(record(n, number=each) for n, each in enumerate(twins)))
    answers = check_numbers(app.runtime(), [*twins, number(1).removesuffix("/24")])
    assert [a.number_as_registered for a in answers] == [twins[0], "", *twins[2:], ""]
    assert answers[1].verdict == answers[-1].verdict == "ambiguous"


def test_a_year_that_stands_behind_the_serial_is_not_guessed_to_be_another(app):
    stock(app, record(1), record(2, number=number(2, year=23)), record(3))
    rests = ["|{}", "%2F{}.pdf", " {} г.", " (20{})", " от 01.03.20{}", " от «1» марта 20{} г.", ", 00003/{}"]
    cells = [number(1).removesuffix("/24") + rest.format(year) for year in (23, 24) for rest in rests]
    found = [answer.number_as_registered.split(";")[0] for answer in check_numbers(app.runtime(), cells)]
    assert found == [""] * len(rests) + [number(1)] * len(rests)


def test_the_series_and_the_issuer_are_never_passed_over(app):
    stock(app, record(1))
    rest = number(1).removeprefix("ЕАЭС N RU ")
    starts = ["РОСС" + " " * 9 + "RU", "РОСС RU N", "ТС RU No.", "ЕАЭС N KZ", "ЕАЭС BY", "ЕАЭС RU N"]
    found = check_numbers(app.runtime(), [f"{start} {rest}" for start in starts])
    assert [answer.verdict for answer in found] == ["not in our copy"] * 5 + ["valid"]


@pytest.mark.parametrize(
    "rest", [", 00002/24", "; 00002", " и 00002/24", "\n00002/24", ", В.00002/24", ", РА77-5/24", " №2"]
)
def test_a_shortened_or_unread_second_number_keeps_the_row_from_valid(app, rest):
    stock(app, record(1), record(2, status=Status.TERMINATED))
    assert check_numbers(app.runtime(), [number(1) + rest])[0].verdict in ("terminated", "unreadable", "ambiguous")


def test_a_mistyped_number_finds_its_own_document_or_is_ambiguous(app, fsa):
    for kind in ("declaration", "certificate"):
        fsa.add_day(kind, DAY, 300)
    swis, belgiss = Swis(now=app.clock), Belgiss(now=app.clock)
    swis.add_body("046")
    swis.issue("046", "certificate", 40, country="CN")
    belgiss.populate(4, documents=60)
    numbers = sorted({t.number.strip() for each in (fsa, swis, belgiss) for t in each.truth() if not t.junk} - {""})
    stock(app, *(record(n, number=each) for n, each in enumerate(numbers)))
    chance = random.Random(7)
    cases = [(slip(each), each) for each in numbers for slip in chance.sample(SLIPS, 3)]
    answers = check_numbers(app.runtime(), [typed for typed, _ in cases])
    pairs = zip(cases, answers, strict=True)
    assert [typed for (typed, meant), a in pairs if a.number_as_registered != meant and a.verdict != "ambiguous"] == []
    assert sum(a.verdict == "ambiguous" for a in answers) < len(cases) / 50
