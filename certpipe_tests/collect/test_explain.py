"""The proof that a walk leaves, and what the next walk takes from it."""

from datetime import date, timedelta

import pytest

from certpipe.cli.arguments import day_range
from certpipe.model.errors import UsageError
from certpipe.model.proof import End, Ground
from certpipe.operations import accredited
from certpipe.query import proof_words
from certpipe.query.explain import explain
from certpipe.simulator import Blank, Capped, Deaf, Status
from certpipe.sources.ru import Russia
from certpipe_tests.support.harness import DAY, requests_for


def test_it_shows_each_query_and_why_they_prove_the_list_or_what_is_lacking(app, fsa):
    fsa.add_day("certificate", DAY, 8)
    with pytest.raises(UsageError, match="no collected partition"):
        explain(app.database, Russia, str(DAY), Russia.kinds)
    app.collect(kind="certificate", rows_only=True)
    (proved,) = explain(app.database, Russia, str(DAY), Russia.kinds)
    asked, why, _, steps = proved.sections
    assert [line[:6] for line in asked.lines] == [
        [1, "the whole list", "newest first", 8, 8, 8],
        [1, "the whole list", "oldest first", 8, 0, 8],
    ]
    assert "count is 8" in why.paragraphs[0] and "| It met the rows from the other end" in proved.markdown()
    assert f"`certpipe collect ru --from {DAY} --to {DAY} --kind certificate`" in steps.paragraphs[0]

    fsa.lies += [Capped(rows=5), Deaf(to=["order", "number", "type"])]
    fsa.until_healed(ignored_filters={"endDate"})
    app.collect(kind="certificate", rows_only=True)
    (doubted,) = explain(app.database, Russia, str(DAY), Russia.kinds)
    for words in ("acknowledge ru --cause may-be-cut", "ignored the filter", "did not meet", "no longer than ours"):
        assert words in doubted.markdown()


def test_it_names_the_ids_that_are_missing_denied_or_left_out(app, fsa):
    missing, denied, hidden, *_ = fsa.add_day("declaration", DAY, 8)
    fsa.faults += [Status(500, what="card", ids=[missing]), Status(404, what="card", ids=[denied])]
    app.collect()
    numbers = {each.source_id: each.number for each in fsa.truth()}
    (short,) = explain(app.database, Russia, str(DAY), Russia.kinds)
    assert short.sections[2].paragraphs[1:] == [
        f"The ids that are missing: {missing}.",
        f"The registry says that it has no card for these ids: {denied} ({numbers[denied]}).",
    ]
    fsa.heal()
    fsa.lies.append(Blank(faces=["row"], ids=[hidden]))
    app.collect()
    assert (
        f"leaves out: {hidden} ({numbers[hidden]})."
        in explain(app.database, Russia, str(DAY), Russia.kinds)[0].markdown()
    )


def test_it_says_which_lists_fell_short_and_were_taken_in_parts_and_tells_the_filters_apart(app, fsa):
    hidden, *_ = fsa.add_day("certificate", DAY, 6)
    fsa.lies.append(Blank(faces=["row"], ids=[hidden], counted=True))
    app.collect(kind="certificate", rows_only=True)
    (doubted,) = explain(app.database, Russia, str(DAY), Russia.kinds)
    whole, *_ = lines = doubted.sections[0].lines
    assert whole[1:] == [
        *("the whole list", "newest first", 5, 5, 6),
        "It ended, though its own count is higher. This reading then took it in parts",
    ]
    assert all(line[3] == line[5] for line in lines if line[6] == "Read to its last row")
    assert not any("in parts" in line[6] for line in lines if line[0] == 2)
    assert all(f"only the type of {what} «" in doubted.markdown() for what in ("production", "document"))


def test_each_cause_and_each_end_of_a_query_has_words():
    assert (proof_words.WHY.keys(), proof_words.ENDS.keys()) == (set(Ground), set(End))


@pytest.mark.thorough
def test_a_day_starts_from_the_slicing_that_the_day_before_needed(app, fsa):
    fsa.switches.max_pages, fsa.switches.max_page_size = 2, 10
    unsliced = []
    for day in (DAY - timedelta(1), DAY):
        fsa.add_day("declaration", day, 50)
        fsa.log.clear()
        assert app.collect(key=day, rows_only=True).verdict == "listed"
        bodies = [entry.request.body for entry in requests_for(fsa, "listing")]
        unsliced.append(any(b'"idApplicantType":[]' in body and b'"columnsSearch":[]' in body for body in bodies))
    assert unsliced == [True, False]


def test_a_day_before_2015_can_be_collected_once_the_first_day_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("CERTPIPE_HOME", str(tmp_path))
    with pytest.raises(UsageError, match="set CERTPIPE_RU__FIRST_DAY=2014-01-09"):
        day_range(Russia, "2014-01-09", None, DAY)
    monkeypatch.setenv("CERTPIPE_RU__FIRST_DAY", "2014-01-01")
    assert day_range(Russia, "2014-01-09", None, DAY) == (date(2014, 1, 9),) * 2


def test_an_accredited_body_with_no_region_is_found_by_its_number(app, fsa):
    app.configure("ru", max_pages=1)
    fsa.switches.max_pages = 1
    for serial in range(260):
        lost = serial in (130, 131)
        fsa.accredited.set(
            f"RA.RU.{11 if serial == 130 else 21}Я{'АБВ'[serial // 100]}{serial % 100:02}", has_region=not lost
        )
    assert accredited.collect(app.runtime()) == 1
