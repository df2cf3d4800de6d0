"""Collects the EAEU registries of conformity documents into ClickHouse."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from certpipe.api import Connection


def connect() -> "Connection":
    """Opens the store that the `CERTPIPE_` settings name."""
    from certpipe.api import Connection
    from certpipe.settings import Settings

    return Connection(Settings.load())
