"""Keeps each partition and its check equal to `completeness`, whatever has changed that. It asks no registry."""

import time
from collections.abc import Iterator, Mapping
from functools import cached_property

import dagster as dg

from certpipe.defs import event_log
from certpipe.defs.automation import SENSOR_ON
from certpipe.defs.claims import Claims
from certpipe.defs.failures import SILENT_SECONDS
from certpipe.defs.internals import DATA_VERSION_TAG, AssetPartitionStatus
from certpipe.defs.partitions import partitions_of, register_bodies, register_name
from certpipe.defs.registers import Register, Shown, registers_of
from certpipe.defs.resources import SOURCE_TAG, VERDICT_TAG, Wiring
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.model.verdict import VerdictReport
from certpipe.operations.scheduling import alive_among, removed_bodies
from certpipe.query.collection import reports_of

FOLLOW = "follow_store"
TICK_SECONDS = 40  # Dagster ends a tick after 60. The next one goes on where this one stopped


def build_follower(wiring: Wiring) -> dg.SensorDefinition:
    @dg.sensor(name=FOLLOW, description=__doc__, minimum_interval_seconds=45, default_status=SENSOR_ON)
    def follow_store(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        deadline, corrected = time.monotonic() + TICK_SECONDS, 0
        for _ in (each for source in wiring.sources for each in corrections(wiring, context.instance, source)):
            corrected += 1
            if time.monotonic() > deadline:
                break
        return dg.SkipReason(f"Corrected {counted(corrected, 'partition')}." if corrected else "Nothing differs.")

    return follow_store


def corrections(wiring: Wiring, instance: dg.DagsterInstance, source: type[Source]) -> Iterator[str]:
    """Makes them one at a time, and yields each partition's key. One that a run is working on is left to that run."""
    busy = {(partition.kind, partition.key) for partition in Claims(instance, source).in_runs}
    reports = reports_of(wiring.database, source)
    walking = [report for report in reports.values() if report.walking]
    alive = alive_among(wiring.database, (report.run_id for report in walking), SILENT_SECONDS)
    busy |= {(report.partition.kind, report.partition.key) for report in walking if report.run_id in alive}
    register_bodies(instance, wiring.database, source)
    removed = removed_bodies(wiring.database, source)
    for register in registers_of(source):
        own = {partition.key: report for partition, report in reports.items() if partition.kind is register.kind}
        left_alone = {key for kind, key in busy if kind is register.kind}
        follower = _Follower(wiring, instance, register)
        yield from follower.drop({each.key for each in removed if each.kind is register.kind} - left_alone)
        yield from follower.correct(own, left_alone)


class _Follower:
    def __init__(self, wiring: Wiring, instance: dg.DagsterInstance, register: Register) -> None:
        self._wiring, self._instance, self._register = wiring, instance, register

    def drop(self, removed: set[str]) -> Iterator[str]:
        """Bodies that an operator has removed."""
        instance, register = self._instance, self._register
        name = register_name(register.source.name, register.kind)
        keys = sorted(removed.intersection(instance.get_dynamic_partitions(name))) if removed else []
        event_log.forget_partitions(instance, register.key, keys, reasons={})
        for key in keys:
            instance.delete_dynamic_partition(name, key)
            yield key

    def correct(self, reports: Mapping[str, VerdictReport], busy: set[str]) -> Iterator[str]:
        instance, register, source = self._instance, self._register, self._register.source
        checks = event_log.current_checks(instance, register.check_key)
        shown_now = instance.get_materialized_partitions(register.key).union(filter(None, checks))
        statuses = self._statuses((reports.keys() | shown_now) - busy)
        if not statuses:
            return
        today = source.day_at(self._wiring.clock())
        wanted = {key: register.shown(reports[key], today) if key in reports else Shown.MISSING for key in statuses}
        # What looks whole and is not goes first.
        unknown = [key for key in statuses if wanted[key] is Shown.MISSING and (statuses[key] or key in checks)]
        reasons = {key: f"the store calls it {reports[key].verdict}" for key in unknown if key in reports}
        event_log.forget_partitions(instance, register.key, unknown, reasons)
        yield from unknown
        for shown, status, event_type in (
            (Shown.FAILED, AssetPartitionStatus.FAILED, dg.DagsterEventType.ASSET_OBSERVATION),
            (Shown.MATERIALISED, AssetPartitionStatus.MATERIALIZED, dg.DagsterEventType.ASSET_MATERIALIZATION),
        ):
            tags = instance.event_log_storage.get_latest_tags_by_partition(register.key, event_type, [DATA_VERSION_TAG])
            stamps = {key: found[DATA_VERSION_TAG].partition("-")[0] for key, found in tags.items()}
            whole = shown is Shown.MATERIALISED
            for key in sorted((key for key in statuses if wanted[key] is shown), reverse=True):
                report, moved = reports[key], statuses[key] is not status
                changed = moved or stamps.get(key) != register.stamp(report)
                if moved and not whole:
                    event_log.fail_partition(instance, self._failed_run(report), register.key, key)
                if changed or checks.get(key) is not register.passes(report, whole):
                    self._report(report, whole=whole, changed=changed)
                    yield key

    def _statuses(self, keys: set[str]) -> dict[str, AssetPartitionStatus | None]:
        """As the UI shows them, for those keys that are partitions and are in no run."""
        instance, register, source = self._instance, self._register, self._register.source
        if not keys:
            return {}
        partitions = partitions_of(source, register.kind, self._wiring.first_day(source))
        known = sorted(keys.intersection(partitions.get_partition_keys(dynamic_partitions_store=instance)))
        found = instance.get_status_by_partition(register.key, known, partitions) or dict.fromkeys(known)
        return {key: status for key, status in found.items() if status is not AssetPartitionStatus.IN_PROGRESS}

    def _report(self, report: VerdictReport, *, whole: bool, changed: bool) -> None:
        register, key = self._register, report.partition.key
        metadata = register.metadata(report, self._wiring.panel_url)
        if changed:
            event = dg.AssetMaterialization if whole else dg.AssetObservation
            tags = {DATA_VERSION_TAG: register.data_version(report)}
            self._instance.report_runless_asset_event(event(register.key, "As the store has it.", metadata, key, tags))
        event_log.report_check(self._instance, register.check_key, key, register.result(report, whole, metadata))

    def _failed_run(self, report: VerdictReport) -> dg.DagsterRun:
        run = self._instance.get_run_by_id(report.run_id) if report.run_id else None
        return run if run and run.is_failure else self._own_failed_run

    @cached_property
    def _own_failed_run(self) -> dg.DagsterRun:
        tags = {SOURCE_TAG: self._register.source.name, VERDICT_TAG: "short"}
        message = (
            f"Partitions of {self._register.key.to_user_string()} are not whole in the store; their checks say why."
        )
        return event_log.add_failed_run(self._instance, FOLLOW, tags, message)
