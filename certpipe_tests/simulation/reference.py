"""What each record should be, and what each reply said: both read from the registry with no walk and no store.

The simulator's own truth has a dozen fields, and these readings are held to it. They supply the other fields.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from typing import NamedTuple

from certpipe.clean.number import match_key
from certpipe.clean.tidy import tidied
from certpipe.collect.link import connect
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError
from certpipe.model.source import Dictionary
from certpipe.simulator import Anothers, Stale
from certpipe_tests.simulation.files import is_blank
from certpipe_tests.support.harness import TRUE_COLUMNS, Clock
from certpipe_tests.support.virtual import Virtual, run_virtually

_REMARKS = {"warnings", "unread_fields"}
_OF_STATUS = ("status", "status_raw", "status_changed_on", "status_basis")


class Reading(NamedTuple):
    """The columns that a row and its card give together, and that each gives alone. Empty if it cannot be read."""

    whole: dict
    row: dict
    card: dict
    beside_true_row: list | None = None  # the warnings that a false card gives then


class _NoStore:
    """Keeps no lease and no route's health, so that a reading leaves no trace in the story."""

    def __getattr__(self, name):
        return lambda *arguments, **parameters: 0 if name == "value" else []


class Reference:
    def __init__(self, app, world):
        self._app, self._world, self._registry = app, world, world.registry
        self._virtual = Virtual(app, self._registry)
        self._entries, self._read_at, self._true_rows = {}, {}, {}
        self.editions = {}  # by id, a `Reading` of each state in turn

    def update(self):
        """Call it while the registry is healed, and between any two edits of a document."""
        registry = self._registry
        documents = registry.snapshot()
        unread = {
            source_id: document.truth(registry.source)
            for source_id, document in documents.items()
            if document.kind == self._world.kind and self._read_at.get(source_id) != document.edition
        }
        if not unread:
            return
        told, registry.told = registry.told, None
        for source_id, reading in self._read(unread, true=True).items():
            self.editions.setdefault(source_id, []).append(self._held_to_truth(reading, documents[source_id]))
            self._read_at[source_id] = documents[source_id].edition
        registry.told = told

    def _held_to_truth(self, reading, document):
        """A row fills only the blanks that the simulator is known to leave, so that it hides no fault of a parser."""
        world, truth = self._world, document.truth(self._registry.source)
        filed = document.filed_card or document
        cardless = not document.has_card or filed.number != document.number
        lacking = cardless or document.hollow or document.card_lacks
        names = reading.row.keys() - _REMARKS if lacking else world.only_in_rows
        whole = reading.row if cardless else _filled(reading, names)
        if filed.status != document.status or "status" in document.card_lacks:
            whole = whole | {name: reading.row[name] for name in _OF_STATUS}
        # The truth has one field for whatever code the applicant was entered under.
        read = whole | {"applicant_tax_id": whole["applicant_tax_id"] or whole["applicant_okpo"]}
        for name in TRUE_COLUMNS:
            untold = lacking and name in world.only_on_cards and is_blank(read[name])
            assert untold or _loose(read[name]) == _loose(getattr(truth, name)), f"{name} is parsed wrongly"
        if whole["applicant_ogrn"] and not reading.card.get("applicant_ogrn"):
            assert whole["applicant_ogrn"] == document.applicant.registration_id, "applicant_ogrn is parsed wrongly"
        return reading._replace(whole=whole)

    def readings(self, told):
        """A `Reading` for each `Told` of the run that has just ended, or None where a document was not shown."""
        registry, falsehoods, read = self._registry, defaultdict(list), {}
        for each in told:
            if each.false and each.source_id in self.editions and each.false not in falsehoods[each.source_id]:
                falsehoods[each.source_id].append(each.false)
        swapped = [each.false for each in told if any(isinstance(lie, Anothers) for lie in each.lies)]
        truths = {truth.source_id: truth for truth in registry.truth()}
        for turn in range(max(map(len, falsehoods.values()), default=0)):
            shown = {i: documents[turn] for i, documents in falsehoods.items() if turn < len(documents)}
            # A row that is another's, or hollow, would spoil its list.
            own = {i: document for i, document in shown.items() if document not in swapped and not document.hollow}
            registry.lies += [Stale(faces=["row"], ids=own, snapshot=own), Stale(faces=["card"], snapshot=shown)]
            with registry.unobserved():
                read |= {(i, turn): reading for i, reading in self._read({i: truths[i] for i in shown}).items()}

        def reading_of(each):
            if each.edition is None or each.source_id not in self.editions:
                return None
            if each.false:
                reading = read[each.source_id, falsehoods[each.source_id].index(each.false)]
                return reading._replace(whole=_filled(reading, self._world.only_in_rows))
            return self.editions[each.source_id][-1]

        return [reading_of(each) for each in told]

    def _read(self, truths, *, true=False):
        self._registry.until_healed(**self._world.generous)
        try:
            return run_virtually(self._fetch(truths, true), Clock())
        finally:
            self._registry.heal()

    async def _fetch(self, truths, true):
        runtime = self._virtual.runtime(database=_NoStore())
        runtime = replace(runtime, settings=runtime.settings.model_copy(update={"proxies": None}))
        source, kind = self._app.source(self._registry.source), Kind(self._world.kind)
        async with connect(runtime, source) as link:
            rows = {row.source_id: row for row in await self._world.rows(link.client, kind, truths.values())}
            replies = dict.fromkeys(truths, (b"", b""))
            for i in filter(rows.get, truths):
                row = rows[i]
                replies[i] = (b"", row.raw) if row.whole else (row.raw, b"")
                with suppress(CertpipeError):
                    if not row.whole:
                        replies[i] = (row.raw, await link.client.card(kind, row.handle or i))
            if true:
                self._true_rows |= {i: row for i, (row, _) in replies.items()}
            asked = set()
            while True:
                dictionary = Dictionary(self._entries)
                readings = {
                    i: _parse(source, kind, i, *reply, dictionary, None if true else self._true_rows[i])
                    for i, reply in replies.items()
                }
                if dictionary.misses <= asked:
                    return readings
                asked |= dictionary.misses
                self._entries |= await link.client.entries(dictionary.misses)


def _parse(source, kind, source_id, row, card, dictionary, true_row):
    def read(parse, *replies):
        with suppress(CertpipeError):
            return _columns(tidied(parse(kind, source_id, *replies, dictionary))) if replies[-1] else {}
        return {}

    whole = read(source.parse, row, card)
    if not row:
        return Reading(*[whole] * 3)
    listed = read(source.parse_row, row)
    warnings = read(source.parse, true_row, card).get("warnings") if true_row else None
    return Reading(whole if card else listed, listed, read(source.parse, b"", card), warnings)


def _filled(reading, names):
    whole, row = reading.whole, reading.row
    stated = (name for name in whole.keys() & row.keys() & set(names) if not is_blank(row[name]))
    return whole | {name: row[name] for name in stated if is_blank(whole[name])}


def _columns(document):
    columns = asdict(document)
    del columns["from_row"]
    for role in ("applicant", "manufacturer"):
        columns |= {f"{role}_{name}": value for name, value in columns.pop(role).items()}
    return columns | {
        "number_key": match_key(document.number),
        "number_missing": not document.number,
        "brands": list(dict.fromkeys(item.brand for item in document.products if item.brand)),
    }


def _loose(value):
    return sorted(value) if isinstance(value, list | tuple) else value.strip() if isinstance(value, str) else value
