"""How far an excuse reaches, and what the log owes, on replies that are written by hand."""

import ast
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from certpipe.simulator import Blank, Capped, Fsa, Partial, Stale
from certpipe.simulator.lies import Telling, Told
from certpipe_tests.simulation import excuses
from certpipe_tests.simulation.change_log import ChangeLog
from certpipe_tests.simulation.excuses import OF_ABSENCE, OF_VALUES, OF_WAITING, OF_WITHDRAWAL, excuse_among
from certpipe_tests.simulation.files import File
from certpipe_tests.simulation.reference import Reading
from certpipe_tests.simulation.remarks import is_earned
from certpipe_tests.simulation.simulation import Run
from certpipe_tests.simulation.storms import Storm

STALE, THIN, DENIED = Stale(snapshot={}), Partial(lacks=["hs_codes"]), Blank(denied=True)
_WORLD = SimpleNamespace(
    probed=False, counts=True, registry=SimpleNamespace(source="eaeu"), whole_face="card", withdrawn=set()
)
_FIRST = {"status": "active", "number": "1", "valid_until": None, "applicant_name": "Old", "hs_codes": ["8471"]}
_UNDATED = {"registry_updated_at": None, "status_changed_on": None, "status_changes": []}


def state(**changes):
    card = _FIRST | _UNDATED | changes
    return Reading(card, card | _UNDATED | {"hs_codes": []}, card)


ACTIVE, ENDED = state(), state(status="terminated", status_changed_on="2026-10-09")


def new_file(*states):
    register = {}
    register["1"] = File("1", _WORLD, register, list(states))
    return register["1"]


def hear(file, *replies, hour=0):
    """Each reply is a face, a reading and its lies."""
    run = Run(f"hour {hour}", Storm(), datetime(2026, 10, 9, tzinfo=UTC) + timedelta(hours=hour))
    told = [(Told("1", face, 0, tuple(lies)), reading) for face, reading, *lies in replies]
    file.hear(run, told, complete=True)
    return run


def test_no_excuse_reads_the_product():
    nodes = ast.walk(ast.parse(Path(excuses.__file__).read_text()))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [line.split()[1] for line in imports if "certpipe" in line] == ["certpipe.simulator"]


def test_a_repeated_lie_excuses_only_its_own_value_and_only_until_an_honest_reply():
    file, thin = new_file(ACTIVE, ENDED), state(status="terminated", status_changed_on="2026-10-09", hs_codes=[])
    hear(file, ("card", ENDED))
    hear(file, ("card", thin, THIN), hour=1)
    hear(file, ("card", thin, THIN), hour=2)
    assert not excuse_among(OF_VALUES, file, "hs_codes", [])

    hear(file, ("card", thin, THIN), hour=30)
    assert excuse_among(OF_VALUES, file, "hs_codes", []) == "The same lie on a later day"
    assert not excuse_among(OF_VALUES, file, "hs_codes", ["0000"])
    assert not excuse_among(OF_VALUES, file, "status", "active")

    hear(file, ("card", ENDED), hour=31)
    assert not excuse_among(OF_VALUES, file, "hs_codes", [])


def test_two_different_lies_are_no_repeat():
    file = new_file(ACTIVE, ENDED)
    hear(file, ("card", ENDED))
    hear(file, ("card", state(status="terminated", hs_codes=[]), THIN), hour=1)
    hear(file, ("card", ACTIVE, STALE), hour=30)
    assert not excuse_among(OF_VALUES, file, "status", "active")


def test_an_old_state_excuses_only_its_own_column_and_not_if_it_is_dated():
    renamed = state(applicant_name="New")
    file = new_file(ACTIVE, renamed)
    hear(file, ("card", renamed))
    hear(file, ("card", ACTIVE, STALE), hour=1)
    assert excuse_among(OF_VALUES, file, "applicant_name", "Old") == "An old state with no date"
    assert not excuse_among(OF_VALUES, file, "hs_codes", [])

    dated = new_file(ACTIVE, ENDED)
    hear(dated, ("card", ENDED))
    hear(dated, ("row", ACTIVE, STALE), ("card", ACTIVE, STALE), hour=1)
    assert not excuse_among(OF_VALUES, dated, "status", "active")


def test_a_row_alone_revives_nothing():
    file = new_file(ACTIVE, ENDED)
    hear(file, ("card", ENDED))
    hear(file, ("row", ACTIVE, STALE), hour=1)
    assert not excuse_among(OF_VALUES, file, "status", "active")


def test_a_change_is_excused_only_until_a_reply_shows_it():
    file = new_file(ACTIVE, ENDED)
    hear(file, ("row", ACTIVE, STALE), ("card", ACTIVE, STALE))
    assert excuse_among(OF_VALUES, file, "status", "active") == "A change that is never shown"

    hear(file, ("row", ENDED), hour=1)
    assert not excuse_among(OF_VALUES, file, "status", "active")
    assert not excuse_among(OF_VALUES, file, "status_changed_on", None)


