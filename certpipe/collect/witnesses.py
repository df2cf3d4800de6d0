"""Searches for the numbers that only a file or the shared register gives a partition."""

import asyncio
from collections.abc import Sequence

from certpipe.collect.job import WalkJob
from certpipe.collect.live import GROUP, Asker, Sought, store_denials
from certpipe.language import tr, trn
from certpipe.model.partition import OTHER, body_slug
from certpipe.model.proof import Ground, Proof
from certpipe.model.source import Source
from certpipe.sources import national_registers
from certpipe.store.coverage import bodies, witnessed
from certpipe.store.coverage.witnessed import Witness

MOST_SOUGHT = 500  # in one walk


def unsought(job: WalkJob) -> list[Witness]:
    """Of a country's registers the first searches, and not for what another of them holds."""
    source, at = job.link.source, job.partition
    if source.rank:
        return []
    found = witnessed.undenied(job.database, source.country, at.kind, at.key if source.partitioning.dated else "")
    found = [
        each for each in found if each.source not in _others(source) and source.searches(each.number_key, each.number)
    ]
    if found and source.partitioning.keeps_rest:
        known = {body.partition.key for body in bodies.load(job.database, source.name) if body.kind is at.kind}
        keys = (body_slug(source.body_of(each.number)) for each in found)
        return [each for each, key in zip(found, keys, strict=True) if (key if key in known else OTHER) == at.key]
    return found


def _others(source: Source) -> list[str]:
    return [each.name for each in national_registers(source.country) if each.name != source.name]


async def search_for(job: WalkJob, numbers: Sequence[Witness]) -> Proof | None:
    """What is found is stored, and its lists then owe its id. So is a denial. Returns the doubt that the rest leave."""
    asker, register = Asker(job.link), type(job.link.source)
    for start in range(0, min(len(numbers), MOST_SOUGHT), GROUP):
        wanted = {each: Sought(each.number, (each.number_key,)) for each in numbers[start : start + GROUP]}
        outcomes = await asker.ask([*dict.fromkeys(wanted.values())], lambda _: None)
        denied = [each for each, sought in wanted.items() if not any(outcomes[sought])]
        await asyncio.to_thread(store_denials, job.link.runtime, register, denied, alone=not _others(job.link.source))
        for sought, (_, problem) in outcomes.items():
            if problem:
                said = tr("a file or the shared register has {number}, and the search for it failed ({problem})")
                return Proof.saying(Ground.UNSOUGHT, said.format(number=sought.text, problem=problem))
    if len(numbers) <= MOST_SOUGHT:
        return None
    left = trn(
        "{count} number from a file or the shared register is left for the next walk to search for",
        "{count} numbers from a file or the shared register are left for the next walk to search for",
        len(numbers) - MOST_SOUGHT,
    )
    return Proof.saying(Ground.UNSOUGHT, left)
