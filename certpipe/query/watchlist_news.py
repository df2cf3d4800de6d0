"""What each watchlist has to be told."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from certpipe.language import tr, trc
from certpipe.store.engine.database import Database
from certpipe.store.facts import accredited
from certpipe.store.outbox import watchlists
from certpipe.store.outbox.watchlists import Item, Watchlist, with_parties

ENDS_WITHIN = timedelta(days=30)
_TOLD = {
    "status": tr("status changed from {old} to {new}"),
    "status_in_russia": tr("status in Russia changed from {old} to {new}"),
    "valid_until": tr("last day changed from {old} to {new}"),
    "number": tr("number changed from {old} to {new}"),
    "vanished": tr("the registry has stopped showing it"),
    "returned": tr("the registry shows it again, as {new}"),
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
    "ends soon": trc("topic", "ends soon"),
    "body": trc("topic", "body"),
}
Row = Mapping[str, Any]


def fresh_items(database: Database, lists: Collection[Watchlist], now: datetime) -> dict[str, list[Item]]:
    """By list, what the log has gained, and what time has brought about."""
    interests, told, cursors = _Interests(lists), watchlists.told(database), watchlists.cursors(database)
    cursors = {each.name: each.created_at for each in interests.lists.values()} | cursors  # damage may have taken one
    found: dict[str, dict[str, Item]] = defaultdict(dict)
    for name, item in _items(database, interests, cursors, now):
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
    changes = with_parties(database, watchlists.changes(database, since, prefixes, oldest))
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
        item_id = f"{change} {row['source']} {row['kind']} {row['source_id']} {row['shown_by'].isoformat()}"
        text = (
            tr("the only file that showed it is withdrawn") if row["gone"] and change == "vanished" else _TOLD[change]
        )
        text = tr("the registry has given it this number") if _is_first_number(row) else text
        return Item(
            item_id,
            change.replace("_", " "),
            number,
            text.format(old=row["old"] or tr("none"), new=row["new"] or tr("none")),
        )
    if (name, row["number_key"]) in interests.awaited:
        return Item(
            f"new {_document(row)} {row['new']}",
            "appeared",
            number,
            tr("has appeared, and is {status}", status=row["new"]),
        )
    if name in interests.of("keys", row["number_key"]):
        # A record that outranks the one that we held may say something else.
        ended = row["new"] != "active"
        return (
            Item(
                f"new {_document(row)} {row['new']}",
                "status",
                number,
                tr("its status is now {status}", status=row["new"]),
            )
            if ended
            else None
        )
    return None if row["historic"] else Item(f"new {_document(row)}", "new", number, _NEW[row["kind"]])
