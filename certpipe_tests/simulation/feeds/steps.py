"""What a user can do. Each step notes what it tells the product, and returns whether that was acknowledged."""

import asyncio
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

from certpipe.collect.run import collect
from certpipe.model.document import Kind
from certpipe.model.operator import Author
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.operations import accredited, erase, importing, open_data, reaeu
from certpipe.operations.checking import check_numbers
from certpipe.operations.mend import mend
from certpipe.operations.replay import replay
from certpipe.operations.upkeep import refresh_all
from certpipe.sources import source_named
from certpipe.store import backup
from certpipe.store.migrate import open_store
from certpipe_tests.simulation.feeds.claims import IN_RUSSIA, Claim
from certpipe_tests.simulation.feeds.oracle import Oracle
from certpipe_tests.simulation.feeds.world import DAY, FAR, SOURCES, STATES, World
from certpipe_tests.support.imports import load, save

STEPS = (
    *("read_cards", "read_rows", "read_shared", "look_up", "sweep", "load_open_data", "import_lines", "withdraw"),
    *("ask_russia", "import_russia", "read_bodies", "replay", "erase", "restore", "damage", "mend"),
)
_MAP = """
kind: declaration
columns: {source: source, source_id: id, number: number, status: status, registered_on: from, valid_until: until,
  applicant_name: name, applicant_tax_id: inn, as_of: as_of}
"""


