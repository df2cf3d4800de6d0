"""Reads Russia's register of accredited bodies."""

import asyncio

from certpipe.collect.link import routed
from certpipe.collect.runtime import Runtime
from certpipe.model.errors import CertpipeError, RegistryError
from certpipe.sources.ru.accredited import AccreditedBodies
from certpipe.sources.ru.accredited.register import Register, certifies_products, status_of
from certpipe.sources.ru.api import Api
from certpipe.store.facts import accredited
from certpipe.store.facts.accredited import Accredited


def collect(runtime: Runtime) -> int:
    """Returns the number of certification bodies. What was read is stored even if the list is not whole."""
    return asyncio.run(_collect(runtime, runtime.settings.source(AccreditedBodies)))


async def _collect(runtime: Runtime, feed: AccreditedBodies) -> int:
    async with routed(runtime, feed) as fetcher:
        register, started = Register(Api(fetcher, feed.settings)), runtime.clock()
        try:
            problem = await register.lacking()
        except RegistryError as error:
            problem = f"{error}. {error.cause.advice(feed.site())}"
    bodies = [
        Accredited(str(item["id"]), item["regNumber"].strip(), str(item.get("fullName") or "").strip(), status_of(item))
        for item in filter(certifies_products, register.found.values())
    ]
    accredited.save(runtime.database, feed.country, bodies, started)
    if problem:
        raise CertpipeError(f"The register of accredited bodies was not read whole. {problem}")
    return len(bodies)
