"""The morning digest."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from certpipe.model.message import Message
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.monitor.overview import SourceState, source_state
from certpipe.monitor.statistics import daily_statistics
from certpipe.store.engine.database import Database
from certpipe.store.outbox import incidents


def post_digest(database: Database, sources: Sequence[type[Source]], now: datetime) -> None:
    states = [state for source in sources if (state := source_state(database, source, now)).enabled]
    if not states:
        return
    trouble = incidents.open_incidents(database)
    lines = [line for state in states for line in _lines(database, state, now)]
    lines += [f"Open, {incident.source}: {incident.summary.splitlines()[0]}" for incident in trouble]
    still_open = counted(len(trouble), "open incident") if trouble else "no open incidents"
    title = f"Digest: certpipe, {now:%Y-%m-%d}, {still_open}"
    incidents.post(
        database, Message(id=f"digest {now:%Y-%m-%d}", created_at=now, level="info", title=title, body="\n".join(lines))
    )


def _lines(database: Database, state: SourceState, now: datetime) -> list[str]:
    yesterday = state.source.day_at(now) - timedelta(days=1)
    success = f"{state.last_success:%Y-%m-%d %H:%M} UTC" if state.last_success else "never"
    oldest = f", the oldest {counted((now - state.oldest_buffered).days, 'day')}" if state.oldest_buffered else ""
    return [
        f"{state.source.title}: last success {success}; newest document {state.newest_document or 'none'}",
        *(
            f"  {yesterday} {row['kind']}: {row['on_site']} on the site, {row['stored']} stored, {row['missing']} "
            f"missing; {counted(row['requests'], 'request')}, {counted(row['failures'], 'failure')}, "
            f"{counted(row['bans'], 'ban')}"
            for row in daily_statistics(database, state.source.name, yesterday, yesterday)
        ),
        f"  {counted(len(state.not_whole), 'partition')} not whole, {state.not_collected} not yet collected; "
        f"{state.buffered} buffered{oldest}; {state.quarantined} quarantined; "
        f"{state.healthy_routes} of {counted(state.routes, 'route')} healthy",
    ]
