"""Released calls whose arguments meant something that the code no longer has."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.runtime import Runtime
from certpipe.collect.upkeep.lookups import LookedUp, fetch_again
from certpipe.model.document import Kind
from certpipe.model.record import Via
from certpipe.model.source import Source

# The fingerprints that marked a fetch to which no listing row had led.
LOOKED_UP = 0
UNLISTED = 1


class Intake(CardIntake):
    async def look_up(self, wanted: Mapping[str, tuple[str, str]], fingerprint: int) -> None:
        await self.ask_for(wanted, _via(fingerprint))


async def look_up(
    runtime: Runtime, source: Source, kind: Kind, ids: Sequence[str], task: str, fingerprint: int = LOOKED_UP
) -> LookedUp:
    return await fetch_again(runtime, source, kind, ids, task, _via(fingerprint))


def _via(fingerprint: int) -> Via:
    return Via.UNLISTED if fingerprint == UNLISTED else Via.LOOK_UP


REFRESH_REST = timedelta(days=7)
