import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test

from certpipe.defs.resources import SOURCE_TAG
from certpipe.simulator import Status
from certpipe_tests.support.harness import DAY

JOB = "collect_ru_declaration"


@pytest.fixture
def awaits_retry(on_disk, monkeypatch):
    """What a backfill would see at the very moment when each run becomes failed."""
    storage, seen = on_disk.instance.run_storage, []
    handle = storage.handle_run_event

    def handle_and_look(run_id, event, *rest):
        handle(run_id, event, *rest)
        if event.is_run_failure:
            seen.append(on_disk.instance.get_run_by_id(run_id).is_complete_and_waiting_to_retry)

    monkeypatch.setattr(storage, "handle_run_event", handle_and_look)
    return seen


@pytest.mark.parametrize("retries", [0, 1])
def test_an_interrupted_run_awaits_its_retry_as_soon_as_it_has_failed(on_disk, awaits_retry, monkeypatch, retries):
    def interrupt(*_):
        raise dg.DagsterExecutionInterruptedError

    monkeypatch.setattr("certpipe.defs.assets.collect_partition", interrupt)
    on_disk.run(JOB, DAY, {"dagster/max_retries": str(retries)})
    assert awaits_retry == [bool(retries)]


def test_a_dead_run_awaits_its_retry_as_soon_as_it_has_failed(on_disk, awaits_retry):
    create_run_for_test(on_disk.instance, job_name=JOB, tags={SOURCE_TAG: "ru"}, status=dg.DagsterRunStatus.STARTED)
    on_disk.run("watch")
    assert awaits_retry == [True]


def test_a_failed_verdict_awaits_no_retry(fsa, on_disk, awaits_retry):
    fsa.add_day("declaration", DAY, 3)
    fsa.faults.append(Status(500, what="card"))
    on_disk.run(JOB, DAY)
    assert awaits_retry == [False]
