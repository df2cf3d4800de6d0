"""A Celery worker that executes Dagster runs, each in a process of its own."""

import os
import signal
import socket
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress

from celery import Celery, signals
from celery.exceptions import SecurityWarning
from celery.worker import state

from certpipe.defs import internals
from certpipe.defs.farm.broker import queue_name, require_broker
from certpipe.defs.instance import dagster_environment, write_configuration
from certpipe.model.errors import CertpipeError
from certpipe.settings import Settings


def work(settings: Settings, sources: Sequence[str], slots: int, on_ready: Callable[[], None]) -> None:
    """Returns when it is told to stop."""
    assert settings.broker_url
    require_broker(settings.broker_url.get_secret_value())
    os.environ.update(settings.environment() | dagster_environment(settings))
    # Each run loads the definitions itself. They start polars' threads, which a fork would lose, and then wait for.
    app = Celery("certpipe", broker=settings.broker_url.get_secret_value())
    app.conf.update(
        task_ignore_result=True,
        worker_disable_prefetch=True,  # a run that waits inside a worker would be lost with it
        worker_prefetch_multiplier=1,
        worker_max_tasks_per_child=1,  # gives the memory back
        worker_proc_alive_timeout=60,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        # A run that a worker took and never started goes back to the queue. So does one that is merely long, once,
        # and Dagster ignores that copy.
        task_acks_late=True,
        broker_transport_options={"socket_keepalive": True, "visibility_timeout": 120},
        worker_cancel_long_running_tasks_on_connection_loss=False,  # a run does not need Redis
    )
    internals.take_runs(app)
    hooks: list[tuple[signals.Signal, Callable[[], None]]] = [
        (signals.worker_ready, on_ready),
        (signals.heartbeat_sent, (settings.home / "worker.alive").touch),  # for a health check
        # Another command in this home may have written it from other settings.
        (signals.task_prerun, lambda: write_configuration(settings)),
        (signals.worker_shutting_down, _interrupt_runs),
    ]
    for event, action in hooks:
        event.connect(lambda action=action, **_: action(), weak=False)
    warnings.filterwarnings("ignore", category=SecurityWarning)  # the command warns of root in its own words
    worker = app.Worker(
        hostname=f"certpipe-{os.getpid()}@{socket.gethostname()}",
        queues=[queue_name(source) for source in sources],
        concurrency=slots,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    )
    worker.start()
    if worker.exitcode and not _was_told_to_stop():
        raise CertpipeError("The worker failed; its output above says why.")


def _was_told_to_stop() -> bool:
    return state.should_stop is not None or state.should_terminate is not None


def _interrupt_runs() -> None:
    """Celery would wait for hours. An interrupted run is retried at once, elsewhere, from its checkpoint."""
    for request in list(state.active_requests):
        with suppress(ProcessLookupError):
            os.kill(request.worker_pid, signal.SIGTERM)
