import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from certpipe.model.operator import Author
from certpipe.operations import accredited, importing, watchlists
from certpipe.operations.upkeep import refresh_source
from certpipe.query.check.mentions import mentions_in
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.imports import MAP, load, save, table
from certpipe_tests.support.stock import number
from certpipe_tests.support.webhook import webhook


@pytest.fixture
def hook(app):
    server = app.enter_context(webhook())
    app.configure(watchlist_urls=server.url, alert_urls="json://127.0.0.1:9/never")
    return server


def watch(app, *numbers, name="ours", **interests):
    return watchlists.add(app.runtime(), name, [m for each in numbers for m in mentions_in(each)], **interests)


def lines(hook):
    return [line for message in hook.messages for line in message["message"].splitlines()[:-1]]


@pytest.mark.slow
def test_a_week_of_changes_is_told_once_each_through_a_dead_channel_and_killed_runs(app, fsa, hook):
    chance, ids = random.Random(5), fsa.add_day("declaration", DAY, 20)
    for source_id in ids:
        fsa.set_status(source_id, "active")
    app.collect()
    watched = {each.source_id: each for each in fsa.truth()[:10]}
    watch(app, *(each.number for each in watched.values()))
    states, expected = dict.fromkeys(ids, "active"), []
    for day in range(7):
        app.clock.advance(days=1)
        for source_id in chance.sample(ids, 5):
            old, new = states[source_id], "suspended" if states[source_id] == "active" else "active"
            fsa.set_status(source_id, new)
            states[source_id] = new
            expected += (
                [f"{watched[source_id].number}: status changed from {old} to {new}"] if source_id in watched else []
            )
        app.collect()
        hook.status = 500 if 1 <= day <= 5 else 200
        with suppress(Crash):
            watchlists.run(app.runtime(database=MortalDatabase(app.database, day % 2 + 1, landed=day % 3 > 0)))
        assert bool(watchlists.run(app.runtime()).failed) == (hook.status == 500)
    assert watchlists.run(app.runtime()).news == {}
    assert len(expected) > 10 and Counter(lines(hook)) == Counter(expected)


def test_each_kind_of_news_is_told_and_history_is_not(app, fsa, hook):
    ending, _ = fsa.add_day("certificate", DAY, 2)
    fsa.set_end(ending, DAY + timedelta(40))
    app.collect(kind="certificate")
    accredited.collect(app.runtime())
    first = fsa.truth()[0]
    (old,) = fsa.add_day("declaration", DAY - timedelta(400), 1)
    fsa.add_day("declaration", DAY, 1)
    *_, awaited, fresh = fsa.truth()
    watch(app, first.number, awaited.number)
    watch(app, name="by company", tax_ids=[fresh.applicant_tax_id, "7700000016"])
    watch(app, name="by goods", hs_prefixes=[fresh.hs_codes[0][:6]])
    watch(app, name="by body", bodies=[first.body])
    assert watchlists.run(app.runtime()).news == {}
    for year, status in ((2023, "ok"), (2024, "Прекращен")):
        load(app, table((5, number(5), status, "01.03.2022", "", "7700000016")), as_of=DAY.replace(year=year))
    for day in (DAY, DAY - timedelta(400)):
        app.collect(key=day)
    app.clock.advance(days=8)
    fsa.accredited.set(first.body, "suspended")
    accredited.collect(app.runtime())
    news = {
        name: {(item.topic, item.subject) for item in items}
        for name, items in watchlists.run(app.runtime()).news.items()
    }
    common = {("ends soon", first.number), ("body", f"The certification body {first.body[-6:]}")}
    assert (news["ours"], news["by body"]) == (common | {("appeared", awaited.number)}, common)
    assert news["by company"] == news["by goods"] == {("new", fresh.number)}
    app.clock.advance(days=1)
    assert (watchlists.run(app.runtime()).news, len(hook.messages), old in app.ids()) == ({}, 4, True)


def test_a_long_message_is_a_summary_with_a_link(app, fsa, hook):
    fsa.add_day("declaration", DAY, 90)
    watch(app, *(each.number for each in fsa.truth()), name="Прайс мая")
    app.collect(rows_only=True)
    watchlists.note_panel_address(app.database, "http://127.0.0.1:8123", app.clock())
    watchlists.run(app.runtime())
    (message,) = hook.messages
    assert message["message"].startswith("appeared: 90.") and len(message["message"]) < 3500
    assert message["message"].endswith(":8123/watchlists/%D0%9F%D1%80%D0%B0%D0%B9%D1%81%20%D0%BC%D0%B0%D1%8F")


def test_watched_numbers_are_confirmed_first_and_once_a_day(app, fsa):
    ids = fsa.add_day("declaration", DAY, 5)
    app.collect()
    watch(app, fsa.truth()[3].number)
    app.clock.advance(days=1)
    for source_id in ids:
        fsa.set_status(source_id, "suspended")
    refresh_source(app.runtime(), app.source("ru"), 2)
    assert app.ids(where="status = 'suspended'") == [ids[3]]
    assert not watchlists.confirmation_is_due(app.database, type(app.source("ru")), app.clock())


