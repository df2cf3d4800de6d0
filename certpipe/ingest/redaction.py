"""Takes erased people out of observations, before those are stored."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from certpipe.clean.erasure import COMPANY, Erased, text_of
from certpipe.ingest.documents import documents_in, frame_of
from certpipe.ingest.erased import MARK, frozen, is_erased, thawed
from certpipe.ingest.parsing import Parsed, Unread, parse
from certpipe.model.document import Kind, Party
from certpipe.model.record import Depth, Raw
from certpipe.model.source import Entries, Source
from certpipe.store.engine.database import Database
from certpipe.store.erasure import subjects
from certpipe.store.facts import archive
from certpipe.store.records import claims


def redacted(erased: Erased, raw: Raw, read: Parsed | Unread, named: Sequence[Party] = ()) -> Raw:
    """The same object if it names nobody who is erased. The caller has found the people `named` in it.

    A reply that gave no document is emptied.
    """
    text = text_of(raw.row + b" " + raw.card)
    if isinstance(read, Unread):
        found = named or erased.has_id(text) or erased.has_name(text)
        return replace(raw, row=MARK, card=MARK * bool(raw.card)) if found else raw
    clean = erased.without(read.document, known=named)
    by_name = not erased.is_namesakes(read.document) and erased.has_name(text)
    if clean is read.document and not (named or by_name or erased.has_id(text)):
        return raw
    if raw.depth is Depth.ROW:
        return replace(raw, row=frozen(clean))
    people = [*named, *filter(erased.is_party, read.document.parties)]
    row = read.row or thawed(raw.row)
    return replace(raw, card=frozen(clean), row=frozen(row and erased.without(row, known=people)))


def redact(
    database: Database,
    source: Source,
    kind: Kind,
    entries: Entries,
    raws: Sequence[Raw],
    parsed: Sequence[Parsed | Unread],
) -> tuple[list[Raw], list[Parsed | Unread]]:
    """What to archive, and what to build records from, in place of `raws` and `parsed`."""
    erased = subjects.load(database)
    given = {(item.raw.source_id, item.raw.fetched_at): item for item in parsed}
    archived = {(raw.source_id, raw.fetched_at): raw for raw in raws}
    pending = archived | {key: item.raw for key, item in given.items()}
    # A row has a name and no tax id. Its card is the first to show whose name that is.
    read = (item for item in parsed if isinstance(item, Parsed))
    people = [(i.raw.source_id, each) for i in read for each in i.document.parties if erased.knows(each.tax_id)]
    if people:
        subjects.add_marks(database, erased, (each for _, each in people if not COMPANY.search(each.name)))
        erased = subjects.load(database)
        for earlier in archive.replies(database, source.name, kind, {source_id for source_id, _ in people}):
            pending = {(raw.source_id, raw.fetched_at): raw for raw in earlier} | pending
    for key, raw in pending.items():
        item = given.get(key) or parse(source, kind, raw, entries)
        if (clean := redacted(erased, raw, item)) is not raw:
            archived[key], given[key] = clean, parse(source, kind, clean, entries)
        elif is_erased(raw):  # a killed erasure may have left its claims as they were
            given[key] = item
    return list(archived.values()), list(given.values())


def redact_claims(
    database: Database, erased: Erased, keys: pl.DataFrame, people: Sequence[Party], names: re.Pattern[str]
) -> None:
    """Those that no reply has replaced: damage has taken it, or today's parser cannot read it."""
    held = claims.of(database, keys)
    documents = documents_in(held)
    clean = [erased.without(each, known=people if names.search(repr(each)) else ()) for each in documents]
    changed = pl.Series([new is not old for new, old in zip(clean, documents, strict=True)], dtype=pl.Boolean)
    claims.add(database, held.with_columns(frame_of(clean).drop("number_key")).filter(changed))
