import json
from dataclasses import replace
from datetime import date

import pytest

from certpipe.operations.checking import check_numbers
from certpipe.simulator import Belgiss, Blank, Deaf, Eaeu, Eokno, Status, Swis, Synergy
from certpipe.simulator.fsa import registry as simulated
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.stock import link, number

LATIN = str.maketrans("ЕАСДРВ", "EACDPB")


def ask(app, *numbers, live=True, **options):
    return check_numbers(app.runtime(), numbers, live=live, **options)


def verdicts(app, *numbers, **options):
    return [answer.verdict for answer in ask(app, *numbers, **options)]


def test_200_real_numbers_a_third_mistyped_cost_about_a_request_each(app, fsa, captures):
    fsa.load_captures(captures)
    truth = [each for each in fsa.truth() if each.number][::4][:200]
    slips = [lambda n: n.translate(LATIN).lower(), lambda n: n.replace(".", " "), lambda n: n.replace("/23", "/2023")]
    typed = [slips[place // 3 % 3](each.number) if place % 3 == 0 else each.number for place, each in enumerate(truth)]
    found = ask(app, *typed)
    assert [(a.number_as_registered, a.registry_status) for a in found] == [(t.number.strip(), t.status) for t in truth]
    assert len(fsa.log) <= 1.1 * 200
    assert app.sql("SELECT * FROM completeness") == []


def test_every_number_is_asked_about_or_only_the_older_ones_and_only_on_request(app, fsa):
    first, second = fsa.add_day("declaration", DAY, 2)
    numbers = [each.number for each in fsa.truth()]
    assert (verdicts(app, *numbers, live=False), fsa.log) == (["not in our copy"] * 2, [])
    assert verdicts(app, *numbers, number(99999)) == ["valid", "valid", "not in the registry"]
    fsa.set_status(first, "suspended")
    fsa.remove(second)
    fsa.add_day("declaration", DAY, 1)
    fsa.log.clear()
    app.clock.advance(hours=5)
    assert verdicts(app, *numbers, max_age=1) == ["valid"] * 2
    assert (verdicts(app, *numbers, live=False, max_age=0.1), fsa.log) == (["ambiguous"] * 2, [])
    assert verdicts(app, *numbers) == ["suspended", "not in the registry"]
    assert verdicts(app, *numbers, live=False) == ["suspended", "ambiguous"]


FAULTS = {
    "silent": (lambda fsa: fsa.until_healed(silent=True), "does not find even"),
    "silent to searches": (lambda fsa: fsa.lies.append(Blank(form="number")), "does not find even"),
    "deaf": (lambda fsa: fsa.lies.append(Deaf(to=["number"])), "ignored the search"),
    "banned": (lambda fsa: fsa.faults.append(Status(403, html=True)), "asked: geo-block."),
    "down": (lambda fsa: fsa.faults.append(Status(503, what="listing")), "asked: unreachable."),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_registry_that_cannot_be_read_denies_nothing_and_holds_up_no_other(app, fsa, fault):
    fsa.add_day("declaration", DAY, 3)
    eaeu = app.serve(Eaeu(now=app.clock))
    eaeu.add_day("AM", "certificate", DAY, 1)
    start, cause = FAULTS[fault]
    start(fsa)
    *russian, armenian = ask(app, *map(number, range(90000, 90005)), eaeu.truth()[0].number)
    assert {(answer.verdict, cause in answer.note) for answer in russian} == {("source unavailable", True)}
    assert armenian.verdict == "valid"
    assert not any("CERTPIPE_" in answer.note for answer in russian)


def test_a_silence_that_ends_before_the_control_denies_nothing(app, fsa):
    fsa.add_day("declaration", DAY, 3)
    fsa.lies.append(Blank(times=3))
    assert verdicts(app, *(each.number for each in fsa.truth())) == ["valid"] * 3


def test_an_old_valid_is_not_given_while_the_registry_is_down_and_a_missing_login_is_named(app, fsa, caplog):
    fsa.set_status(fsa.add_day("declaration", DAY, 2)[1], "terminated")
    app.collect()
    app.clock.advance(days=2)
    app.configure("ru", password="")
    found = ask(app, *(each.number for each in fsa.truth()))
    assert [(a.verdict, "is not set up" in a.note) for a in found] == [
        ("source unavailable", True),
        ("terminated", True),
    ]
    assert "CERTPIPE_RU__PASSWORD" in caplog.text


def test_a_look_up_is_a_witness_against_a_complete_day_and_finds_every_record_of_a_number(app, fsa):
    fsa.add_day("declaration", DAY, 2)
    app.collect()
    late, twin, linked = fsa.add_day("declaration", DAY, 2) + fsa.add_day("declaration", date(2026, 1, 5), 1)
    for source_id in (late, twin):
        fsa.set_number(source_id, number(777))
    fsa.amend(linked, valid_until=date(2099, 1, 1))  # the store judges a term by its own clock
    assert verdicts(app, number(777), link(linked), link(5)) == ["ambiguous", "valid", "not in the registry"]
    assert app.one("SELECT verdict, row_count FROM completeness") == {"verdict": "listed", "row_count": 2}
    fsa.log.clear()
    assert (app.collect().verdict, len(requests_for(fsa, "card"))) == ("complete", 2)


def test_a_row_with_no_status_confirms_none(app, fsa, monkeypatch):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.amend(source_id, valid_until=date(2099, 1, 1))
    monkeypatch.setattr(simulated, "row", lambda *given, row=simulated.row: row(*given) | {"idStatus": None})
    assert verdicts(app, fsa.truth()[0].number) == ["valid"]
    fsa.set_status(source_id, "terminated")
    app.clock.advance(hours=1)
    assert verdicts(app, fsa.truth()[0].number) == ["terminated"]


def test_a_row_that_names_no_goods_is_not_enough_for_a_look_up(app):
    belgiss = app.serve(Belgiss(now=app.clock))
    (source_id,) = belgiss.add("004.02", "declaration", 1)
    for name in ("Кружки", "Тарелки"):
        with belgiss._editing(source_id) as document:
            document.items = [replace(document.items[0], name=name)]
        app.clock.advance(hours=1)
        ask(app, belgiss.truth()[0].number)
        assert app.one("SELECT product FROM records") == {"product": name}


@pytest.mark.thorough
def test_every_other_registry_is_asked_in_its_own_way(app):
    kg, kz, eokno, by = (app.serve(kind(now=app.clock)) for kind in (Swis, Synergy, Eokno, Belgiss))
    eaeu = app.serve(Eaeu(now=app.clock))
    app.configure("kz", token=kz.token)
    kg.populate(4, declarations=2, certificates=2)
    for kind in ("declaration", "certificate"):
        kz.add("KZ.O.02.0042", kind, 2)
        eokno.add("KZ.O.02.0043", kind, 2)
        by.add("004.02", kind, 2)
        eaeu.add_day("AM", kind, DAY, 2)
    for registry in (kg, kz, eokno, by, eaeu):
        truth = [each for each in registry.truth() if each.number and not each.junk]
        found = ask(app, *(each.number.lower() for each in truth))
        assert [(a.number_as_registered, a.registry_status) for a in found] == [(t.number, t.status) for t in truth]
        known = truth[0].number.rstrip(".")
        absent = known[:-9] + "9876" + known[-5:] if registry is eaeu else known[:-4] + "9876"
        assert [answer[::8] for answer in ask(app, absent)] == [
            ("not in the registry", "The registry was asked just now, and has no such document.")
        ]
    assert app.sql("SELECT * FROM completeness") == []


@pytest.mark.slow
def test_the_commands_ask_and_show(app, fsa):
    fsa.add_day("certificate", DAY, 2)
    first, second = (each.number for each in fsa.truth())
    (found,) = json.loads(app.run("lookup", first, "--json").stdout)
    assert (found["verdict"], found["number_as_registered"], found["registered_on"]) == ("valid", first, str(DAY))
    (app.home / "list.txt").write_text(second)
    done = app.run("check", "list.txt", "--out", "out.csv", "--live")
    assert (done.returncode, f"{second};valid" in (app.home / "out.csv").read_text()) == (0, True)
