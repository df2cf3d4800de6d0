"""Keeps a backfill open for the retry of a run that is about to fail.

Dagster marks a run failed, and only then says that it will retry it. A backfill that looks in between ends as failed,
and the run of an ended backfill is never retried. So this says it first.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from certpipe.defs import internals


def announce_retry(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    if internals.would_be_retried(instance, run):
        internals.tag_run(instance, run, {"dagster/will_retry": "true"})


@contextmanager
def retried_if_interrupted(context: dg.AssetExecutionContext) -> Iterator[None]:
    """A run that is ended from the UI becomes cancelled, not failed, and so is still not retried."""
    try:
        yield
    except dg.DagsterExecutionInterruptedError:
        announce_retry(context.instance, context.run)
        raise
