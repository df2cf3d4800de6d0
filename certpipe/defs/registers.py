"""The partitioned assets of a source, and how a verdict shows on them."""

from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Any

import dagster as dg

from certpipe.defs.partitions import register_name
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.text import counted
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
        return f"collect_{self.op_name}"

    @property
    def _suffix(self) -> str:
        return "_rows" * self.rows

    def run_config(self, **config: bool) -> dict[str, Any]:
        return {"ops": {self.op_name: {"config": config}}}

    def partition(self, key: str) -> Partition:
        return Partition(self.source.name, self.kind, key)

    def shown(self, report: VerdictReport | None, today: date) -> Shown:
        """So that "failed and missing" picks exactly what is not whole.

        An open day counts while it lasts, since Dagster fails a backfill in which any partition is not materialised.
        """
        if report and report.verdict.needs_repair:
            return Shown.FAILED
        if report is None or self._lacks_cards(report):
            return Shown.MISSING
        ended = report.verdict is Verdict.OPEN and not self.source.partitioning.is_open(report.partition.key, today)
        return Shown.MISSING if ended else Shown.MATERIALISED

    def _lacks_cards(self, report: VerdictReport) -> bool:
        listed = report.verdict is Verdict.LISTED or (report.verdict is Verdict.OPEN and report.row_count > 0)
        return listed and not self.rows

    def passes(self, report: VerdictReport | None, shown: Shown) -> bool:
        return shown is Shown.MATERIALISED and not (report and report.verdict is Verdict.OPEN and report.missing_count)

    def reason(self, report: VerdictReport | None, shown: Shown) -> str:
        if report is None:
            return "the store has no verdict on it"
        if report.verdict is not Verdict.OPEN or shown is Shown.MATERIALISED:
            return report.reason
        if self._lacks_cards(report):
            return f"{counted(report.row_count, 'card')} not yet fetched"
        return "the day has ended since it was last read"

    def result(self, report: VerdictReport | None, shown: Shown, metadata: dict[str, Any]) -> dg.AssetCheckResult:
        """An open day that lacks documents is a warning, since its next walk asks for them."""
        passed = self.passes(report, shown)
        warns = shown is Shown.MATERIALISED and not passed
        return dg.AssetCheckResult(
            passed=passed,
            check_name=CHECK,
            severity=dg.AssetCheckSeverity.WARN if warns else dg.AssetCheckSeverity.ERROR,
            description=self.reason(report, shown),
            metadata=metadata,
        )

    def metadata(self, report: VerdictReport, panel_url: str) -> dict[str, Any]:
        return {
            "verdict": report.verdict.value,
            "reason": report.reason,
            "dagster/partition_row_count": report.stored_count + report.row_count * self.rows,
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
