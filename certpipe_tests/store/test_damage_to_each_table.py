"""Whichever table loses rows, the loss is shown, and no verdict turns to `valid`."""

from datetime import timedelta

import pytest

from certpipe.operations import accredited, importing, reaeu, watchlists
from certpipe.operations.mend import mend
from certpipe.operations.replay import replay
from certpipe.query.check.mentions import mentions_in
from certpipe.simulator import Eaeu, Fsa, Swis
from certpipe.store import damage
from certpipe.store.tables import TABLES, Loss, Role
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.damage import lose_parts, parts_of
from certpipe_tests.support.harness import DAY, Harness
from certpipe_tests.support.imports import MAP, load, save, table
from certpipe_tests.support.stock import number

BY = MAP.replace("{ok: active}", "{ok: active, ended: terminated}")
# Nothing that a verdict reads writes these, so each gets a row of blanks.
FILLED_BY_HAND = {
    **dict.fromkeys(("country_switches", "switches", "acknowledgements", "collection_orders"), "source"),
    **dict.fromkeys(("incident_log", "checkpoints", "status_sweeps"), "source"),
    "erasure_work": "source_id",
    "alert_messages": "id",
    "alert_deliveries": "channel",
    "open_data_months": "month",
}


class Scene:
    """Twelve documents that were valid. Then something of each kind speaks against one, in parts of its own."""

    def __init__(self, app):
        self.app = app
        for name in TABLES:
            app.database.execute(f"SYSTEM STOP MERGES {name}")
        self.fsa, self.kg, self.eaeu = (app.serve(registry(now=app.clock)) for registry in (Fsa, Swis, Eaeu))
        ids = self.fsa.add_day("declaration", DAY, 13, numberless=1)
        for source_id in ids:
            self.fsa.set_status(source_id, "active")
            self.fsa.set_end(source_id, DAY.replace(year=2099))
        self.documents = [each for each in self.fsa.truth() if each.number]
        self.fsa.set_status(self.documents[0].source_id, "suspended")
        self.kg.add_body("049")
        self.kg.issue("049", "declaration", 2)
        for each in self.kg.truth():
            self.kg.set_end(each.source_id, DAY.replace(year=2099))
        kyrgyz.start(app, self.kg.first_number("049", "declaration"))
        kyrgyz.collect_all(app)
        app.collect()
        watchlists.add(app.runtime(), "ours", [m for each in self.documents for m in mentions_in(each.number)])
        self.earlier = {name: len(parts_of(app, name)) for name in TABLES}
        self._speak_against()
        self.verdicts = verdicts(app)

    def _speak_against(self):
        app, fsa = self.app, self.fsa
        seen_again, carded, as_a_row, removed, shortened, in_a_file, by_number, mirrored, *_ = self.documents
        app.clock.advance(days=3)
        fsa.set_status(carded.source_id, "terminated")
        fsa.remove(removed.source_id)
        app.collect()
        app.clock.advance(days=1)
        fsa.set_status(as_a_row.source_id, "suspended")
        fsa.set_end(shortened.source_id, DAY + timedelta(1))
        app.collect(rows_only=True)
        self._import("older.csv", (seen_again.source_id, seen_again.number, "ok"), days_ago=2)
        app.clock.advance(days=1)
        self._import("newer.csv", (in_a_file.source_id, in_a_file.number, "ended"), ("", by_number.number, "ended"))
        self._import("first.csv", (5, number(5), "ended"), (6, number(6), "ok"), (7, "", "?"), days_ago=2)
        self._import("mistaken.csv", (5, number(5), "ok"))
        importing.withdraw_file(app.runtime(), app.home / "mistaken.csv")
        (copy,) = self.eaeu.mirror([mirrored])
        self.eaeu.set_status(copy, "terminated")
        app.collect("eaeu")
        statuses = f"number;id_status_in_rf\n{self.kg.truth()[0].number};14"
        reaeu.import_table(app.runtime(), save(app, "statuses.csv", statuses))
        watchlists.run(app.runtime())
        fsa.accredited.set("RA.RU.11АБ01", "active")
        accredited.collect(app.runtime())
        mend(app.runtime(), [type(app.source("ru"))])
        app.database.insert("erased_marks", [{"salt": "s", "mark": "m"}])
        app.database.insert("damaged_parts", [{"table_name": "runs", "mended": 1}])
        for name, column in FILLED_BY_HAND.items():
            app.database.insert(name, [{column: "none"}])

    def _import(self, name, *lines, days_ago=0):
        rows = ((*line, "" if line[0] in (5, 6, 7) else DAY, "01.03.2099", "") for line in lines)
        load(self.app, table(*rows), name, by=BY, as_of=self.app.clock().date() - timedelta(days_ago))

    def copy_to(self, other):
        other.clock = self.app.clock
        for name in TABLES.keys() - {"schema_migrations"}:
            other.database.execute(f"SYSTEM STOP MERGES {name}")
            other.callback(other.database.execute, f"SYSTEM START MERGES {name}")
            other.database.execute(f"ALTER TABLE {name} ATTACH PARTITION ALL FROM {self.app.database.name}.{name}")


