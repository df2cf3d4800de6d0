"""Compares the store with the truth after each run: what must hold under any fault, and what must hold in the end."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from certpipe.model.partition import OTHER
from certpipe.query.check.answers import answers
from certpipe.query.check.mentions import mentions_in
from certpipe.simulator import Partial, WrongClock
from certpipe_tests.simulation.change_log import ChangeLog
from certpipe_tests.simulation.excuses import (
    OF_ABSENCE,
    OF_VALUES,
    OF_WAITING,
    OF_WITHDRAWAL,
    SMALL_REGISTER,
    excuse_among,
)
from certpipe_tests.simulation.files import File, is_blank
from certpipe_tests.simulation.findings import Finding
from certpipe_tests.simulation.reference import Reference
from certpipe_tests.simulation.remarks import is_earned, without_remark

_STATE = """
    WITH held AS (
        SELECT source_id FROM record_versions UNION ALL SELECT source_id FROM buffered_sightings
    ) SELECT
        (SELECT groupArray(source_id) FROM buffer) AS buffer,
        (SELECT groupArray(source_id) FROM held WHERE source_id NOT IN (SELECT source_id FROM raw_replies)
            OR source_id NOT IN (SELECT source_id FROM status_observations)) AS without_raw,
        (SELECT groupArray(JSONExtractString(row, 1)) FROM checkpoints ARRAY JOIN JSONExtractArrayRaw(page, 1) AS row
            WHERE JSONExtractRaw(row, 3) = 'null' AND JSONExtractString(row, 1) NOT IN (
                SELECT source_id FROM held UNION ALL SELECT source_id FROM set_aside)) AS behind_a_checkpoint,
        (SELECT groupArray(partition_key) FROM verdicts FINAL
            WHERE verdict = 'complete' AND run_id = {run:String}) AS complete,
        (SELECT groupArray((source_id, change, old, new)) FROM changes) AS changes"""
# The columns of `records` that say how a document was collected. Every other is compared with the reference.
OF_COLLECTION = {
    *("source", "kind", "source_id", "partition_key", "first_seen", "last_seen", "status_since", "previous_status"),
    *("missing_since", "superseded", "expired", "origin", "depth", "as_of", "disputed", "item_words"),
}
_ABOUT_STATUS = ("status_raw", "status_changed_on", "status_basis", "status_changes")


class Oracle:
    def __init__(self, app, world, reached):
        self._app, self._world, self._reached = app, world, reached
        self.reference = Reference(app, world)
        self.reference.update()
        self.files, self._logs = {}, {}
        self.remarked = set()  # the ids whose records say, with good reason, that their card was accepted
        self.findings = []  # what must not happen under any fault. The story goes on, so that one hides no other

    def examine(self, run):
        """Adds to `findings`, and returns what keeps the store from being equal to the truth."""
        before = set(self.reference.editions)
        self.reference.update()
        state = self._app.one(_STATE, run=run.name)
        rows = self._app.sql("SELECT * FROM records")
        records = {row["source_id"]: row for row in rows}
        held = {*records, *state["buffer"]}
        assert len(held) == len(rows) + len(state["buffer"]), "a document is doubled"
        assert not state["without_raw"], "a record is ahead of its raw reply or its history"
        assert not state["behind_a_checkpoint"], "a checkpoint is ahead of its data"
        strangers = [
            i for i, row in records.items() if i not in self.reference.editions or row["kind"] != self._world.kind
        ]
        assert not strangers, f"records of no such document: {strangers}"

        owners = {document.source_id: self._world.key_of(document) for document in self._world.truth()}
        complete = {source_id for source_id, key in owners.items() if key in state["complete"]}
        self._file_away(run, complete, before)
        for source_id in self._world.passed_unseen():
            if not self._excused(OF_ABSENCE, self.files[source_id]):
                self._find("a cursor is ahead of its data", self.files[source_id], "it is not known")
        for source_id in sorted(complete - held):
            if not self._excused(OF_ABSENCE | OF_WITHDRAWAL, self.files[source_id]):
                self._find("falsely complete", self.files[source_id], "it is not held")

        entries = defaultdict(list)
        for source_id, *change in state["changes"]:
            entries[source_id].append(change)
        verdicts = self._verdicts(records)
        differences = [(i, "it is not held") for i in sorted(owners.keys() - held)]
        differences += [
            (i, "it is in the buffer") for i in state["buffer"] if i in owners and self.files[i].true["number"]
        ]
        for source_id, record in records.items():
            file, log, verdict = self.files[source_id], self._logs[source_id], verdicts.get(source_id)
            record = self._unremarked(file, record)
            self._check_fields(file, record, complete=source_id in complete)
            self._check_verdict(file, record, verdict)
            self._check_presence(file, record)
            file.held.append((run, record))
            for change in log.invented(entries[source_id]):
                self._find("a change that never happened", file, f"{change} in {entries[source_id]}")
            if source_id in owners:
                found = self._differences(file, record, owners[source_id], verdict)
                found += [f"not logged: {change}" for change in log.lost(entries[source_id])]
                differences += [(source_id, each) for each in found]
            elif source_id in self._world.withdrawn and verdict == "valid":
                differences.append((source_id, "it is withdrawn, and valid"))
        found = [Finding("no convergence", detail, i, self.files[i].circumstances) for i, detail in differences]
        unsettled = (report for report in run.reports if not self._is_settled(report))
        return found + [Finding("no convergence", f"{r.partition.key} is {r.verdict}: {r.reason}") for r in unsettled]

    def postdated(self):
        """The ids that a reply has stamped with too late a time."""
        lies = ((i, lie) for i, file in self.files.items() for reply in file.replies for lie in reply.lies)
        return {i for i, lie in lies if isinstance(lie, WrongClock) and lie.by > timedelta(0)}

    def _find(self, kind, file, detail):
        self.findings.append(Finding(kind, f"{detail} after {file.run.name}", file.source_id, file.circumstances))

    def _excused(self, excuses, file, *column_and_value):
        if excuse := excuse_among(excuses, file, *column_and_value):
            self._reached[excuse] += 1
        return bool(excuse)

    def _is_settled(self, report):
        """A register that is all in force and not small looks like one that hides its ended documents."""
        odd = self._world.may_hide_ended and self._world.all_in_force() and len(self.files) >= SMALL_REGISTER
        return report.verdict == "complete" or (odd and report.verdict == "unverified")

    def _file_away(self, run, complete, known):
        told = defaultdict(list)
        for each, reading in zip(run.told, self.reference.readings(run.told), strict=True):
            told[each.source_id].append((each, reading))
        for source_id, readings in self.reference.editions.items():
            if source_id not in self.files:
                published_in = None if source_id in known else run
                self.files[source_id] = File(source_id, self._world, self.files, readings, published_in=published_in)
                self._logs[source_id] = ChangeLog(self.files[source_id])
            self.files[source_id].hear(run, told[source_id], complete=source_id in complete)
        for log in self._logs.values():
            log.follow()

    def _verdicts(self, records):
        """What `check` says of the number that each record bears."""
        numbers = {source_id: record["number"] for source_id, record in records.items() if record["number"]}
        found = answers(self._app.database, [mentions_in(number) for number in numbers.values()])
        return {source_id: answer.verdict for source_id, answer in zip(numbers, found, strict=True)}

    def _unremarked(self, file, record):
        """Takes out a remark that is earned. Any other is a wrong value."""
        others = without_remark(record["warnings"])
        if others != record["warnings"] and is_earned(file):
            self.remarked.add(file.source_id)
            return record | {"warnings": others}
        self.remarked.discard(file.source_id)
        return record

    def _check_fields(self, file, record, *, complete):
        before = file.held[-1][1] if file.held else None
        for column in _wrong_columns(file, record):
            value = record[column]
            states = file.states_with(column, value)
            earlier = file.states_with(column, before[column]) if before else []
            if states and earlier and max(states) < min(earlier):
                kind = "a field went back"
            elif complete:
                kind = "complete with an old field" if states else "complete with a false field"
            elif states or _is_owed(file, record, before, column):
                continue
            else:
                kind = "a field is lost" if earlier else "a field is false"
            if self._excused(OF_VALUES, file, column, value):
                continue
            waits = complete and _is_owed(file, record, before, column)
            if not (waits and (self._excused(OF_WITHDRAWAL, file) or self._excused(OF_WAITING, file, column, value))):
                self._find(kind, file, f"{column} is {value!r}, not {file.true[column]!r}")

    def _check_verdict(self, file, record, verdict):
        """Each column that stands against `valid` needs an excuse of its own."""
        if verdict != "valid":
            return
        for column in _against_valid(file.true):
            if column in _against_valid(record) or not self._excused(OF_VALUES, file, column, record[column]):
                self._find("falsely valid", file, f"{column} is {file.true[column]}")

    def _check_presence(self, file, record):
        just_gone = record["missing_since"] and not (file.held and file.held[-1][1]["missing_since"])
        if just_gone and file.source_id not in self._world.withdrawn and not self._excused(OF_WITHDRAWAL, file):
            self._find("falsely vanished", file, "it is still published")

    def _differences(self, file, record, key, verdict):
        now, wrong = self._app.clock(), _wrong_columns(file, record)
        found = [
            f"{name} is {record[name]!r}" for name in wrong if not self._excused(OF_VALUES, file, name, record[name])
        ]
        expected = {"origin": "registry", "depth": "card", "disputed": False, "missing_since": None}
        expected |= {"superseded": False, "partition_key": key if key != OTHER else record["partition_key"]}
        found += [f"{name} is {record[name]!r}" for name, value in expected.items() if record[name] != value]
        found += [f"{name} is in the future" for name in ("as_of", "last_seen") if record[name] > now]
        if record["previous_status"] not in {"", "unknown", *(edition["status"] for edition in file.editions)}:
            found.append(f"previous_status is {record['previous_status']}")
        if verdict and verdict != _verdict(record):
            found.append(f"check says {verdict}, not {_verdict(record)}")
        return found


def _wrong_columns(file, record):
    return [column for column in sorted(record.keys() - OF_COLLECTION) if record[column] != file.true[column]]


def _is_owed(file, record, before, column):
    """Whether the value only waits for a card, as it may while its partition is not called complete."""
    value = record[column]
    if before and before[column] == value:
        return True  # it was judged when it came
    if column == "warnings" and all(" has no entry " in warning for warning in value):
        return True  # the run ended before it had the dictionaries
    from_a_row = any(reply.face == "row" and reply.gives(column, value) for reply in file.replies)
    if column in _ABOUT_STATUS and before and before["status"] != record["status"]:
        return from_a_row  # which has shown a new status, and says no more about it
    had = before and not is_blank(before[column]) and file.states_with(column, before[column])
    from_a_thin_card = any(reply.lies_by(Partial) and reply.gives(column, value) for reply in file.replies)
    return not had and (is_blank(value) or from_a_row or from_a_thin_card)


def _against_valid(columns):
    """The view takes the day from the server's clock, which no story controls."""
    ended = bool(columns["valid_until"]) and columns["valid_until"] < datetime.now(UTC).date()
    return ["status"] * (columns["status"] != "active") + ["valid_until"] * ended


def _verdict(columns):
    if columns["status"] != "active":
        return columns["status"]
    return "expired" if _against_valid(columns) else "valid"
