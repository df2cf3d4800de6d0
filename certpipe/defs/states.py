"""Where Dagster's partitions differ from `completeness`, and the events that tell a partition's state again."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.claims import Claims
from certpipe.defs.partitions import partitions_of
from certpipe.defs.registers import Register, Shown, registers_of
from certpipe.defs.resources import Context, Wiring
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.monitor.overview import running_among
from certpipe.query.collection import reports_of

CLOSING_GRACE = timedelta(minutes=5)  # a day that has just ended is left to its closing pass
_UNCHECKED = internals.CheckState(None, has_materialisation=False)


@dataclass(frozen=True)
class Stored:
    """A register as the store has it."""

    wiring: Wiring
    register: Register
    reports: Mapping[Partition, VerdictReport]

    def shown(self, key: str) -> Shown:
        today = self.register.source.day_at(self.wiring.clock() - CLOSING_GRACE)
        return self.register.shown(self._report(key), today)

    def passes(self, key: str) -> bool:
        return self.register.passes(self._report(key), self.shown(key))

    def restate(self, context: Context, key: str, *, materialise: bool) -> None:
        """Years of partitions may be told at once, so only a check that fails carries all the figures."""
        register, report, shown = self.register, self._report(key), self.shown(key)
        metadata = register.metadata(report, self.wiring.panel_url) if report else {}
        brief = {name: metadata[name] for name in ("verdict", "dagster/partition_row_count") if report}
        if materialise:
            context.log_event(dg.AssetMaterialization(register.key, "As the store has it.", brief, key))
        log_results(context, register.key, [register.result(report, shown, {} if self.passes(key) else metadata)], key)

    def _report(self, key: str) -> VerdictReport | None:
        return self.reports.get(self.register.partition(key))


@dataclass(frozen=True)
class Differences:
    stored: Stored
    to_fail: list[list[str]] = field(default_factory=list)  # stretches of partitions, each of which one run can take
    to_restate: dict[str, bool] = field(default_factory=dict)  # whether each lacks a materialisation, or only a result


def differences(wiring: Wiring, instance: dg.DagsterInstance, source: type[Source]) -> Iterator[Differences]:
    """For each register. A partition that a run is working on is left to that run."""
    busy = Claims(instance, source).in_runs
    reports = reports_of(wiring.database, source)
    busy |= running_among(wiring.database, reports)
    for register in registers_of(source):
        yield _compare(instance, Stored(wiring, register, reports), {at.key for at in busy if at.kind is register.kind})


def _compare(instance: dg.DagsterInstance, stored: Stored, busy: Collection[str]) -> Differences:
    register, found = stored.register, Differences(stored)
    checks = internals.check_states(instance, register.check_key)
    known = {at.key for at in stored.reports if at.kind is register.kind} | checks.keys()
    if not known:
        return found
    partitions = partitions_of(register.source, register.kind, stored.wiring.first_day(register.source))
    keys = partitions.get_partition_keys(dynamic_partitions_store=instance)
    newest_first, failing = [key for key in reversed(keys) if key in known], set()
    statuses = instance.get_status_by_partition(register.key, newest_first, partitions) or {}
    for key in newest_first:
        status, shown, check = statuses.get(key), stored.shown(key), checks.get(key, _UNCHECKED)
        materialised = status is dg.AssetPartitionStatus.MATERIALIZED
        if key in busy or status is dg.AssetPartitionStatus.IN_PROGRESS:
            continue
        if shown is Shown.MATERIALISED:
            lacking = not (materialised and check.has_materialisation)
            if lacking or check.passed is not stored.passes(key):
                found.to_restate[key] = lacking
        elif materialised or (shown is Shown.FAILED and status is None):
            failing.add(key)  # Dagster cannot make one partition missing again
        elif check.passed or (shown is Shown.FAILED and check.passed is None):
            found.to_restate[key] = False
    found.to_fail.extend(list(stretch) for fails, stretch in groupby(keys, failing.__contains__) if fails)
    return found


def latest_materialisation(
    instance: dg.DagsterInstance, key: dg.AssetKey, partition: str | None = None
) -> dg.EventLogRecord | None:
    """Of those whose runs are still kept."""
    wanted = dg.AssetRecordsFilter(key, [partition] if partition else None)
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def log_results(
    context: Context, key: dg.AssetKey, results: Collection[dg.AssetCheckResult], partition: str | None = None
) -> None:
    """From any run, where a step can yield a result only for a check and a partition of its own."""
    latest = latest_materialisation(context.instance, key, partition)
    for result in results:
        evaluation = dg.AssetCheckEvaluation(
            asset_key=key,
            check_name=str(result.check_name),
            partition=partition,
            passed=result.passed,
            severity=result.severity,
            description=result.description,
            metadata=result.metadata,
            target_materialization_data=internals.check_target(latest) if latest else None,
        )
        context.log_event(evaluation)  # type: ignore[arg-type]  # its annotation lags behind what it takes
