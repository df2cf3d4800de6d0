"""A week with nobody at the controls."""

from datetime import UTC, datetime, timedelta

import pytest

from certpipe.model.document import Kind
from certpipe.model.operator import Author
from certpipe.operations.sources import switch_on
from certpipe.simulator import Eaeu, Proxy, Status
from certpipe.sources import source_named
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.webhook import webhook


@pytest.mark.slow
def test_a_silent_source_and_a_friday_evening_ban_each_send_one_alert_and_heal_by_themselves(app, fsa, monkeypatch):
    monday = app.clock.at = datetime(2026, 10, 5, 4, 10, tzinfo=UTC)
    eaeu, hook = app.serve(Eaeu(now=app.clock)), app.enter_context(webhook())
    app.use_proxies(Proxy("first"), Proxy("second"), countries={"first": "RU"})
    app.configure(alert_urls=hook.url)
    sources = [source_named("ru"), source_named("eaeu")]
    for source in sources:
        monkeypatch.setattr(source, "kinds", (Kind.DECLARATION,))  # halves the runs; the kinds are handled alike
        switch_on(app.settings, app.database, source, monday.date(), Author(app.clock(), "test"))
    daemon = Daemon(app, sources)
    first = fsa.add_day("declaration", monday.date(), 2, numberless=1)
    numberless = [document.source_id for document in fsa.truth() if not document.number]
    ban = Status(403, html=True)
    events = {
        "Tue 04": lambda: setattr(eaeu.switches, "silent", True),
        "Wed 16": eaeu.heal,
        "Thu 04": lambda: (fsa.set_number(numberless[0]), fsa.set_status(first[0], "suspended")),
        "Fri 16": lambda: fsa.faults.append(ban),
        "Sun 16": fsa.heal,
    }
    told = {}
    for step in range(1, 16):
        app.clock.at = monday + timedelta(hours=12 * step)
        moment = f"{app.clock.at:%a %H}"
        events.get(moment, lambda: None)()
        fsa.add_day("declaration", fsa.today(), 2)
        eaeu.add_day("AM", "declaration", eaeu.today(), 2)
        daemon.tick()
        told |= {message["title"]: moment for message in hook.messages if message["title"] not in told}

    app.assert_store_equals(fsa)
    app.assert_store_equals(eaeu, ["number", "status"])
    verdicts = app.database.rows("SELECT verdict, count() FROM completeness GROUP BY verdict ORDER BY verdict")
    assert verdicts == [("complete", 14), ("open", 2)]
    titles = [message["title"] for message in hook.messages]
    assert [(title, told[title]) for title in titles if not title.startswith("Digest")] == [
        ("Alert: certpipe eaeu, silent", "Tue 04"),
        ("Reminder: certpipe eaeu, silent", "Wed 04"),
        ("Recovered: certpipe eaeu, silent", "Wed 16"),
        ("Alert: certpipe ru, all banned", "Fri 16"),
        ("Reminder: certpipe ru, all banned", "Sat 16"),
        ("Recovered: certpipe ru, all banned", "Sun 16"),
    ]
    assert sum(title.startswith("Digest") for title in titles) == 8
    assert ban.struck <= 30
