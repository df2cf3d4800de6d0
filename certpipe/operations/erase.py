"""Removes a person's data from the store, and keeps it out."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

from certpipe.collect.judge import recheck
from certpipe.collect.runtime import Runtime
from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.erased import frozen
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.clock import system_clock
from certpipe.model.company import identifier_type
from certpipe.model.document import Kind, Party
from certpipe.model.erasure import Erased, bare_name, mark_of
from certpipe.model.errors import UsageError
from certpipe.model.record import Raw
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.sources import source_named
from certpipe.store import archive, dictionaries, erasures, records, switches
from certpipe.store.database import chunks
from certpipe.store.erasures import Ids
from certpipe.store.switches import Change

_SOLE_TRADER = re.compile(r"(ип|чп|индивидуальный предприниматель|частный предприниматель)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Erasure:
    names: list[str]
    terms: list[str]
    salt: str
    marks: set[str]
    ids: Ids
    replies: int

    @property
    def records(self) -> int:
        return sum(map(len, self.ids.values()))


def prepare(runtime: Runtime, typed: str) -> Erasure:
    """Finds what would be touched, and changes nothing. What a killed erasure has left is in it too."""
    database, tax_id = runtime.database, re.sub(r"\s", "", typed)
    if not re.fullmatch(r"[0-9]{8,15}", tax_id):
        raise UsageError("Give the person's tax id, as its 9 to 14 digits.")
    people = erasures.parties(database, tax_id)
    salt = min(erasures.load(database).marks, default=secrets.token_hex(16))
    if not erasures.load(database).knows(tax_id) and not _is_a_person(tax_id, people):
        raise UsageError(f"{tax_id} is a company's tax id. Only a person's data is erased.")
    names = {name for person in people if len((name := bare_name(person.name)).split()) > 1}
    terms = sorted({tax_id, *names, *(person.ogrn for person in people if len(person.ogrn) == 15)})
    marks = {mark_of(salt, term) for term in terms}
    words = (re.findall(r"[\w-]+", person.name) for person in people if bare_name(person.name) in names)
    spelt = [*terms, *{" ".join(each[-3:]) for each in words}]  # as they are written, with `ё`
    erased, ids, replies = Erased({salt: marks}), erasures.work(database), 0
    for (name, kind), found in erasures.naming(database, spelt).items():
        source = runtime.settings.source(source_named(name))
        touched = [
            raw.source_id
            for raw, read in _replies(runtime, source, kind, found)
            if _frozen(erased, raw, read) is not raw
        ]
        held = records.as_observations(database, name, kind, found)
        replies += len(touched)
        touched += [raw.source_id for raw, document in held if erased.without(document) is not document]
        ids[name, kind] = sorted({*ids[name, kind], *touched})
    return Erasure(sorted({person.name for person in people}), spelt, salt, marks, ids, replies)


def carry_out(runtime: Runtime, erasure: Erasure, change: Change) -> None:
    """The marks come first, so that from then on nothing of the person is stored. After a kill, run it again."""
    database, started = runtime.database, system_clock()
    erasures.add_work(database, erasure.ids)
    erasures.add_marks(database, erasure.salt, erasure.marks)
    for (name, kind), ids in erasure.ids.items():
        source = runtime.settings.source(source_named(name))
        for some in chunks(ids, 200):
            found = list(_replies(runtime, source, kind, some))
            parsed = [read for _, read in found if read]
            batch = Batch(
                raws=[raw for raw, read in found if not read], parsed=parsed, rebuilt=some, now=runtime.clock()
            )
            for partition in commit(database, source, kind, batch).unsettled:
                recheck(database, partition, runtime.clock())
    erasures.purge(database, erasure.terms, started)
    switches.record(database, "store", f"erased a person from {counted(erasure.records, 'record')}", change)


def _is_a_person(tax_id: str, people: list[Party]) -> bool:
    """Belarus and Armenia number people and companies alike, so there the name decides."""
    if len(tax_id) == 12:
        kinds = {person.tax_id_type for person in people} or {identifier_type(tax_id, "")}
        return "bin" not in kinds
    if len(tax_id) == 14:
        return tax_id[0] in "12"
    return len(tax_id) < 10 and any(_SOLE_TRADER.match(person.name) for person in people)


def _replies(runtime: Runtime, source: Source, kind: Kind, ids: list[str]) -> Iterator[tuple[Raw, Parsed | None]]:
    entries = dictionaries.load(runtime.database, source.name)
    for raws in archive.replies(runtime.database, source.name, kind, ids):
        for raw in raws:
            read = parse(source, kind, raw, entries)
            yield raw, read if isinstance(read, Parsed) else None


def _frozen(erased: Erased, raw: Raw, read: Parsed | None) -> Raw:
    return frozen(erased, raw, read.document if read else None, read.row if read else None)
