"""The doctor's checks that are the same for every registry: paging, counts and cards."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from certpipe.clean.codes import distinct
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import Junk, Unreadable
from certpipe.model.finding import REPORT_IT, Exam
from certpipe.model.listing import Row
from certpipe.model.source import Client, Dictionary, Entries, Source
from certpipe.model.text import counted

CARDS = 3
COSTS_REQUESTS = "Nothing to change: the collector works round it, with more requests."
MAY_BE_UNVERIFIED = "Nothing to change: the collector reads such lists again, and says `unverified` if it stays unsure."


class Sheet(NamedTuple):
    """A page as the registry gave it, before any workaround."""

    ids: list[str]
    total: int | None = None


Pager = Callable[[int, int], Awaitable[Sheet]]  # by index from 0, and size


async def check_paging(exam: Exam, ask: Pager, size: int, size_advice: str, prefix: str = "") -> Sheet:
    """Returns the first page. `size_advice` may hold `{}`, for the size that is served."""
    first = Sheet([])
    with exam.step(f"{prefix}page size", size_advice.format("a smaller number")) as name:
        first = await ask(0, size)
        served = len(first.ids)
        if served >= size:
            exam.passed(name, f"pages of {size} are served")
        elif served and set((await ask(1, served)).ids) - set(first.ids):
            exam.failed(name, f"a page of {size} is silently cut to {served}", size_advice.format(served))
        else:
            exam.skip(name, f"the list has only {counted(served, 'row')}, and all came on one page")
    half = min(len(first.ids) // 2, 5)
    if not half:
        exam.skip(f"{prefix}paging", "the list is too short")
        return first
    doubles = len(first.ids) - len(set(first.ids))
    seen = f"{doubles} of {counted(len(first.ids), 'row is', 'rows are')} listed twice"
    exam.judge(f"{prefix}distinct rows", not doubles, "no row comes twice", seen, COSTS_REQUESTS)
    with exam.step(f"{prefix}paging") as name:
        joined = (await ask(0, half)).ids + (await ask(1, half)).ids
        if joined != first.ids[: 2 * half]:  # a row may have arrived at the head meanwhile
            first = await ask(0, size)
        steady, seen = joined == first.ids[: 2 * half], "two small pages are not the start of a large one"
        exam.judge(name, steady, "pages follow each other in a steady order", seen, MAY_BE_UNVERIFIED)
    return first


async def check_the_end(exam: Exam, ask: Pager, first: Sheet, prefix: str = "") -> None:
    """Goes to where the count says that the list ends."""
    size, name = len(first.ids), f"{prefix}count"
    if not size:
        return
    if first.total is None:
        exam.failed(name, "no believable count comes with the list", COSTS_REQUESTS)
        return
    with exam.step(name):
        index = (first.total - 1) // size
        last = await ask(index, size) if index else first
        total, beyond = last.total or first.total, await ask(index + 1, size)
        further = set(beyond.ids) - set(last.ids)
        exact = len(last.ids) == min(size, total - index * size) and (not further or total > (index + 1) * size)
        seen = f"the list does not end at its count of {total}"
        if exam.judge(name, exact, f"the list ends at its count of {total}", seen, MAY_BE_UNVERIFIED):
            exam.note(f"{prefix}past the last page", "rows come again" if beyond.ids else "the page is empty")


async def check_cards(
    exam: Exam, source: Source, client: Client, kind: Kind, rows: Sequence[Row], advice: str = REPORT_IT
) -> list[bytes]:
    """Fetches and parses a few records as a run would, and returns their cards."""
    cards: list[bytes] = []
    documents: list[Document] = []
    entries: Entries = {}
    with exam.step(f"{kind} cards", advice) as name:
        for row in rows[:CARDS]:
            card = row.raw if row.whole else await client.card(kind, row.handle or row.source_id)
            if not card:
                exam.failed(name, f"the listed record {row.source_id} has no card", advice)
                return cards
            cards.append(card)
            try:
                documents.append(await _parsed(source, client, kind, row, card, entries))
            except Unreadable as error:
                exam.failed(name, f"record {row.source_id} cannot be read: {error}", advice)
                return cards
            except Junk:
                continue
        if documents:
            _judge_documents(exam, kind, documents, advice)
        else:
            exam.skip(name, "no record is at hand")
    return cards


async def check_absence(exam: Exam, client: Client, kind: Kind, handle: str) -> None:
    with exam.step("missing card") as name:
        absent = await client.card(kind, handle) is None
        seen = f"an unknown id is said to be absent (HTTP {exam.last_reply.status})"
        exam.judge(name, absent, seen, "an unknown id gives a card")


async def _parsed(source: Source, client: Client, kind: Kind, row: Row, card: bytes, entries: Entries) -> Document:
    listed, dictionary = b"" if row.whole else row.raw, Dictionary(entries)
    document = source.parse(kind, row.source_id, listed, card, dictionary)
    if not dictionary.misses:
        return document
    entries |= await client.entries(dictionary.misses)
    return source.parse(kind, row.source_id, listed, card, Dictionary(entries))


def _judge_documents(exam: Exam, kind: Kind, documents: Sequence[Document], advice: str) -> None:
    parts: dict[str, Callable[[Document], object]] = {
        "status": lambda document: document.status is not Status.UNKNOWN,
        "registration date": lambda document: document.registered_on,
        "applicant": lambda document: document.applicant.name,
        "product": lambda document: document.product,
    }
    faults = [f"no {name}" for name, part in parts.items() if not any(map(part, documents))]
    warnings = distinct(warning for document in documents for warning in document.warnings)
    faults += [warning for warning in warnings if warning.startswith(("unreadable date", "unknown status"))]
    seen = f"status, dates, applicant and product are read from {counted(len(documents), 'record')}"
    exam.judge(
        f"{kind} cards", not faults, seen, f"in {counted(len(documents), 'record')}: {'; '.join(faults[:5])}", advice
    )
    if unread := distinct(name for document in documents for name in document.unread_fields):
        more = f", and {len(unread) - 8} more" if len(unread) > 8 else ""
        exam.note(f"{kind} unmapped fields", ", ".join(unread[:8]) + more)
