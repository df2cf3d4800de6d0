"""Which errors get a plain message instead of a traceback."""

import re

from certpipe.model.errors import CertpipeError
from certpipe.model.text import printable

# A full disk reaches us through ClickHouse, SQLite or the system, each in its own words.
_DISK_FULL = re.compile(r"No space left|disk is full|disk I/O error|File too large|[Qq]uota exceeded|NOT_ENOUGH_SPACE")


def explain(error: BaseException) -> str | None:
    """None for what can only be a bug."""
    link: BaseException | None = error
    while link is not None:
        if _DISK_FULL.search(str(link)):
            return "The disk is full. Free some space where CERTPIPE_HOME is, and run again; what was stored is safe."
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    if isinstance(error, CertpipeError):
        return printable(str(error))
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    return None
