"""The way to PostgreSQL, with errors that name the setting and never its password."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import sqlalchemy
from sqlalchemy.exc import DBAPIError

from certpipe.model.errors import SettingsError, StoreError

_SCHEME = "postgresql+psycopg2"  # dagster-postgres works with no other driver, and SQLAlchemy's default is another
_SETUP_LOCK = int.from_bytes(b"certpipe")


def with_driver(url: str) -> str:
    try:
        parts = urlsplit(url)
        known = parts.scheme in ("postgres", "postgresql", _SCHEME)
        if not known or parts.port == 0 or parts.netloc.count("@") > 1 or "@" in parts.path + parts.fragment:
            raise ValueError
    except ValueError:
        raise SettingsError(
            "Write CERTPIPE_POSTGRES_URL as postgresql://user:password@host:5432/database, with any @ : / ? # in the "
            "password percent-encoded."
        ) from None
    return f"{_SCHEME}:{url.partition(':')[2]}"


@contextmanager
def locked(url: str) -> Iterator[None]:
    """One process at a time, over all machines."""
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args={"connect_timeout": 10})
    try:
        connection = engine.connect()
    except DBAPIError as error:
        reason = str(error.orig).strip().partition("\n")[0]
        raise StoreError(f"Cannot use PostgreSQL: {reason}. Start it, or correct CERTPIPE_POSTGRES_URL.") from None
    with connection:
        connection.execute(sqlalchemy.select(sqlalchemy.func.pg_advisory_xact_lock(_SETUP_LOCK)))
        yield
