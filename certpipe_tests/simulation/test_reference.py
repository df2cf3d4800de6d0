"""The reference reads with the product's parsers, so a fault of theirs must not pass for the truth."""

import random
from dataclasses import replace

import pytest

from certpipe.sources.ru import parser
from certpipe_tests.simulation import reference
from certpipe_tests.simulation.reference import Reference
from certpipe_tests.simulation.worlds import Belarus, Kazakhstan, Kyrgyzstan, Russia

_DEFECTS = {"hollow": {"hollow": True}, "cardless": {"has_card": False}}


def _with_defect(app, world, defect):
    world = world(app, random.Random(0), 0)
    truth = world.truth()[1]
    world.registry.amend(truth.source_id, **_DEFECTS[defect])
    return Reference(app, world), truth


@pytest.mark.parametrize("defect", _DEFECTS)
@pytest.mark.parametrize("world", [Russia, Kazakhstan, Belarus, Kyrgyzstan])
def test_with_no_card_to_read_the_record_is_what_the_row_says(app, world, defect):
    read, truth = _with_defect(app, world, defect)
    read.update()
    whole = read.editions[truth.source_id][-1].whole
    assert (whole["number"], whole["status"], whole["valid_until"]) == (truth.number, truth.status, truth.valid_until)


@pytest.mark.parametrize("defect", _DEFECTS)
@pytest.mark.parametrize(("column", "value"), [("product", ""), ("product", "Другое"), ("hs_codes", ["0000"])])
def test_a_row_that_is_parsed_wrongly_is_caught(app, monkeypatch, defect, column, value):
    read, truth = _with_defect(app, Russia, defect)
    tidied = reference.tidied

    def spoilt(document):
        return tidied(replace(document, **{column: value}) if document.number == truth.number else document)

    monkeypatch.setattr(reference, "tidied", spoilt)
    with pytest.raises(AssertionError, match=f"{column} is parsed wrongly"):
        read.update()


def test_a_row_does_not_hide_that_a_card_is_parsed_wrongly(app, monkeypatch):
    """Only the row's parser reads the regulations from their titles."""
    monkeypatch.setattr(parser, "regulations_in", lambda cited: [""])
    with pytest.raises(AssertionError, match="regulations is parsed wrongly"):
        Reference(app, Russia(app, random.Random(0), 0)).update()
