"""Replies that are well formed and untrue. Append a lie to `registry.lies`; all that strike a request apply in turn.

A lie's class is its manner. Its scope is `faces`, `kind`, `form`, `body` and `ids`, and its spell `after` and `times`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Literal, NamedTuple

from certpipe.simulator.documents import Company, Document
from certpipe.simulator.truth import Kind

Face = Literal["row", "card"]
Parameter = Literal["day", "body", "number", "type", "country", "id", "order", "page"]


class Found(NamedTuple):
    """What a query matched, and how many the registry says that it did."""

    documents: Sequence[Document]
    total: int


@dataclass(kw_only=True, eq=False)
class Lie:
    faces: Collection[Face] = ("row", "card")
    kind: Kind | None = None
    form: Parameter | None = None
    """Only queries that use this parameter."""
    body: str | None = None
    ids: Collection[str] | None = None
    after: int = 0
    """Matching requests to answer truly first."""
    times: int | None = None
    matched: int = field(default=0, init=False)
    told: int = field(default=0, init=False)
    """How often it really changed something."""

    def strikes(self) -> bool:
        self.matched += 1
        return self.after < self.matched and (self.times is None or self.matched <= self.after + self.times)

    def covers(self, document: Document) -> bool:
        return (
            self.kind in (None, document.kind)
            and self.body in (None, document.body)
            and (self.ids is None or document.source_id in self.ids)
        )

    def listed(self, found: Found, everything: Iterable[Document]) -> Found:
        return found

    def shown(self, document: Document, face: Face, everything: Iterable[Document]) -> Document | None:
        """For a document that it covers. None denies that there is such a card."""
        return document


def _keeping(found: Found, kept: Sequence[Document], *, counted: bool) -> Found:
    return Found(kept, found.total - (0 if counted else len(found.documents) - len(kept)))


@dataclass(kw_only=True, eq=False)
class Blank(Lie):
    """Lists leave the documents out, and their cards are empty shells."""

    counted: bool = False
    """The count still includes them."""
    denied: bool = False
    """Cards are not found at all."""

    def listed(self, found: Found, everything: Iterable[Document]) -> Found:
        return _keeping(found, [each for each in found.documents if not self.covers(each)], counted=self.counted)

    def shown(self, document: Document, face: Face, everything: Iterable[Document]) -> Document | None:
        return None if self.denied else replace(document, hollow=True)


@dataclass(kw_only=True, eq=False)
class Stale(Lie):
    """A replica that has stopped at `snapshot`. Its lists lack what is newer; a newer card comes from the original."""

    snapshot: Mapping[str, Document] = field(repr=False)

    def listed(self, found: Found, everything: Iterable[Document]) -> Found:
        kept = [each for each in found.documents if each.source_id in self.snapshot or not self.covers(each)]
        return _keeping(found, kept, counted=False)

    def shown(self, document: Document, face: Face, everything: Iterable[Document]) -> Document | None:
        return self.snapshot.get(document.source_id, document)


def _nameless(company: Company) -> Company:
    return replace(company, name="", address="", tax_id="", registration_id="")


LOSSES: dict[str, Callable[[Document], Document]] = {
    "number": lambda each: replace(each, number=""),
    "status": lambda each: replace(each, shows_status=False),
    "valid_until": lambda each: replace(each, valid_until=None),
    "body": lambda each: replace(each, body=""),
    "applicant": lambda each: replace(each, applicant=_nameless(each.applicant)),
    "manufacturer": lambda each: replace(each, manufacturer=_nameless(each.manufacturer)),
    "product": lambda each: replace(each, product="", items=tuple(replace(item, name="") for item in each.items)),
    "hs_codes": lambda each: replace(each, items=tuple(replace(item, hs_codes=()) for item in each.items)),
}


def _without(document: Document, lacks: Iterable[str]) -> Document:
    for name in lacks:
        document = LOSSES[name](document)
    return document


@dataclass(kw_only=True, eq=False)
class Partial(Lie):
    lacks: Collection[str]
    """Keys of `LOSSES`."""

    def shown(self, document: Document, face: Face, everything: Iterable[Document]) -> Document | None:
        return _without(document, self.lacks)


@dataclass(kw_only=True, eq=False)
class Anothers(Lie):
    """A cache with the wrong key: a card is its neighbour's, and a list has the rows that the query did not match."""

    keeps_id: bool = False
    """A card bears the id that was asked for."""

    def listed(self, found: Found, everything: Iterable[Document]) -> Found:
        matched = {each.source_id for each in found.documents}
        kinds = {each.kind for each in found.documents}
        others = [each for each in everything if each.source_id not in matched and each.kind in kinds]
        others = list(filter(self.covers, others))
        return Found(others, len(others)) if others else found

    def shown(self, document: Document, face: Face, everything: Iterable[Document]) -> Document | None:
        if face == "row":
            return document
        others = [each for each in everything if each.kind == document.kind and each.source_id != document.source_id]
        other = min(others, key=lambda each: (each.rank - document.rank) % 1, default=document)
        return replace(other, source_id=document.source_id) if self.keeps_id else other


