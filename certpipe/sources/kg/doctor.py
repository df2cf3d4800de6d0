"""Tries how the Kyrgyz search matches, on a number that is known to exist."""

from collections.abc import Sequence

from certpipe.clean.number import parse_number
from certpipe.model.document import Kind
from certpipe.model.finding import Exam
from certpipe.model.probing import Hit
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.sources.checkup import COSTS_REQUESTS, check_absence, check_cards
from certpipe.sources.kg.client import SwisClient

_IN_ALL_NUMBERS = "417/0"
_GIVE_ONE = "Give the number of a document that the site shows: certpipe doctor kg --number NUMBER."
_SHORTEST_PAGE = 10


async def examine(exam: Exam, source: Source, client: SwisClient) -> None:
    found_any = False
    for kind in source.kinds:
        with exam.step(f"{kind} search") as name:
            broad = await client.search(kind, _IN_ALL_NUMBERS)
            known = [text for text in exam.numbers if (number := parse_number(text)) and number.kind is kind]
            examples = known or [hit.number for hit in broad if parse_number(hit.number)]
            if not examples:
                exam.skip(name, "no number of this kind is known")
                continue
            hits = await client.search(kind, examples[0])
            found_any = True
            seen = f"{examples[0]} is not found"
            if exam.judge(name, bool(hits), "a whole number finds its document", seen, _GIVE_ONE):
                await _matching(exam, client, kind, hits[0], broad)
                await check_cards(exam, source, client, kind, [hit.row for hit in broad or hits])
    if not found_any:
        exam.failed("partial matching", "a part of a number finds nothing, or the site shows nothing", _GIVE_ONE)
    with exam.step("miss") as name:
        empty = not await client.search(source.kinds[0], "KG417/999.Д.9999999")
        seen = f"an unknown number gives the form and no table (HTTP {exam.last_reply.status})"
        exam.judge(name, empty, seen, "an unknown number finds documents")
    await check_absence(exam, client, source.kinds[0], "00000000-0000-0000-0000-000000000000")


async def _matching(exam: Exam, client: SwisClient, kind: Kind, hit: Hit, broad: Sequence[Hit]) -> None:
    async def finds(text: str, scope: str = "") -> bool:
        return any(each.row.source_id == hit.row.source_id for each in await client.search(kind, text, scope=scope))

    number = hit.number
    if await finds(number[number.find("417") + 1 :]):
        seen = f"long parts match, and the short {_IN_ALL_NUMBERS} does not"
        exam.judge(f"{kind} partial matching", bool(broad), "any part of a number matches", seen, COSTS_REQUESTS)
    else:
        exam.failed(f"{kind} partial matching", "only whole numbers match", COSTS_REQUESTS)
    respaced = number.replace("KG 417", "KG417") if "KG 417" in number else number.replace("417", " 417", 1)
    exam.note(f"{kind} spaces", "they are ignored" if await finds(respaced) else "they must match")
    with exam.step(f"{kind} body filter", COSTS_REQUESTS) as name:
        scopes = (await client.scopes(kind))[:2]
        if len(scopes) < 2:
            exam.skip(name, "the form offers fewer than two bodies")
        else:
            narrows = not all([await finds(number, scope) for scope in scopes])
            exam.judge(name, narrows, "Agency narrows a search", "Agency is ignored", COSTS_REQUESTS)
    with exam.step(f"{kind} paging", COSTS_REQUESTS) as name:
        second = await client.search(kind, _IN_ALL_NUMBERS, page=2) if broad else []
        if second and (second != broad or len(broad) >= _SHORTEST_PAGE):
            seen = f"pages hold {counted(len(broad), 'row')}, and PageNumber turns them"
            exam.judge(name, second != broad, seen, "PageNumber is ignored", COSTS_REQUESTS)
        else:
            exam.skip(name, "no search fills a page")
