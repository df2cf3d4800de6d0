from contextlib import suppress
from dataclasses import replace

import pytest

from certpipe.model.errors import UsageError
from certpipe.operations import erase, watchlists
from certpipe.operations.replay import replay
from certpipe.simulator.documents import Company, Person
from certpipe.store.switches import Change
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.imports import MAP, load, table
from certpipe_tests.support.stock import number

TAX_ID, OGRN = "990000000115", "300990000000010"
HEAD = Person("Стираев", "Пётр", "Ильич")
TRADER = Company(f"ИП {HEAD}", "RU", "г. Примерный, ул. Забытая, 7", HEAD, TAX_ID, OGRN, sole_trader=True)
TRACES = (TAX_ID, OGRN, "стираев", "забытая")
KEPT = "SELECT source_id, number, status, registered_on, valid_until, hs_codes FROM records ORDER BY 1"


def publish(fsa, kind="declaration", **changes):
    (source_id,) = fsa.add_day(kind, DAY, 1)
    with fsa._editing(source_id) as document:
        for name, value in changes.items():
            setattr(document, name, value)
    return source_id


def traces(app):
    tables = app.database.rows("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'")
    texts = {
        name: b"".join(app.database.stream(f"SELECT * FROM {name}", "TSV")).decode(errors="replace").lower()
        for (name,) in tables
    }
    return {(name, trace) for name, text in texts.items() for trace in TRACES if trace in text}


def carry_out(app, **changes):
    runtime = app.runtime(**changes)
    erase.carry_out(runtime, erase.prepare(runtime, TAX_ID), Change(app.clock(), "tester"))


def import_theirs(app, serial):
    by = MAP.replace("valid_until: До", "applicant_name: До")
    load(app, table((serial, number(serial), "ok", "01.03.2024", TRADER.name, TAX_ID)), by=by)


@pytest.fixture
def scene(app, fsa):
    fsa.add_day("declaration", DAY, 12)
    renamed = publish(fsa, applicant=TRADER, manufacturer=TRADER, product="Мёд с пасеки Стираева П.И.")
    publish(fsa, manufacturer=TRADER)
    publish(fsa, product=f"Соты, поставщик {HEAD}")
    publish(fsa, "certificate", applicant=TRADER)
    app.collect()
    app.collect(kind="certificate", rows_only=True)
    app.clock.advance(days=1)
    fsa.rename_applicant(renamed, f"Индивидуальный предприниматель {HEAD}")
    app.collect()
    import_theirs(app, 5)
    watchlists.add(app.runtime(), "ours", tax_ids=[TAX_ID, "7700000016"])
    assert {name for name, _ in traces(app)} == {"raw_replies", "record_versions", "change_log", "watchlists"}


def test_nothing_of_the_person_is_left_or_comes_back_and_the_documents_stay(app, fsa, scene):
    kept, others = (
        app.sql(KEPT),
        app.sql("SELECT * FROM records WHERE NOT match(lowerUTF8(toString(tuple(*))), 'стираев') ORDER BY source_id"),
    )
    carry_out(app)
    assert (traces(app), app.sql(KEPT)) == (set(), kept)
    assert app.sql("SELECT * FROM records WHERE toString(tuple(*)) NOT LIKE '%[erased]%' ORDER BY source_id") == others
    assert app.one("SELECT verdict FROM completeness WHERE kind = 'declaration'")["verdict"] == "complete"
    changes = len(app.sql("SELECT * FROM changes"))

    app.clock.advance(days=1)
    publish(fsa, applicant=TRADER)
    publish(fsa, "certificate", applicant=TRADER)
    app.collect(kind="certificate", rows_only=True)
    import_theirs(app, 6)
    for kind in app.source("ru").kinds:
        assert app.collect(kind=kind, force=True).verdict == "complete"
        replay(app.runtime(), app.source("ru"), kind)
    assert (traces(app), len(app.sql("SELECT * FROM changes"))) == (set(), changes + 3)


def test_a_killed_erasure_goes_on(app, scene):
    for writes in range(1, 60, 3):
        with suppress(Crash):
            carry_out(app, database=MortalDatabase(app.database, writes, landed=True))
            break
    assert (writes > 10, traces(app)) == (True, set())


@pytest.mark.slow
def test_a_namesake_keeps_their_data_and_a_company_is_refused(app, fsa):
    publish(fsa, applicant=TRADER)
    namesake = publish(fsa, applicant=replace(TRADER, tax_id="990000000210", registration_id="300990000000021"))
    app.collect()
    refused = app.run("erase", "--tax-id", TAX_ID)
    assert (refused.returncode, len(app.ids(where=f"applicant_tax_id = '{TAX_ID}'"))) == (2, 1)
    assert app.run("erase", "--tax-id", TAX_ID, "--yes").returncode == 0
    assert app.ids(where="applicant_name LIKE '%Стираев%'") == [namesake]
    with pytest.raises(UsageError, match="a company's tax id"):
        erase.prepare(app.runtime(), "7700000016")
