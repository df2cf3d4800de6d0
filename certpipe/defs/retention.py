"""Bounds Dagster's history. What the runs found is in the store, and each partition keeps its state."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import islice

import dagster as dg

from certpipe.defs import event_log
from certpipe.defs.claims import running_backfills
from certpipe.defs.internals import BACKFILL_ID_TAG
from certpipe.defs.orders import ORDER_TAG
from certpipe.defs.resources import SOURCE_TAG
from certpipe.model.operator import ORDER_LIFETIME

KEPT_RUNS = 1000
AT_A_TIME = 500
_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


def forget_old_runs(
    instance: dg.DagsterInstance, jobs: Collection[str], keys: Collection[dg.AssetKey], kept: int = KEPT_RUNS
) -> None:
    """Touches only runs of these jobs and assets, since the instance may also hold a team's own."""
    ours = (record for record in _newest_first(instance) if _is_ours(record.dagster_run, jobs, keys))
    last_kept = next(islice(ours, kept - 1, None), None)
    if last_kept is None:
        return
    deciding = event_log.deciding_runs(instance, keys)
    backfills = {backfill.backfill_id for backfill in running_backfills(instance)}

    def is_needed(record: dg.RunRecord) -> bool:
        run = record.dagster_run
        return (
            (run.is_failure and run.run_id in deciding)  # without it, its partition would not be failed
            or run.tags.get(BACKFILL_ID_TAG) in backfills
            # Without it, the order would be carried out again.
            or (ORDER_TAG in run.tags and datetime.now(UTC) - record.create_timestamp < ORDER_LIFETIME)
        )

    old = islice((record.dagster_run.run_id for record in ours if not is_needed(record)), AT_A_TIME)
    event_log.delete_runs(instance, list(old))
    event_log.delete_superseded(instance, keys, last_kept.create_timestamp)


def _newest_first(instance: dg.DagsterInstance) -> Iterator[dg.RunRecord]:
    cursor = None
    while page := instance.get_run_records(dg.RunsFilter(statuses=_FINISHED), limit=AT_A_TIME, cursor=cursor):
        yield from page
        cursor = page[-1].dagster_run.run_id


def _is_ours(run: dg.DagsterRun, jobs: Collection[str], keys: Collection[dg.AssetKey]) -> bool:
    if run.asset_selection:
        return all(key in keys for key in run.asset_selection)
    return run.job_name in jobs or SOURCE_TAG in run.tags
