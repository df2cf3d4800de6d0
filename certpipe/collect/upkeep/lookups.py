"""Fetches stored or buffered records again, one by one, outside any walk."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from certpipe.collect.cards.intake import Intake
from certpipe.collect.judge import recheck_all
from certpipe.collect.link import connect
from certpipe.collect.runtime import Runtime
from certpipe.model.document import Kind
from certpipe.model.record import LOOKED_UP
from certpipe.model.source import Source
from certpipe.store import runs


@dataclass(frozen=True, slots=True)
class LookedUp:
    run: runs.RunEntry
    absent: set[str]  # by the registry's word, confirmed


async def look_up(
    runtime: Runtime, source: Source, kind: Kind, ids: Sequence[str], task: str, fingerprint: int = LOOKED_UP
) -> LookedUp:
    loop = asyncio.get_running_loop()
    async with connect(runtime, source) as link:
        timer = loop.time()
        async with Intake.opened(link, kind) as intake:
            await intake.look_up(dict.fromkeys(ids, ("", "")), fingerprint)
            await intake.drain()
            absent = set(intake.absent)
            if await intake.settle_absent(len(ids)):
                absent = set()
        error = intake.stopped or next(iter(intake.failed.values()), None)
        run = link.run_entry(task, kind, loop.time() - timer, intake.writer.committed, error)
        recheck_all(runtime.database, source.name, kind, intake.writer.left_partitions, runtime.clock())
        runs.add(runtime.database, run)
    return LookedUp(run, absent)
