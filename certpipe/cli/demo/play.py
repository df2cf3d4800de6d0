"""What the demo shows."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from certpipe.cli.collecting import run_partitions, show_explanation, show_reports
from certpipe.cli.context import author_now
from certpipe.cli.demo.stage import Stage, staged
from certpipe.cli.output import print_table, say
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.model.text import counted
from certpipe.model.verdict import VerdictReport
from certpipe.operations import accredited, market
from certpipe.operations.bodies import add_body
from certpipe.operations.open_data import collect_months
from certpipe.operations.partitions import chosen_bodies, collect_partition
from certpipe.operations.runtime import open_runtime
from certpipe.operations.upkeep import promote_source
from certpipe.query.explain import explain
from certpipe.settings import Settings
from certpipe.simulator import INCIDENTS, Belgiss, Market, Synergy
from certpipe.sources import source_named

_BOTH = (Kind.DECLARATION, Kind.CERTIFICATE)
SAMPLE = """SELECT regulation, count() AS documents, uniqExact(applicant_tax_id) AS applicants
FROM documents ARRAY JOIN regulations AS regulation GROUP BY regulation ORDER BY documents DESC LIMIT 5"""


def play(*, ui: bool, incident: str | None) -> None:
    name = (incident or "").strip().lower().replace("_", "-").replace(" ", "-")
    if name == "list":
        print_table(["incident", "what happens"], ([key, each.description] for key, each in INCIDENTS.items()))
        return
    if incident is not None and name not in INCIDENTS:
        raise UsageError(f"There is no incident {incident!r}. The incidents are {', '.join(INCIDENTS)}.")
    own = Settings.load()
    with staged(own.home / "demo", own.panel_password) as stage:
        demo = _Demo(stage)
        say("Everything below is simulated, on this machine. No real registry is asked.", "bold")
        if ui:
            demo.two_years()
        if name:
            demo.incident(name, stage.ru.today() - timedelta(days=1), 640)
        elif not ui:
            demo.everything()
        demo.conclude()
        if ui:
            from certpipe.cli.services import run_services

            run_services(stage.settings)


class _Demo:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._runtime = open_runtime(stage.settings)
        self._database = self._runtime.database

    def everything(self) -> None:
        ru, today = self._stage.ru, self._stage.ru.today()
        busy = today - timedelta(days=1)
        for day, declarations, certificates in ((busy, 3712, 143), (today, 58, 6)):
            ru.add_day("declaration", day, declarations, numberless=3 * (day == today))
            ru.add_day("certificate", day, certificates)
        self._stage.proxies[2].mode = "banned"
        say("\nRussia: a busy day, nearly twice what one query may return, and today. One proxy is banned.", "bold")
        self._collect("ru", (Partition("ru", kind, str(day)) for day in (busy, today) for kind in _BOTH))
        self._stage.proxies[2].mode = "ok"
        say(f"\nWhy is the busy day complete? certpipe explain ru {busy} --kind declaration", "bold")
        show_explanation(*explain(self._database, source_named("ru"), str(busy), [Kind.DECLARATION]))
        for age, name in enumerate(("dies-mid-walk", "all-banned"), 2):
            self.incident(name, today - timedelta(days=age), 231)
        self._history(today)
        self._by_number()
        self._by_body()
        self._shared_register(today)
        self._promotion()

    def two_years(self) -> None:
        """A market for the panel to show. To walk two years of Russian days would take minutes."""
        stage, today = self._stage, self._stage.ru.today()
        say("\nTwo years of certificates. Belarus and Kazakhstan are read by body, so their months are whole.", "bold")

        def by_body(registry: Belgiss | Synergy, monthly: int) -> list[VerdictReport]:
            Market(registry, months=25, monthly=monthly, lively=True)
            source = source_named(registry.source)
            partitions = chosen_bodies(self._database, source, [Kind.CERTIFICATE], None)
            return [collect_partition(self._runtime, source, each, Options()) for each in partitions]

        with ThreadPoolExecutor() as pool:
            walks = [pool.submit(by_body, stage.by, 64), pool.submit(by_body, stage.kz, 32)]
        show_reports([report for walk in walks for report in walk.result()])
        say("\nRussia's history comes from its open data, which proves no month whole. Two days are collected.", "bold")
        first, *_, last = Market(stage.ru, months=25, monthly=32, lively=True).months
        stage.open_data.publish("certificate", last, since=first)
        for loaded, _ in collect_months(self._runtime, Kind.CERTIFICATE, f"{last:%Y-%m}", f"{last:%Y-%m}"):
            say(f"FSA's open data: {loaded.state}, {counted(loaded.rows, 'row')}.")
        stage.ru.add_day("certificate", today, 6, numberless=2)
        self._collect("ru", (Partition("ru", Kind.CERTIFICATE, str(day)) for day in (today - timedelta(days=1), today)))
        accredited.collect(self._runtime)

    def _history(self, today: date) -> None:
        stage, listed, filed = self._stage, today - timedelta(days=4), today - timedelta(days=45)
        stage.ru.add_day("declaration", listed, 400)
        say("\nHistory comes in steps. A day's rows alone can be checked at once, and its cards follow later.", "bold")
        partition = Partition("ru", Kind.DECLARATION, str(listed))
        show_reports(self._run("ru", [partition], rows_only=True))
        stage.ru.add_day("declaration", filed, 200)
        stage.open_data.publish("declaration", filed)
        month = f"{filed:%Y-%m}"
        for loaded, _ in collect_months(self._runtime, Kind.DECLARATION, month, month):
            say(f"FSA's open data for {month}: {loaded.state}, {counted(loaded.rows, 'row')}.")
        depths = self._database.rows("SELECT origin, depth, count() FROM records GROUP BY ALL ORDER BY ALL")
        print_table(["origin", "depth", "records"], map(list, depths))

    def _by_number(self) -> None:
        kg, source = self._stage.kg, source_named("kg")
        kg.add_body("049")
        for kind in ("declaration", "certificate"):
            kg.issue("049", kind, 14)
            kg.skip("049", kind, 2)
            kg.issue("049", kind, 9)
            add_body(self._database, source, kg.first_number("049", kind), author_now())
        say("\nKyrgyzstan has no list: each body is counted on from one known number, across the gaps.", "bold")
        self._collect("kg", chosen_bodies(self._database, source, _BOTH, None))

    def _by_body(self) -> None:
        stage = self._stage
        for registry, body in ((stage.kz, "KZ.O.02.0042"), (stage.by, "004.02")):
            registry.add(body, "certificate", 37)
            registry.add(None, "certificate", 2)
        stage.kz_eokno.mirror([document for document in stage.kz.truth() if document.body][:12])
        say("\nKazakhstan's two registers, and Belarus. `_other` finds the bodies, and keeps what fits none.", "bold")
        reports = []
        for source in map(source_named, ("kz", "kz_eokno", "by")):
            reports += self._run(source.name, chosen_bodies(self._database, source, [Kind.CERTIFICATE], None))
        show_reports(reports)

    def _shared_register(self, today: date) -> None:
        stage = self._stage
        stage.eaeu.add_day("AM", "certificate", today - timedelta(days=1), 11)
        stage.eaeu.mirror(stage.by.truth()[:20])
        days = sorted({str(document.registered_on) for document in stage.eaeu.truth()})
        say("\nThe shared register repeats national documents, and `documents` counts each once.", "bold")
        self._collect("eaeu", (Partition("eaeu", Kind.CERTIFICATE, day) for day in days))

    def _promotion(self) -> None:
        ru = self._stage.ru
        waiting = [document.source_id for document in ru.truth() if not document.number]
        for source_id in waiting[:2]:
            ru.set_number(source_id)
        say(f"\n{counted(len(waiting), 'Russian declaration')} came with no number. Two have got one since.", "bold")
        for done in promote_source(self._runtime, source_named("ru")):
            say(f"Promoted from the buffer: {done.promoted}. Still waiting: {done.waiting}.")

    def incident(self, name: str, day: date, size: int) -> None:
        ru, partition = self._stage.ru, Partition("ru", Kind.DECLARATION, str(day))
        ru.add_day("declaration", day, size)
        say(f"\nIncident {name}: {INCIDENTS[name].description}", "bold")
        INCIDENTS[name].start(ru, self._stage.proxies)
        (report,) = self._collect("ru", [partition])
        ru.heal()
        if report.verdict.needs_repair:
            say("The fault ends, and the day is collected again:")
            self._collect("ru", [partition])

    def conclude(self) -> None:
        market.refresh(self._runtime)
        say(f"\n{SAMPLE}", "bold")
        rows = self._database.dicts(SAMPLE)
        print_table(["regulation", "documents", "applicants"], (list(row.values()) for row in rows))
        truth = {(d.source, d.source_id) for registry in self._stage.registries for d in registry.truth() if not d.junk}
        held = self._database.rows(
            "SELECT source, source_id FROM records UNION ALL SELECT source, source_id FROM buffer"
        )
        lost, doubled = len(truth - set(held)), len(held) - len(set(held))
        say(f"\nThe simulator published {counted(len(truth), 'record')}. Lost: {lost}. Doubled: {doubled}.", "bold")
        say(f'To look further: CERTPIPE_HOME={self._stage.settings.home} certpipe sql "SELECT * FROM completeness"')
        if lost or doubled:
            raise CertpipeError("The store differs from what the simulator published. That is a bug in certpipe.")

    def _collect(self, source: str, partitions: Iterable[Partition]) -> list[VerdictReport]:
        reports = self._run(source, partitions)
        show_reports(reports)
        return reports

    def _run(self, source: str, partitions: Iterable[Partition], *, rows_only: bool = False) -> list[VerdictReport]:
        options = Options(rows_only=rows_only)
        return run_partitions(self._stage.settings, self._database, source_named(source), partitions, options)
