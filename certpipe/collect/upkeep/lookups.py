"""Fetches stored or buffered records again, one by one, outside any walk."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.cards.review import review
from certpipe.collect.judge import recheck_left
from certpipe.collect.link import connect
from certpipe.collect.runtime import Runtime
from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.store.coverage import runs


@dataclass(frozen=True, slots=True)
class LookedUp:
    run: runs.RunEntry
    absent: set[str]  # by the registry's word, confirmed


async def fetch_again(runtime: Runtime, source: Source, kind: Kind, ids: Sequence[str], task: str) -> LookedUp:
    loop = asyncio.get_running_loop()
    async with connect(runtime, source) as link:
        started, timer = runtime.clock(), loop.time()
        async with CardIntake.opened(link, kind) as intake:
            await intake.ask_for(dict.fromkeys(ids, ("", "")))
            await intake.drain()
            absent = set(intake.absent)
            if await intake.settle_absent(len(ids)):
                absent = set()
            await review(link, intake, kind, intake.writer.carded_partitions, started)
        error = intake.stopped or next(iter(intake.failed.values()), None)
        run = link.run_entry(task, kind, loop.time() - timer, intake.writer.committed, error)
        recheck_left(runtime.database, source.name, kind, intake.writer, runtime.clock())
        runs.add(runtime.database, run)
    return LookedUp(run, absent)
