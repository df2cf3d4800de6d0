"""The watch: runs each source's checks, sends alerts, and tells the outside monitor that it ran."""

from collections.abc import Iterator
from datetime import timedelta

import dagster as dg

from certpipe.defs import failures
from certpipe.defs.automation import SCHEDULE_ON, SENSOR_ON
from certpipe.defs.claims import unfinished_runs
from certpipe.defs.health import check_result, check_specs, health_spec, report
from certpipe.defs.orders import note_failed_orders
from certpipe.defs.resources import Wiring, plain_failures
from certpipe.model.errors import StoreError
from certpipe.model.message import Message
from certpipe.monitor.alerts import channels
from certpipe.monitor.alerts import incidents as alerting
from certpipe.monitor.alerts.digest import post_digest
from certpipe.monitor.health import examine
from certpipe.monitor.health.problem import Problem, Subject
from certpipe.monitor.status_age import status_age
from certpipe.operations.scheduling import finish_removals, wrong_setting
from certpipe.operations.sources import correct_first_day
from certpipe.query.collection import enabled_sources
from certpipe.sources import FEEDS

WATCH = "watch"
DIGEST_TAG = "certpipe/digest"
_URGENT = {"dagster/priority": "9", "dagster/max_runtime": "900"}


def build_watch(wiring: Wiring) -> dg.Definitions:
    specs = {source.name: health_spec(source, wiring.panel_url) for source in wiring.sources}

    @dg.multi_asset_check(specs=[check for spec in specs.values() for check in check_specs(spec.key)], can_subset=True)
    def examine_sources(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        """For a person who asks in the UI. It sends no alert."""
        with plain_failures():
            findings = _with_status_age(wiring, _findings(wiring, context.instance))
        for source, spec in specs.items():
            for name, problem in findings.get(source, {}).items():
                if dg.AssetCheckKey(spec.key, name) in context.selected_asset_check_keys:
                    yield check_result(spec.key, name, problem)

    @dg.op
    def watch_sources(context: dg.OpExecutionContext) -> None:
        try:
            findings = _watch(wiring, context)
        except StoreError as error:
            _tell_of_store(wiring, str(error))
            raise dg.Failure(str(error), allow_retries=False) from None
        _tell_of_store(wiring, "")
        for source, spec in specs.items():
            report(context, spec.key, findings.get(source, {}))

    @dg.job(name=WATCH, description=__doc__, run_tags=_URGENT)
    def job() -> None:
        watch_sources()

    def is_running(instance: dg.DagsterInstance) -> bool:
        return bool(unfinished_runs(instance, WATCH, within=timedelta(minutes=4)))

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
        """Brings the watch forward when a run has failed, or when a crash or a wrong setting is over."""
        instance = context.instance
        if is_running(instance):
            return dg.SkipReason("A watch is running.")
        failed = failures.runs_of(instance, [source.name for source in wiring.sources], [dg.DagsterRunStatus.FAILURE])
        latest = failed[0].dagster_run.run_id if failed else None
        if latest not in (None, context.cursor):
            context.update_cursor(latest)
            return dg.RunRequest()
        # The other incidents are judged by the store, so the panel sees their end by itself.
        for incident in alerting.found_by(wiring.database, ("settings", "runs")):
            if not _own_findings(wiring, instance, incident.source)[incident.found_by]:
                return dg.RunRequest(run_key=f"{incident.source} {incident.found_by} {incident.told_at}")
        return dg.SkipReason("No new failure.")

    return dg.Definitions(
        assets=list(specs.values()),
        asset_checks=[examine_sources],
        jobs=[job],
        schedules=[watch_regularly, morning_digest],
        sensors=[watch_after_failure],
    )


def _findings(wiring: Wiring, instance: dg.DagsterInstance) -> dict[str, dict[str, Problem | None]]:
    findings = {"dagster": {"ticks": failures.failing_ticks(instance)}}
    for source in wiring.sources:
        if found := examine(wiring.database, source, wiring.clock()):
            findings[source.name] = found | _own_findings(wiring, instance, source.name)
    enabled = enabled_sources(wiring.database)
    return findings | {
        feed.name: failures.run_problems(instance, feed.name) for feed in FEEDS if feed.site() in enabled
    }


def _own_findings(wiring: Wiring, instance: dg.DagsterInstance, name: str) -> dict[str, Problem | None]:
    """What only the daemon can know. Its settings matter only for a source that it collects."""
    found = failures.run_problems(instance, name)
    for source in wiring.sources:
        if source.name == name and name in enabled_sources(wiring.database):
            error = wrong_setting(wiring.settings, source)
            found["settings"] = failures.misconfigured(error) if error else found["settings"]
    return found


def _with_status_age(wiring: Wiring, findings: dict[str, dict[str, Problem | None]]) -> alerting.Findings:
    """It is shown, and sends no alert."""
    for source in wiring.sources:
        if source.name in findings:
            age = status_age(Subject.load(wiring.database, source, wiring.clock()))
            findings[source.name]["status_age"] = age.problem if age else None
    return findings


def _watch(wiring: Wiring, context: dg.OpExecutionContext) -> alerting.Findings:
    instance, database, settings, now = context.instance, wiring.database, wiring.settings, wiring.clock()
    for source in wiring.sources:
        note_failed_orders(instance, wiring, source)
        correct_first_day(settings, database, source, now)
        finish_removals(database, source)
    findings = _findings(wiring, instance)
    alerting.update(database, findings, now, settings.dagster_url)
    if DIGEST_TAG in context.run.tags:
        post_digest(database, wiring.sources, now)
    undelivered = channels.deliver(database, settings, now)
    for name in undelivered:
        context.log.warning("Could not send to %s; the next watch tries again.", name)
    # With every channel down, the outside monitor is the only voice left, and it speaks when the beat stops.
    mute = undelivered and len(undelivered) == len(channels.channels(settings))
    if not mute and not channels.beat(settings):
        context.log.warning("CERTPIPE_HEARTBEAT_URL did not answer.")
    return _with_status_age(wiring, findings)


def _tell_of_store(wiring: Wiring, error: str) -> None:
    told = wiring.settings.home / "store-down"  # a file, since the store cannot keep it
    if told.exists() != bool(error):
        message = Message(
            id="store",
            created_at=wiring.clock(),
            level="failure" if error else "success",
            title=f"{'Alert' if error else 'Recovered'}: certpipe, the store",
            body=f"Nothing can be collected. {error}" if error else "The store answers again.",
        )
        with plain_failures():
            if any([channel.send(message) for channel in channels.channels(wiring.settings)]):  # noqa: C419 - to all
                told.parent.mkdir(parents=True, exist_ok=True)
                told.touch() if error else told.unlink(missing_ok=True)
