"""Holds what the doors say against what the product was told. It imports nothing of the product."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

from certpipe_tests.simulation.feeds.claims import IN_RUSSIA, Claim, unanswered

FRESH_FOR = timedelta(days=14)
OUTRANKED = "page of an outranked record"
_UNHELD = {"not in our copy", "not valid in Russia"}  # what `check` can say of a number that has no record


@dataclass(eq=False)
class Step:
    name: str
    fault: str = ""
    claims: list = field(default_factory=list)
    withdrawn: list = field(default_factory=list)  # the claims that it takes back
    acknowledged: bool = False  # the product said that all went well
    error: str = ""

    def __str__(self):
        return self.name + f" ({self.fault or self.error or 'not acknowledged'})" * (not self.acknowledged)


@dataclass
class Finding:
    rule: str
    detail: str
    steps: list  # up to the one after which it was found
    number: str = ""
    doors: frozenset = frozenset()
    claim: Claim | None = None  # that they went against
    believed: str = ""  # the status that a reader of the changes was left with

    def __str__(self):
        facts = (self.number, self.detail, ", ".join(sorted(self.doors)), self.claim and f"against {self.claim}")
        return f"{self.rule}, after step {len(self.steps)}, {self.steps[-1]}: {'; '.join(filter(None, facts))}"


class Oracle:
    def __init__(self, world):
        self.world, self.steps, self.findings = world, [], []
        self.whole = True  # no damage is waiting to be mended, and no restore to be finished
        self.erased = []  # words that no table may hold
        self._claims = defaultdict(list)  # by number
        self._defied = defaultdict(set)  # by number, the claims that a door has said `valid` against
        self._refused = set()  # numbers that were not valid, and have had no news since
        self._unfinished = set()  # numbers with news from a step that failed, which a replay may yet bring out
        self._cursor, self._logged, self._seen = "", defaultdict(list), {}

    def report(self, rule, detail="", **facts):
        self.findings.append(Finding(rule, detail, list(self.steps), **facts))

    def end_step(self):
        step = self.steps[-1]
        if step.fault and step.acknowledged:
            self.report("a failed write is acknowledged", step.fault)
        for claim in step.claims:
            claim.acknowledged &= step.acknowledged
            self._claims[claim.number].append(claim)
        for claim in step.withdrawn:
            claim.acknowledged = False
            if step.acknowledged:
                self._claims[claim.number].remove(claim)
        news = {claim.number for claim in step.claims if claim.status == "active"}
        news |= {claim.number for claim in step.withdrawn}
        self._refused -= news
        if not step.acknowledged:
            self._unfinished |= news
        elif step.name == "replay":
            # It finishes no withdrawal, though mending may.
            self._unfinished = {c.number for each in self.steps if not each.acknowledged for c in each.withdrawn}

    def examine_records(self, app, doors):
        records = app.sql("SELECT source, kind, source_id, number, status, superseded FROM records")
        self._acknowledged_is_stored(records)
        self._changes_are_logged_once(records, doors)
        self._the_erased_stay_out(app)
        self._a_whole_day_has_every_id(app, records)
        return records

    def examine_verdicts(self, doors, records):
        """Returns each number's verdicts."""
        checks, lists, view = doors.checks(self.world.numbers), doors.lists(), doors.view()
        said, verdicts = [*checks, *view, *doors.pages(records, view)], {}
        for number in self.world.numbers:
            own = [each for each in said if number.endswith(each.number)]  # a file may leave out the prefix
            listed = {door: any(map(number.endswith, numbers)) for door, numbers in lists.items()}
            verdicts[number] = {each.verdict for each in own if each.door != OUTRANKED}
            self._doors_agree(number, verdicts[number], own, listed)
            valid = {door for door in listed if listed[door]} | {each.door for each in own if each.verdict == "valid"}
            self._valid_is_proved(number, frozenset(valid))
            self._valid_needs_news(number, frozenset(valid - {OUTRANKED}))
        return verdicts

    def _doors_agree(self, number, verdicts, said, listed):
        accounted = any(each.door == "validity" for each in said) or verdicts <= _UNHELD
        if len(verdicts) > 1 or set(listed.values()) != {"valid" in verdicts} or not accounted:
            detail = f"{[(each.door, each.verdict) for each in said]}; listed as valid: {listed}"
            self.report("the doors disagree", detail, number=number, claim=self._last_unanswered(number))

    def _valid_is_proved(self, number, doors):
        claims = self._claims[number]
        defied = {(claim, doors == {OUTRANKED}) for claim in unanswered(claims) if doors}
        # Each is reported at the step where it begins, which tells its cause.
        begun = defied - self._defied[number]
        self._defied[number] = defied if self.whole else defied | self._defied[number]
        for claim in sorted((claim for claim, _ in begun), key=lambda claim: claim.at):
            followed = any(other.follows(claim) for other in claims)
            rule = "revived with no card" if followed else "valid against the newest claim"
            self.report(rule, number=number, doors=doors, claim=claim)
        in_force = [claim.at for claim in claims if claim.status == "active" and claim.face != IN_RUSSIA]
        if doors and not any(self.world.clock.at - at <= FRESH_FOR for at in in_force):
            self.report("valid on an old claim" if in_force else "valid on no claim", number=number, doors=doors)

    def _valid_needs_news(self, number, doors):
        """So a replay, an erasure, a restore, damage and mending never turn another verdict into `valid`."""
        if doors and number in self._refused:
            self.report("turned valid with no news", number=number, doors=doors, claim=self._last_unanswered(number))
        if doors:
            self._refused.discard(number)
        elif self.whole and self.steps[-1].acknowledged and number not in self._unfinished:
            self._refused.add(number)

    def _last_unanswered(self, number):
        return max(unanswered(self._claims[number]), key=lambda claim: claim.at, default=None)

    def _acknowledged_is_stored(self, records):
        """What a register has just said is its record's status, and a whole store has a record of each number."""
        statuses = {(each["source"], each["source_id"]): each["status"] for each in records}
        for claim in self.steps[-1].claims:
            held = statuses.get((claim.origin, self.world.ids.get((claim.origin, claim.number))))
            settles = claim.face == "card" or (claim.face == "row" and claim.status != "active")
            if claim.acknowledged and settles and held != claim.status:
                self.report("acknowledged and not stored", f"its record is {held}", number=claim.number, claim=claim)
        for number, claims in self._claims.items() if self.whole else ():
            owed = [claim for claim in claims if claim.acknowledged and claim.face != IN_RUSSIA]
            if owed and not any(number.endswith(each["number"]) for each in records):
                self.report("acknowledged and not stored", "it has no record", number=number, claim=owed[-1])

    def _changes_are_logged_once(self, records, doors):
        """For a reader who follows the feed, each entry goes on from the last, and each status that shows has one."""
        entries, self._cursor = doors.changes(self._cursor)
        for entry in sorted(entries, key=lambda entry: (entry["change"] != "new", entry["noticed_at"])):
            abroad = entry["change"] == "status_in_russia"
            logged = self._logged[
                ("", entry["number"], True) if abroad else (entry["source"], entry["source_id"], False)
            ]
            if entry["change"] in ("new", "status", "status_in_russia") or (
                entry["change"] == "returned" and not logged
            ):
                believed = logged[-1] if logged else "no information" * abroad
                if entry["old"] != believed:
                    detail = f"{logged}, then {entry}"
                    self.report("an entry does not follow the last", detail, number=entry["number"], believed=believed)
                logged.append(entry["new"])
        shown = {(each["source"], each["source_id"], False): each for each in records}
        for key, record in shown.items():
            logged, status, (place, before) = self._logged[key], record["status"], self._seen.get(key, (0, ""))
            if status not in logged[place:]:
                detail = f"{before or 'new'} to {status}, with {logged} logged"
                self.report("a change is not logged", detail, number=record["number"], believed=before)
                logged.append(status)
            self._seen[key] = (logged.index(status, place), status)
        if self.steps[-1].withdrawn and self.whole:  # a record that went with its file begins anew if it returns
            for key in self._seen.keys() - shown.keys():
                del self._seen[key], self._logged[key]

    def _the_erased_stay_out(self, app):
        if self.erased:
            tables = app.database.rows("SELECT DISTINCT table FROM system.parts WHERE database = currentDatabase()")
            holds = "multiSearchAnyCaseInsensitiveUTF8(toString(tuple(*)), {words:Array(String)})"
            query = " UNION ALL ".join(f"SELECT '{table}' FROM {table} WHERE {holds}" for (table,) in tables)
            if found := sorted({table for (table,) in app.database.rows(query, words=self.erased)}):
                self.report("an erased person is held", f"in {found}")

    def _a_whole_day_has_every_id(self, app, records):
        whole = {row["source"] for row in app.sql("SELECT * FROM completeness WHERE verdict IN ('complete', 'listed')")}
        held = {(each["source"], each["source_id"]) for each in records}
        if missing := {(source, i) for (source, _), i in self.world.ids.items() if source in whole} - held:
            self.report("falsely complete", f"it lacks {sorted(missing)}")
