"""Removes a person's data from the store and the home, and keeps it out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import chain

from certpipe.clean.company import identifier_type
from certpipe.clean.erasure import COMPANY, full_name, initials_at, owned, pattern_of, surname_spellings, text_of
from certpipe.collect.judge import recheck_each
from certpipe.collect.runtime import Runtime
from certpipe.ingest.commit import Batch, commit, refold
from certpipe.ingest.documents import documents_in
from certpipe.ingest.parsing import Parsed, parse
from certpipe.ingest.redaction import redact_claims, redacted
from certpipe.language import tr, trn
from certpipe.market.build import forget
from certpipe.model.document import Document, Kind, Party
from certpipe.model.errors import UsageError
from certpipe.model.operator import Author
from certpipe.model.record import Raw
from certpipe.model.source import Entries, Source
from certpipe.model.text import counted
from certpipe.operations.mend import mend
from certpipe.sources import source_named
from certpipe.store.control import switches
from certpipe.store.engine.database import chunks
from certpipe.store.erasure import backups, purge, subjects
from certpipe.store.erasure.subjects import Ids
from certpipe.store.facts import archive, dictionaries
from certpipe.store.records import claims, versions
from certpipe.tabular import scratch

_SOLE_TRADER = re.compile(r"(ип|чп|индивидуальный предприниматель|частный предприниматель)\b", re.IGNORECASE)
_SHOWN = 5


@dataclass
class Erasure:
    tax_id: str
    people: list[Party]  # the person, under each name that is known
    ids: Ids = field(default_factory=lambda: defaultdict(list))
    namesakes: set[tuple[str, ...]] = field(default_factory=set)  # the keys of their records
    replies: int = 0
    # Names that records show with no tax id, and that may be the person's; first those whose replies hold this one.
    candidates: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return sorted({person.name for person in self.people if full_name(person.name)})

    @property
    def identifiers(self) -> list[str]:
        return sorted({self.tax_id, *(person.ogrn for person in self.people if len(person.ogrn) == 15)})

    @property
    def initials(self) -> set[str]:
        return set(map(initials_at, self.people)) - {""}

    @property
    def terms(self) -> list[str]:
        """What the store is searched for. `pattern` then decides."""
        return [*self.identifiers, *sorted({each for name in self.names for each in surname_spellings(name)})]

    @property
    def pattern(self) -> re.Pattern[str]:
        return pattern_of(self.identifiers, self.names)

    @property
    def records(self) -> int:
        return sum(map(len, self.ids.values()))


def prepare(runtime: Runtime, typed: str, name: str = "") -> Erasure:
    """Finds what would be touched, and changes nothing. What a killed erasure has left is in it too."""
    database, tax_id = runtime.database, re.sub(r"\s", "", typed)
    if not re.fullmatch(r"[0-9]{8,15}", tax_id):
        raise UsageError("Give the person's tax id, as its 9 to 14 digits.")
    if name and not full_name(name):
        raise UsageError("Give --name the person's surname and given names, as the registry has them.")
    erased, people = subjects.load(database), subjects.parties(database, tax_id)
    if not erased.knows(tax_id) and not _is_a_person(tax_id, people):
        raise UsageError(f"{tax_id} is a company's tax id. Only a person's data is erased.")
    unidentified = subjects.unidentified_people(database)
    # A name that an earlier erasure or a later card has tied to this tax id is known by its hash.
    recalled = [each for each in unidentified if erased.knows(owned(tax_id, each))]
    erasure = Erasure(tax_id, people + [Party(name=each, tax_id=tax_id) for each in (name, *recalled) if each])
    searched = None
    # A reply can show a name that no record has.
    while searched != (known := (erasure.names, erasure.identifiers, erasure.initials)):
        searched, erasure.ids, erasure.replies = known, subjects.work(database), 0
        _find(runtime, erasure)
    erasure.candidates = list(dict.fromkeys([*erasure.candidates, *sorted(unidentified)]))
    if erasure.names or erased.knows(owned(tax_id)):
        # A typed name that no record has may be a slip for one that is there.
        shown = {full_name(each): each for each in (*erasure.candidates, *(person.name for person in people))}
        typed_name = full_name(name)
        slipped = typed_name and typed_name not in shown and not erased.knows(owned(tax_id))
        erasure.candidates = (
            [shown[each] for each in get_close_matches(typed_name, shown, cutoff=0.9)] if slipped else []
        )
    erasure.candidates = [each for each in erasure.candidates if not erasure.pattern.search(each)]
    return erasure


def carry_out(runtime: Runtime, erasure: Erasure, change: Author) -> list[str]:
    """Returns what remains. The marks come first, so that from then on nothing of the person is stored.

    After a kill, run it again.
    """
    database, home = runtime.database, runtime.settings.home
    subjects.add_work(database, erasure.ids)
    named = [owned(erasure.tax_id)] if erasure.names and not erasure.candidates else []
    subjects.add_marks(database, subjects.load(database), erasure.people, erasure.identifiers + named)
    mend(runtime, [])
    # Before the records, which tell a second try the name.
    purge.mentions(database, erasure.terms, erasure.pattern)
    _rebuild(runtime, erasure)
    remains = [
        f"the backup {path}, which cannot be rewritten from this store. Delete it"
        for path in backups.found_in(home)
        if not backups.erase_from(database, path, erasure.pattern, erasure.namesakes)
    ]
    purge.old_versions(database)
    forget(database)
    subjects.end_work(database)
    switches.record(
        database,
        tr("store"),
        trn("erased a person from {count} record", "erased a person from {count} records", erasure.records),
        change,
    )
    again = "Run this again when that has ended"
    remains += [f"old parts of {table}, which a query is reading. {again}" for table in purge.from_disk(database)]
    remains += [f"{path}, which an import is reading. {again}" for path in scratch.empty(home / "downloads")]
    return remains + _in_records(runtime, erasure)


def _find(runtime: Runtime, erasure: Erasure) -> None:
    database, pattern, ids = runtime.database, erasure.pattern, pattern_of(erasure.identifiers)
    initials = erasure.initials  # `prepare` searches again if this search adds to them
    for (name, kind), found in subjects.naming(database, erasure.terms).items():
        source, theirs = runtime.settings.source(source_named(name)), set(erasure.ids[name, kind])
        entries = dictionaries.load(database, name)
        for some in chunks(found, 200):
            texts, documents = defaultdict(list), defaultdict[str, list[Document]](list)
            for raw in chain.from_iterable(archive.replies(database, name, kind, some)):
                if pattern.search(text := _text(raw)):
                    texts[raw.source_id].append(text)
                    documents[raw.source_id] += [read.document] if (read := _read(source, kind, raw, entries)) else []
            for held in (
                versions.documents(database, name, kind, some),
                claims.of(database, claims.keys(name, kind, some)),
            ):
                for source_id, document in zip(held["source_id"], documents_in(held), strict=True):
                    documents[source_id].append(document)
            for source_id, own in documents.items():
                bare = {initials_at(party, bare=True) for each in own for party in each.parties if not party.tax_id}
                theirs |= {source_id} if bare & initials else set()
            for source_id in (each for each in some if texts[each] or pattern.search(repr(documents[each]))):
                parties = [party for document in documents[source_id] for party in document.parties]
                has_id = any(map(ids.search, [*texts[source_id], repr(parties)]))
                if not has_id and any(party.tax_id and pattern.search(party.name) for party in parties):
                    erasure.namesakes.add((name, kind.value, source_id))
                    continue
                theirs.add(source_id)
                erasure.replies += len(texts[source_id])
                erasure.people += [p for p in parties if p.tax_id == erasure.tax_id and p not in erasure.people]
                unidentified = (p.name for p in parties if not p.tax_id and full_name(p.name))
                erasure.candidates += [each for each in unidentified if not COMPANY.search(each)]
        erasure.ids[name, kind] = sorted(theirs)


def _rebuild(runtime: Runtime, erasure: Erasure) -> None:
    database, names = runtime.database, pattern_of(names=erasure.names)
    erased = subjects.load(database)
    people = [Party(name=name, tax_id=erasure.tax_id) for name in erasure.names]
    for (name, kind), ids in erasure.ids.items():
        source, entries = runtime.settings.source(source_named(name)), dictionaries.load(database, name)
        for some in chunks(ids, 200):
            raws = []
            for raw in chain.from_iterable(archive.replies(database, name, kind, some)):
                named = people if names.search(_text(raw)) else []
                if (clean := redacted(erased, raw, parse(source, kind, raw, entries), named)) is not raw:
                    raws.append(clean)
            parsed, keys = [parse(source, kind, raw, entries) for raw in raws], claims.keys(name, kind, some)
            unsettled = commit(database, source, kind, Batch(raws=raws, parsed=parsed, entries=entries)).unsettled
            redact_claims(database, erased, keys, people, names)
            recheck_each(database, unsettled | refold(database, keys, source), runtime.clock())


def _in_records(runtime: Runtime, erasure: Erasure) -> list[str]:
    """Searches again, so that nothing is called erased on trust."""
    left = replace(erasure, ids=defaultdict(list), candidates=[])
    _find(runtime, left)
    keys = [f"{name}/{kind} {source_id}" for (name, kind), ids in left.ids.items() for source_id in ids]
    remains = [f"their name or id in {counted(len(keys), 'record')}: {_some(keys)}"] * bool(keys)
    if erasure.candidates:
        remains.append(
            "perhaps their name, which no record gives beside this tax id. Records with no tax id show "
            f'{_some(erasure.candidates)}. Run this again with --name "SURNAME GIVEN-NAME PATRONYMIC"'
        )
    return remains


def _some(items: Sequence[str]) -> str:
    return "; ".join(items[:_SHOWN]) + f"; and {len(items) - _SHOWN:,} more" * (len(items) > _SHOWN)


def _is_a_person(tax_id: str, people: list[Party]) -> bool:
    """Belarus and Armenia number people and companies alike, so there the name decides."""
    if len(tax_id) == 12:
        kinds = {person.tax_id_type for person in people if person.tax_id_type} or {identifier_type(tax_id, "")}
        return "bin" not in kinds
    if len(tax_id) == 14:
        return tax_id[0] in "12"
    return len(tax_id) < 10 and any(_SOLE_TRADER.match(person.name) for person in people)


def _read(source: Source, kind: Kind, raw: Raw, entries: Entries) -> Parsed | None:
    return read if isinstance(read := parse(source, kind, raw, entries), Parsed) else None


def _text(raw: Raw) -> str:
    return text_of(raw.row + b" " + raw.card)
