"""What the operator does, in a real browser."""

from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from certpipe.defs.build import build_definitions
from certpipe.defs.instance import open_instance
from certpipe.defs.resources import Wiring
from certpipe.simulator import Swis
from certpipe.sources import source_named
from certpipe.store.control import switches
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.kyrgyz import collect_all, start, views
from certpipe_tests.support.pages import press


def aside(work, *arguments):
    """The collector needs a thread without Playwright's event loop."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(work, *arguments).result()


def run_orders(app, source):
    """Does what the daemon would: evaluates the sensor, and executes the runs that it asks for."""
    wiring = Wiring(sources=[source_named(source)], load_settings=lambda: app.settings, clock=app.clock)
    definitions = build_definitions(wiring)
    sensor = definitions.resolve_sensor_def(f"{source}_orders")
    with open_instance(app.settings) as instance:

        def tick():
            # Dagster finds dynamic partitions only through a reference, as the daemon gives it.
            with dg.build_sensor_context(instance_ref=instance.get_ref(), definitions=definitions) as context:
                return sensor.evaluate_tick(context).run_requests

        requests = tick()
        for asked in requests:
            definitions.resolve_job_def(asked.job_name).execute_in_process(
                asked.run_config, instance=instance, partition_key=asked.partition_key, tags=asked.tags
            )
        assert not tick()
    return [(asked.job_name, asked.partition_key) for asked in requests]


@pytest.mark.slow
def test_a_source_is_switched_and_a_short_day_is_collected_again(app, fsa, browse):
    lost, *_ = fsa.add_day("declaration", DAY, 5)
    app.collect()
    app.database.execute(f"DELETE FROM record_versions WHERE source_id = '{lost}'")
    page = browse("/")
    press(page, "Collect Russia (FSA)", "switch")
    assert not switches.is_on(app.database, "ru")
    assert "CERTPIPE_RU__FIRST_DAY" in page.inner_text("main")
    page.get_by_label("The first day to collect").fill("2026-10-05")
    press(page, "Switch on")
    assert switches.is_on(app.database, "ru")
    press(page, "Collect Russia (FSA)", "switch")
    assert not switches.is_on(app.database, "ru")

    day = page.locator(f".calendar [title='{DAY}']")
    assert "short" in day.inner_text()
    day.click()
    assert lost in page.get_by_text("The ids that are missing").inner_text()
    press(page, "Collect again")
    assert "Queued just now" in page.get_by_role("status").inner_text()
    assert aside(run_orders, app, "ru") == [("collect_ru_declaration", str(DAY))]
    page.reload()
    assert page.locator("#declaration .badge").inner_text() == "complete"
    assert page.get_by_role("status").count() == 0
    assert page.locator("#declaration a[href^='http://127.0.0.1:3000/runs/']").count() == 1
    app.assert_store_equals(fsa)
    press(page, "Changes", "link")
    assert page.locator("td:nth-child(4)").all_inner_texts() == [
        *("asked to collect", "switched off"),
        "switched on, since 2026-10-05",
    ]


@pytest.mark.slow
def test_a_body_is_switched_off_and_given_a_start_number(app, browse):
    swis = app.serve(Swis(now=app.clock))
    swis.add_body("046")
    swis.issue("046", "certificate", 3, country="CN")
    start(app, *swis.first_numbers())
    collect_all(app)
    (before,) = views(app)
    swis.skip("046", "certificate", 500)
    swis.issue("046", "certificate", 2, country="CN")

    page = browse("/bodies")
    assert page.locator("td code").inner_text() == before.next_number
    assert page.get_by_role("row", name="China").inner_text().split()[:3] == ["China", "3", "100.0%"]
    press(page, "Iterate over 046", "switch")
    assert page.url.endswith("/bodies")
    assert switches.disabled_bodies(app.database, "kg") == {"046"}

    press(page, "046", "link")
    page.get_by_label("Start number").fill("nonsense")
    press(page, "Set the start number")
    assert "not one document number" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Start number").input_value() == "nonsense"
    page.get_by_label("Start number").fill(str(before.cursor + 501))
    page.get_by_label("Reason").fill("a long gap")
    press(page, "Set the start number")
    assert f"{before.cursor + 501:05}" in page.locator(".facts dd").first.inner_text()
    assert app.one("SELECT who FROM operator_changes WHERE reason = 'a long gap'") == {"who": "panel"}
    page.get_by_label("Look ahead").fill("7")
    press(page, "Save")
    press(page, "Try TR", "switch")
    (after,) = views(app)
    assert (after.look_ahead, [each.country for each in after.matrix if not each.enabled]) == (7, ["TR"])
    press(page, "Collect now")
    assert aside(run_orders, app, "kg") == [("collect_kg_certificate", "046")]
    app.assert_store_equals(swis)


@pytest.mark.slow
def test_the_calendar_shows_the_whole_week_on_a_laptop(app, fsa, browse):
    fsa.add_day("declaration", DAY, 1)
    app.collect()
    page = browse("/")
    for width in (1024, 1280, 1366):
        page.set_viewport_size({"width": width, "height": 800})
        sunday, frame = (page.locator(each).last.bounding_box() for each in (".day", ".scroll:has(.calendar)"))
        assert sunday["x"] + sunday["width"] <= frame["x"] + frame["width"] + 1, width
