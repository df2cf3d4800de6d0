"""Searches for the numbers that a file or the shared register gives a partition, and that its lists did not show."""

import asyncio

from certpipe.collect.job import WalkJob
from certpipe.collect.listing.owed import ASKED_AGAIN
from certpipe.collect.live import Asker, Sought
from certpipe.language import tr
from certpipe.model.proof import Ground, Proof
from certpipe.store.coverage import witnessed


async def search_for_witnessed(job: WalkJob, scope: str) -> Proof | None:
    """What is found is stored, and the lists then owe its id. Returns the doubt that a failed search leaves."""
    source = job.link.source
    if source.rank or not scope:
        return None
    numbers = await asyncio.to_thread(witnessed.by_number, job.database, source, job.partition.kind, scope, ASKED_AGAIN)
    wanted = [Sought(number, (key,)) for number, key in numbers if source.searches(key, number)]
    outcomes = await Asker(job.link).ask(wanted, lambda _: None)
    for sought, (_, problem) in outcomes.items():
        if problem:
            said = tr("a file or the shared register has {number}, and the search for it failed ({problem})")
            return Proof.saying(Ground.INTERRUPTED, said.format(number=sought.text, problem=problem))
    return None
