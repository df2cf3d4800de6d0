"""A short story for each way to a false answer or a lost change, since a seed may never reach it."""

import asyncio
from dataclasses import replace
from itertools import count

import pytest

from certpipe.collect.upkeep.lookups import fetch_again
from certpipe.model.document import Kind
from certpipe.operations import watchlists
from certpipe.query.check.mentions import mentions_in
from certpipe.simulator import Stale
from certpipe_tests.simulation.feeds.claims import Claim
from certpipe_tests.simulation.feeds.world import FAR


@pytest.mark.slow
def test_a_status_of_months_ago_is_not_valid(story):
    story.take("load_open_data")
    story.require_no_finding()


def test_a_stale_row_revives_nothing(story):
    world, before = story.world, story.world.ru.snapshot()
    world.set_status(world.plain, "suspended")
    story.prepare("read_cards")
    world.ru.lies.append(Stale(faces=["row"], snapshot=before))
    story.take("read_rows")
    story.require_no_finding()


@pytest.mark.slow
def test_a_file_that_is_older_than_the_last_sweep_revives_nothing(story):
    story.world.set_status(story.world.plain, "suspended")
    story.prepare("read_cards")
    story.world.wait(30)
    story.prepare("sweep")
    story.take("import_lines", lines=[story.line(story.world.plain, "active", hours_ago=10)])
    story.require_no_finding()


@pytest.mark.slow
def test_a_file_that_is_dated_in_the_future_revives_nothing(story):
    story.world.set_status(story.world.plain, "suspended")
    story.prepare("read_cards")
    story.take("import_lines", lines=[story.line(story.world.plain, "active", as_of="2162-10-01")])
    story.require_no_finding()


@pytest.mark.slow
def test_an_end_date_that_cannot_be_read_is_not_valid(story, monkeypatch):
    world, handle = story.world, story.world.ru.handle

    def garbled(request):
        response = handle(request)
        return replace(response, body=response.body.replace(str(FAR).encode(), b"31.04.2025"))

    def read_garbled_rows(runtime):
        acknowledged = story.read_rows(runtime)
        for each in world.ru.truth():
            story.tell(Claim(each.number, "ru", "term", "unknown", world.clock(), remark="unreadable end"))
        return acknowledged

    monkeypatch.setattr(world.ru, "handle", garbled)
    story.read_garbled_rows = read_garbled_rows
    story.take("read_garbled_rows")
    story.require_no_finding()


def test_a_line_with_one_bad_date_still_counts_against_valid(story):
    story.prepare("read_cards")
    bad = story.line(story.world.plain, "terminated", remark="bad date", until="31.04.2025")
    story.take("import_lines", lines=[bad, story.line(story.world.shared, "active")])
    story.require_no_finding()


def test_every_door_heeds_a_number_with_no_prefix(story):
    story.prepare("read_cards")
    number = story.world.plain
    line = story.line(number, "terminated", with_id=False, remark="no prefix", number=number[number.index("RU") :])
    story.take("import_lines", lines=[line])
    story.require_no_finding()


@pytest.mark.slow
def test_a_killed_replay_keeps_what_the_shared_register_says(story):
    story.world.set_status(story.world.shared, "terminated", "eaeu")
    story.prepare("read_cards")
    story.take("read_shared")
    for write in count(1):
        if not story.take("replay", "killed after", write):
            break
    story.require_no_finding()


def test_a_live_check_asks_about_a_document_that_was_seen_an_hour_ago(story):
    story.prepare("read_cards")
    story.world.wait(1)
    story.world.set_status(story.world.plain, "terminated")
    story.take("look_up", numbers=[story.world.plain], max_age=None, asking=False)
    story.require_no_finding()


def test_a_live_check_falls_back_on_the_shared_register(story):
    story.take("look_up", numbers=[story.world.foreign], asking=False)
    story.require_no_finding()


@pytest.mark.slow
def test_the_page_of_an_outranked_record_is_not_valid_against_the_national_one(story):
    story.prepare("read_shared")
    story.world.set_status(story.world.shared, "terminated")
    story.take("read_cards")
    story.require_no_finding()


def test_a_withdrawal_logs_what_it_changes(story):
    story.prepare("read_cards")
    story.take("import_lines", lines=[story.line(story.world.plain, "terminated")], asking=False)
    story.prepare("withdraw")
    story.require_no_finding()


@pytest.mark.slow
def test_a_record_that_a_killed_import_announced_is_logged_as_it_arrives(new_story):
    for write in count(1):
        story = new_story()
        first = story.line(story.world.plain, "active")
        killed = story.take("import_lines", "killed after", write, lines=[first], asking=False)
        story.take("import_lines", lines=[story.line(story.world.plain, "terminated")], asking=False)
        story.require_no_finding()
        if not killed:
            break


def test_a_change_between_damage_and_mending_is_logged(story):
    story.take("import_lines", lines=[story.line(story.world.plain, "active")], asking=False)
    story.take("damage", table="record_versions", asking=False)
    story.take("import_lines", lines=[story.line(story.world.plain, "terminated")], asking=False)
    story.prepare("mend")
    story.require_no_finding()


@pytest.mark.slow
def test_a_watchlist_is_told_once_of_an_import_that_was_killed_and_repeated(new_story):
    for write in count(1):
        story = new_story()
        number, runtime = story.world.plain, story.app.runtime()
        watchlists.add(runtime, "suppliers", mentions_in(number))
        lines = [story.line(number, "terminated")]
        killed = story.take("import_lines", "killed after", write, lines=lines, asking=False)
        news = watchlists.run(runtime).news.get("suppliers", [])
        story.take("import_lines", lines=lines, asking=False)
        news += watchlists.run(runtime).news.get("suppliers", [])
        if len(news) != 1:
            story.oracle.report("news is not told once", str(news))
        story.require_no_finding()
        if not killed:
            break


def test_a_card_is_believed_after_an_erasure_that_was_killed_between_the_archive_and_the_claims(story):
    story.prepare("read_cards")
    story.take("erase", "killed before", 5, asking=False)
    assert story.app.sql("SELECT 1 FROM raw_replies WHERE startsWith(card, 'erased:')")
    assert not story.app.sql("SELECT 1 FROM claims WHERE applicant_name = '[erased]'")
    story.world.set_status(story.world.person.number, "suspended")
    story.take("read_cards")
    assert story.oracle.steps[-1].acknowledged
    story.require_no_finding()


def test_an_erased_person_s_card_is_believed_each_time_that_it_is_asked_for_directly(story):
    story.prepare("read_cards", "erase")
    person = story.world.person
    for status in ("suspended", "active", "terminated"):
        story.world.set_status(person.number, status)
        story.world.wait(25)
        asked = fetch_again(
            story.app.runtime(), story.app.source("ru"), Kind.DECLARATION, [person.source_id], "refresh"
        )
        assert asyncio.run(asked).succeeded
        assert story.app.sql("SELECT status FROM documents WHERE applicant_name = '[erased]'") == [{"status": status}]
        assert not story.app.sql("SELECT 1 FROM quarantine")


def test_a_restore_does_not_tell_again_what_damage_took_from_the_log(story):
    story.prepare("read_cards")
    story.world.set_status(story.world.plain, "terminated")
    story.prepare("read_rows")
    story.app.database.execute("OPTIMIZE TABLE change_log FINAL")
    story.take("damage", asking=False, table="change_log")
    story.prepare("restore")
    story.require_no_finding()
