"""What Dagster has no call for: to set one partition's state outside a run, and to drop events but keep that state."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import sqlalchemy as sa

from certpipe.defs import internals
from certpipe.defs.internals import RUNLESS_RUN_ID, SqlEventLogStorage, SqliteEventLogStorage

_EVENTS, _TAGS = internals.SqlEventLogStorageTable, internals.AssetEventTagsTable
_CHECKS = internals.AssetCheckExecutionsTable
_MATERIALISED = dg.DagsterEventType.ASSET_MATERIALIZATION.value
_PLANNED = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value
_OBSERVED = dg.DagsterEventType.ASSET_OBSERVATION.value


def current_checks(instance: dg.DagsterInstance, key: dg.AssetCheckKey) -> dict[str | None, bool]:
    """Whether it passed, for each partition on which the UI shows a result."""
    status = internals.AssetCheckExecutionRecordStatus
    return {
        info.partition_key: info.latest_execution_status is status.SUCCEEDED
        for info in instance.event_log_storage.get_asset_check_partition_info([key])
        if info.is_current and info.latest_execution_status is not status.PLANNED
    }


def report_check(
    instance: dg.DagsterInstance, key: dg.AssetCheckKey, partition: str, result: dg.AssetCheckResult
) -> None:
    # Dagster allows one result for each partition and run, and takes all runless ones for one run.
    earlier = _of_check(key, [partition]) & (_CHECKS.c.run_id == RUNLESS_RUN_ID)
    with _storage(instance).index_transaction() as connection:
        events = sa.select(_CHECKS.c.evaluation_event_storage_id).where(earlier)
        connection.execute(_EVENTS.delete().where(_EVENTS.c.id.in_(events)))
        connection.execute(_CHECKS.delete().where(earlier))
    # A result that names no materialisation, or an older one, is shown grey.
    found = instance.fetch_materializations(dg.AssetRecordsFilter(key.asset_key, [partition]), limit=1).records
    targets = [
        internals.AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
        for record in found
    ]
    instance.report_runless_asset_event(
        dg.AssetCheckEvaluation(
            asset_key=key.asset_key,
            check_name=key.name,
            partition=partition,
            passed=result.passed,
            severity=result.severity,
            description=result.description,
            metadata=result.metadata,
            target_materialization_data=next(iter(targets), None),
        )
    )


def add_failed_run(instance: dg.DagsterInstance, job_name: str, tags: dict[str, str], message: str) -> dg.DagsterRun:
    run = dg.DagsterRun(job_name, str(uuid.uuid4()), tags=tags | {"dagster/max_retries": "0"})
    instance.add_run(run)
    instance.report_run_failed(run, message)
    return run


def fail_partition(instance: dg.DagsterInstance, failed: dg.DagsterRun, key: dg.AssetKey, partition: str) -> None:
    """To Dagster, a partition is failed if the last run that planned it has failed."""
    planned = internals.AssetMaterializationPlannedData(key, partition=partition)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(
        failed.job_name, key.to_python_identifier(), planned
    )
    instance.report_dagster_event(event, failed.run_id)


def forget_partitions(
    instance: dg.DagsterInstance, key: dg.AssetKey, partitions: Sequence[str], reasons: Mapping[str, str]
) -> None:
    """They become missing, with no check result. Their observations stay, and each reason becomes one."""
    if not partitions:
        return
    # At least one observation keeps SQLite from giving the deleted events' ids to new ones, which cursors miss.
    for partition, why in (reasons or {partitions[0]: "the store does not hold it"}).items():
        metadata = {"reason": f"It has to be collected: {why}."}
        instance.report_runless_asset_event(dg.AssetObservation(key, None, metadata, partition))
    storage, name = _storage(instance), key.to_string()
    with storage.index_transaction() as connection:
        ours = (_EVENTS.c.asset_key == name) & _EVENTS.c.partition.in_(partitions)
        _delete_events(connection, ours & _EVENTS.c.dagster_event_type.in_([_MATERIALISED, _PLANNED]))
        connection.execute(_CHECKS.delete().where((_CHECKS.c.asset_key == name) & _CHECKS.c.partition.in_(partitions)))
    storage.wipe_asset_cached_status(key)


def deciding_runs(instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey]) -> set[str]:
    """The runs that planned a partition which nothing has materialised since."""
    attempts = instance.event_log_storage.get_latest_asset_partition_materialization_attempts_without_materializations
    return {run_id for key in keys for run_id, _ in attempts(key).values()}


def delete_runs(instance: dg.DagsterInstance, run_ids: Collection[str]) -> None:
    """Unlike Dagster's own deletion, this keeps what they materialised and checked, and removes their SQLite files."""
    storage = _storage(instance)
    with storage.index_transaction() as connection:
        passing = sa.func.coalesce(_EVENTS.c.dagster_event_type, "").not_in([_MATERIALISED, _OBSERVED])
        connection.execute(_EVENTS.delete().where(_EVENTS.c.run_id.in_(run_ids) & passing))
        unanswered = _CHECKS.c.execution_status == internals.AssetCheckExecutionRecordStatus.PLANNED.value
        connection.execute(_CHECKS.delete().where(_CHECKS.c.run_id.in_(run_ids) & unanswered))
    for run_id in run_ids:
        if isinstance(storage, SqliteEventLogStorage):
            for suffix in ("", "-wal", "-shm"):
                Path(storage.path_for_shard(run_id) + suffix).unlink(missing_ok=True)
        instance.run_storage.delete_run(run_id)  # last, so that an interrupted deletion is made again


