"""Backfills as the UI launches them, under the real daemon with every sensor on."""

from collections import Counter
from datetime import timedelta

import pytest

from certpipe.simulator import Fsa, Status
from certpipe_tests.support.running import Command, DagsterUi, eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

ASSET = "ru/declaration"


def test_backfills_go_green_with_today_after_a_fault_and_beside_the_repair_sensor(embedded):
    app, fsa = embedded, embedded.serve(Fsa())
    dates = [fsa.today() - timedelta(back) for back in range(5, -1, -1)]
    ids = {str(day): fsa.add_day("declaration", day, 3) for day in dates}
    for day in dates:
        fsa.add_day("certificate", day, 1)
    broken, *older, yesterday, today = days = list(ids)
    app.configure("ru", first_day=broken)
    fsa.faults.append(Status(500, what="card", ids=ids[broken][:1]))
    assert app.run("collect", "ru", "--from", broken, "--to", broken, "--kind", "declaration").returncode == 3
    up = Command(app, "up", "up", "--dagster-port", 0, "--panel-port", 0).ready()
    ui = DagsterUi(up.address("Dagster"))
    assert (ui.statuses(ASSET, [broken]), ui.checks(ASSET, [broken])) == ({broken: "FAILED"},) * 2

    def backfills_end():
        eventually(lambda: all(status.startswith("COMPLETED") for status in ui.backfills()), "the backfills' end")
        return ui.backfills()

    fsa.heal()
    assert ui.backfill_failed_and_missing(ASSET, [yesterday, today]) == [yesterday, today]
    assert ui.backfill_failed_and_missing(ASSET, [broken]) == [broken]
    assert backfills_end() == ["COMPLETED_SUCCESS"] * 2

    assert ui.backfill_failed_and_missing(ASSET, days) == older
    assert app.run("sources", "enable", "ru", "--since", older[0]).returncode == 0
    eventually(lambda: any("certificate" in run["jobName"] for run in ui.runs()), "the repair sensor's own runs")
    assert backfills_end() == ["COMPLETED_SUCCESS"] * 3

    ours = [run for run in ui.runs() if "dagster/backfill" in run["tags"] or "ru_declaration" in run["jobName"]]
    runs = Counter(run["tags"].get("dagster/partition") for run in ours)
    assert [runs[day] for day in (broken, *older)] == [2, 1, 1, 1]  # the fresh schedule may read the last two again
    assert set(ui.statuses(ASSET, days).values()) <= {"MATERIALIZED", "MATERIALIZING"}
    eventually(lambda: set(ui.checks(ASSET, days).values()) == {"SUCCEEDED"}, "the checks", seconds=90)
    assert app.ids(where="kind = 'declaration'") == sorted(each for day in days for each in ids[day])
    assert ui.failed_ticks() == []
    up.stop()
