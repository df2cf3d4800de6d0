"""Examines a live registry through the routes and at the rate of a run. It stores no documents."""

import asyncio
from dataclasses import replace

from certpipe.collect.link import connect, proxies_for, routed
from certpipe.collect.runtime import Runtime
from certpipe.model.errors import Cause, RegistryError, RequestFailed
from certpipe.model.finding import REPORT_IT, Exam, Outcome
from certpipe.model.source import Feed, Source
from certpipe.model.text import counted
from certpipe.operations import open_data
from certpipe.sources.ru.open_data import OpenData
from certpipe.store.records import versions

_ASSUMPTIONS = {
    Cause.TLS: "TLS",
    Cause.TOKEN_REJECTED: "login",
    Cause.URL_CHANGED: "address",
    Cause.FORMAT_CHANGED: "shape of replies",
    Cause.LIST_CLOSED: "public list",
}


async def examine(runtime: Runtime, source: Feed, number: str | None = None) -> tuple[Exam, bool]:
    """The examination, and whether the registry could be read at all."""
    # Some checks expect an error, and are not worth a run's patience.
    settings = runtime.settings.model_copy(update={"attempts": min(2, runtime.settings.attempts)})
    if not isinstance(source, Source):
        return await _examine_feed(replace(runtime, settings=settings), source)
    numbers = [number] if number else []
    if source.partitioning.probed:
        numbers += await asyncio.to_thread(versions.latest_numbers, runtime.database, source.name)
    async with connect(replace(runtime, settings=settings), source) as link:
        exam = Exam(fetcher=link.fetcher, today=source.day_at(runtime.clock()), numbers=numbers)
        reached = False
        try:
            shown = await _control(exam, source)
            _note_access(exam, runtime, source)
            # A site that is probed by number need not show anything to a query that names none.
            reached = shown or source.partitioning.probed
            if reached:
                await source.examine(exam)
            else:
                advice = f"Open the registry in a browser. If it shows documents: {REPORT_IT}"
                exam.failed("documents", "the registry answers, and shows nothing even with no filter", advice)
        except RegistryError as error:
            exam.failed(_ASSUMPTIONS.get(error.cause, "route"), str(error), _advice(source, error.cause))
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            # The doctor is run when replies have changed, so it must outlive any of them and still save it.
            exam.failed("shape of replies", f"a reply broke the examination off ({type(error).__name__})")
    return exam, reached


async def _examine_feed(runtime: Runtime, feed: Feed) -> tuple[Exam, bool]:
    async with routed(runtime, feed) as fetcher:
        exam = Exam(fetcher=fetcher, today=feed.day_at(runtime.clock()))
        try:
            await (open_data.examine(runtime, exam) if isinstance(feed, OpenData) else feed.examine(exam))
            _note_access(exam, runtime, feed)
        except RegistryError as error:
            exam.failed(_ASSUMPTIONS.get(error.cause, "route"), str(error), _advice(feed, error.cause))
    return exam, any(finding.outcome is Outcome.HOLDS for finding in exam.findings)


async def _control(exam: Exam, source: Source) -> bool:
    """One closed or empty register does not end the examination of the others."""
    client, failures = source.connect(exam), []
    for kind in source.kinds:
        try:
            if await client.shows_anything(kind):
                return True
        except RequestFailed as error:
            failures.append(error)
    if len(failures) == len(source.kinds):
        raise failures[0]
    return False


def _note_access(exam: Exam, runtime: Runtime, source: Feed) -> None:
    listed, url = proxies_for(runtime.settings, source), source.settings.base_url
    route = f"through a list of {counted(len(listed.proxies), 'proxy', 'proxies')}" if listed else "directly"
    exam.passed("route", f"{url} answers {route}")
    if url.startswith("https:"):
        exam.passed("TLS", "the certificate is verified")
    else:
        exam.note("TLS", "the address is plain HTTP")
    if source.settings.secrets():
        exam.passed("login", "the credentials are accepted")


def _advice(source: Feed, cause: Cause) -> str:
    prefix, own = f"CERTPIPE_{source.site().upper()}__", type(source.settings).model_fields
    if cause is Cause.FORMAT_CHANGED:
        return f"Check {prefix}BASE_URL. If it is right: {REPORT_IT}"
    if cause is Cause.LIST_CLOSED:
        return "Check in a browser that the register is still public, and that your access covers it."
    paths = [f" The path is {prefix}{name.upper()}." for name in own if name.startswith("path")]
    return cause.advice(source.site()) + "".join(paths if cause is Cause.URL_CHANGED else ())
