"""Turns observations into documents, or into reasons for the quarantine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from certpipe.clean.tidy import tidied
from certpipe.ingest import erased
from certpipe.ingest.documents import documents_in, filled
from certpipe.ingest.files import rows
from certpipe.language import tr
from certpipe.model.document import ANY_FIELD, Document, Kind, Status
from certpipe.model.errors import Junk, SettingsError, Unreadable
from certpipe.model.record import REJECTED, Depth, Raw, State, Via
from certpipe.model.source import Dictionary, DictionaryKey, Entries, Source


@dataclass(frozen=True, slots=True)
class Parsed:
    raw: Raw
    document: Document
    partition_key: str
    misses: set[DictionaryKey] = field(default_factory=set)
    row: Document | None = None  # what a card's listing row says by itself, if the registry showed it just then


@dataclass(frozen=True, slots=True)
class Unread:
    raw: Raw
    state: State
    reason: str
    row: Document | None = None  # a card's row may still say that the document has ended


def parse_all(source: Source, kind: Kind, raws: Sequence[Raw], entries: Entries) -> list[Parsed | Unread]:
    """In their order. Lines are read together, as an import reads them."""
    places = [n for n, raw in enumerate(raws) if _is_line(raw) and raw.doubt != REJECTED]
    lines = dict(zip(places, _lines(source, kind, [raws[n] for n in places]), strict=True)) if places else {}
    return [lines.get(n) or parse(source, kind, raw, entries) for n, raw in enumerate(raws)]


def parse(source: Source, kind: Kind, raw: Raw, entries: Entries) -> Parsed | Unread:
    if raw.doubt == REJECTED:
        return Unread(raw, State.REJECTED, REJECTED)
    if erased.is_erased(raw):
        return _thawed(source, raw)
    if _is_line(raw):
        return _lines(source, kind, [raw])[0]
    if raw.row.startswith(erased.MARK):  # a fresh card, asked for by an older row
        read = parse(source, kind, replace(raw, row=b""), entries)
        if isinstance(read, Parsed):
            erased.lend_details(raw.row, read.document)
        return replace(read, raw=raw)
    dictionary = Dictionary(entries)
    row = _row(source, kind, raw, entries) if raw.is_card and raw.via is Via.LIST else None
    try:
        if raw.depth is Depth.ROW:
            document = tidied(source.parse_row(kind, raw.source_id, raw.row, dictionary))
        else:
            document = tidied(source.parse(kind, raw.source_id, raw.row, raw.card, dictionary))
    except Junk as error:
        return Unread(raw, State.JUNK, str(error))
    except Unreadable as error:
        return Unread(raw, State.UNREADABLE, str(error), row)
    except SettingsError:
        raise  # no fault of this record
    except Exception as error:  # a parser's bug on one record must not fail the other 499
        return Unread(raw, State.UNREADABLE, tr("the parser failed with {error}", error=type(error).__name__), row)
    document.warnings += [
        tr("{name} has no entry {id}", name=name, id=entry_id) for name, entry_id in sorted(dictionary.misses)
    ]
    if raw.is_card and ANY_FIELD in document.from_row:
        document.from_row = _from_row(source, kind, raw, entries, document) if raw.row else []
    if raw.via is not Via.LIST and raw.is_card and "status" in document.from_row:
        document.status, document.status_raw = Status.UNKNOWN, ""  # it was only the older row's
    return Parsed(raw, document, _partition_key(source, raw, document), dictionary.misses, row)


def _is_line(raw: Raw) -> bool:
    return raw.via is Via.FILE and not erased.is_erased(raw)


def _lines(source: Source, kind: Kind, raws: Sequence[Raw]) -> list[Parsed | Unread]:
    read = rows.documents(type(source), kind, rows.values_of(raws))
    return [
        Unread(raw, State.UNREADABLE, fault) if fault else Parsed(raw, document, raw.partition_key)
        for raw, fault, document in zip(raws, read["fault"], documents_in(read), strict=True)
    ]


def _partition_key(source: Source, raw: Raw, document: Document) -> str:
    """A look-up's corrected date moves the document."""
    looked_up = raw.via in (Via.LOOK_UP, Via.UNLISTED)
    return (looked_up and source.partitioning.key_for(document.registered_on)) or raw.partition_key


def _thawed(source: Source, raw: Raw) -> Parsed | Unread:
    document = erased.thawed(raw.row if raw.depth is Depth.ROW else raw.card)
    if document is None:
        return Unread(
            raw, State.UNREADABLE, tr("it could not be read, and was emptied since it named an erased person")
        )
    row = erased.thawed(raw.row) if raw.is_card and raw.via is Via.LIST else None
    return Parsed(raw, document, _partition_key(source, raw, document), row=row)


def _row(source: Source, kind: Kind, raw: Raw, entries: Entries) -> Document | None:
    try:
        return tidied(source.parse_row(kind, raw.source_id, raw.row, Dictionary(entries))) if raw.row else None
    except Exception:
        return None


def _from_row(source: Source, kind: Kind, raw: Raw, entries: Entries, document: Document) -> list[str]:
    try:
        own = filled(tidied(source.parse(kind, raw.source_id, b"", raw.card, Dictionary(entries))))
    except Exception:
        own = set()
    return sorted(filled(document) - own)
