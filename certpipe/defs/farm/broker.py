"""The queues, one for each source, so that a worker takes only what it can reach."""

from urllib.parse import urlsplit

from redis import AuthenticationError, Redis, RedisError

from certpipe.model.errors import SettingsError, StoreError


def queue_name(source: str) -> str:
    return f"certpipe.{source}"


def require_broker(url: str) -> None:
    """Celery itself would go on trying in silence."""
    try:
        parts = urlsplit(url)
        address = f"{parts.hostname}:{parts.port or 6379}"
        if parts.scheme not in ("redis", "rediss") or not parts.hostname or "@" in url.partition(parts.netloc)[2]:
            raise ValueError
        int(parts.path.strip("/") or 0)
    except ValueError:
        raise SettingsError(
            "Write CERTPIPE_BROKER_URL as redis://:password@host:6379/0, with any @ : / ? # in the password "
            "percent-encoded."
        ) from None
    try:
        with Redis.from_url(url, socket_connect_timeout=10, socket_timeout=10) as server:
            server.ping()
    except AuthenticationError:
        raise StoreError(f"Redis at {address} refused the login. Check the password in CERTPIPE_BROKER_URL.") from None
    except RedisError:
        raise StoreError(f"Cannot use Redis at {address}. Start it, or correct CERTPIPE_BROKER_URL.") from None
