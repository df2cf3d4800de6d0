"""What each watchlist has to be told."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain, count
from operator import itemgetter
from typing import Any

from certpipe.clean.number import match_key
from certpipe.language import tr, trc
from certpipe.store.engine.database import Database, chunks
from certpipe.store.facts import accredited
from certpipe.store.outbox import watchlists
from certpipe.store.outbox.watchlists import Item, Watchlist, with_parties
from certpipe.store.records.matches import by_number_keys, in_doubt

ENDS_WITHIN = timedelta(days=30)
_TOLD = {
    "status": tr("status changed from {old} to {new}"),
    "status_in_russia": tr("status in Russia changed from {old} to {new}"),
    "valid_until": tr("last day changed from {old} to {new}"),
    "number": tr("number changed from {old} to {new}"),
    "vanished": tr("the registry has stopped showing it"),
    "returned": tr("has appeared again, and is {new}"),
}
# The doubts that no change of a status tells of. Age is none: it comes to every document.
_DOUBTS = {
    "disputed": tr("is ambiguous: another reply, file or register says otherwise, or cannot be read"),
    "term unread": tr("is ambiguous: its last day is not known, or cannot be read"),
}
_NEW = {
    "declaration": tr("a new declaration"),
    "certificate": tr("a new certificate"),
    "identification_act": tr("a new identification act"),
}
TOPICS = {
    "status": trc("topic", "status"),
    "status in russia": trc("topic", "status in Russia"),
    "valid until": trc("topic", "valid until"),
    "number": trc("topic", "number"),
    "vanished": trc("topic", "vanished"),
    "returned": trc("topic", "returned"),
    "appeared": trc("topic", "appeared"),
    "new": trc("topic", "new"),
    "ambiguous": trc("topic", "ambiguous"),
    "valid again": trc("topic", "valid again"),
    "ends soon": trc("topic", "ends soon"),
    "body": trc("topic", "body"),
}
Row = Mapping[str, Any]
_RECORD = itemgetter("source", "kind", "source_id")
_PAST = """
    WITH held AS (
        SELECT source, kind, source_id, number_key, rank FROM record_versions FINAL
        WHERE number_key IN {keys:Array(String)}
    )
    SELECT * FROM (
        SELECT source, kind, source_id, number, change, old, new, shown_by, historic, noticed_at, logged_at
        FROM change_log FINAL WHERE change IN ('new', 'status', 'valid_until', 'vanished', 'returned')
            AND NOT withdrawn AND (source, kind, source_id) IN (SELECT source, kind, source_id FROM held)
    ) AS log JOIN held USING (source, kind, source_id)
    ORDER BY logged_at, rank, shown_by"""
_BY_NUMBER_ALONE = {"applicant_tax_id": "", "manufacturer_tax_id": "", "body_code": "", "hs_codes": [], "gone": False}


def fresh_items(database: Database, lists: Collection[Watchlist], now: datetime) -> dict[str, list[Item]]:
    """By list, what the log has gained, and what time has brought about."""
    interests, told, cursors = _Interests(lists), watchlists.told(database), watchlists.cursors(database)
    cursors = {each.name: each.created_at for each in interests.lists.values()} | cursors  # damage may have taken one
    found: dict[str, dict[str, Item]] = defaultdict(dict)
    for name, item in chain(_items(database, interests, cursors, now), _doubts(database, lists, told)):
        if (name, item.item_id) not in told:
            found[name].setdefault(item.item_id, item)
    return {name: list(items.values()) for name, items in found.items()}


class _Interests:
    def __init__(self, lists: Collection[Watchlist]) -> None:
        self.lists = {each.name: each for each in lists}
        self.prefixes = sorted({prefix for each in lists for prefix in each.hs_prefixes})
        self.awaited = {(each.name, key) for each in lists for key in each.awaited}
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)
        for each in lists:
            for what in ("keys", "tax_ids", "bodies", "hs_prefixes", "companies", "labs"):
                for value in getattr(each, what):
                    self._names[what, value].add(each.name)

    def of(self, what: str, *values: str) -> set[str]:
        return {name for value in values for name in self._names.get((what, value), ())}

    def in_document(self, row: Row) -> set[str]:
        starts = (code[:length] for code in row["hs_codes"] for length in range(1, len(code) + 1))
        return (
            self.of("keys", row["number_key"])
            | self.of("tax_ids", row["applicant_tax_id"], row["manufacturer_tax_id"])
            | self.of("bodies", row["body_code"], row["body_code"][-4:])
            | self.of("hs_prefixes", *starts)
            | self.of("companies", *row.get("companies", ()))
            | self.of("labs", *row.get("labs", ()))
        )


def _items(
    database: Database, interests: _Interests, cursors: Mapping[str, datetime], now: datetime
) -> Iterator[tuple[str, Item]]:
    since, prefixes = min(cursors[name] for name in interests.lists), interests.prefixes
    oldest = min(each.created_at for each in interests.lists.values())
    logged = with_parties(database, watchlists.changes(database, since, prefixes, oldest))
    changes = _with_forerunners(database, interests, logged, since)
    numbered = {(row["source"], row["kind"], row["source_id"]) for row in changes if _is_first_number(row)}
    for row in changes:
        names = interests.in_document(row)
        if row["change"] == "new" and (row["source"], row["kind"], row["source_id"]) in numbered:
            names -= interests.of("keys", row["number_key"])  # it was not this number that appeared then
        for name in names:
            owed = row["logged_at"] >= cursors[name] or row["noticed_at"] > interests.lists[name].created_at
            if owed and (item := _of_change(interests, name, row)):
                yield name, item
    for row in with_parties(database, watchlists.ending(database, now.date(), now.date() + ENDS_WITHIN, prefixes)):
        item = Item(
            f"ends {_document(row)} {row['valid_until']}",
            "ends soon",
            row["number"],
            tr("ends on {day}", day=row["valid_until"]),
        )
        yield from ((name, item) for name in interests.in_document(row))
    bodies = {key: found for (_, key), found in accredited.troubled(database).items() if found[1] > oldest}
    hit = [(key, interests.of("bodies", key[-4:])) for key in bodies]
    for row in with_parties(database, watchlists.issued_by(database, list(bodies), prefixes)) if bodies else ():
        hit.append((accredited.key_of(row["body_code"]), interests.in_document(row)))
    for key, names in hit:
        status, at = bodies[key]
        item = Item(
            f"body {key} {at.isoformat()}",
            "body",
            tr("The certification body {body}", body=key),
            tr("is now {status}", status=status),
        )
        yield from ((name, item) for name in names if at > interests.lists[name].created_at)


def _doubts(
    database: Database, lists: Collection[Watchlist], told: Collection[tuple[str, str]]
) -> Iterator[tuple[str, Item]]:
    """The verdict on each watched number, against the one that its list last heard. Its doubts are numbered."""
    watched, documents = {key for each in lists for key in each.keys}, defaultdict(list)
    earlier = watched.intersection(item.split()[2] for _, item in told if item.startswith("doubted "))
    for match in by_number_keys(database, earlier.union(in_doubt(database, watched, _DOUBTS))):
        documents[match.number_key, match.kind].append(match)
    for name, keys in ((each.name, set(each.keys)) for each in lists):
        for (key, kind), records in (each for each in documents.items() if each[0][0] in keys):
            doubts = (f"{kind} {key} {n}" for n in count())
            doubt = next(each for each in doubts if (name, f"settled {each}") not in told)
            if doubted := next((each for each in records if each.doubt in _DOUBTS), None):
                yield name, Item(f"doubted {doubt}", "ambiguous", doubted.number, _DOUBTS[doubted.doubt])
            elif (name, f"doubted {doubt}") in told and all(each.verdict == "valid" for each in records):
                yield name, Item(f"settled {doubt}", "valid again", records[0].number, tr("is valid again"))


def _with_forerunners(database: Database, interests: _Interests, changes: Sequence[Row], since: datetime) -> list[Row]:
    """Several records may answer for a watched number in turn: a file's line, the shared register's, a national one.

    Adds the changes of those that have been outranked since they were logged, and what each newcomer took over from.
    """
    keys = {row["number_key"] for row in changes if row["change"] == "new" and interests.of("keys", row["number_key"])}
    rows = {_entry(row): row for row in changes}
    for some in chunks(keys, 10_000):
        past = database.dicts(_PAST, keys=[each for key in some for each in _with_and_without_series(key)])
        for row in _answers(past):
            if (entry := _entry(row)) in rows:
                rows[entry] = {**rows[entry], **row}
            elif row["logged_at"] >= since and (row["change"] == "new" or not row["historic"]):
                rows[entry] = {**_BY_NUMBER_ALONE, **row}
    return sorted(rows.values(), key=lambda row: (row["noticed_at"], row["number"], row["logged_at"], row["shown_by"]))


def _answers(past: Sequence[Row]) -> Iterator[Row]:
    """The arrivals, statuses and last days of records that nothing outranked then.

    An arrival that is not its number's first `follows`, and has as `old` the status that stood before it, if any.
    """
    shown: dict[tuple[str, str], dict[tuple[str, ...], Row]] = {}
    for row in past:
        if match_key(row["number"]) != row["number_key"]:
            continue  # it had another number then
        numbers = [(row["kind"], key) for key in _with_and_without_series(row["number_key"])]
        standing = [each for number in numbers for each in shown.get(number, {}).values()]
        answer = min(standing, key=lambda each: (each["rank"], -each["logged_at"].timestamp()), default=None)
        if row["change"] != "vanished" and (not answer or row["rank"] <= answer["rank"]):
            follows = row["change"] == "new" and any(number in shown for number in numbers)
            yield {**row, "follows": True, "old": answer["new"] if answer else ""} if follows else row
        records = shown.setdefault(numbers[0], {})
        if row["change"] == "vanished":
            records.pop(_RECORD(row), None)
        elif row["change"] != "valid_until":
            records[_RECORD(row)] = row


def _with_and_without_series(key: str) -> tuple[str, str]:
    return key, key.rpartition(":")[2]


def _entry(row: Row) -> str:
    return f"{row['change']} {row['source']} {row['kind']} {row['source_id']} {row['shown_by'].isoformat()}"


def _document(row: Row) -> str:
    """The same for all records of one document."""
    return f"{row['kind']} {row['number_key'] or row['source_id']}"


def _is_first_number(row: Row) -> bool:
    """The record had none, or had that of an imported line whose id was wrong."""
    return bool(row["change"] == "number" and not row["old"])


def _of_change(interests: _Interests, name: str, row: Row) -> Item | None:
    change, number = (
        row["change"],
        row["number"] or tr("A document with no number, {id} in its registry", id=row["source_id"]),
    )
    if _is_first_number(row) and name in interests.of("keys", row["number_key"]):
        change, row = "new", {**row, "new": row["status"]}
    if change != "new":
        text = (
            tr("the only file that showed it is withdrawn") if row["gone"] and change == "vanished" else _TOLD[change]
        )
        text = tr("the registry has given it this number") if _is_first_number(row) else text
        return Item(
            _entry(row),
            change.replace("_", " "),
            number,
            text.format(old=row["old"] or tr("none"), new=row["new"] or tr("none")),
        )
    if name in interests.of("keys", row["number_key"]):
        follows, status = row.get("follows"), row["new"]
        item_id = _entry(row) if follows else f"new {_document(row)} {status}"
        if not row["old"] and (follows or (name, row["number_key"]) in interests.awaited):
            return Item(item_id, "appeared", number, tr("has appeared, and is {status}", status=status))
        differs = status != (row["old"] or "active")
        return Item(item_id, "status", number, tr("its status is now {status}", status=status)) if differs else None
    return None if row["historic"] else Item(f"new {_document(row)}", "new", number, _NEW[row["kind"]])
