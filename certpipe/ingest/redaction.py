"""Takes erased people out of observations, before those are stored."""

from collections.abc import Sequence
from dataclasses import replace

from certpipe.clean.erasure import COMPANY, Erased, text_of
from certpipe.ingest.erased import MARK, frozen
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.document import Kind, Party, Status
from certpipe.model.record import Depth, Raw
from certpipe.model.source import Entries, Source
from certpipe.store.engine.database import Database
from certpipe.store.erasure import subjects
from certpipe.store.facts import archive


def redacted(erased: Erased, raw: Raw, read: Parsed | None, named: Sequence[Party] = ()) -> Raw:
    """The same object if it names nobody who is erased. The caller has found the people `named` in it.

    A reply that gave no document is emptied.
    """
    text = text_of(raw.row + b" " + raw.card)
    if read is None:
        found = named or erased.has_id(text) or erased.has_name(text)
        return replace(raw, row=MARK, card=MARK * bool(raw.card)) if found else raw
    clean = erased.without(read.document, known=named)
    by_name = not erased.is_namesakes(read.document) and erased.has_name(text)
    if clean is read.document and not (named or by_name or erased.has_id(text)):
        return raw
    if not read.confirms:  # its status is an older row's, which would now pass for the card's own
        clean = replace(clean, status=Status.UNKNOWN, status_raw="")
    if raw.depth is Depth.ROW:
        return replace(raw, row=frozen(clean))
    people = [*named, *filter(erased.is_party, read.document.parties)]
    return replace(raw, card=frozen(clean), row=frozen(read.row and erased.without(read.row, known=people)))


def redact(
    database: Database,
    source: Source,
    kind: Kind,
    entries: Entries,
    raws: Sequence[Raw],
    parsed: Sequence[Parsed],
) -> tuple[list[Raw], list[Parsed]]:
    """What to archive, and what to build records from, in place of `raws` and `parsed`."""

    def read(raw: Raw) -> Parsed | None:
        return item if isinstance(item := parse(source, kind, raw, entries), Parsed) else None

    erased = subjects.load(database)
    given = {(item.raw.source_id, item.raw.fetched_at): item for item in parsed}
    archived = {(raw.source_id, raw.fetched_at): raw for raw in raws}
    pending = archived | {key: item.raw for key, item in given.items()}
    # A row has a name and no tax id. Its card is the first to show whose name that is.
    people = [(i.raw.source_id, each) for i in parsed for each in i.document.parties if erased.knows(each.tax_id)]
    if people:
        subjects.add_marks(database, erased, (each for _, each in people if not COMPANY.search(each.name)))
        erased = subjects.load(database)
        for earlier in archive.replies(database, source.name, kind, {source_id for source_id, _ in people}):
            pending = {(raw.source_id, raw.fetched_at): raw for raw in earlier} | pending
    for key, raw in pending.items():
        if (clean := redacted(erased, raw, given.get(key) or read(raw))) is not raw:
            archived[key] = clean
            if key in given and (item := read(clean)):
                given[key] = item
    return list(archived.values()), list(given.values())
