"""Checks routes by the registry's own answer: a proxy's label, or another site, proves nothing."""

from dataclasses import replace

from certpipe.collect.link import connect, proxies_for
from certpipe.collect.runtime import Runtime
from certpipe.model.errors import RegistryError
from certpipe.model.route import DIRECT
from certpipe.model.source import Source
from certpipe.net.proxy_list import Proxy
from certpipe.store.control import routes


async def check_routes(runtime: Runtime, source: Source) -> dict[str, str]:
    """Each route's error; empty for one that works."""
    once = replace(runtime, settings=runtime.settings.model_copy(update={"attempts": 1}))
    listed = proxies_for(runtime.settings, source)
    candidates: list[Proxy | None] = [*listed.proxies] if listed else [None]
    results = {}
    for proxy in candidates:
        name = proxy.name if proxy else DIRECT
        try:
            async with connect(once, source, only=proxy) as link:
                await link.client.shows_anything(source.kinds[0])
            results[name] = ""
        except RegistryError as error:
            struck = (h for h in routes.load_health(runtime.database, source.name) if h.route == name and h.strikes)
            results[name] = next((health.last_error for health in struck), str(error))
    return results
