"""A listing request, read the way the site reads it: unknown keys are ignored without a word."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

from certpipe.simulator.countries import countries
from certpipe.simulator.fsa import codes
from certpipe.simulator.fsa.entries import Entry
from certpipe.simulator.fsa.switches import FsaSwitches
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Json

Span = tuple[date, date]
_ALWAYS = (date.min, date.max)

_VALUES: dict[str, Callable[[Entry], Iterable[object]]] = {
    "status": lambda entry: (codes.STATUS_IDS[entry.document.status],),
    "idApplicantType": lambda entry: (entry.applicant_type,),
    "idCertObjectType": lambda entry: (codes.OUTPUT_IDS[entry.document.output],),
    "idDeclType": lambda entry: (entry.document_type,),
    "idCertType": lambda entry: (entry.document_type,),
    "idDeclScheme": lambda entry: (entry.scheme,),
    "idCertScheme": lambda entry: (entry.scheme,),
    "idProductOrigin": lambda entry: (countries()[entry.document.manufacturer.country].numeric,),
    "idTechReg": lambda entry: (codes.REGULATION_IDS[code] for code in entry.document.regulations),
}
_OTHER_KINDS_KEYS = {"declaration": {"idCertType", "idCertScheme"}, "certificate": {"idDeclType", "idDeclScheme"}}
_COLUMNS: dict[str, Callable[[Entry], str]] = {
    "number": lambda entry: entry.document.number,
    "productFullName": lambda entry: entry.document.product,
    "applicantName": lambda entry: entry.document.applicant.name,
    "manufacterName": lambda entry: entry.document.manufacturer.name,
}


class ServerError(Exception):
    """A well-formed request that the site answers with 500."""


def _day(text: str | None, unset: date) -> date:
    if not text:
        return unset
    moment = datetime.fromisoformat(text)
    return (moment.astimezone(codes.MOSCOW) if moment.tzinfo else moment).date()


def _span(bounds: Json | None, keys: tuple[str, str]) -> Span:
    return (_day(bounds.get(keys[0]), date.min), _day(bounds.get(keys[1]), date.max)) if bounds else _ALWAYS


@dataclass(frozen=True, slots=True)
class Query:
    """Hashable, and the same for every page of one walk."""

    kind: Kind
    registered: Span
    ending: Span
    lists: tuple[tuple[str, frozenset[object]], ...]
    searches: tuple[tuple[str, str], ...]
    by_id: bool
    descending: bool
    ties_reverse: bool
    unsliced_every: int

    @classmethod
    def read(cls, kind: Kind, body: Json, switches: FsaSwitches) -> Self:
        ignored = switches.ignored_filters | _OTHER_KINDS_KEYS[kind]
        filters = {key: value for key, value in (body.get("filter") or {}).items() if key not in ignored}
        date_keys = ("minDate", "maxDate") if kind == "declaration" else switches.certificate_date_keys
        items = filters.get("columnsSearch") or []
        if kind == "declaration" and any("name" not in item for item in items):
            raise ServerError
        searches = ((item.get("name" if kind == "declaration" else "column"), item.get("search")) for item in items)
        sort = (body.get("columnsSort") or [{}])[0]
        by_id = sort.get("column") == "id"
        if by_id and switches.id_sort == "error":
            raise ServerError
        honoured = not by_id or switches.id_sort == "honoured"
        return cls(
            kind=kind,
            registered=_span(filters.get("regDate"), date_keys),
            ending=_span(filters.get("endDate"), date_keys),
            lists=tuple((key, frozenset(filters[key])) for key in _VALUES if filters.get(key)),
            searches=tuple(
                (column, text.lower()) for column, text in searches if text and column in _COLUMNS.keys() - ignored
            ),
            by_id=by_id and honoured,
            descending=not honoured or sort.get("sort") != "ASC",
            ties_reverse=switches.ties_reverse,
            unsliced_every=switches.unsliced_every,
        )

    @property
    def ranks_descend(self) -> bool:
        return self.descending and self.ties_reverse

    def select(self, entries: Iterable[Entry]) -> list[Entry]:
        """Filters and sorts entries that are already of the right kind and registration dates."""
        found = list(entries)
        if self.ending != _ALWAYS:
            first, last = self.ending
            found = [each for each in found if (end := each.document.valid_until) and first <= end <= last]
        for key, wanted in self.lists:
            found = [each for each in found if not wanted.isdisjoint(_VALUES[key](each))]
            if key == "idApplicantType" and self.unsliced_every:
                found = [each for each in found if each.id % self.unsliced_every]
        for column, text in self.searches:
            found = [each for each in found if text in _COLUMNS[column](each).lower()]
        if self.by_id:
            return sorted(found, key=lambda each: each.id, reverse=self.descending)
        found.sort(key=lambda each: each.document.rank, reverse=self.ranks_descend)
        return sorted(found, key=lambda each: each.document.registered_on, reverse=self.descending)
