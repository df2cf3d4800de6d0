"""Turns an archived reply into a document, or into a reason for the quarantine."""

from dataclasses import dataclass, field

from certpipe.model.document import Document, Kind
from certpipe.model.errors import Junk, SettingsError, Unreadable
from certpipe.model.record import LOOKED_UP, UNLISTED, Raw, State
from certpipe.model.source import Dictionary, DictionaryKey, Entries, Source
from certpipe.model.tidy import tidied
from certpipe.store.set_aside import Aside


@dataclass(frozen=True, slots=True)
class Parsed:
    raw: Raw
    document: Document
    partition_key: str
    misses: set[DictionaryKey] = field(default_factory=set)


def parse(source: Source, kind: Kind, raw: Raw, entries: Entries) -> Parsed | Aside:
    dictionary = Dictionary(entries)
    try:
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
    partition_key = raw.partition_key
    if raw.fingerprint in (LOOKED_UP, UNLISTED):  # a corrected date moves the document
        partition_key = source.partitioning.key_for(document.registered_on) or partition_key
    return Parsed(raw, document, partition_key, dictionary.misses)


def set_aside(raw: Raw, state: State, reason: str) -> Aside:
    return Aside(
        source_id=raw.source_id,
        state=state,
        reason=reason,
        partition_key=raw.partition_key,
        fingerprint=raw.fingerprint,
        fetched_at=raw.fetched_at,
    )
