"""The asset `<source>/health`: a source's checks as a whole, in words that a reader of the graph can follow."""

from collections.abc import Mapping

import dagster as dg

from certpipe.defs.registers import Register
from certpipe.defs.states import latest_materialisation, log_results
from certpipe.model.source import Source
from certpipe.monitor.health import CHECKS
from certpipe.monitor.health.problem import Problem

_ASKS = {
    "settings": "The source has the settings and the proxies that it needs.",
    "runs": "No job's latest run has crashed.",
    "status_age": "No status that can still change is older than CERTPIPE_STATUS_AGE.",
    "verdicts": "No partition in range is short or unverified.",
    "freshness": "A run has succeeded in the last three rounds.",
    "coverage": "Each partition in range has been walked, or the catching up goes on.",
    "proxies": "Most proxies are let in.",
    "buffer": "No record has waited too long for its number.",
    "stalled_bodies": "No certification body has gone silent.",
    "volume": "Recent days hold about as many documents as usual.",
    "new_fields": "The registry sends no field that the parser does not read.",
    "empty_fields": "No column has suddenly gone empty.",
    "quarantine": "Few records are set aside as junk.",
    "second_witness": "The shared register has no number that this copy lacks.",
}


def health_spec(source: type[Source], panel_url: str) -> dg.AssetSpec:
    return dg.AssetSpec(
        [source.name, "health"],
        description=f"A report on whether {source.title} is being collected well. It holds no documents. Its checks "
        "are made every ten minutes, and alerts come from them. It is written anew when their findings change.",
        group_name=source.name,
        kinds={"report"},
        deps=[Register(source, kind).key for kind in source.kinds],
        metadata={"panel": dg.MetadataValue.url(panel_url)},
    )


def check_specs(key: dg.AssetKey) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(name, asset=key, description=_ASKS.get(name))
        for name in ("settings", "runs", "status_age", *CHECKS)
    ]


def report(context: dg.OpExecutionContext, key: dg.AssetKey, found: Mapping[str, Problem | None]) -> None:
    """Only if it says something new, since a check's results outlive their run."""
    problems = {name: problem for name, problem in found.items() if problem}
    if found:
        summary = " ".join(f"{problem.summary} {problem.next_step}" for problem in problems.values()) or "All is well."
        metadata = {"summary": summary, "failing": ", ".join(problems) or "none"}
    else:
        metadata = {"summary": "The source is off.", "failing": "not checked: the source is off"}
    event, latest = dg.AssetMaterialization(key, metadata=metadata), latest_materialisation(context.instance, key)
    if not (latest and latest.asset_materialization and latest.asset_materialization.metadata == event.metadata):
        context.log_event(event)
        log_results(context, key, [check_result(key, name, problem) for name, problem in found.items()])


def check_result(key: dg.AssetKey, name: str, problem: Problem | None) -> dg.AssetCheckResult:
    severe = problem is not None and problem.alerts and name != "second_witness"
    return dg.AssetCheckResult(
        asset_key=key,
        check_name=name,
        passed=problem is None,
        severity=dg.AssetCheckSeverity.ERROR if severe else dg.AssetCheckSeverity.WARN,
        description=f"{problem.summary} {problem.next_step}" if problem else None,
    )
