"""Promotion and refresh over several sources. One source's trouble does not keep the others waiting."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import timedelta

from certpipe.collect.runtime import Runtime
from certpipe.collect.upkeep.promotion import Promotion, promote
from certpipe.collect.upkeep.refresh import Refreshed, refresh
from certpipe.model.errors import CertpipeError, SettingsError
from certpipe.model.source import Source
from certpipe.monitor.status_age import A_DAYS_WORK, requests_in
from certpipe.operations import watchlists
from certpipe.operations.mend import mend
from certpipe.operations.sources import checked_source


def promote_source(runtime: Runtime, source: type[Source]) -> list[Promotion]:
    return asyncio.run(promote(runtime, runtime.settings.source(source)))


def promote_all(
    runtime: Runtime, sources: Iterable[type[Source]], starting: Callable[[str], None]
) -> tuple[list[tuple[str, Promotion]], list[str]]:
    """What was done in each register, by the source's name, and what went wrong."""
    results, problems = [], []
    for source in sources:
        starting(source.name)
        try:
            for done in promote_source(runtime, source):
                results.append((source.name, done))
                problems += [f"{source.name}: {done.problem}"] * bool(done.problem)
        except CertpipeError as error:
            problems.append(f"{source.name}: {error}")
    return results, problems


def refresh_source(runtime: Runtime, source: Source, budget: int, rest: timedelta = timedelta(0)) -> Refreshed:
    """The watched numbers go first."""
    spent = watchlists.confirm(runtime, type(source), budget)
    result = (
        asyncio.run(refresh(runtime, source, budget - spent, rest)) if spent < budget else Refreshed(exhausted=True)
    )
    result.requests += spent
    return result


def refresh_all(
    runtime: Runtime,
    sources: Iterable[type[Source]],
    budget: int | None,
    starting: Callable[[str], None],
    warn: Callable[[str], None],
) -> tuple[dict[str, Refreshed], list[str]]:
    """What was done for each source, and the settings that kept any from running."""
    results, wrong = {}, []
    for source in sources:
        starting(source.name)
        try:
            ready = checked_source(runtime.settings, source, warn)
            mend(runtime, [source])
            ceiling = runtime.settings.refresh_ceiling or requests_in(runtime.settings, source, A_DAYS_WORK)
            results[source.name] = refresh_source(runtime, ready, budget or ceiling)
        except SettingsError as error:
            wrong.append(str(error))
    return results, wrong
