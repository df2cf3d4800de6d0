"""Every name that Dagster does not export. They may move in any release, so this is the file to read at an upgrade."""

from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster._core.definitions.data_version import DATA_VERSION_TAG
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill
from dagster._core.execution.retries import auto_reexecution_should_retry_run
from dagster._core.instance.utils import RUNLESS_RUN_ID
from dagster._core.launcher import LaunchRunContext
from dagster._core.scheduler.instigation import ScheduleInstigatorData, SensorInstigatorData, TickStatus
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionRecordStatus
from dagster._core.storage.event_log import SqlEventLogStorage, SqliteEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetEventTagsTable,
    SqlEventLogStorageTable,
)
from dagster._core.storage.partition_status_cache import AssetPartitionStatus
from dagster._core.storage.schedules import SqlScheduleStorage
from dagster._core.storage.schedules.schema import JobTickTable
from dagster._core.storage.tags import BACKFILL_ID_TAG, GRPC_INFO_TAG, PARTITION_NAME_TAG, WILL_RETRY_TAG
from dagster._serdes import ConfigurableClassData

__all__ = [
    "BACKFILL_ID_TAG",
    "DATA_VERSION_TAG",
    "GRPC_INFO_TAG",
    "PARTITION_NAME_TAG",
    "RUNLESS_RUN_ID",
    "WILL_RETRY_TAG",
    "AssetCheckEvaluationTargetMaterializationData",
    "AssetCheckExecutionRecordStatus",
    "AssetCheckExecutionsTable",
    "AssetEventTagsTable",
    "AssetMaterializationPlannedData",
    "AssetPartitionStatus",
    "BulkActionStatus",
    "BulkActionsFilter",
    "ConfigurableClassData",
    "InstigatorType",
    "JobTickTable",
    "LaunchRunContext",
    "PartitionBackfill",
    "ScheduleInstigatorData",
    "SensorInstigatorData",
    "SqlEventLogStorage",
    "SqlEventLogStorageTable",
    "SqlScheduleStorage",
    "SqliteEventLogStorage",
    "TickStatus",
    "UnresolvedAssetJobDefinition",
    "auto_reexecution_should_retry_run",
]
