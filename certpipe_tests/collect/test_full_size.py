"""The largest incidents at their real size, over real sockets."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from certpipe.simulator import INCIDENTS, Cut
from certpipe_tests.support.harness import DAY, requests_for

pytestmark = [pytest.mark.large, pytest.mark.timeout(1200)]

# A child inherits its parent's peak, so a small process in between starts the command and reports on it.
PEAK = """import resource, subprocess, sys
status = subprocess.call([sys.executable, "-m", "certpipe.cli", *sys.argv[1:]], stdout=sys.stderr)
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))"""


def test_fifty_thousand_in_one_page_that_breaks_off_are_kept_in_part_and_finished_under_the_cap(app, fsa, monkeypatch):
    ids, listing = fsa.add_day("declaration", DAY, 50_000), fsa._listing
    with monkeypatch.context() as patch:
        patch.setattr(fsa.switches, "max_page_size", 50_000)
        patch.setattr(fsa, "_listing", lambda kind, body: listing(kind, body | {"size": 50_000}))
        fsa.faults.append(Cut(what="listing"))
        command = [sys.executable, "-c", PEAK, "collect", "ru", "--from", str(DAY), "--kind", "declaration"]
        printed = subprocess.check_output(command, env=app.settings.environment())
    status, megabytes = map(int, printed.split())
    assert (status, app.one("SELECT verdict FROM completeness")) == (3, {"verdict": "unverified"})
    assert megabytes < 1024
    assert len(app.ids()) > 10_000
    app.clock.at = datetime.now(UTC)  # the command had the real clock, and a card from the future is fetched again
    fsa.heal()
    fsa.until_healed(max_pages=20)
    assert app.collect().verdict == "complete"
    assert app.ids() == sorted(ids)
    assert len(requests_for(fsa, "card")) == 50_000


def test_a_queue_of_twenty_three_thousand_drains_once_the_new_address_is_set(app, fsa):
    days = [DAY.replace(day=day) for day in range(1, 6)]
    ids = [source_id for day in days for source_id in fsa.add_day("declaration", day, 4600)]
    INCIDENTS["new-infrastructure"].start(fsa)
    assert {app.collect(key=day).cause for day in days} == {"URL changed"}
    app.configure("ru", path_prefix="/v2")
    assert {app.collect(key=day).verdict for day in days} == {"complete"}
    assert app.ids() == sorted(ids)
