"""Endpoints under /_sim/ through which another process reads what a test would read from the object."""

from collections import Counter

from certpipe.simulator.registry import Registry
from certpipe.simulator.wire import Request, Response, json_reply, notice


def control(registry: Registry, request: Request) -> Response | None:
    if not request.path.startswith("/_sim/"):
        return None
    match request.method, request.path.removeprefix("/_sim/"):
        case "GET", "counts":
            log = registry.log
            return json_reply(
                {
                    "requests": len(log),
                    "what": Counter(entry.what for entry in log),
                    "status": Counter(str(entry.status) for entry in log),
                    "via": Counter(entry.via or "direct" for entry in log),
                }
            )
        case "GET", "truth":
            return json_reply(registry.truth())
        case "POST", "reset":
            registry.log.clear()
            return json_reply({})
        case "POST", "heal":
            registry.heal()
            return json_reply({})
    return notice("404 Not Found", 404)
