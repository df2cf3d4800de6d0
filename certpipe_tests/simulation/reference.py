"""What each record should be: every state of every document, read from the honest registry with no walk and no store.

The simulator's own truth has a dozen fields, and these readings are held to it. They supply the other fields.
"""

from dataclasses import asdict, replace

from certpipe.collect.link import connect
from certpipe.model.document import Kind
from certpipe.model.number import match_key
from certpipe.model.source import Dictionary
from certpipe.model.tidy import tidied
from certpipe_tests.support.harness import TRUE_COLUMNS, Clock
from certpipe_tests.support.virtual import Virtual, run_virtually


class _NoStore:
    """Keeps no lease and no route's health, so that a reading leaves no trace in the story."""

    def __getattr__(self, name):
        return lambda *arguments, **parameters: 0 if name == "value" else []


class Reference:
    def __init__(self, app, world):
        self._app, self._world, self._registry = app, world, world.registry
        self._virtual = Virtual(app, self._registry)
        self._entries = {}
        self.editions = {}  # by id, the columns of each state in turn

    def update(self):
        """Call it while the registry is healed, and between any two edits of a document."""
        registry = self._registry
        unread = {
            source_id: document.truth(registry.source)
            for source_id, document in registry.snapshot().items()
            if document.kind == self._world.kind and document.edition == len(self.editions.get(source_id, ()))
        }
        if not unread:
            return
        told, registry.told = registry.told, None
        registry.until_healed(**self._world.generous)
        for source_id, document in run_virtually(self._read(unread), Clock()).items():
            columns = _columns(document)
            # The truth has one field for whatever code the applicant was entered under.
            read = columns | {"applicant_tax_id": columns["applicant_tax_id"] or columns["applicant_okpo"]}
            for name in TRUE_COLUMNS:
                assert _loose(read[name]) == _loose(getattr(unread[source_id], name)), f"{name} is parsed wrongly"
            self.editions.setdefault(source_id, []).append(columns)
        registry.heal()
        registry.told = told

    async def _read(self, truths):
        runtime = self._virtual.runtime(database=_NoStore())
        runtime = replace(runtime, settings=runtime.settings.model_copy(update={"proxies": None}))
        source, kind = self._app.source(self._registry.source), Kind(self._world.kind)
        async with connect(runtime, source) as link:
            rows = {row.source_id: row for row in await self._world.rows(link.client, kind, truths.values())}
            replies = {
                i: (b"", row.raw) if row.whole else (row.raw, await link.client.card(kind, row.handle or i))
                for i in truths
                if (row := rows[i])
            }
            asked = set()
            while True:
                dictionary = Dictionary(self._entries)
                documents = {i: source.parse(kind, i, *reply, dictionary) for i, reply in replies.items()}
                if dictionary.misses <= asked:
                    return {i: tidied(document) for i, document in documents.items()}
                asked |= dictionary.misses
                self._entries |= await link.client.entries(dictionary.misses)


def _columns(document):
    columns = asdict(document)
    for role in ("applicant", "manufacturer"):
        columns |= {f"{role}_{name}": value for name, value in columns.pop(role).items()}
    return columns | {
        "number_key": match_key(document.number),
        "number_missing": not document.number,
        "brands": list(dict.fromkeys(item.brand for item in document.products if item.brand)),
    }


def _loose(value):
    return sorted(value) if isinstance(value, list | tuple) else value.strip() if isinstance(value, str) else value
