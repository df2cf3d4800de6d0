"""One body's rows of the table, which holds both kinds.

Each row is given to its owner by what it shows, so a filter only saves requests.
"""

from copy import copy

import orjson

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.listing import Facets, Listing, Owner, Page, PageQuery, Plan, Row
from certpipe.model.partition import body_slug
from certpipe.sources.kz.vocabulary import NUMBER, NUMBERS, accreditation_in, body_of, meaning_of
from certpipe.sources.kz_eokno.markup import Line, Table
from certpipe.sources.kz_eokno.parser import kind_of
from certpipe.sources.kz_eokno.protocol import USUAL_PAGE, EoknoSettings
from certpipe.sources.kz_eokno.visit import Filter, Visit

_ROUND = 1000  # a list that ends at a multiple of this may have been capped
_BODY_COLUMNS = ("body", "body_name")
_AFFORDABLE = 20_000  # rows of the whole table, to read in place of one body's
_MARK = "KZ"  # in every number, and in every accreditation


def _texts_of(line: Line) -> dict[str, str]:
    """By meaning. Of two columns with one meaning, the first stands."""
    return {meaning_of(heading): text for heading, text in reversed(line.cells.items())}


def _number_of(line: Line) -> str:
    return _texts_of(line).get("number", "")


def _digits_of(line: Line) -> str:
    number = NUMBER.fullmatch(_number_of(line))
    return number["body"] if number else ""


def owner_of(line: Line) -> Owner:
    """Where a row shows no accreditation, the three digits that its number takes from it stand for the body."""
    texts = _texts_of(line)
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
    heeds_order = False
    slices_at_once = 1  # the server keeps one filter for a visit
    name = "the table"

    def __init__(self, visit: Visit, front: Table, settings: EoknoSettings, kind: Kind, body: str) -> None:
        self._visit, self._front, self._settings, self._cards = visit, front, settings, settings.cards
        self.warnings: list[str] = []
        if accreditation_in(body) and not shows_accreditations(front):
            body = body[-3:]
            self.warnings.append(
                tr(
                    "the table shows no accreditation, so these are the numbers of all bodies ending in {body}",
                    body=body,
                )
            )
        self._owner = Owner(kind, body)
        self._narrow(body_filter(front, body))
        self.sample = [self.row_of(line) for line in front.lines]

    def _narrow(self, wanted: Filter | None) -> None:
        # The table cannot be sorted, so readings differ in where their pages begin, or are sliced by number.
        self._filter, size = wanted, self._settings.page_size
        self.plans = [Plan(page_size=each) for each in (size, size * 3 // 4, size // 2)]
        if not wanted and any(column.meaning == "number" and column.filter for column in self._front.columns):
            self.plans.append(Plan(page_size=size, axes=[NUMBERS], always_split=True))
        self._steps: dict[int, int] = {}
        self._previous: tuple[int, list[str]] = (0, [])  # where the last page ended, and its keys

    def _like(self, wanted: Filter | None, name: str = "") -> "BodyListing":
        other = copy(self)
        other._narrow(wanted)
        other.name = name
        return other

    def by_number(self) -> "BodyListing | None":
        """A second list, for the rows whose body column is blank or says something else."""
        wanted = body_filter(self._front, (self._owner.body or "")[-3:])
        if not wanted or not self._filter or self._filter[0] == "number":
            return None
        second = self._like(wanted, "by number")
        second.overlaps = True
        return second

    def admits(self, facets: Facets) -> bool | None:
        if not self._filter:
            return True
        return self._filter[1].lower() in shown.lower() if (shown := facets.get(self._filter[0])) else None

    def wider(self) -> "BodyListing | None":
        return self._like((self._filter[0], _MARK)) if self._filter and self._filter[1] != _MARK else None

    def showing(self, row: Row) -> "BodyListing | None":
        wanted = body_filter(self._front, (row.owner and row.owner.body) or "")
        return self._like(wanted) if wanted and self._filter and wanted[0] == self._filter[0] else None

    def unfiltered(self) -> "BodyListing | None":
        affordable = self._filter and not self.overlaps and (self._front.total or 0) <= _AFFORDABLE
        return self._like(None, "all of the table") if affordable else None

    async def page(self, query: PageQuery) -> Page:
        # Pages are asked by offset, so one that is silently cut short would leave a gap before the next.
        step = self._steps.get(query.size, query.size) if query.index else query.size
        first = query.index * step
        wanted = ("number", query.cuts[-1].value) if query.cuts else self._filter
        table = await self._visit.rows(first, max(step, USUAL_PAGE), wanted)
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

    def row_of(self, line: Line) -> Row:
        owner, texts = owner_of(line), _texts_of(line)
        # A row that only counts the table's lines would change with each new document.
        cells = {heading: text for heading, text in line.cells.items() if not heading.startswith(("#", "№ п"))}
        cells.pop("№", None)
        # It names no accreditation, and its number has this body's digits.
        unnamed = not accreditation_in(owner.body or "") and _digits_of(line) == ((self._owner.body or "")[-3:] or None)
        return Row(
            source_id=line.key,
            raw=orjson.dumps(cells, option=orjson.OPT_SORT_KEYS),
            whole=not self._cards,
            shows_status=bool(texts.get("status")),
            facets={"number": _number_of(line)} | {name: texts[name] for name in _BODY_COLUMNS if name in texts},
            owner=None if owner == self._owner else owner,  # the walker does not know a body by its three digits
            home=body_slug(owner.body or "") if unnamed and owner.body != self._owner.body else "",
        )
