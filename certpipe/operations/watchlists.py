"""Watchlists: keeping them, confirming their numbers, and sending their news."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from certpipe.clean.number import fold, in_cyrillic, match_key
from certpipe.collect.runtime import Runtime
from certpipe.ingest.russian_statuses import log_changes
from certpipe.language import joined, said, tr, trn
from certpipe.language.stored import recognised
from certpipe.market import lookup
from certpipe.model.document import Status
from certpipe.model.errors import UsageError
from certpipe.model.message import Message
from certpipe.model.operator import Author
from certpipe.model.source import Source
from certpipe.monitor.alerts import channels
from certpipe.operations import market
from certpipe.operations.checking import ask_registries
from certpipe.query.check.mentions import Mention, mentions_in
from certpipe.query.check.resolving import guessed_keys, resolve
from certpipe.query.filters import Filters
from certpipe.query.watchlist_news import TOPICS, fresh_items, unstated
from certpipe.settings import Settings
from certpipe.sources.kg.numbering import body_code
from certpipe.store.control import locks, switches
from certpipe.store.coverage import runs
from certpipe.store.engine.database import Database
from certpipe.store.facts import feed_log
from certpipe.store.outbox import incidents, watchlists
from certpipe.store.outbox.watchlists import Item, Watchlist
from certpipe.store.records import change_log

LONGEST_MESSAGE = 3500  # characters, which fit one message of Telegram
CONFIRM_EVERY = timedelta(hours=23)
_FEED, _PANEL = "watchlists", "panel served"
_CHANGING = "changing a watchlist"
_LINK = re.compile(r"\w\.[a-z]{2,}/")
_RUSSIAN_BODY = re.compile(r"(?:RU\W*(?:0001\W*)?\d\d|^\d\d|^)([^\W\d_]{2}\d\d)$")


@dataclass
class Sent:
    news: dict[str, list[Item]] = field(default_factory=dict)
    channels: int = 0
    failed: list[str] = field(default_factory=list)


def add(
    runtime: Runtime,
    name: str,
    mentions: Iterable[Mention] = (),
    tax_ids: Sequence[str] = (),
    bodies: Sequence[str] = (),
    hs_prefixes: Sequence[str] = (),
) -> Watchlist:
    """Makes the list, or adds to it. Its news begin now."""
    database, name = runtime.database, " ".join(name.split())
    if not re.fullmatch(r".{1,80}", name) or not name.isprintable() or not name.strip("./"):
        raise UsageError(tr("Give the list a name of at most 80 characters, which are not all dots or slashes."))
    since = change_log.settled_to(database, timedelta(0))
    found = resolve(database, {mention._replace(aside=False) for mention in mentions})
    found = {mention: meant for mention, meant in found.items() if mention.readable or meant.matches}
    if not (found or tax_ids or bodies or hs_prefixes):
        raise UsageError(tr("There is nothing to watch. Give a file of numbers, --tax-id, --body or --hs."))
    if wrong := [each for each in tax_ids if not re.fullmatch(r"\w{8,15}", each.replace(" ", ""), re.ASCII)]:
        raise UsageError(tr("'{text}' is not a tax id. Give its 8 to 15 digits.", text=wrong[0]))
    awaited = [
        key
        for m, meant in found.items()
        if not meant.matches
        for key in (*m.keys, *(key for key, _ in guessed_keys(m)))
    ]
    held = [match for meant in found.values() for match in meant.matches]
    additions = {
        "numbers": [meant.matches[0].number if len(meant.matches) == 1 else m.text for m, meant in found.items()],
        "keys": [match.number_key for match in held] + awaited,
        "awaited": awaited,
        "unstated": [match.number_key for match in held if match.status == Status.UNKNOWN],
        "tax_ids": [each.replace(" ", "") for each in tax_ids],
        "bodies": list(map(_body, bodies)),
        "hs_prefixes": [Filters.read({"hs": each or "?"}).hs for each in hs_prefixes],
    }
    with locks.exclusively(database, _CHANGING):
        return _extend(runtime, name, additions, since)


def _extend(runtime: Runtime, name: str, additions: Mapping[str, Sequence[str]], since: datetime) -> Watchlist:
    """Call it with the lock held. A new list is told what is logged after `since`."""
    if (before := watchlists.load(runtime.database).get(name)) is None:
        watchlists.advance(runtime.database, [name], since)
        before = Watchlist(name=name, created_at=runtime.clock())
    merged: dict[str, Any] = {what: sorted({*getattr(before, what), *more} - {""}) for what, more in additions.items()}
    watchlists.save(runtime.database, watchlist := replace(before, **merged))
    return watchlist


def _amend(database: Database, was: Watchlist, amended: Watchlist) -> None:
    """Stores only the difference, since somebody may have added to the list or removed it since it was read."""
    if changed := [what for what, values in asdict(amended).items() if values != getattr(was, what)]:
        with locks.exclusively(database, _CHANGING):
            if (held := watchlists.load(database).get(was.name)) and held.created_at == was.created_at:
                merged: dict[str, Any] = {
                    what: sorted({*getattr(held, what)}.difference(getattr(was, what)).union(getattr(amended, what)))
                    for what in changed
                }
                watchlists.save(database, replace(held, **merged))


def watch(runtime: Runtime, title: str, what: str, value: str) -> Watchlist:
    """One of the `companies`, `bodies` or `labs`, in a list of its own, unless one has it already."""
    database = runtime.database
    name = " ".join(filter(str.isprintable, title.split()))[:70].strip("./ ") or value[:70]
    with locks.exclusively(database, _CHANGING):
        if found := watching(database, what, value):
            return found
        taken = watchlists.load(database)
        name = next(each for each in (name, *(f"{name} ({n})" for n in range(2, len(taken) + 3))) if each not in taken)
        interest = {what: [_body(value) if what == "bodies" else value]}
        return _extend(runtime, name, interest, change_log.settled_to(database, timedelta(0)))


def watching(database: Database, what: str, value: str) -> Watchlist | None:
    kept = _body(value) if what == "bodies" else value
    return next((each for each in watchlists.load(database).values() if kept in getattr(each, what)), None)


def unread(mentions: Iterable[Mention]) -> list[str]:
    """What looks like a number, and is none of the registries that we copy."""
    return [mention.text for mention in mentions if not mention.readable and not mention.words]


def _body(typed: str) -> str:
    """As `body_code` has it. A Russian body goes by the four characters that all its numbers share."""
    text = typed.strip()
    if russian := _RUSSIAN_BODY.search(fold(text)):
        return in_cyrillic(russian[1])
    if not text:
        raise UsageError("--body needs a body's code, such as RA.RU.11АЯ46 or KG417/046.")
    return body_code(text) if "417" in text[:6] or re.fullmatch(r"\d{1,3}", text) else text


def find(database: Database, name: str) -> Watchlist | None:
    return watchlists.load(database).get(" ".join(name.split()))


def named(database: Database, name: str) -> Watchlist:
    if (found := find(database, name)) is None:
        raise UsageError(f"There is no watchlist {name!r}. `certpipe watchlist list` shows them.")
    return found


def remove(database: Database, name: str, change: Author) -> None:
    watchlist = named(database, name)
    switches.record(
        database,
        tr("watchlist {name}", name=watchlist.name),
        tr("removed, with {interests}", interests=interests(watchlist)),
        change,
    )
    with locks.exclusively(database, _CHANGING):
        watchlists.save(database, Watchlist(name=watchlist.name, created_at=watchlist.created_at, removed=True))


def interests(watchlist: Watchlist) -> str:
    named = {
        "numbers": tr("numbers"),
        "tax_ids": tr("tax ids"),
        "bodies": tr("bodies"),
        "hs_prefixes": tr("HS prefixes"),
        "companies": tr("companies"),
        "labs": tr("laboratories"),
    }
    return joined(
        (joined([words, len(each)], ": ") for what, words in named.items() if (each := getattr(watchlist, what))), ", "
    )


def note_panel_address(database: Database, address: str, now: datetime) -> None:
    """Messages are sent by other processes, which cannot know the port that the panel was given."""
    if address != _noted_address(database):
        feed_log.add(database, _FEED, _PANEL, now, address)


def _noted_address(database: Database) -> str:
    return next((each.subject for each in reversed(feed_log.entries(database, _FEED, _PANEL))), "")


def _panel_address(database: Database, settings: Settings) -> str:
    is_set = settings.panel_url != Settings.model_fields["panel_url"].default
    return ((not is_set and _noted_address(database)) or settings.panel_url).rstrip("/")


def run(runtime: Runtime) -> Sent:
    if not watchlists.load(runtime.database):
        return Sent()
    with locks.exclusively(runtime.database, "sending the watchlists' news"):
        return _run(runtime)


def _run(runtime: Runtime) -> Sent:
    """The news are stored, then the cursors move, and then each channel is sent what it has not had."""
    database, settings, now = runtime.database, runtime.settings, runtime.clock()
    lists, result = watchlists.load(database), Sent()
    if not lists:  # the last was removed while this waited
        return result
    targets = channels.channels(
        settings.model_copy(update={"alert_urls": settings.watchlist_urls or settings.alert_urls})
    )
    for channel in targets:
        if not incidents.delivered_among(database, channel.key, [_FEED]):
            incidents.delivered(database, _FEED, channel.key, now)  # from here on it is owed every message
    settled_to = change_log.settled_to(database)
    if any(each.companies or each.labs for each in lists.values()):
        market.refresh(runtime)  # the cursors must pass no change of a document that the tables lack
    lists = {name: _following(database, each) for name, each in lists.items()}
    log_changes(database, now)
    # Asked first, so that a status which is learnt meanwhile is told now or at the next run.
    still_unstated = unstated(database, {key for each in lists.values() for key in each.keys})
    result.news = fresh_items(database, lists.values(), now)
    for name, items in result.news.items():
        digest = hashlib.sha256(repr((name, lists[name].created_at, sorted(items))).encode()).hexdigest()[:24]
        watchlists.post(database, lists[name], f"watchlist {digest}", items, now)
    for each in lists.values():
        _amend(database, each, replace(each, unstated=sorted(still_unstated.intersection(each.keys))))
    watchlists.advance(database, lists, settled_to)
    panel = _panel_address(database, settings)
    owed = {
        each: [_message(panel, settings.headings, *m) for m in watchlists.undelivered(database, each.key)]
        for each in targets
    }
    result.channels, result.failed = len(targets), channels.deliver_each(database, owed, now)
    return result


def _following(database: Database, watchlist: Watchlist) -> Watchlist:
    """With the keys of the documents that its links have come to lead to, and of those that were renumbered.

    A number is followed to a file's line that lacks its series, and from there to the record that has one. A company
    that has turned out to be another, and a lab that is accredited anew, are followed too.
    """
    links = {
        mention
        for number in watchlist.numbers
        if _LINK.search(number)
        for mention in mentions_in(number)
        if mention.ids
    }
    loose = {key for key in watchlist.keys if ":" not in key} | set(watchlist.awaited)
    if loose:
        links |= {m for number in watchlist.numbers if match_key(number) in loose for m in mentions_in(number)}
    awaited = (
        {match.number_key for meant in resolve(database, links).values() for match in meant.matches} if links else set()
    )
    awaited -= {*watchlist.keys, ""}
    keys, numbers = {*watchlist.keys, *awaited}, set(watchlist.numbers)
    for old, new in watchlists.renumbered(database, watchlist.name):
        if match_key(old) in keys and match_key(new):
            keys.add(match_key(new))
            numbers = {new if match_key(number) == match_key(old) else number for number in numbers}
    followed = replace(
        watchlist,
        keys=sorted(keys),
        numbers=sorted(numbers),
        awaited=sorted({*watchlist.awaited, *awaited}),
        companies=[lookup.current_company(database, each) for each in watchlist.companies],
        labs=[lookup.current_code(database, "lab", each) for each in watchlist.labs],
    )
    _amend(database, watchlist, followed)
    return followed


def _message(panel: str, language: str, message_id: str, name: str, at: datetime, items: Sequence[Item]) -> Message:
    def line(item: Item) -> str:
        return f"{recognised(item.subject, language)}: {recognised(item.text, language)}"

    lines, link = list(map(line, items)), f"{panel}/watchlists/{quote(name, safe='')}"
    if len("\n".join(lines)) > LONGEST_MESSAGE:
        topics = Counter(item.topic for item in items).most_common()
        counts = joined((joined([TOPICS[topic], count], ": ") for topic, count in topics), ", ")
        urgent = sorted(items, key=lambda item: not item.topic.startswith(("status", "ambiguous", "body")))
        summary = tr("{counts}. The first of them:", counts=counts)
        lines = [said(summary, language), *(line(item)[:150] for item in urgent[:15])]
    title = trn(
        "certpipe watchlist {name}: {count} change", "certpipe watchlist {name}: {count} changes", len(items), name=name
    )
    body = "\n".join([*lines, link])
    return Message(id=message_id, created_at=at, level="info", title=said(title, language), body=body)


def confirmation_is_due(database: Database, source: type[Source], now: datetime) -> bool:
    made = [each.at for each in feed_log.entries(database, _FEED, source.name)]
    return not any(abs(now - at) < CONFIRM_EVERY for at in made) and any(
        each.numbers for each in watchlists.load(database).values()
    )


def confirm(runtime: Runtime, source: type[Source], most: int) -> int:
    """Asks the source about the watched numbers that it has not vouched for lately. Returns the requests made."""
    database, now = runtime.database, runtime.clock()
    if runtime.automatic and not confirmation_is_due(database, source, now):
        return 0
    numbers = {number for each in watchlists.load(database).values() for number in each.numbers}
    if not numbers:
        return 0
    fresh_since = now - timedelta(hours=1) if runtime.automatic else now
    ask_registries(runtime, {m for number in numbers for m in mentions_in(number)}, fresh_since, [source], most)
    feed_log.add(database, _FEED, source.name, now)
    last = runs.recent(database, source.name, "look_up", source.kinds[0], 1, runtime.clock())
    return sum(run.requests for run in last if run.ended_at >= now)


def every(database: Database) -> dict[str, Watchlist]:
    """By name."""
    return watchlists.load(database)


def news(database: Database, watchlist: Watchlist, limit: int, now: datetime) -> list[dict[str, Any]]:
    """Newest first. Those that the next run will tell have no `told_at` yet."""
    coming = fresh_items(database, [watchlist], now).get(watchlist.name, [])
    untold = [item._asdict() | {"told_at": None, "sent": False} for item in reversed(coming)]
    return [*untold, *watchlists.news(database, watchlist, limit)][:limit]
