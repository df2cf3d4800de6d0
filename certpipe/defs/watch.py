"""The watch: runs each source's checks, ends dead runs, sends alerts, and tells the outside monitor that it ran."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, cast

import dagster as dg

from certpipe.defs import failures
from certpipe.defs.automation import SCHEDULE_ON, SENSOR_ON
from certpipe.defs.claims import UNFINISHED
from certpipe.defs.health import check_result, check_specs, health_spec, report
from certpipe.defs.orders import note_failed_orders
from certpipe.defs.resources import SOURCE_TAG, Wiring, plain_failures
from certpipe.defs.retention import forget_old_runs
from certpipe.defs.retries import announce_retry
from certpipe.model.clock import SKEW
from certpipe.model.errors import StoreError
from certpipe.model.message import Message
from certpipe.model.source import Source
from certpipe.monitor.alerts import channels
from certpipe.monitor.alerts import incidents as alerting
from certpipe.monitor.alerts.digest import post_digest
from certpipe.monitor.health import examine
from certpipe.monitor.health.problem import Problem
from certpipe.monitor.status_age import status_age
from certpipe.operations.scheduling import wrong_setting
from certpipe.operations.sources import correct_first_day
from certpipe.query.collection import enabled_sources
from certpipe.sources import FEEDS

WATCH = "watch"
DIGEST_TAG = "certpipe/digest"
_STORE_DOWN = "certpipe/store_down"  # kept by Dagster, since the store cannot keep it
_URGENT = {"dagster/priority": "9", "dagster/max_runtime": "900"}


def build_watch(wiring: Wiring, watched: dg.Definitions) -> dg.Definitions:
    """It also removes the old runs of the `watched` definitions, and its own."""
    specs = {source: health_spec(source, wiring.panel_url) for source in wiring.sources}
    keys = {source: spec.key for source, spec in specs.items()}
    our_jobs = {WATCH, *(job.name for job in watched.jobs or ())}
    our_keys = set(keys.values())
    for asset in watched.assets or ():
        our_keys |= asset.keys if isinstance(asset, dg.AssetsDefinition) else {cast(dg.AssetSpec, asset).key}

    @dg.multi_asset(
        name="examine_sources",
        specs=list(specs.values()),
        check_specs=[check for key in keys.values() for check in check_specs(key)],
        can_subset=True,
    )
    def health(context: dg.AssetExecutionContext) -> Iterator[Any]:
        try:
            findings = _watch(wiring, context)
        except StoreError as error:
            _tell_of_store(wiring, context.instance, str(error))
            raise dg.Failure(str(error), allow_retries=False) from None
        finally:
            forget_old_runs(context.instance, our_jobs, our_keys)
        _tell_of_store(wiring, context.instance, "")
        for source, key in keys.items():
            found = findings.get(source.name, {})
            if key in context.selected_asset_keys:
                yield report(key, found)
            for name, problem in found.items():
                if dg.AssetCheckKey(key, name) in context.selected_asset_check_keys:
                    yield check_result(key, name, problem)

    job = dg.define_asset_job(WATCH, [health], description=__doc__, run_tags=_URGENT)

    def is_running(instance: dg.DagsterInstance) -> bool:
        # A watch that was killed must not keep the next ones from starting.
        now = datetime.now(UTC)
        recent = dg.RunsFilter(
            job_name=WATCH, statuses=UNFINISHED, created_after=now - timedelta(minutes=4), created_before=now + SKEW
        )
        return bool(instance.get_runs_count(recent))

    @dg.schedule(job=job, cron_schedule="*/10 * * * *", default_status=SCHEDULE_ON)
    def watch_regularly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Asks nothing of the store, so that the store's own failure is reported too."""
        return dg.SkipReason("A watch is running.") if is_running(context.instance) else dg.RunRequest()

    @dg.schedule(job=job, cron_schedule="5 8 * * *", execution_timezone="Europe/Moscow", default_status=SCHEDULE_ON)
    def morning_digest() -> dg.RunRequest:
        """A watch that also sends the digest."""
        return dg.RunRequest(tags={DIGEST_TAG: "true"})

    @dg.sensor(job=job, minimum_interval_seconds=15, default_status=SENSOR_ON)
    def watch_after_failure(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Brings the watch forward when a run has failed or died, so that the alert does not wait."""
        instance = context.instance
        sources = {SOURCE_TAG: [source.name for source in wiring.sources]}
        failed = instance.get_run_records(
            dg.RunsFilter(
                statuses=[dg.DagsterRunStatus.FAILURE], tags=sources, updated_before=datetime.now(UTC) + SKEW
            ),
            limit=1,
            order_by="update_timestamp",
        )
        latest = failed[0].dagster_run.run_id if failed else None
        if is_running(instance) or (latest == context.cursor and not failures.dead_runs(instance, wiring.database)):
            return dg.SkipReason("No new failure.")
        context.update_cursor(latest)
        return dg.RunRequest()

    return dg.Definitions(
        assets=[health], jobs=[job], schedules=[watch_regularly, morning_digest], sensors=[watch_after_failure]
    )


def _watch(wiring: Wiring, context: dg.AssetExecutionContext) -> alerting.Findings:
    instance, database, settings, now = context.instance, wiring.database, wiring.settings, wiring.clock()
    for run in failures.dead_runs(instance, database):
        announce_retry(instance, run)
        instance.report_run_failed(run, "Its worker stopped renewing its lease, and is taken for dead.")
    findings: dict[str, dict[str, Problem | None]] = {"dagster": {"ticks": failures.failing_ticks(instance)}}
    enabled = enabled_sources(database)
    for source in wiring.sources:
        note_failed_orders(instance, wiring, source)
        correct_first_day(settings, database, source, now)
        if found := examine(database, source, now):
            runs = failures.crashed_runs(instance, source.name)
            setting = _wrong_setting(wiring, source) if source.name in enabled else None
            findings[source.name] = found | {"settings": setting, "runs": runs}
    for feed in FEEDS:
        if feed.site() in enabled:
            findings[feed.name] = {"runs": failures.crashed_runs(instance, feed.name)}
    alerting.update(database, findings, now, settings.dagster_url)
    for source in wiring.sources:
        if source.name in findings:
            age = status_age(database, settings, source, now)
            findings[source.name]["status_age"] = age.problem if age else None
    if DIGEST_TAG in context.run.tags:
        post_digest(database, wiring.sources, now)
    undelivered = channels.deliver(database, settings, now)
    for name in undelivered:
        context.log.warning("Could not send to %s; the next watch tries again.", name)
    # With every channel down, the outside monitor is the only voice left, and it speaks when the beat stops.
    mute = undelivered and len(undelivered) == len(channels.channels(settings))
    if not mute and not channels.beat(settings):
        context.log.warning("CERTPIPE_HEARTBEAT_URL did not answer.")
    return findings


def _wrong_setting(wiring: Wiring, source: type[Source]) -> Problem | None:
    if error := wrong_setting(wiring.settings, source):
        return Problem(summary=f"not configured: {error}", next_step="Correct it, and restart `certpipe up`.")
    return None


def _tell_of_store(wiring: Wiring, instance: dg.DagsterInstance, error: str) -> None:
    was_down = bool(instance.run_storage.get_cursor_values({_STORE_DOWN}).get(_STORE_DOWN))
    if was_down != bool(error):
        message = Message(
            id="store",
            created_at=wiring.clock(),
            level="failure" if error else "success",
            title=f"{'Alert' if error else 'Recovered'}: certpipe, the store",
            body=f"Nothing can be collected. {error}" if error else "The store answers again.",
        )
        with plain_failures():
            if any([channel.send(message) for channel in channels.channels(wiring.settings)]):  # noqa: C419 - to all
                instance.run_storage.set_cursor_values({_STORE_DOWN: "yes" if error else ""})
