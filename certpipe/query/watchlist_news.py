"""What each watchlist has to be told."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import chain, count
from typing import Any

from certpipe.clean.number import match_key
from certpipe.language import tr, trc
from certpipe.model.document import Status
from certpipe.store.engine.database import Database
from certpipe.store.facts import accredited
from certpipe.store.outbox import watchlists
from certpipe.store.outbox.watchlists import Item, Watchlist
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


def fresh_items(database: Database, lists: Collection[Watchlist], now: datetime) -> dict[str, list[Item]]:
    """By list, what the log has gained, and what time has brought about."""
    interests, told, cursors = _Interests(lists), watchlists.told(database), watchlists.cursors(database)
    cursors = {each.name: each.created_at for each in interests.lists.values()} | cursors  # damage may have taken one
    found: dict[str, dict[str, Item]] = defaultdict(dict)
    logged = list(_items(database, interests, cursors, now))
    for name, item in chain(logged, _learnt(database, lists, logged), _doubts(database, lists, told)):
        if (name, item.item_id) not in told:
            found[name].setdefault(item.item_id, item)
    return {name: list(items.values()) for name, items in found.items()}


class _Interests:
    def __init__(self, lists: Collection[Watchlist]) -> None:
        self.lists = {each.name: each for each in lists}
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
    since = min(cursors[name] for name in interests.lists)
    oldest = min(each.created_at for each in interests.lists.values())
    changes = watchlists.changes(database, since, oldest)
    numbered = {(row["source"], row["kind"], row["source_id"]) for row in changes if _is_first_number(row)}
    for row in changes:
        names = interests.in_document(row)
        if row["change"] == "new" and (row["source"], row["kind"], row["source_id"]) in numbered:
            names -= interests.of("keys", row["number_key"])  # it was not this number that appeared then
        for name in names:
            owed = row["logged_at"] >= cursors[name] or row["noticed_at"] > interests.lists[name].created_at
            if owed and (item := _of_change(interests, name, row)):
                yield name, item
    for row in watchlists.ending(database, now.date(), now.date() + ENDS_WITHIN):
        item = Item(
            f"ends {_document(row, row['first_number'])} {row['valid_until']}",
            "ends soon",
            row["number"],
            tr("ends on {day}", day=row["valid_until"]),
        )
        yield from ((name, item) for name in interests.in_document(row))
    bodies = {key: found for (_, key), found in accredited.troubled(database).items() if found[1] > oldest}
    hit = [(key, interests.of("bodies", key[-4:])) for key in bodies]
    for row in watchlists.issued_by(database, list(bodies)) if bodies else ():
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


def unstated(database: Database, keys: Collection[str]) -> set[str]:
    """Those whose documents are held with no known status."""
    matches = by_number_keys(database, in_doubt(database, keys, ["not in force"]))
    return {match.number_key for match in matches if match.status == Status.UNKNOWN}.intersection(keys)


def _learnt(
    database: Database, lists: Collection[Watchlist], logged: Collection[tuple[str, Item]]
) -> Iterator[tuple[str, Item]]:
    """A first status is no change, so the log lacks it. It is still the first answer that the list has had."""
    heard = {(name, item.subject) for name, item in logged if item.topic in ("status", "appeared")}
    for each in lists:
        waiting = set(each.unstated)
        for match in by_number_keys(database, waiting):
            known = match.number_key in waiting and match.status != Status.UNKNOWN
            if known and (each.name, match.number) not in heard:
                yield each.name, _status_now(match._asdict(), match.number, match.status)


def _status_now(row: Row, number: str, status: str) -> Item:
    return Item(f"new {_document(row)} {status}", "status", number, tr("its status is now {status}", status=status))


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


def _entry(row: Row) -> str:
    return f"{row['change']} {row['source']} {row['kind']} {row['source_id']} {row['shown_by'].isoformat()}"


def _document(row: Row, former_number: str = "") -> str:
    """The same for all records of one document."""
    return f"{row['kind']} {match_key(former_number) or row['number_key'] or row['source_id']}"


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
        item = _status_now(row, number, status := row["new"])
        if (name, row["number_key"]) in interests.awaited:
            return item._replace(topic="appeared", text=tr("has appeared, and is {status}", status=status))
        return item if status != "active" else None
    first = _document(row, row["logged_number"])  # it may have been renumbered since
    return None if row["historic"] else Item(f"new {first}", "new", number, _NEW[row["kind"]])
