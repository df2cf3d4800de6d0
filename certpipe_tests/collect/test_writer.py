import asyncio

import pytest

from certpipe.collect.cards import writer
from certpipe.collect.link import connect
from certpipe.model.document import Kind
from certpipe.simulator import Fsa
from certpipe_tests.support.virtual import Virtual


@pytest.mark.parametrize("turns_between", range(4))
def test_the_writer_ends_when_it_is_cancelled_just_as_a_batch_fills(app, turns_between):
    async def race(runtime, source):
        async with connect(runtime, source) as link:
            batches = writer.Writer(link, Kind.DECLARATION)
            writing = asyncio.create_task(batches.keep_writing())
            await asyncio.sleep(1)
            batches._full.set()
            for _ in range(turns_between):
                await asyncio.sleep(0)
            writing.cancel()
            await asyncio.sleep(60)
            return writing.cancelled()

    assert Virtual(app, Fsa(now=app.clock)).run(race)
