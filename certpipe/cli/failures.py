"""Which errors get a plain message instead of a traceback."""

from certpipe.model.errors import DISK_FULL, CertpipeError
from certpipe.model.text import printable


def explain(error: BaseException) -> str | None:
    """None for what can only be a bug."""
    link: BaseException | None = error
    while link is not None:
        if DISK_FULL.search(str(link)):
            return "The disk is full. Free some space where CERTPIPE_HOME is, and run again; what was stored is safe."
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    if isinstance(error, CertpipeError):
        return printable(str(error))
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    return None
