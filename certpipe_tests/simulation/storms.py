"""What goes wrong in one run: lies that are composed of a manner, a scope and a spell; broken replies; a kill."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from certpipe.simulator import (
    Anothers,
    Blank,
    Capped,
    Cut,
    Deaf,
    Drop,
    EmptyBody,
    GeoBlock,
    Hang,
    HtmlPage,
    NewShape,
    Partial,
    Stale,
    Status,
    Trickle,
    WrongClock,
)
from certpipe.simulator.lies import LOSSES

MANNERS = (Blank, Stale, Partial, Anothers, Capped, Deaf, WrongClock)
SCOPES = ("register", "form", "body", "ids")
_OF_WHOLE_LISTS = (Capped, Deaf)
_ROW, _CARD, _BOTH = ("row",), ("card",), ("row", "card")
_FACES = {
    Blank: (_ROW, _ROW, _ROW, _CARD, _BOTH),
    Stale: (_ROW, _CARD, _CARD, _BOTH),
    Partial: (_ROW, _CARD, _CARD, _BOTH),
    Anothers: (_ROW, _CARD, _CARD),
    WrongClock: (_BOTH,),
}
_SKEWS = (timedelta(days=365), timedelta(days=365), timedelta(days=2), timedelta(hours=-11), timedelta(days=-365))


def scopes_of(manner):
    return SCOPES[:2] if manner in _OF_WHOLE_LISTS else SCOPES


def scope_of(lie):
    return "ids" if lie.ids is not None else "body" if lie.body is not None else "form" if lie.form else "register"


@dataclass
class Storm:
    lies: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    quirks: dict = field(default_factory=dict)
    proxies: dict = field(default_factory=dict)  # a mode for each that fails
    skew: timedelta = timedelta(0)  # of the collector's own clock
    dies_at: int | None = None  # the write at which the process is killed
    landed: bool = False

    def start(self, registry, proxies):
        registry.lies += self.lies
        registry.faults += self.faults
        registry.until_healed(**self.quirks)
        for proxy in proxies:
            proxy.mode = self.proxies.get(proxy.name, "ok")

    def continued(self):
        """The same lies, for a spell that lasts into the next run."""
        return Storm(lies=[replace(lie) for lie in self.lies])


class Weather:
    def __init__(self, world, proxies, chance):
        self._world, self._proxies, self._chance = world, proxies, chance

    def storm(self, manner=None, scope=None):
        """One that is built around a given lie has less of the rest, which would often end the run before it."""
        chance, storm = self._chance, Storm()
        if manner:
            self._add_lie(storm, manner, scope)
        while chance.random() < 0.25:
            other = chance.choice(MANNERS)
            self._add_lie(storm, other, chance.choice(scopes_of(other)))
        while chance.random() < (0.2 if manner else 0.45):
            self._add_trouble(storm)
        if chance.random() < (0.15 if manner else 0.4):
            storm.dies_at, storm.landed = chance.randrange(1, 22), chance.random() < 0.5
        return storm

    def _add_lie(self, storm, manner, scope):
        chance, world = self._chance, self._world
        if (manner, scope) == (WrongClock, "register") and chance.random() < 0.7:
            storm.skew = chance.choice(_SKEWS)
            return
        faces = chance.choice(_FACES.get(manner, (_ROW,)))
        where = {"faces": faces if world.has_cards else _BOTH} | self._scope(scope)
        spell = chance.choice([{}, {}, {}, {"after": chance.randrange(8), "times": chance.choice([None, 1, 3, 10])}])
        storm.lies.append(manner(**where, **spell, **self._details(manner)))

    def _scope(self, scope):
        chance, world = self._chance, self._world
        documents = world.truth() or world.registry.truth()
        if scope == "register":
            return {"kind": world.kind}
        if scope == "form":
            return {"form": chance.choice(world.forms), "faces": _ROW}
        if scope == "body":
            body = chance.choice([document.body for document in documents if document.body] or ["no body"])
            return {"body": body} | ({"form": "body"} if "body" in world.forms and chance.random() < 0.4 else {})
        ids = [document.source_id for document in documents]
        some = chance.sample(ids, min(len(ids), chance.choice([1, 3, len(ids) // 2])))
        return {"ids": {*some, *world.edited[:2]}}

    def _details(self, manner):
        chance, world = self._chance, self._world
        return {
            Blank: lambda: {"counted": chance.random() < 0.2, "denied": chance.random() < 0.3},
            Stale: lambda: {"snapshot": chance.choice([*world.snapshots, world.snapshots[-1]])},
            Partial: lambda: {"lacks": chance.sample(list(LOSSES), chance.choice([1, 1, 2]))},
            Anothers: lambda: {"keeps_id": chance.random() < 0.4},
            Capped: lambda: {"rows": chance.choice(world.caps), "counted": chance.random() < 0.5},
            Deaf: lambda: {"to": chance.sample(world.parameters, chance.randint(1, min(3, len(world.parameters))))},
            WrongClock: lambda: {"by": chance.choice(_SKEWS)},
        }[manner]()

    def _add_trouble(self, storm):
        chance, pick = self._chance, self._chance.random()
        if pick < 0.55:
            storm.faults.append(self._fault())
        elif pick < 0.8 or not self._proxies:
            storm.quirks |= chance.choice(self._world.quirks())
        else:
            for proxy in chance.sample(self._proxies, chance.randint(1, len(self._proxies))):
                storm.proxies[proxy.name] = chance.choice(["banned", "throttled", "dead", "hang"])

    def _fault(self):
        chance = self._chance
        scope = {
            "what": chance.choice([None, ("listing", "search"), ("listing", "search"), "card", "dictionary"]),
            "after": chance.randrange(12),
            "times": chance.choice([None, None, 2, 7]),
            "share": chance.choice([1, 1, 0.5, 0.15]),
        }
        code = chance.choice([401, 403, 429, 500, 502, 503])
        if chance.random() < 0.45:
            return Status(code, chance.choice([None, 5]) if code == 429 else None, chance.random() < 0.5, **scope)
        return chance.choice([Cut, Drop, EmptyBody, GeoBlock, Hang, HtmlPage, NewShape, Trickle])(**scope)
