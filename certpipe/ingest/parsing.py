"""Turns an observation into a document, or into a reason for the quarantine."""

from dataclasses import dataclass, field, replace

from certpipe.clean.tidy import tidied
from certpipe.ingest import erased
from certpipe.ingest.fields import has_status
from certpipe.ingest.files import rows
from certpipe.model.document import Document, Kind
from certpipe.model.errors import Junk, SettingsError, Unreadable
from certpipe.model.record import Depth, Raw, State, Via
from certpipe.model.source import Dictionary, DictionaryKey, Entries, Source
from certpipe.store.records.set_aside import Aside


@dataclass(frozen=True, slots=True)
class Parsed:
    raw: Raw
    document: Document
    partition_key: str
    misses: set[DictionaryKey] = field(default_factory=set)
    row: Document | None = None  # what the listing row says by itself, if the registry showed it just then
    confirms: bool = True  # false if the status is only that of an older row


def parse(source: Source, kind: Kind, raw: Raw, entries: Entries) -> Parsed | Aside:
    if erased.is_erased(raw):
        return _thawed(source, raw)
    if raw.row.startswith(erased.MARK):  # a fresh card, asked for by an older row
        raw = replace(raw, row=b"")
    dictionary = Dictionary(entries)
    try:
        if raw.via is Via.FILE:
            document = tidied(rows.parse(type(source), kind, raw.source_id, raw.row))
        elif raw.depth is Depth.ROW:
            document = tidied(source.parse_row(kind, raw.source_id, raw.row, dictionary))
        else:
            document = tidied(source.parse(kind, raw.source_id, raw.row, raw.card, dictionary))
    except Junk as error:
        return set_aside(raw, State.JUNK, str(error))
    except Unreadable as error:
        return set_aside(raw, State.UNREADABLE, str(error))
    except SettingsError:
        raise  # no fault of this record
    except Exception as error:  # a parser's bug on one record must not fail the other 499
        return set_aside(raw, State.UNREADABLE, f"the parser failed with {type(error).__name__}")
    document.warnings += [f"{name} has no entry {entry_id}" for name, entry_id in sorted(dictionary.misses)]
    if raw.via is Via.FILE:
        return Parsed(raw, document, raw.partition_key)
    if raw.via is Via.LIST:
        row = document if raw.depth is Depth.ROW else _alone(source, kind, raw, entries, Depth.ROW)
        return Parsed(raw, document, raw.partition_key, dictionary.misses, row)
    card = _alone(source, kind, raw, entries, Depth.CARD) if raw.row else document
    partition_key = (
        source.partitioning.key_for(document.registered_on) or raw.partition_key
    )  # a corrected date moves it
    return Parsed(raw, document, partition_key, dictionary.misses, confirms=bool(card and has_status(card)))


def _thawed(source: Source, raw: Raw) -> Parsed | Aside:
    document = erased.thawed(raw.row if raw.depth is Depth.ROW else raw.card)
    if document is None:
        return set_aside(raw, State.UNREADABLE, "it could not be read, and was emptied since it named an erased person")
    if raw.via is Via.LIST or raw.via is Via.FILE:
        return Parsed(raw, document, raw.partition_key, row=erased.thawed(raw.row) if raw.via is Via.LIST else None)
    return Parsed(raw, document, source.partitioning.key_for(document.registered_on) or raw.partition_key)


def _alone(source: Source, kind: Kind, raw: Raw, entries: Entries, part: Depth) -> Document | None:
    """What the row or the card says without the other, if it can be read so."""
    try:
        if part is Depth.CARD:
            return source.parse(kind, raw.source_id, b"", raw.card, Dictionary(entries))
        return tidied(source.parse_row(kind, raw.source_id, raw.row, Dictionary(entries))) if raw.row else None
    except Exception:
        return None


def set_aside(raw: Raw, state: State, reason: str) -> Aside:
    return Aside(
        source_id=raw.source_id,
        state=state,
        reason=reason,
        partition_key=raw.partition_key,
        fingerprint=raw.fingerprint if raw.depth is Depth.CARD else 0,  # a bad row does not put off its card
        fetched_at=raw.as_of,
        unlisted=raw.via is Via.UNLISTED,
    )
