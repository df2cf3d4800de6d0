"""Delivery through apprise, and the heartbeat. A channel's URL holds its credential, and is never shown."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from http.client import HTTPException
from urllib.request import urlopen

import apprise

from certpipe.model.errors import SettingsError
from certpipe.settings import Settings
from certpipe.store import incidents
from certpipe.store.database import Database
from certpipe.store.incidents import Message

RETRY_FOR = timedelta(days=3)

logging.getLogger("apprise").disabled = True  # its messages can quote a URL


class Channel:
    def __init__(self, position: int, url: str, proxy: str) -> None:
        self.name = f"channel {position} ({url.partition('://')[0] if '://' in url else 'no scheme'})"
        self.key = hashlib.sha256(url.encode()).hexdigest()[:16]
        self._proxy = proxy
        self._target = apprise.Apprise(asset=apprise.AppriseAsset(app_id="certpipe", async_mode=False))
        self.is_valid = bool(self._target.add([url]))

    def send(self, message: Message) -> bool:
        """apprise reports a failure by its result, and raises nothing."""
        with _through(self._proxy):
            return bool(
                self._target.notify(
                    title=message.title,
                    body=message.body,
                    notify_type=apprise.NotifyType(message.level),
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
    """Sends the outbox to each channel, in order. Returns the channels that failed, which are tried again next time."""
    failed = []
    for channel in channels(settings):
        for message in incidents.undelivered(database, channel.key, now - RETRY_FOR):
            if not channel.send(message):
                failed.append(channel.name)
                break
            incidents.delivered(database, message.id, channel.key, now)
    return failed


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
