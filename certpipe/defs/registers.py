"""The partitioned assets of a source, and how a verdict shows on them."""

from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Any

import dagster as dg

from certpipe.defs.partitions import job_name, register_name
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport

CHECK = "registry_against_store"


class Shown(Enum):
    MATERIALISED = "materialised"
    FAILED = "failed"
    MISSING = "missing"


@dataclass(frozen=True)
class Register:
    source: type[Source]
    kind: Kind
    rows: bool = False  # the asset that reads the lists, and fetches no card

    @property
    def key(self) -> dg.AssetKey:
        return dg.AssetKey([self.source.name, self.kind.value + self._suffix])

    @property
    def check_key(self) -> dg.AssetCheckKey:
        return dg.AssetCheckKey(self.key, CHECK)

    @property
    def op_name(self) -> str:
        return register_name(self.source.name, self.kind) + self._suffix

    @property
    def job_name(self) -> str:
        return job_name(self.source.name, self.kind) + self._suffix

    @property
    def _suffix(self) -> str:
        return "_rows" * self.rows

    def partition(self, key: str) -> Partition:
        return Partition(self.source.name, self.kind, key)

    def shown(self, report: VerdictReport, today: date) -> Shown:
        """So that "failed and missing" picks exactly what is not whole.

        An open day counts while it lasts, since Dagster fails a backfill in which any partition is not materialised.
        """
        if report.verdict.needs_repair:
            return Shown.FAILED
        if report.verdict is Verdict.OPEN and not self.source.partitioning.is_open(report.partition.key, today):
            return Shown.MISSING
        return Shown.MISSING if report.verdict is Verdict.LISTED and not self.rows else Shown.MATERIALISED

    def passes(self, report: VerdictReport, materialised: bool) -> bool:
        return materialised and not (report.verdict is Verdict.OPEN and report.missing_count)

    def result(self, report: VerdictReport, materialised: bool, metadata: dict[str, Any]) -> dg.AssetCheckResult:
        """An open day that lacks documents is a warning, since its next walk asks for them."""
        passed = self.passes(report, materialised)
        severity = dg.AssetCheckSeverity.WARN if materialised and not passed else dg.AssetCheckSeverity.ERROR
        return dg.AssetCheckResult(
            passed=passed, check_name=CHECK, severity=severity, description=report.reason, metadata=metadata
        )

    def data_version(self, report: VerdictReport) -> str:
        return f"{self.stamp(report)}-{report.checked_at:%Y%m%dT%H%M%S}"

    def stamp(self, report: VerdictReport) -> str:
        """The start of the data version, by which a change in the store since the last event is noticed."""
        state = "whole" if self.rows and report.verdict in (Verdict.LISTED, Verdict.COMPLETE) else report.verdict
        return f"{state}.{self._held(report)}.{report.buffered_count}.{report.missing_count}"

    def _held(self, report: VerdictReport) -> int:
        return report.stored_count + report.row_count * self.rows

    def metadata(self, report: VerdictReport, panel_url: str) -> dict[str, Any]:
        return {
            "verdict": report.verdict.value,
            "reason": report.reason,
            "dagster/partition_row_count": self._held(report),
            "claimed": "not believable" if report.registry_count is None else report.registry_count,
            "listed": report.listed_count,
            "stored": report.stored_count,
            "with no card": report.row_count,
            "found through files": report.witnessed_count,
            "buffered": report.buffered_count,
            "quarantined": report.quarantined_count,
            "absent": report.absent_count,
            "missing": report.missing_count,
            "holes": report.hole_count,
            "fetched": report.fetched,
            "requests": report.requests,
            "failures": report.failures,
            "bans": report.bans,
            "seconds": round(report.seconds, 1),
            "warnings": "; ".join(report.warnings) or "none",
            "panel": dg.MetadataValue.url(f"{panel_url}/sources/{self.source.name}/{report.partition.key}"),
        }


def registers_of(source: type[Source]) -> list[Register]:
    depths = (True, False) if source.rows_suffice else (False,)
    return [Register(source, kind, rows) for kind in source.kinds for rows in depths]
