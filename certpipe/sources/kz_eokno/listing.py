"""One body's rows of the table, which holds both kinds.

Each row is given to its owner by what it shows, so a filter only saves requests.
"""

from collections.abc import Mapping

import orjson

from certpipe.model.document import Kind
from certpipe.model.listing import Facets, Listing, Owner, Page, PageQuery, Plan, Row
from certpipe.model.partition import body_slug
from certpipe.sources.kz.vocabulary import NUMBER, accreditation_in, body_of, meaning_of
from certpipe.sources.kz_eokno import cap
from certpipe.sources.kz_eokno.markup import Line, Table
from certpipe.sources.kz_eokno.parser import kind_of
from certpipe.sources.kz_eokno.protocol import USUAL_PAGE, EoknoSettings
from certpipe.sources.kz_eokno.visit import Filter, Visit

_ROUND = 1000  # a list that ends at a multiple of this may have been capped
_BODY_COLUMNS = ("body", "body_name")
_AFFORDABLE = 20_000  # rows of the whole table, to read in place of a search by number
_DEAD_FILTER = "the table's filter finds nothing, so each body costs a reading of the register"
_NO_SECOND_LIST = "the table cannot be searched by number, so rows that name no body are found only with no --body"


def _number_of(line: Line) -> str:
    return next((text for heading, text in line.cells.items() if meaning_of(heading) == "number"), "")


def _digits_of(line: Line) -> str:
    number = NUMBER.fullmatch(_number_of(line))
    return number["body"] if number else ""


def owner_of(line: Line) -> Owner:
    """Where a row shows no accreditation, the three digits that its number takes from it stand for the body."""
    texts = {meaning_of(heading): text for heading, text in reversed(line.cells.items())}
    kind = kind_of(texts.get("kind", ""), texts.get("number", "")) or Kind.CERTIFICATE
    named = body_of(texts.get("body", ""), texts.get("body_name", ""))
    if accreditation_in(named) or (not named and texts.keys() & _BODY_COLUMNS):
        return Owner(kind, named)
    return Owner(kind, _digits_of(line))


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
        self._visit, self._front, self._settings, self._cards = visit, front, settings, settings.cards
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
        self._narrow = False  # the filter has been seen to leave out other bodies
        self._first: BodyListing | None = None  # the list that this one checks by number
        self._dead = False

    def by_number(self) -> "BodyListing | None":
        """A second list, for the rows whose body column is blank or says something else."""
        kind, body = self._owner.kind, self._owner.body or ""
        if not self._filter or self._filter[0] == "number":
            return None
        if not (wanted := body_filter(self._front, body[-3:])):
            self.warnings.append(_NO_SECOND_LIST)
            return None
        second = BodyListing(self._visit, self._front, self._settings, kind, body)
        second.name, second.overlaps, second._filter, second._first = "by number", True, wanted, self
        return second

    def shown_outside_pages(self) -> list[Row]:
        return [row for row in map(self.row_of, self._front.lines) if not (row.owner and self._owner.body)]

    def is_needed(self) -> bool:
        return self._first is None or self._first._narrow

    async def control(self) -> bool | None:
        if not self._filter:
            return False if self._front.lines else None  # the same list had rows a moment ago
        return self._dead or await self._filter_finds_others()

    async def is_cut(self, shown: Mapping[str, Facets]) -> bool | None:
        if await cap.goes_further(self._visit, self._filter, len(shown)):
            return False
        if len(shown) == 1 or not any(column.meaning == "number" and column.filter for column in self._front.columns):
            return None
        numbers = {key: facets.get("number") or "" for key, facets in shown.items()}
        return await cap.parts_go_on(self._visit, self._filter, numbers)

    async def page(self, query: PageQuery) -> Page:
        # Pages are asked by offset, so one that is silently cut short would leave a gap before the next.
        step = self._steps.get(query.size, query.size) if query.index else query.size
        first = query.index * step
        table = await self._visit.rows(first, max(step, USUAL_PAGE), self._filter)
        if self._filter and not self._settled:
            self._settled = True
            if not await self._filter_works(self._filter, table):
                if self._first and (self._front.total or _AFFORDABLE + 1) > _AFFORDABLE:
                    self._dead = True
                    self.warnings.append(_NO_SECOND_LIST)
                else:
                    self._filter = None
                    self.warnings.append(_DEAD_FILTER)
                    return await self.page(query)
            self._narrow = all(owner_of(line).body == self._owner.body for line in table.lines)
            if not self._first and any(owner_of(line).body != self._owner.body for line in table.lines[:1]):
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
        return Page(rows=[self.row_of(line) for line in lines], total=total, last=ended or None)

    async def _filter_works(self, wanted: Filter, table: Table) -> bool:
        """A list in which no row fits the filter is the reply to some other query."""
        if not table.lines:
            return await self._filter_finds_others()
        return any(
            owner_of(line).body == self._owner.body or any(wanted[1] in cell for cell in line.cells.values())
            for line in table.lines
        )

    async def _filter_finds_others(self) -> bool:
        """Nothing is believed only of a filter that finds a row which the page has shown."""
        bodies = (_digits_of(line) if self._first else owner_of(line).body for line in self._front.lines)
        filters = [body_filter(self._front, body) for body in bodies if body]
        example = next((each for each in filters if each and self._filter and each[0] == self._filter[0]), None)
        if not example or self._filter in filters:
            return False
        return bool((await self._visit.rows(0, USUAL_PAGE, example)).lines)

    def row_of(self, line: Line) -> Row:
        owner = owner_of(line)
        # A row that only counts the table's lines would change with each new document.
        cells = {heading: text for heading, text in line.cells.items() if not heading.startswith(("#", "№ п"))}
        cells.pop("№", None)
        # It names no accreditation, and its number has this body's digits.
        unnamed = not accreditation_in(owner.body or "") and _digits_of(line) == ((self._owner.body or "")[-3:] or None)
        return Row(
            source_id=line.key,
            raw=orjson.dumps(cells, option=orjson.OPT_SORT_KEYS),
            whole=not self._cards,
            facets={"number": _number_of(line)},
            owner=None if owner == self._owner else owner,
            home=body_slug(owner.body or "") if unnamed and owner.body != self._owner.body else "",
        )
