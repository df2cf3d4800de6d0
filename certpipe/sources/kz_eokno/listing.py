"""One body's rows of the table, which holds both kinds.

Each row is given to its owner by what it shows, so a filter only saves requests.
"""

import orjson

from certpipe.model.document import Kind
from certpipe.model.listing import Listing, Owner, Page, PageQuery, Plan, Row
from certpipe.sources.kz.vocabulary import NUMBER, accreditation_in, body_of, meaning_of
from certpipe.sources.kz_eokno.markup import Line, Table
from certpipe.sources.kz_eokno.parser import kind_of
from certpipe.sources.kz_eokno.protocol import USUAL_PAGE, EoknoSettings
from certpipe.sources.kz_eokno.visit import Filter, Visit

_ROUND = 1000  # a list that ends at a multiple of this may have been capped
_BODY_COLUMNS = ("body", "body_name")


def owner_of(line: Line) -> Owner:
    """Where a row shows no accreditation, the three digits that its number takes from it stand for the body."""
    texts = {meaning_of(heading): text for heading, text in reversed(line.cells.items())}
    kind = kind_of(texts.get("kind", ""), texts.get("number", "")) or Kind.CERTIFICATE
    named = body_of(texts.get("body", ""), texts.get("body_name", ""))
    if accreditation_in(named) or (not named and texts.keys() & _BODY_COLUMNS):
        return Owner(kind, named)
    number = NUMBER.fullmatch(texts.get("number", ""))
    return Owner(kind, number["body"] if number else "")


def shows_accreditations(front: Table) -> bool:
    """A column for the body may hold only its name, by which no accreditation number can be found."""
    bodies = [body for line in front.lines if (body := owner_of(line).body)]
    has_column = any(column.meaning in _BODY_COLUMNS for column in front.columns)
    return any(map(accreditation_in, bodies)) if bodies else has_column


def body_filter(front: Table, body: str) -> Filter | None:
    meanings = {column.meaning: column.filter for column in reversed(front.columns)}
    name = next((name for name in _BODY_COLUMNS if name in meanings and accreditation_in(body)), "number")
    if not (body and meanings[name]):
        return None
    return name, f"{body[-3:]}." if name == "number" else body


class BodyListing(Listing):
    """For the body "", the whole register."""

    max_pages = 1_000_000  # the real register has over 300,000 pages of five

    def __init__(self, visit: Visit, front: Table, settings: EoknoSettings, kind: Kind, body: str) -> None:
        self._visit, self._front, self._cards = visit, front, settings.cards
        self.warnings: list[str] = []
        if accreditation_in(body) and not shows_accreditations(front):
            body = body[-3:]
            self.warnings.append(
                f"the table shows no accreditation, so these are the numbers of all bodies ending in {body}"
            )
        self._filter = body_filter(front, body)
        self._owner = Owner(kind, body)
        # The table cannot be sorted, so readings differ only in where their pages begin.
        sizes = (settings.page_size, settings.page_size * 3 // 4, settings.page_size // 2)
        self.plans = [Plan(page_size=size) for size in sizes]
        self._settled = False
        self._steps: dict[int, int] = {}
        self._previous: tuple[int, list[str]] = (0, [])  # where the last page ended, and its keys

    async def page(self, query: PageQuery) -> Page:
        # Pages are asked by offset, so one that is silently cut short would leave a gap before the next.
        step = self._steps.get(query.size, query.size) if query.index else query.size
        first = query.index * step
        table = await self._visit.rows(first, max(step, USUAL_PAGE), self._filter)
        if self._filter and not self._settled:
            self._settled = True
            if not table.lines and not await self._filter_finds_others():
                self._filter = None
                self.warnings.append("the table's filter finds nothing, so each body costs a reading of the register")
                return await self.page(query)
            if table.lines and all(owner_of(line).body != self._owner.body for line in table.lines[:1]):
                self.warnings.append("the table's filter shows other bodies' rows too, which costs requests")
        lines = table.lines[:step] if query.index else table.lines[: query.size]
        if not query.index and lines:
            step = self._steps[query.size] = len(lines)
        keys, (ended_at, previous) = [line.key for line in lines], self._previous
        self._previous = first + step, keys
        if keys and (first, keys) == (ended_at, previous[-len(keys) :]) and (query.index > 1 or step % USUAL_PAGE):
            # PrimeFaces answers an offset past the end with the last page. A round first page that comes again proves
            # no end: the offset may be ignored.
            lines = []
        ended = not lines and (first % _ROUND != 0 or not first)
        total = table.total if table.total is not None and table.total >= len(table.lines) else None
        return Page(rows=[self._row(line) for line in lines], total=total, last=ended or None)

    async def _filter_finds_others(self) -> bool:
        """Nothing is believed only of a filter that finds a row which the page has shown."""
        example = next(filter(None, (owner_of(line).body for line in self._front.lines)), "")
        if example in ("", self._owner.body):
            return False
        return bool((await self._visit.rows(0, USUAL_PAGE, body_filter(self._front, example))).lines)

    def _row(self, line: Line) -> Row:
        owner = owner_of(line)
        # A row that only counts the table's lines would change with each new document.
        cells = {heading: text for heading, text in line.cells.items() if not heading.startswith(("#", "№ п"))}
        cells.pop("№", None)
        return Row(
            source_id=line.key,
            raw=orjson.dumps(cells, option=orjson.OPT_SORT_KEYS),
            whole=not self._cards,
            owner=None if owner == self._owner else owner,
        )
