"""Collects the EAEU registries of conformity documents into ClickHouse."""

import sys
from typing import TYPE_CHECKING

from certpipe.released.finder import OldPaths

if TYPE_CHECKING:
    from certpipe.api import Connection

sys.meta_path.insert(0, OldPaths())


def connect() -> "Connection":
    """Opens the store that the `CERTPIPE_` settings name."""
    from certpipe.api import Connection
    from certpipe.settings import Settings

    return Connection(Settings.load())