def verdicts(app):
    return dict(app.database.rows("SELECT concat(source, ' ', source_id), verdict FROM validity"))


def valid(found):
    return {key for key, verdict in found.items() if verdict == "valid"}


@pytest.fixture(scope="module")
def scene(databases, tmp_path_factory):
    database = databases.take()
    with Harness(tmp_path_factory.mktemp("scene"), databases.url(database), database) as app:
        yield Scene(app)
    databases.give_back(database, reusable=False)


def test_the_scene_speaks_against_a_document_in_each_way(scene):
    assert [scene.verdicts[f"ru {each.source_id}"] for each in scene.documents[:9]] == [
        *("suspended", "terminated", "suspended", "ambiguous", "expired", "terminated", "ambiguous", "ambiguous"),
        "valid",
    ]
    assert (scene.verdicts["ru 5"], scene.verdicts["ru 6"]) == ("terminated", "valid")
    kyrgyz_verdicts = [verdict for key, verdict in sorted(scene.verdicts.items()) if key.startswith("kg")]
    assert sorted(kyrgyz_verdicts) == ["not valid in Russia", "valid"]


BOTH = ("raw_replies", "record_versions")
QUICK = [("raw_replies",), ("record_versions",), ("russian_statuses",), ("watchlists",)]
# The market's own tests damage its tables.
EACH = [*((t.name,) for t in TABLES.values() if t.name != "schema_migrations" and t.role is not Role.MARKET), BOTH]
LOSSES = [pytest.param(names, "later", marks=() if names in QUICK else pytest.mark.thorough) for names in EACH]
LOSSES += [pytest.param(names, "all", marks=pytest.mark.slow) for names in EACH]


@pytest.mark.parametrize(("names", "which"), LOSSES, ids=str)
def test_no_verdict_turns_to_valid(scene, app, names, which):
    scene.copy_to(app)
    for name in names:
        parts = parts_of(app, name)
        assert parts, "the scene does not write this table"
        lose_parts(app, name, parts[scene.earlier[name] :] if which == "later" else parts)
    assert set(names) <= {each.table_name for each in damage.outstanding(app.database, app.clock())}
    assert valid(verdicts(app)) <= valid(scene.verdicts)
    mend(app.runtime(), [])
    assert valid(verdicts(app)) <= valid(scene.verdicts)
    if any(TABLES[name].loss in (Loss.ARCHIVE, Loss.RECORDS) for name in names):
        for source in ("ru", "eaeu"):
            replay(app.runtime(), app.source(source), app.source(source).kinds[0])
        assert valid(verdicts(app)) <= valid(scene.verdicts)
    elif not any(TABLES[name].loss.bears_verdicts or name == "russian_statuses" for name in names):
        whole = "SELECT source, partition_key, verdict FROM completeness ORDER BY ALL"
        assert (verdicts(app), app.sql(whole)) == (scene.verdicts, scene.app.sql(whole))
    if names[0].startswith("watchlist"):
        watchlists.run(app.runtime())