def delete_superseded(instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey], before: datetime) -> None:
    """Of the older events and check results, only each partition's latest stay."""
    storage, names = _storage(instance), [key.to_string() for key in keys]
    before = before.astimezone(UTC).replace(tzinfo=None)
    with storage.index_transaction() as connection:
        ours = _EVENTS.c.asset_key.in_(names)
        subject = _EVENTS.c.asset_key, _EVENTS.c.partition, _EVENTS.c.dagster_event_type
        latest = sa.select(sa.func.max(_EVENTS.c.id)).where(ours).group_by(*subject).correlate(None)
        _delete_events(connection, ours & (_EVENTS.c.timestamp < before) & _EVENTS.c.id.not_in(latest))
        ours = _CHECKS.c.asset_key.in_(names)
        subject = _CHECKS.c.asset_key, _CHECKS.c.partition, _CHECKS.c.check_name
        latest = sa.select(sa.func.max(_CHECKS.c.id)).where(ours).group_by(*subject).correlate(None)
        superseded = ours & (_CHECKS.c.evaluation_event_timestamp < before) & _CHECKS.c.id.not_in(latest)
        connection.execute(_CHECKS.delete().where(superseded))
    if isinstance(storage, SqliteEventLogStorage):  # it keeps a second copy of each runless event
        with storage.run_connection(RUNLESS_RUN_ID) as connection:
            connection.execute(_EVENTS.delete().where(_EVENTS.c.timestamp < before))


def _delete_events(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    connection.execute(_TAGS.delete().where(_TAGS.c.event_id.in_(sa.select(_EVENTS.c.id).where(condition))))
    connection.execute(_EVENTS.delete().where(condition))


def _of_check(key: dg.AssetCheckKey, partitions: Collection[str]) -> sa.ColumnElement[bool]:
    return sa.and_(
        _CHECKS.c.asset_key == key.asset_key.to_string(),
        _CHECKS.c.check_name == key.name,
        _CHECKS.c.partition.in_(partitions),
    )


def _storage(instance: dg.DagsterInstance) -> SqlEventLogStorage:
    storage = instance.event_log_storage
    assert isinstance(storage, SqlEventLogStorage), "certpipe needs Dagster on SQLite or PostgreSQL"
    return storage
