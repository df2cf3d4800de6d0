"""Each source's health and switch, the open incidents, and one source's calendar and chart."""

from datetime import date, timedelta
from typing import Any

from starlette.responses import Response

from certpipe.language import said, tr
from certpipe.model.errors import UsageError
from certpipe.monitor.alerts.incidents import standing
from certpipe.monitor.health.collection import STALE_ROUNDS
from certpipe.monitor.overview import SourceState, source_states
from certpipe.operations.sources import switch_off, switch_on
from certpipe.panel import charts
from certpipe.panel.visit import Page, Visit
from certpipe.query.collection import damages, source_switches, unfinished
from certpipe.query.filters import read_day
from certpipe.settings import first_day_setting
from certpipe.sources import SOURCES, source_named

MOST_BARS = 28


def overview(visit: Visit) -> Response:
    problem, asked, day = "", None, None
    try:
        asked = source_named(visit.field("source")) if visit.field("source") else None
        day = read_day(visit.field("day"), tr("The day"))
    except UsageError as error:
        problem = said(error, visit.language)
    states = source_states(visit.database, SOURCES, visit.now)
    open_incidents = standing(visit.database, visit.now)
    troubled = {incident.source for incident in open_incidents}
    chosen = max(states, key=lambda state: (state.source is asked, bool(state.reports)))
    shown = _days(visit, chosen, day) if chosen.source.partitioning.dated else _bodies(chosen)
    return visit.render(
        "overview.html",
        400 if problem else 200,
        problem=problem,
        states=states,
        health={state.source.name: _health(visit, state, state.source.name in troubled) for state in states},
        incidents=open_incidents,
        damages=damages(visit.database, visit.now),
        unfinished=unfinished(visit.database, visit.now),
        chosen=chosen,
        age=chosen.age,
        rate=visit.panel.settings.rate(chosen.source),
        top=charts.scale(shown["bars"]),
        **shown,
    )


def _health(visit: Visit, state: SourceState, has_incident: bool) -> str:
    if has_incident:
        return "incident"
    if any(report.partition not in state.acknowledged for report in state.not_whole):
        return "not whole"
    if not state.reports:
        return "no data"
    if not state.last_success:
        return "starting"
    if not state.enabled:
        return "idle"
    return "stale" if visit.now - state.last_success > STALE_ROUNDS * state.source.rhythm else "healthy"


def _days(visit: Visit, state: SourceState, day: date | None) -> dict[str, Any]:
    source, step = state.source, timedelta(weeks=charts.WEEKS)
    today = source.day_at(visit.now)
    newest = max((date.fromisoformat(partition.key) for partition in state.reports), default=today)
    last = day or (today if state.enabled else newest)
    first_day = visit.panel.settings.first_day(source)
    earliest = min([first_day, *(date.fromisoformat(partition.key) for partition in state.reports)])
    last = min(max(last, earliest), today)
    days = charts.calendar_days(last)
    return {
        "days": days,
        "today": today,
        "first_day": first_day,
        "earlier": last - step if days[0] > earliest else None,
        "later": last + step if days[-1] < today else None,
        "bars": charts.bars(source, state.reports, days),
    }


def _bodies(state: SourceState) -> dict[str, Any]:
    found = charts.bars(state.source, state.reports, sorted({partition.key for partition in state.reports}))
    return {"days": [], "bars": sorted(found, key=lambda bar: (-bar.lag, -bar.on_site))[:MOST_BARS]}


def ask_first_day(visit: Visit) -> Response:
    source, today = visit.source, visit.source.day_at(visit.now)
    if not source.partitioning.dated:
        raise UsageError(
            tr("{source} is {how}, so it has no first day.", source=source.title, how=source.partitioning.label)
        )
    before = source_switches(visit.database).get(source.name)
    return visit.render(
        "first_day.html",
        source=source,
        today=today,
        first_day=visit.panel.settings.first_day(source),
        setting=first_day_setting(source),
        since=min(before.since, today) if before and before.since else today,
        enabled=before and before.enabled,
    )


def switch(visit: Visit) -> Response:
    if visit.field("state") == "on":
        since = read_day(visit.field("since"), tr("The first day")) if visit.source.partitioning.dated else None
        switch_on(visit.panel.settings, visit.database, visit.source, since, visit.change)
    else:
        switch_off(visit.database, visit.source, visit.change)
    return visit.back("/")


PAGES = [
    Page("/", overview),
    Page("/sources/{source}/first-day", ask_first_day),
    Page("/sources/{source}/switch", switch, "POST"),
]
