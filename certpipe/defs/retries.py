"""Keeps a backfill open for the retry of a run that is about to fail.

Dagster marks a run failed, and only then says that it will retry it. A backfill that looks in between ends as failed,
and the run of an ended backfill is never retried. So this says it first.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from certpipe.defs.internals import WILL_RETRY_TAG, auto_reexecution_should_retry_run


def announce_retry(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    failed = run.with_status(dg.DagsterRunStatus.FAILURE)
    if instance.run_retries_enabled and auto_reexecution_should_retry_run(instance, failed, None):
        instance.add_run_tags(run.run_id, {WILL_RETRY_TAG: "true"})


@contextmanager
def retried_if_interrupted(context: dg.AssetExecutionContext) -> Iterator[None]:
    """A run that is ended from the UI becomes cancelled, not failed, and so is still not retried."""
    try:
        yield
    except dg.DagsterExecutionInterruptedError:
        announce_retry(context.instance, context.run)
        raise
