"""The pool and the throttle, with the product's default rate and waits, on a virtual clock."""

import asyncio
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest

from certpipe.collect.run import collect
from certpipe.model.document import Kind
from certpipe.model.errors import SettingsError
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.operations.proxies import check_routes
from certpipe.simulator import Fsa, GeoBlock, Proxy, Status
from certpipe.store.control import routes
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.virtual import Virtual


@pytest.fixture
def direct(app):
    registry = Fsa(now=app.clock)
    registry.add_day("declaration", DAY, 120)
    registry.add_day("certificate", DAY, 20)
    return Virtual(app, registry)


@pytest.fixture
def world(direct):
    direct.proxies += [Proxy(f"proxy-{n}") for n in range(5)]
    direct.write_list()
    return direct


def health(app):
    return {h.route.removeprefix("http://").removesuffix(":8080"): h for h in routes.load_health(app.database, "ru")}


def gaps(entries):
    return [(after.at - before.at).total_seconds() for before, after in pairwise(entries)]


def collect_with(world, seconds, event, **changes):
    """Collects the declarations, and lets `event` happen after so many seconds."""

    async def work(runtime, source):
        asyncio.get_running_loop().call_later(seconds, event)
        return await collect(runtime, source, Partition("ru", Kind.DECLARATION, str(DAY)))

    return world.run(work, **changes)


def test_every_proxy_is_used_under_one_rate_and_nothing_goes_direct(world):
    report = world.collect()
    log = world.registry.log
    assert {entry.via for entry in log} == {proxy.name for proxy in world.proxies}
    assert len({entry.request.headers["user-agent"] for entry in log}) > 1
    assert (len(log) - 2) / 3 <= report.seconds <= 1.1 * len(log) / 3
    assert max(Counter(entry.at.replace(microsecond=0) for entry in log).values()) <= 4


def test_a_banned_a_throttled_and_a_dead_proxy_waste_little_and_stall_nothing(world, app):
    for proxy, mode in zip(world.proxies, ["banned", "throttled", "dead"], strict=False):
        proxy.mode = mode
    report = world.collect()
    assert report.verdict == "complete"
    assert sum(proxy.requests for proxy in world.proxies[:3]) + len(requests_for(world.registry, "login")) - 1 <= 12
    assert report.seconds <= 1.15 * report.requests / 3
    assert [bool(found.strikes) for _, found in sorted(health(app).items())] == [True, True, True, False, False]


def test_a_cool_down_outlives_the_run_grows_and_ends_by_itself(world, app):
    banned = world.proxies[0]
    banned.mode = "banned"
    world.collect("certificate")
    first, asked = health(app)["proxy-0"], banned.requests
    world.collect("certificate", options=Options(force=True))
    assert banned.requests == asked
    app.clock.advance(hours=1)
    world.collect()
    second = health(app)["proxy-0"]
    assert second.cooling_until - second.failed_at > first.cooling_until - first.failed_at
    banned.mode = "ok"
    app.clock.advance(hours=1)
    world.collect()
    assert health(app)["proxy-0"].state(app.clock()) == "healthy"


@pytest.mark.parametrize(
    ("count", "mode", "cause"), [(5, "banned", "all banned"), (200, "banned", "all banned"), (5, "hang", "unreachable")]
)
def test_with_every_route_refused_the_run_stops_soon_and_the_next_one_works(world, count, mode, cause):
    world.proxies[:] = [Proxy(f"proxy-{n}", mode=mode) for n in range(count)]
    world.write_list({proxy.name: "RU" for proxy in world.proxies})
    report = world.collect()
    assert (report.verdict, report.cause, world.registry.log) == ("unverified", cause, [])
    assert report.requests <= 30
    for proxy in world.proxies:
        proxy.mode = "ok"
    assert world.collect().verdict == "complete"


def test_a_ban_in_mid_walk_stops_within_sixty_requests(world, app):
    app.configure("ru", rate=1000, lanes=32)
    ban = Status(403, html=True, after=40)
    world.registry.faults.append(ban)
    report = world.collect()
    assert (report.verdict, report.cause) == ("short", "all banned")
    assert ban.struck <= 60


