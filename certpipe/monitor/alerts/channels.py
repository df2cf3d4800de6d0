"""Delivery through apprise, and the heartbeat. A channel's URL holds its credential, and is never shown."""

import copy
import hashlib
import logging
import os
import re
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from http.client import HTTPException
from typing import Any
from urllib.request import urlopen

import apprise

from certpipe.model.errors import SettingsError
from certpipe.model.message import Message
from certpipe.monitor.alerts.fitting import fit
from certpipe.settings import Settings
from certpipe.store.engine.database import Database
from certpipe.store.outbox import incidents

RETRY_FOR = timedelta(days=3)
SEND_SECONDS = 10
HANG_SECONDS = 3  # a refusal comes sooner than this, and a timeout later
_NO_LIMIT = apprise.NotifyBase.body_maxlen  # what apprise says of e-mail and webhooks
_LONGEST = 500_000  # characters, well within what a mail server takes

logging.getLogger("apprise").disabled = True  # its messages can quote a URL


class Channel:
    def __init__(self, position: int, url: str, proxy: str) -> None:
        self.name = f"channel {position} ({url.partition('://')[0] if '://' in url else 'no scheme'})"
        self.key = hashlib.sha256(url.encode()).hexdigest()[:16]
        self._proxy = proxy
        asset = apprise.AppriseAsset(app_id="certpipe", async_mode=False, service_timeout=SEND_SECONDS)
        service = apprise.Apprise.instantiate(url, asset=asset)
        self.is_valid = service is not None
        limit = service.body_maxlen if service else _NO_LIMIT
        self._longest = _LONGEST if limit == _NO_LIMIT else limit
        self._recipients = {
            self.key + suffix: apprise.Apprise(each, asset) for suffix, each in _by_recipient(service).items()
        }

    def send(self, message: Message) -> bool:
        pieces = fit(message, self._longest)
        with _through(self._proxy):
            return all([all(_notify(to, piece) for piece in pieces) for to in self._recipients.values()])  # noqa: C419

    def _catch_up(self, database: Database, pending: list[Message], now: datetime) -> bool:
        """Sends what this channel has not had, oldest first. Returns whether the channel works."""
        failed, hung = [], False
        while pending:
            # After a hang only the newest is tried, in case the fault lay with the message.
            message = pending.pop(-1 if hung else 0)
            started = time.monotonic()
            if self._deliver(database, message, now):
                hung = False
                continue
            failed.append(message)
            if hung:
                break
            hung = time.monotonic() - started > HANG_SECONDS
        # A channel that has taken anything since is refusing those messages alone.
        return not failed or incidents.took_any_since(database, self.key, failed[-1].created_at)

    def _deliver(self, database: Database, message: Message, now: datetime) -> bool:
        """Each piece is recorded for each recipient, so that a retry repeats none."""
        pieces = fit(message, self._longest)

        def deliver_to(key: str, recipient: apprise.Apprise) -> bool:
            sent = incidents.delivered_among(database, key, [piece.id for piece in pieces])
            for piece in (piece for piece in pieces if piece.id not in sent):
                if not _notify(recipient, piece):
                    return False
                incidents.delivered(database, piece.id, key, now)
            return True

        done = [deliver_to(key, recipient) for key, recipient in self._recipients.items()]
        if all(done) and (pieces[1:] or done[1:]):
            incidents.delivered(database, message.id, self.key, now)
        return all(done)


def _by_recipient(service: Any) -> dict[str, Any]:
    """One URL can name several chats or addresses, and apprise gives one result for them all."""
    targets = getattr(service, "targets", None)
    if not isinstance(targets, list) or len(targets) < 2 or len(service) < 2:  # with a length of 1 they go as one
        return {"": service}
    found = {}
    for place, target in enumerate(targets):
        found[f"/{place}"] = copy.copy(service)
        found[f"/{place}"].targets = [target]
    return found


def _notify(recipient: apprise.Apprise, piece: Message) -> bool:
    """apprise reports a failure by its result, and raises nothing."""
    return bool(
        recipient.notify(
            title=piece.title,
            body=piece.body,
            notify_type=apprise.NotifyType(piece.level),
            body_format=apprise.NotifyFormat.TEXT,  # so that it is escaped for a channel that speaks HTML
        )
    )


def channels(settings: Settings) -> list[Channel]:
    urls = settings.alert_urls.get_secret_value() if settings.alert_urls else ""
    proxy = settings.alert_proxy.get_secret_value() if settings.alert_proxy else ""
    parts = filter(None, re.split(r"\s+|[,;](?=\s|\w+://|$)", urls))
    return [Channel(position, url, proxy) for position, url in enumerate(parts, 1)]


def require_valid(found: list[Channel]) -> None:
    if invalid := [channel.name for channel in found if not channel.is_valid]:
        raise SettingsError(
            f"CERTPIPE_ALERT_URLS: {', '.join(invalid)} is not an apprise URL. A webhook is json://host/path or "
            "jsons://host/path, and e-mail is mailto://user:password@host?to=address."
        )


def deliver(database: Database, settings: Settings, now: datetime) -> list[str]:
    """Sends the outbox to all channels at once, and returns those that failed. What is left is tried next time."""
    owed = {each: incidents.undelivered(database, each.key, now - RETRY_FOR) for each in channels(settings)}
    return deliver_each(database, owed, now)


def deliver_each(database: Database, owed: Mapping[Channel, list[Message]], now: datetime) -> list[str]:
    found = list(owed)
    if not found:
        return []
    with _through(found[0]._proxy), ThreadPoolExecutor(len(found)) as senders:
        working = list(senders.map(lambda channel: channel._catch_up(database, owed[channel], now), found))
    return [channel.name for channel, works in zip(found, working, strict=True) if not works]


def beat(settings: Settings) -> bool:
    """Tells the outside monitor that the watch is running. False if it did not answer."""
    url = settings.heartbeat_url.get_secret_value() if settings.heartbeat_url else ""
    if not url:
        return True
    try:
        if url.startswith(("http://", "https://")):
            urlopen(url, timeout=10).close()
            return True
    except (OSError, ValueError, HTTPException):
        pass
    return False


@contextmanager
def _through(proxy: str) -> Iterator[None]:
    """apprise takes a proxy only from the environment."""
    names = ("http_proxy", "https_proxy") if proxy else ()
    before = {name: os.environ.get(name) for name in names}
    os.environ.update(dict.fromkeys(names, proxy))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