class Steps(ExitStack):
    def __init__(self, app, chance):
        super().__init__()
        self.app, self.chance, self.world = app, chance, World(app)
        self.oracle = Oracle(self.world)
        self.backup = None  # until it is restored: its path, and whether its store was whole
        self._tables, self._uploads = [], 0

    def read_cards(self, runtime):
        return self._collect(runtime, "ru", Options())

    def read_rows(self, runtime):
        return self._collect(runtime, "ru", Options(rows_only=True))

    def read_shared(self, runtime):
        return self._collect(runtime, "eaeu", Options())

    def look_up(self, runtime, numbers=None, max_age=0):
        numbers = numbers or self.chance.sample(self.world.numbers, 2)
        with self._listening(numbers):
            verdicts = [answer.verdict for answer in check_numbers(runtime, numbers, live=True, max_age=max_age)]
        for number, verdict in zip(numbers, verdicts, strict=True):
            if verdict == "not in the registry" or (verdict == "valid" and self.world.status(number) != "active"):
                self.oracle.report("a live answer is false", verdict, number=number)
            if verdict == "source unavailable" and not self.world.misbehaving:
                self.oracle.report("a live check is not answered", number=number)
        return "source unavailable" not in verdicts

    def sweep(self, runtime):
        self.mend(runtime)
        # A sweep may also speak for the records that it does not show.
        self.tell(*(Claim(t.number, t.source, "row", t.status, runtime.clock(), False) for t in self.world.truth()))
        with self._listening(self.world.numbers):
            results, wrong = refresh_all(runtime, map(source_named, SOURCES), 500, lambda _: None, lambda _: None)
        return not wrong and not any(each.problems for each in results.values())

    def load_open_data(self, runtime):
        self._uploads += 1
        self.world.files.publish("declaration", DAY, delay=self._uploads)
        month_end = datetime(2026, 9, 30, 21, 0, self._uploads, tzinfo=UTC)
        self.tell(*(Claim(t.number, "file", "line", t.status, month_end) for t in self.world.ru.truth()))
        problems = [problem for _, problem in open_data.collect_months(runtime, Kind.DECLARATION)]
        return not any(problems)

    def import_lines(self, runtime, lines=None):
        """A team's own table, which may be right or wrong, and of any time since the story began."""
        chance, hours = self.chance, (runtime.clock() - self.world.began) // timedelta(hours=1)
        lines = lines or [
            self.line(number, chance.choice(STATES), chance.choice([0, chance.randint(0, hours)]), with_id=with_id)
            for number, with_id in zip(chance.sample(self.world.numbers, 2), (True, False), strict=True)
        ]
        name, rows = f"table-{len(self.oracle.steps)}.csv", [lines[0][1], *(cells.values() for _, cells in lines)]
        self.tell(*(claim for claim, _ in lines))
        self._tables.append((self.app.home / name, self.oracle.steps[-1]))
        return bool(load(self.app, "\n".join(";".join(map(str, row)) for row in rows), name, by=_MAP, runtime=runtime))

    def line(self, of, status, hours_ago=0, *, with_id=True, remark="", **cells):
        """A claim about the number `of`, and the cells that make it."""
        self.world.clock.advance(seconds=1)
        at = self.world.clock().replace(microsecond=0) - timedelta(hours=hours_ago)
        truth = self.world.document(of)
        usual = {"source": truth.source, "id": truth.source_id * with_id, "number": of, "status": status, "from": DAY}
        usual |= {"until": FAR, "name": truth.applicant_name, "inn": truth.applicant_tax_id, "as_of": at.isoformat()}
        return Claim(of, "file", "line", status, at, remark=remark or "no id" * (not with_id)), usual | cells

    def withdraw(self, runtime):
        path, loading = self._tables[-1]
        self.oracle.steps[-1].withdrawn = loading.claims
        importing.withdraw_file(runtime, path)
        return bool(self._tables.pop())

    def ask_russia(self, runtime):
        """A run that fails may have applied any of the daily files."""
        foreign, files = self.world.foreign, self.world.in_russia
        self.tell(*(Claim(foreign, "Russia's API", IN_RUSSIA, said, at, at == files[-1][0]) for at, said in files))
        return not reaeu.collect(runtime).warnings

    def import_russia(self, runtime, status=None):
        status = status or self.chance.choice(STATES)
        self.tell(Claim(self.world.foreign, "Russia's table", IN_RUSSIA, status, runtime.clock()))
        code = {"active": 6, "terminated": 14, "suspended": 15}[status]
        path = save(self.app, "russia.csv", f"number;id_status_in_rf\n{self.world.foreign};{code}")
        return not reaeu.import_table(runtime, path).warnings

    def read_bodies(self, runtime):
        accredited.collect(runtime)
        return True

    def replay(self, runtime):
        self.mend(runtime)
        return not any(replay(runtime, self.app.source(name), Kind.DECLARATION).unreadable for name in SOURCES)

    def erase(self, runtime):
        """A name that the store has never been told cannot be kept out."""
        tax_id, name = self.world.person.applicant_tax_id, self.world.person.applicant_name
        named = self.app.sql("SELECT 1 FROM records WHERE applicant_tax_id = {id:String}", id=tax_id)
        remains = erase.carry_out(runtime, erase.prepare(runtime, tax_id), Author(runtime.clock(), "a test"))
        if not remains:
            self.oracle.erased += [tax_id, name] if named else [tax_id]
        return not remains

    def restore(self, runtime):
        path, was_whole = self.backup
        backup.restore(runtime.database, path, Author(runtime.clock(), "a test"))
        self.backup, self.oracle.whole = None, was_whole
        return True

    def damage(self, runtime, table=None):
        """Takes away a part of a table, more often a new one, and lets the next command notice."""
        database, filled = self.app.database, "system.parts WHERE database = currentDatabase() AND active AND rows > 0"
        tables = [name for (name,) in database.rows(f"SELECT DISTINCT table FROM {filled} ORDER BY table")]
        table = table or tables[int(self.chance.random() * len(tables))]
        database.execute(f"SYSTEM STOP MERGES {database.name}.{table}")
        parts = database.rows(f"SELECT name FROM {filled} AND table = '{table}' ORDER BY max_block_number DESC")
        (part,) = parts[int(self.chance.random() ** 2 * len(parts))]
        database.execute(f"ALTER TABLE {table} DETACH PART '{part}'")
        database.execute(f"SYSTEM START MERGES {database.name}.{table}")
        self.callback(_drop_detached, database)
        if table == "erased_marks":  # the store is then like one that was never asked to erase anybody
            self.oracle.erased = []
        self.oracle.steps[-1].name, self.oracle.whole = f"damage to {table}", False
        return bool(open_store(self.app.settings).value("SELECT 1"))

    def mend(self, runtime):
        mend(runtime, [])
        self.oracle.whole = True
        return True

    def tell(self, *claims):
        self.oracle.steps[-1].claims += claims

    def _collect(self, runtime, source, options):
        self.mend(runtime)  # as the command does
        partition = Partition(source, Kind.DECLARATION, str(DAY))
        with self._listening(self.world.numbers):
            report = asyncio.run(collect(runtime, self.app.source(source), partition, options))
        return report.verdict in ("complete", "listed")

    @contextmanager
    def _listening(self, numbers):
        """What the registers' replies say of these numbers becomes claims."""
        now = self.world.clock()
        self.world.ru.told, self.world.eaeu.told = [], []
        try:
            yield
        finally:
            self.tell(*(Claim(*said, now) for said in self.world.said() if said[0] in numbers))


def _drop_detached(database):
    """The next test is given the same database, and would take them for damage."""
    parts = database.rows("SELECT table, name FROM system.detached_parts WHERE database = currentDatabase()")
    for table, part in parts:
        database.execute(f"ALTER TABLE {table} DROP DETACHED PART '{part}' SETTINGS allow_drop_detached = 1")
