"""What the demo shows."""

from collections.abc import Iterable
from datetime import date, timedelta

from certpipe.cli.collecting import run_partitions, show_reports
from certpipe.cli.demo.stage import Stage, staged
from certpipe.cli.output import print_table, say
from certpipe.collect.job import Options
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.partition import Partition
from certpipe.model.verdict import Report
from certpipe.settings import Settings
from certpipe.simulator import INCIDENTS
from certpipe.sources import source_named
from certpipe.store.migrate import open_store

SAMPLE = """SELECT regulation, count() AS documents, uniqExact(applicant_tax_id) AS applicants
FROM documents ARRAY JOIN regulations AS regulation GROUP BY regulation ORDER BY documents DESC LIMIT 5"""


def play(*, ui: bool, incident: str | None) -> None:
    name = (incident or "").strip().lower().replace("_", "-").replace(" ", "-")
    if name == "list":
        print_table(["incident", "what happens"], ([key, each.description] for key, each in INCIDENTS.items()))
        return
    if incident is not None and name not in INCIDENTS:
        raise UsageError(f"There is no incident {incident!r}. The incidents are {', '.join(INCIDENTS)}.")
    with staged(Settings.load().home / "demo") as stage:
        demo = _Demo(stage)
        say("Everything below is simulated, on this machine. No real registry is asked.", "bold")
        if name:
            demo.incident(name, stage.ru.today() - timedelta(days=1), 640)
        else:
            demo.everything()
        demo.conclude()
        if ui:
            from certpipe.cli.services import run_services

            run_services(stage.settings)


class _Demo:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._database = open_store(stage.settings)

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
        for age, name in enumerate(("dies-mid-walk", "all-banned"), 2):
            self.incident(name, today - timedelta(days=age), 231)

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
        say(f"\n{SAMPLE}", "bold")
        rows = self._database.dicts(SAMPLE)
        print_table(["regulation", "documents", "applicants"], (list(row.values()) for row in rows))
        truth = {(d.source, d.source_id) for registry in self._stage.registries for d in registry.truth() if not d.junk}
        held = self._database.rows(
            "SELECT source, source_id FROM records UNION ALL SELECT source, source_id FROM buffer"
        )
        lost, doubled = len(truth - set(held)), len(held) - len(set(held))
        say(f"\nThe simulator published {len(truth)} records. Lost: {lost}. Doubled: {doubled}.", "bold")
        say(f'To look further: CERTPIPE_HOME={self._stage.settings.home} certpipe sql "SELECT * FROM completeness"')
        if lost or doubled:
            raise CertpipeError("The store differs from what the simulator published. That is a bug in certpipe.")

    def _collect(self, source: str, partitions: Iterable[Partition]) -> list[Report]:
        reports = run_partitions(self._stage.settings, self._database, source_named(source), partitions, Options())
        show_reports(reports)
        return reports


_BOTH = (Kind.DECLARATION, Kind.CERTIFICATE)