@pytest.mark.slow
def test_the_commands(app, hook):
    save(app, "list.csv", f"Товар;Номер\nЧай;{number(1)}\nСоль;нет")
    assert "numbers: 1, HS prefixes: 1" in app.run("watchlist", "add", "tea", "list.csv", "--hs", "0902").stdout
    load(app, table((1, number(1), "ok", "01.03.2024", "", "")), as_of=app.clock().date())
    assert (app.run("watchlist", "run").returncode, lines(hook)) == (0, [f"{number(1)}: has appeared, and is active"])
    assert "valid: 1" in app.run("watchlist", "show", "tea").stdout
    assert app.run("watchlist", "remove", "tea").returncode == 0
    assert "tea" not in app.run("watchlist", "list").stdout


@pytest.mark.parametrize("rest", [";00002/24", ", 00002/24;", f";взамен {number(2)}"])
def test_every_number_that_a_rows_verdict_rests_on_is_watched(app, rest):
    save(app, "list.csv", f"Товар;Номер;Примечание\nЧай;{number(1)}{rest}\nСоль;{number(1)};")
    assert app.run("watchlist", "add", "tea", "list.csv").returncode == 0
    assert watchlists.named(app.database, "tea").numbers == [number(1), number(2)]
    load(app, table((2, number(2), "Прекращён", "01.03.2024", "", "")), as_of=app.clock().date())
    assert told(app) == ["has appeared, and is terminated"]


def test_runs_at_once_send_once(app, hook):
    watch(app, number(1))
    load(app, table((1, number(1), "ok", "", "01.03.2099", "")), as_of=app.clock().date())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(watchlists.run, [app.runtime()] * 4))
    assert lines(hook) == [f"{number(1)}: has appeared, and is active"]


@pytest.mark.parametrize("watched_first", [True, False])
def test_a_line_with_a_stray_id_tells_nothing_of_the_document_that_has_the_id(app, fsa, hook, watched_first):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    own = fsa.truth()[0].number
    app.configure(headings="ru")
    if watched_first:
        watch(app, own, number(800))
    stray = (source_id, number(800), "Прекращён", "01.10.2026", "01.10.2029", "")
    load(app, table(stray), as_of=app.clock().date())
    app.clock.advance(minutes=1)
    watch(app, own, number(800))
    for step in (lambda: None, app.collect, lambda: None):
        step()
        app.clock.advance(minutes=20)
        watchlists.run(app.runtime())
    assert [line for line in lines(hook) if own in line] == [f"{own}: появился, статус «действует»"]
    assert hook.messages[-1]["title"].startswith("certpipe, список «ours»: ")


ENDED, SUSPENDED = "Прекращён", "Приостановлен"


def file_says(app, status, source_id="", spelt=None, until="01.03.2099"):
    """A day later than the file before."""
    app.clock.advance(days=1)
    name = f"{app.clock():%j}.csv"
    row = (source_id, spelt or number(1), status, "01.03.2024", until, name)
    load(app, table(row), name, as_of=app.clock().date() - timedelta(1))
    return app.home / name


def told(app):
    return [item.text for items in watchlists.run(app.runtime()).news.values() for item in items]


@pytest.mark.parametrize("run_between", [True, False])
@pytest.mark.parametrize(
    ("held", "later", "arrives", "expected"),
    [
        (ENDED, [], ENDED, []),
        (SUSPENDED, [], "ok", ["status changed from suspended to active"]),
        ("ok", [ENDED], ENDED, ["status changed from active to terminated"]),
        (
            None,
            [ENDED, "ok"],
            ENDED,
            [
                "has appeared, and is terminated",
                "status changed from terminated to active",
                "status changed from active to terminated",
            ],
        ),
    ],
)
def test_a_record_that_takes_over_a_number_tells_only_what_differs(app, held, later, arrives, expected, run_between):
    if held:
        file_says(app, held)
    watch(app, number(1))
    news = []
    for status in later:
        file_says(app, status)
        news += told(app) if run_between else []
    file_says(app, arrives, source_id=7)
    assert news + told(app) + told(app) == expected


@pytest.mark.parametrize("run_between", [True, False])
@pytest.mark.parametrize("ids", [["", 7], [7], [7, 7]])
def test_another_last_day_is_told_once_whichever_record_brings_it(app, ids, run_between):
    file_says(app, "ok")
    watch(app, number(1))
    news = []
    for place, source_id in enumerate(ids):
        file_says(app, "ok", source_id, until="01.03.2099" if ids == [7, 7] and not place else "01.03.2025")
        news += told(app) if run_between else []
    assert news + told(app) + told(app) == ["last day changed from 2099-03-01 to 2025-03-01"]