def lasting(old, new, lie=STALE, hours=(0, 30)):
    """The row is true, and the card is `old` each time."""
    file = new_file(old, new)
    for hour in hours:
        hear(file, ("row", new), ("card", old, lie), ("row", new), hour=hour)
    return file


def test_a_card_that_contradicts_its_row_excuses_no_tax_id_and_makes_nothing_valid(monkeypatch):
    file = lasting(state(applicant_tax_id="1"), state(applicant_name="New", applicant_tax_id="2"))
    assert excuse_among(OF_VALUES, file, "applicant_name", "Old") == "A card that keeps contradicting its row"
    assert not excuse_among(OF_VALUES, file, "applicant_tax_id", "1")

    assert excuse_among(OF_VALUES, lasting(ENDED, ACTIVE), "status", "terminated")
    assert not excuse_among(OF_VALUES, lasting(ACTIVE, ENDED), "status", "active")
    soon, late = (state(valid_until=date(year, 1, 1)) for year in (2030, 2031))
    assert not excuse_among(OF_VALUES, lasting(soon, late), "valid_until", date(2030, 1, 1))
    monkeypatch.setattr(_WORLD.registry, "source", "kz")
    assert excuse_among(OF_VALUES, lasting(soon, late), "valid_until", date(2030, 1, 1))
    assert not excuse_among(OF_VALUES, lasting(late, soon), "valid_until", date(2031, 1, 1))


def test_an_old_or_thin_card_that_lasts_leaves_only_the_date_of_its_rows_status_unknown():
    assert excuse_among(OF_WAITING, lasting(ACTIVE, ENDED), "status_changed_on", None)
    assert not excuse_among(OF_WAITING, lasting(ACTIVE, ENDED, hours=(0, 1)), "status_changed_on", None)
    assert not excuse_among(OF_WAITING, lasting(ACTIVE, ENDED), "hs_codes", [])
    assert not excuse_among(OF_WAITING, lasting(state(hs_codes=[]), ACTIVE, THIN), "status_changed_on", None)


def test_only_a_card_that_lasts_and_is_at_odds_with_a_reply_earns_the_remark():
    file = lasting(ACTIVE, ENDED)
    assert is_earned(file)
    hear(file, ("card", ENDED), hour=31)
    assert not is_earned(file)
    assert not is_earned(lasting(ACTIVE, ENDED, hours=(0, 1)))

    sound = new_file(ACTIVE)
    for hour in (0, 30):
        hear(sound, ("row", ACTIVE), ("card", ACTIVE), hour=hour)
    assert not is_earned(sound)


def test_a_blank_excuses_what_a_cap_has_cut_only_if_the_cap_left_no_trace():
    registry = Fsa()
    registry.add_day("declaration", date(2026, 10, 9), 3)
    documents = list(registry.snapshot().values())
    last = documents[-1].source_id

    def excuse(*lies):
        telling, file = Telling(lies, "row", lambda: documents), new_file(ACTIVE)
        telling.listed(documents)
        hear(file, *(("row", None, *each.lies) for each in telling.told if each.source_id == last))
        return excuse_among(OF_ABSENCE, file)

    assert excuse(Capped(rows=1), Blank()) == "A register that has never shown a row"
    assert not excuse(Capped(rows=1, counted=True), Blank())
    assert excuse(Capped(rows=2), Blank(ids={last})) == "A document that is never shown"
    assert not excuse(Capped(rows=1), Blank(ids={last}))


def test_a_withdrawal_takes_two_denials_and_another_card_that_answers():
    file = new_file(ACTIVE)
    other = file.register["2"] = File("2", _WORLD, file.register, [ACTIVE])

    def deny(times, *, control):
        run = hear(file, ("row", ACTIVE), *[("card", None, DENIED)] * times)
        other.hear(run, [(Told("2", "card", 0), ACTIVE)] * control, complete=True)
        return excuse_among(OF_WITHDRAWAL, file)

    assert not deny(1, control=True)
    assert not deny(2, control=False)
    assert deny(2, control=True)
    hear(file, ("row", ACTIVE))
    assert not excuse_among(OF_WITHDRAWAL, file)


def test_each_change_needs_an_entry_of_its_own():
    statuses = ["active", "suspended", "active", "suspended"]
    file = new_file(*(state(status=status) for status in statuses))
    run = hear(file)
    file.held = [(run, edition | {"disputed": False, "missing_since": None}) for edition in file.editions]
    log = ChangeLog(file)
    log.follow()
    there, back = ("status", "active", "suspended"), ("status", "suspended", "active")
    entries = [("new", "", "active"), there, back, there]

    assert (log.lost(entries), log.invented(entries)) == ([], [])
    assert log.lost(entries[:2]) == log.lost(entries[:3]) == ["status, active > suspended > active > suspended"]
    assert log.invented([*entries, back]) == ["status"]