def test_foreign_routes_that_are_refused_point_to_a_geo_block_and_a_local_one_gets_through(world):
    world.write_list({proxy.name: "DE" for proxy in world.proxies})
    world.registry.faults.append(GeoBlock({"local"}))
    assert world.collect().cause == "geo-block"
    world.proxies.append(Proxy("local"))
    world.write_list()
    assert world.collect().verdict == "complete"


def test_a_source_can_require_a_country(world, app):
    app.configure("ru", proxy_country="ru")
    with pytest.raises(SettingsError, match="tagged RU"):
        world.collect()
    world.write_list({"proxy-3": "RU"})
    world.collect("certificate")
    assert {entry.via for entry in world.registry.log} == {"proxy-3"}


def test_a_ban_on_declarations_leaves_certificates_going(world):
    world.registry.faults.append(Status(403, html=True, kind="declaration"))
    assert world.collect().cause == "all banned"
    assert world.collect("certificate").verdict == "complete"


@pytest.mark.parametrize("status", [401, 403])
def test_an_expired_token_is_renewed_once_and_no_proxy_is_blamed(world, app, status):
    app.configure("ru", rate=100, lanes=16)
    world.registry.switches.bad_token_status = status
    report = collect_with(world, 1, world.registry.expire_tokens)
    assert (report.verdict, report.bans, len(requests_for(world.registry, "login"))) == ("complete", 0, 2)
    assert not any(found.strikes for found in health(app).values())


@pytest.mark.parametrize("status", [401, 403])
def test_an_operators_token_works_until_it_is_rejected(world, app, status):
    world.registry.switches.bad_token_status = status
    app.configure("ru", password="", token=world.registry.issue_token())
    assert world.collect("certificate").verdict == "complete"
    world.registry.expire_tokens()
    report = world.collect()
    assert (report.cause, report.requests, requests_for(world.registry, "login")) == ("token rejected", 2, [])


def test_a_challenge_is_reported_as_a_block(world):
    world.registry.switches.challenge = True
    report = world.collect()
    assert report.verdict == "unverified"
    assert "challenge" in report.reason


def test_a_missing_card_is_no_ban(world):
    world.registry.faults.append(Status(404, ids=[world.registry.truth()[0].source_id]))
    report = world.collect()
    assert (report.verdict, report.absent_count, report.stored_count, report.bans) == ("short", 1, 119, 0)


def test_retry_after_is_honoured_and_the_pace_comes_back_gradually(direct):
    direct.registry.faults.append(Status(429, retry_after=40, after=10, times=1))
    assert direct.collect().verdict == "complete"
    waits = gaps(direct.registry.log)
    assert waits[10] >= 40
    assert sum(waits[12:22]) / 10 > 1.5 / 3
    assert sum(waits[-30:-20]) / 10 == pytest.approx(1 / 3, rel=0.1)


def test_a_long_retry_after_ends_the_run_and_binds_the_next(direct, app):
    direct.registry.faults.append(Status(429, retry_after=3600, times=1))
    reports = [direct.collect("certificate"), direct.collect("certificate")]
    assert [(report.cause, report.requests) for report in reports] == [("throttled", 1), ("throttled", 0)]
    app.clock.advance(hours=1)
    assert direct.collect("certificate").verdict == "complete"


def test_rising_latency_slows_the_pace(direct, app):
    app.configure("ru", lanes=32)
    collect_with(direct, 10, lambda: setattr(direct.registry, "latency", 3))
    assert max(gaps(direct.registry.log)[35:100]) > 1.4 / 3


def test_an_edited_list_is_followed_in_mid_run(world, app):
    world.proxies.append(Proxy("spare"))
    began = app.clock()
    assert collect_with(world, 5, lambda: app.write_proxies(["spare:8080"]), beat_seconds=5.5).verdict == "complete"
    assert {entry.via for entry in world.registry.log if entry.at - began > timedelta(seconds=8)} == {"spare"}


def test_processes_share_one_rate(world, app):
    routes.renew_lease(app.database, "ru", "another process", "")
    report = world.collect("certificate")
    assert report.seconds == pytest.approx(report.requests / 1.5, rel=0.15)


def test_a_check_asks_the_registry_through_each_proxy(world, app):
    world.proxies[1].mode = "banned"
    assert [bool(error) for error in world.run(check_routes).values()] == [False, True, False, False, False]
    assert health(app)["proxy-1"].strikes == 1