@dataclass(kw_only=True, eq=False)
class Capped(Lie):
    """Every list ends after `rows`, with no error."""

    rows: int
    counted: bool = False
    """The count is of all that matched."""

    def listed(self, found: Found, everything: Iterable[Document]) -> Found:
        return _keeping(found, found.documents[: self.rows], counted=self.counted)


@dataclass(kw_only=True, eq=False)
class Deaf(Lie):
    """Queries are answered as if they lacked these parameters."""

    to: Collection[Parameter]


@dataclass(kw_only=True, eq=False)
class WrongClock(Lie):
    """The times at which the registry says that it changed a document are off."""

    by: timedelta

    def shown(self, document: Document, face: Face, everything: Iterable[Document]) -> Document | None:
        changes = [(state, moment + self.by) for state, moment in document.changes]
        return replace(document, changes=changes, updated_at=document.updated_at and document.updated_at + self.by)


class Told(NamedTuple):
    """One thing that a reply said of a document."""

    source_id: str
    face: Face
    edition: int | None
    """Which state of the document it showed; None if it left the document out or denied it."""
    lies: tuple[Lie, ...] = ()
    """In the order in which they applied."""
    intact: bool = True
    """No fault spoilt the reply."""
    false: Document | None = None
    """What the lies showed in the document's place."""


def _as_on_its_card(document: Document) -> Document | None:
    return _without(document.filed_card or document, document.card_lacks) if document.has_card else None


class Telling:
    """The making of one reply, under the lies that struck its request."""

    def __init__(self, lies: Sequence[Lie], face: Face, everything: Callable[[], Iterable[Document]]) -> None:
        self._lies, self._face, self._everything = lies, face, everything
        self.told: list[Told] = []

    def listed(self, documents: Sequence[Document]) -> Found:
        found = Found(documents, len(documents))
        hidden_by: dict[str, list[Lie]] = {}
        for lie in self._lies if self._face == "row" else ():
            before, found = found, lie.listed(found, self._everything())
            kept = {each.source_id for each in found.documents}
            # A blank hides even what another lie has taken first, if alone it would have left the same rows.
            suffices = isinstance(lie, Blank) and kept == {each.source_id for each in documents if not lie.covers(each)}
            offered = documents if suffices else before.documents
            hidden = [each.source_id for each in offered if each.source_id not in kept]
            for source_id in hidden:
                hidden_by.setdefault(source_id, []).append(lie)
            lie.told += bool(hidden)
        self.told += [Told(source_id, "row", None, tuple(lies)) for source_id, lies in hidden_by.items()]
        return found

    def row(self, document: Document) -> Document:
        shown = self.card(document) or document
        return replace(shown, **shown.listed_as) if shown.listed_as else shown

    def card(self, document: Document | None) -> Document | None:
        if document is None:
            return None
        shown = document if self._face == "row" else _as_on_its_card(document)
        lies = []
        for lie in self._lies:
            if shown and lie.covers(document) and (false := lie.shown(shown, self._face, self._everything())) != shown:
                shown = false
                lie.told += 1
                lies.append(lie)
        edition = shown.edition if shown else None
        self.told.append(Told(document.source_id, self._face, edition, tuple(lies), false=shown if lies else None))
        return shown