def test_a_document_whose_file_is_withdrawn_and_loaded_again_appears_again(app):
    watch(app, number(1))
    path = file_says(app, "ok")
    news = told(app)
    importing.withdraw_file(app.runtime(), path)
    news += told(app)
    file_says(app, "ok")
    gone = "the only file that showed it is withdrawn"
    assert news + told(app) + told(app) == ["has appeared, and is active", gone, "has appeared again, and is active"]


def test_a_number_that_only_a_file_held_with_no_series_is_followed_to_its_record(app):
    bare = number(1).removeprefix("ЕАЭС N ")
    file_says(app, "ok", spelt=bare)
    watch(app, bare)
    file_says(app, "ok", source_id=7)
    assert told(app) == []
    file_says(app, ENDED, source_id=7)
    assert told(app) == ["status changed from active to terminated"]


def test_a_number_that_is_awaited_in_full_appears_in_a_file_with_no_series(app):
    watch(app, number(1))
    file_says(app, "ok", spelt=number(1).removeprefix("ЕАЭС N "))
    assert told(app) + told(app) == ["has appeared, and is active"]
    file_says(app, ENDED, source_id=7)
    assert told(app) + told(app) == ["status changed from active to terminated"]


@pytest.mark.parametrize(
    ("status", "last_day"), [(ENDED, ""), ("ok", "когда-нибудь"), ("ok", "01.03.2025")], ids=["ended", "unread", "over"]
)
def test_a_line_that_puts_a_watched_number_in_doubt_is_told_each_time_and_so_is_the_end_of_it(app, status, last_day):
    app.clock.at = datetime.now(UTC) - timedelta(days=3)
    file_says(app, "ok", source_id=7)
    watch(app, number(1))
    for name in ("first.csv", "second.csv"):
        load(app, table(("", number(1), status, "01.03.2024", last_day, name)), name, as_of=app.clock().date())
        assert [text.partition(":")[0] for text in told(app) + told(app)] == ["is ambiguous"]
        importing.withdraw_file(app.runtime(), app.home / name)
        assert told(app) + told(app) == ["is valid again"]


@pytest.mark.parametrize(
    ("series", "field", "interest"),
    [("ЕАЭС N ", "applicant_tax_id", "tax_ids"), ("", "applicant_tax_id", "tax_ids"), ("", "hs_codes", "hs_prefixes")],
)
def test_a_record_is_told_of_if_only_the_line_that_it_outranks_shows_what_is_watched(app, series, field, interest):
    def says(status, *rows):
        app.clock.advance(days=1)
        lines = ((source_id, spelt, status, "01.03.2024", "01.03.2099", inn) for source_id, spelt, inn in rows)
        by = MAP.replace("applicant_tax_id", field)
        load(app, table(*lines), f"{app.clock():%j}.csv", by=by, as_of=app.clock().date() - timedelta(1))

    says("ok", *(("", number(n).replace("ЕАЭС N ", series), "7700000016") for n in (1, 2)))
    watch(app, **{interest: ["7700000016"]})
    says(SUSPENDED, (7, number(1), ""), (8, number(2), "7700000023"), (9, number(3), ""))
    says(ENDED, (7, number(1), ""))
    assert told(app) == ["status changed from active to suspended", "status changed from suspended to terminated"]


@pytest.mark.parametrize("run_between", [True, False])
@pytest.mark.parametrize("source_id", ["", 7])
@pytest.mark.parametrize(("status", "word"), [(ENDED, "terminated"), ("ok", "active")])
def test_the_first_status_of_a_watched_number_is_told_once(app, run_between, source_id, status, word):
    file_says(app, "")
    watch(app, number(1))
    assert not (run_between and told(app))
    file_says(app, status, source_id)
    assert told(app) + told(app) == [f"its status is now {word}"]
    file_says(app, SUSPENDED, source_id)
    assert told(app) + told(app) == [f"status changed from {word} to suspended"]


@pytest.mark.parametrize("removed", [True, False])
def test_a_run_undoes_nothing_that_was_done_to_a_list_meanwhile(app, monkeypatch, removed):
    def meanwhile(*_):
        watchlists.remove(app.database, "ours", Author(app.clock(), "", "")) if removed else watch(app, number(2))

    file_says(app, "")
    watch(app, number(1))
    file_says(app, ENDED)
    monkeypatch.setattr(watchlists, "log_changes", meanwhile)
    watchlists.run(app.runtime())
    assert [each.numbers for each in watchlists.every(app.database).values()] == [[number(1), number(2)]] * (
        not removed
    )


def test_the_news_of_one_number_are_sent_in_their_order(app, hook):
    path = file_says(app, "ok")
    watch(app, number(1))
    importing.withdraw_file(app.runtime(), path)
    file_says(app, "ok")
    watchlists.run(app.runtime())
    expected = ["the only file that showed it is withdrawn", "has appeared again, and is active"]
    assert [line.rpartition(": ")[2] for line in lines(hook)] == expected
