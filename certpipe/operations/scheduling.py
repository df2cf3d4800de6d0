"""What unattended running asks: which work is due, and which runs are alive."""

from datetime import date, datetime

from certpipe.collect import planner
from certpipe.collect.link import check_settings
from certpipe.collect.probing.starting import unstarted_bodies
from certpipe.collect.upkeep import promotion
from certpipe.model.clock import horizon
from certpipe.model.errors import SettingsError
from certpipe.model.partition import Partition, body_slug
from certpipe.model.plan import PlannedWalk
from certpipe.model.source import Feed, Source
from certpipe.monitor.status_age import DUE_AT
from certpipe.settings import Settings
from certpipe.store.control import routes, switches
from certpipe.store.coverage import bodies, verdicts
from certpipe.store.coverage.scope import body_partitions
from certpipe.store.engine.database import Database
from certpipe.store.records import ages


def wrong_setting(settings: Settings, feed: type[Feed]) -> str:
    try:
        check_settings(settings, settings.source(feed))
    except SettingsError as error:
        return str(error)
    return ""


def why_idle(settings: Settings, database: Database, feed: type[Feed]) -> str:
    """Empty if automatic work may start. Runs that can only fail are not requested; the watch reports the setting."""
    if not switches.is_on(database, feed.site()):
        return f"It is off. `certpipe sources enable {feed.site()}` switches it on."
    return wrong_setting(settings, feed)


def walks_due(database: Database, source: type[Source], now: datetime, first_day: date) -> list[PlannedWalk]:
    return planner.plan(database, source, now, first_day)


def is_paused(database: Database, source: type[Source], now: datetime) -> bool:
    """Whether none of its registers can be read."""
    return all(planner.paused_until(database, source.name, kind, now) for kind in source.kinds)


def promotion_is_due(database: Database, source: type[Source], now: datetime) -> bool:
    return promotion.is_due(database, source, now)


def statuses_are_due(settings: Settings, database: Database, source: type[Source], now: datetime) -> bool:
    before = now - DUE_AT * settings.age_of_statuses(source)
    return bool(ages.stalest(database, source.name, before, 1, horizon(now)))


def wanted_bodies(database: Database, source: type[Source]) -> list[Partition]:
    """With those that another register has revealed, and that no walk has started."""
    return body_partitions(database, source) + list(unstarted_bodies(database, source))


def removed_bodies(database: Database, source: type[Source]) -> set[Partition]:
    """Those that have not come back."""
    codes = [] if source.partitioning.dated else bodies.ever_removed(database, source.name)
    removed = {Partition(source.name, kind, body_slug(code)) for code in codes for kind in source.kinds}
    return removed and removed.difference(wanted_bodies(database, source))


def finish_removals(database: Database, source: type[Source]) -> None:
    """A walk that began as its body was being removed leaves a verdict that no later walk would replace."""
    if removed := removed_bodies(database, source):
        for partition in removed & verdicts.judged(database, source.name):
            bodies.forget_verdict(database, partition)


def show_life(database: Database, run_id: str) -> None:
    """Renews a lease that takes no share of any rate, so that a run is not taken for dead while it makes no request."""
    routes.renew_lease(database, "", run_id, run_id)


def is_alive(database: Database, run_id: str, seconds: int) -> bool:
    """Whether the run has shown life so lately."""
    return run_id in routes.live_runs(database, seconds)
