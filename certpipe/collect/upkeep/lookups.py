"""Fetches stored or buffered records again, one by one, outside any walk."""

import asyncio
from collections.abc import Sequence

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.cards.review import review
from certpipe.collect.judge import recheck_left
from certpipe.collect.link import connect
from certpipe.collect.runtime import Runtime
from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.store.coverage import runs


async def fetch_again(runtime: Runtime, source: Source, kind: Kind, ids: Sequence[str], task: str) -> runs.RunEntry:
    loop = asyncio.get_running_loop()
    async with connect(runtime, source) as link:
        started, timer = runtime.clock(), loop.time()
        async with CardIntake.opened(link, kind) as intake:
            await intake.ask_for(dict.fromkeys(ids, ("", "")))
            await intake.settle_absent(len(ids))
            await review(link, intake, kind, intake.writer.carded_partitions, started)
        error = intake.stopped or next(iter(intake.failed.values()), None)
        run = link.run_entry(task, kind, loop.time() - timer, intake.writer.committed, error)
        recheck_left(runtime.database, source.name, kind, intake.writer, runtime.clock())
        runs.add(runtime.database, run)
    return run
