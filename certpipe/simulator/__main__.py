"""Serves simulated registries until interrupted, after printing one line of JSON that says where.

Each registry also answers GET /_sim/counts and /_sim/truth, and POST /_sim/reset and /_sim/heal.
"""

import argparse
import signal
import sys
import time
from contextlib import ExitStack, suppress
from datetime import date, timedelta

import orjson

from certpipe.simulator import INCIDENTS, Belgiss, Eaeu, Eokno, Fsa, Proxy, Registry, Swis, Synergy, serve, serve_proxy
from certpipe.simulator.control import control
from certpipe.simulator.countries import UNION
from certpipe.simulator.kazakh import body_codes
from certpipe.simulator.listener import LOOPBACK
from certpipe.simulator.wire import Json

_SOURCES = ("ru", "kg", "kz", "kz_eokno", "by", "eaeu")


def _source(text: str) -> str:
    if text not in _SOURCES:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(_SOURCES)}")
    return text


def _port(text: str) -> tuple[str, int]:
    source, _, port = text.partition("=")
    return _source(source), int(port)


def _day(text: str) -> tuple[date, int | None]:
    day, _, size = text.partition("=")
    return date.fromisoformat(day), int(size) if size else None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m certpipe.simulator", description=__doc__)
    add = parser.add_argument
    add("sources", nargs="*", type=_source, metavar="SOURCE", help=f"{', '.join(_SOURCES)}; all by default")
    add("--host", default=LOOPBACK, help="where the registries listen; proxies stay on loopback")
    add("--port", type=_port, action="append", default=[], metavar="SOURCE=PORT", help="a free port by default")
    add("--seed", type=int, default=0)
    add("--latency", type=float, default=0.0, metavar="SECONDS")
    add("--day", type=_day, action="append", default=[], metavar="DAY[=DECLARATIONS]", help="a day of ru and eaeu")
    add("--days", type=int, default=3, help="without --day: this many days, up to yesterday")
    add("--declarations", type=int, default=300, help="ru declarations a day")
    add("--certificates", type=int, default=40, help="ru certificates a day")
    add("--bodies", type=int, default=6, help="bodies in each registry that is read by body")
    add("--documents", type=int, default=120, help="about this many documents in each registry but ru")
    add("--proxies", type=int, default=0, help="proxies to start, named ru-1, ru-2 and so on")
    add("--incident", choices=sorted(INCIDENTS), help="an incident of ru to start with")
    return parser


def _build(source: str, options: argparse.Namespace, days: dict[date, int | None], facts: Json) -> Registry:
    """Fills one registry, and adds to `facts` what a collector needs in order to read it."""
    seed, bodies, documents = options.seed, options.bodies, options.documents
    half_a_body = max(documents // bodies // 2, 1)
    match source:
        case "ru":
            fsa = Fsa(seed=seed)
            for day, size in days.items():
                fsa.add_day("declaration", day, options.declarations if size is None else size)
                fsa.add_day("certificate", day, options.certificates)
            facts["ru_password"] = fsa.password
            return fsa
        case "kg":
            swis = Swis(seed=seed)
            swis.populate(bodies, declarations=half_a_body, certificates=half_a_body)
            facts["kg_first_numbers"] = swis.first_numbers()
            return swis
        case "kz":
            synergy = Synergy(seed=seed)
            synergy.populate(bodies, documents=documents)
            facts["kz_token"] = synergy.token
            return synergy
        case "kz_eokno":
            eokno = Eokno(seed=seed)
            for body in body_codes(bodies):
                eokno.add(body, "declaration", half_a_body)
                eokno.add(body, "certificate", half_a_body)
            return eokno
        case "by":
            belgiss = Belgiss(seed=seed)
            belgiss.populate(bodies, documents=documents)
            return belgiss
        case _:
            eaeu = Eaeu(seed=seed)
            share = max(documents // (len(days) * len(UNION) * 2), 1)
            for day in days:
                for country in sorted(UNION):
                    eaeu.add_day(country, "declaration", day, share)
                    eaeu.add_day(country, "certificate", day, share)
            return eaeu


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    sources = dict.fromkeys(options.sources or _SOURCES)
    if options.incident and "ru" not in sources:
        parser.error("--incident needs the source ru")
    if min(options.days, options.bodies) < 1:
        parser.error("--days and --bodies must be at least 1")
    today = Fsa().today()
    days = dict(options.day) or dict.fromkeys(today - timedelta(back) for back in range(options.days, 0, -1))
    proxies = [Proxy(f"ru-{place}") for place in range(1, options.proxies + 1)]
    facts: Json = {"urls": {}, "days": list(days)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for source in sources:
            registry = _build(source, options, days, facts)
            registry.latency = options.latency
            if options.incident and isinstance(registry, Fsa):
                INCIDENTS[options.incident].start(registry, proxies)
            port = dict(options.port).get(source, 0)
            try:
                site = stack.enter_context(serve(registry, host=options.host, port=port, sidecar=control))
            except OSError as error:
                sys.exit(f"Cannot serve {source} on {options.host}:{port}: {error.strerror}")
            facts["urls"][source] = site.url
        facts["proxies"] = [stack.enter_context(serve_proxy(proxy)).url for proxy in proxies]
        print(orjson.dumps(facts).decode(), flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
