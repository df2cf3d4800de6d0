"""Compares the store with the truth after each run: what must hold under any fault, and what must hold in the end."""

from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise

from certpipe.model.partition import OTHER
from certpipe.query.check.answers import answers
from certpipe.query.check.mentions import mentions_in
from certpipe_tests.simulation.excuses import excuse_for, spoilt_columns
from certpipe_tests.simulation.files import File
from certpipe_tests.simulation.reference import Reference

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
_LOGGED = ("status", "number", "valid_until")
_ABOUT_STATUS = ("status_raw", "status_changed_on", "status_basis", "status_changes")


class Oracle:
    def __init__(self, app, world, reached):
        self._app, self._world, self._reached = app, world, reached
        self.reference = Reference(app, world)
        self.reference.update()
        self._files = {}

    def examine(self, run):
        """Asserts safety, and returns what keeps the store from being equal to the truth."""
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
        self._file_away(run, complete)
        for source_id in self._files.keys() - before:
            self._files[source_id].published_in = run
        self._world.check_cursor(lambda source_id: self._excused("missing", self._files[source_id]))
        lost = sorted(i for i in complete - held if not self._excused("missing", self._files[i]))
        assert not lost, f"falsely complete, without {len(lost)} of {len(complete)}, such as {lost[0]}"

        logs = defaultdict(list)
        for source_id, *change in state["changes"]:
            logs[source_id].append(change)
        verdicts = self._verdicts(records)
        differences = [f"{r.partition.key} is {r.verdict}" for r in run.reports if not self._is_as_sure_as_can_be(r)]
        differences += [f"{i} is not held" for i in owners.keys() - held]
        differences += [f"{i} is in the buffer" for i in state["buffer"] if i in owners and self._now(i)["number"]]
        for source_id, record in records.items():
            file = self._files[source_id]
            self._check_fields(file, record, complete=source_id in complete)
            self._check_verdict(file, verdicts.get(source_id))
            file.held.append((run, record))
            unlogged = self._check_log(file, logs[source_id])
            if source_id in owners:
                found = self._differences(file, record, owners[source_id], verdicts.get(source_id)) + unlogged
                differences += [f"{source_id}: {each}" for each in found]
            elif source_id in self._world.withdrawn and verdicts.get(source_id) == "valid":
                differences.append(f"{source_id} is withdrawn, and valid")
        return differences

    def _is_as_sure_as_can_be(self, report):
        """A register that is all in force, with gaps in its serials, looks like one that hides ended documents."""
        return report.verdict == "complete" or (
            "only documents in force" in report.reason and self._world.all_in_force()
        )

    def _now(self, source_id):
        return self.reference.editions[source_id][-1]

    def _file_away(self, run, complete):
        told = defaultdict(list)
        for each in run.told:
            told[each.source_id].append(each)
        for source_id, editions in self.reference.editions.items():
            file = self._files.setdefault(source_id, File(source_id, self._world, self._files, editions))
            file.hear(run, told[source_id], complete=source_id in complete)

    def _excused(self, wrong, file, column=""):
        if excuse := excuse_for(wrong, file, column):
            self._reached[excuse] += 1
        return bool(excuse)

    def _verdicts(self, records):
        """What `check` says of the number that each record bears."""
        numbers = {source_id: record["number"] for source_id, record in records.items() if record["number"]}
        found = answers(self._app.database, [mentions_in(number) for number in numbers.values()])
        return {source_id: answer.verdict for source_id, answer in zip(numbers, found, strict=True)}

    def _check_fields(self, file, record, *, complete):
        before = file.held[-1][1] if file.held else None
        for column in sorted(record.keys() - OF_COLLECTION):
            value, true = record[column], file.editions[-1][column]
            if value == true:
                continue
            said = f"{column} of {file.source_id} is {value!r}, not {true!r}"
            states, earlier = (
                file.states_with(column, value),
                file.states_with(column, before[column]) if before else [],
            )
            if states and earlier and max(states) < min(earlier):
                assert self._excused("back", file, column), f"a field went back: {said}"
            elif states:
                assert not complete or self._excused("behind", file, column), f"complete with an old field: {said}"
            elif complete or not self._may_be_owed(file, record, column, bool(earlier and before[column])):
                wrong = "a field is lost" if earlier else "a field is false"
                cardless = record["depth"] == "row" and not earlier and self._excused("cardless", file)
                assert cardless or self._excused("false", file, column), f"{wrong}{', and complete' * complete}: {said}"

    def _may_be_owed(self, file, record, column, was_true):
        """While its partition says that it is not whole, a record may lack what the store has never had."""
        if column in _ABOUT_STATUS:
            return True  # a row has shown a new status, and says no more about it
        if column == "warnings" and all(" has no entry " in warning for warning in record[column]):
            return True  # the run ended before it had the dictionaries
        spoilt = any(column.startswith(spoilt_columns(lie)) for _, lie in file.lies())
        return not was_true and (spoilt or record["depth"] == "row" or record[column] in ("", None, [], "unknown"))

    def _check_verdict(self, file, verdict):
        if verdict == "valid" and all(_verdict(each) != "valid" for each in file.editions[file.proven :]):
            excused = self._excused("back", file, "status") or self._excused("false", file, "valid_until")
            assert excused, f"falsely valid: {file.source_id} was shown to be {_verdict(file.editions[-1])}"

    def _check_log(self, file, log):
        """Asserts that each logged change took place. Returns those that the record shows and the log lacks."""
        unlogged, kinds = [], [change for change, _, _ in log]
        for column in _LOGGED:
            logged = [(old, new) for change, old, new in log if change == column]
            history = [_text(edition[column]) for edition in file.editions]
            if not _took_place(logged, history):
                excused = self._excused("back", file, column) or self._excused("false", file, column)
                assert excused, f"a change that never happened: {column} of {file.source_id}, {logged} in {history}"
            # While a card and its row differ, the record shows the worse status, and the log waits to see which lied.
            settled = [record for run, record in file.held if not any(run is lied for lied, _ in file.lies("card"))]
            own = (record[column] for record in settled if file.states_with("number", record["number"]))
            values = [_text(value) for value in own if value not in ("", None, "unknown")]
            unlogged += [f"{step} is not logged" for step in pairwise(values) if len(set(step)) > 1 and not logged]
        renamed = len({edition["applicant_name"] for edition in file.editions}) - 1
        if kinds.count("details") > renamed:
            thin = any(self._excused("false", file, column) for column in ("product", "production_sites", "body_name"))
            excused = thin or self._excused("back", file, "applicant_name")
            assert excused, f"a change that never happened: details of {file.source_id}, {log}"
        if "vanished" in kinds and file.source_id not in self._world.withdrawn:
            assert self._excused("vanished", file), f"a change that never happened: {file.source_id} vanished"
        assert kinds.count("new") <= 1, f"a change that never happened: {file.source_id} is new twice"
        if file.held[-1][1]["missing_since"] and "vanished" not in kinds:
            unlogged.append("its vanishing is not logged")
        return unlogged + ["it is not logged as new"] * ("new" not in kinds)

    def _differences(self, file, record, key, verdict):
        true, now = file.editions[-1], self._app.clock()
        wrong = [name for name in sorted(record.keys() - OF_COLLECTION) if record[name] != true[name]]
        found = [f"{name} is {record[name]!r}" for name in wrong if not self._excused("false", file, name)]
        expected = {"origin": "registry", "depth": "card", "disputed": False, "missing_since": None}
        expected |= {"superseded": False, "partition_key": key if key != OTHER else record["partition_key"]}
        found += [f"{name} is {record[name]!r}" for name, value in expected.items() if record[name] != value]
        found += [f"{name} is in the future" for name in ("as_of", "last_seen") if record[name] > now]
        if record["previous_status"] not in {"", "unknown", *(edition["status"] for edition in file.editions)}:
            found.append(f"previous_status is {record['previous_status']}")
        if verdict and not wrong and verdict != _verdict(true):
            found.append(f"check says {verdict}, not {_verdict(true)}")
        return found


def _verdict(columns):
    """The view takes the day from the server's clock, which no story controls."""
    if columns["status"] != "active":
        return columns["status"]
    return "expired" if columns["valid_until"] and columns["valid_until"] < datetime.now(UTC).date() else "valid"


def _text(value):
    return "" if value is None else str(value)


def _took_place(logged, history):
    """Whether the changes, in some order, are steps forward through the history, with none taken twice."""
    if not logged:
        return True
    return any(
        _took_place(logged[:index] + logged[index + 1 :], history[end:])
        for index, (old, new) in enumerate(logged)
        for end in range(len(history))
        if old != new and history[end] == new and old in history[:end]
    )
