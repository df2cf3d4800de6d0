"""Failures that an operator can act on. Their text is shown as it is, with no traceback."""

import re
from enum import StrEnum

from certpipe.language import tr

# A full disk reaches us through ClickHouse, SQLite or the system, each in its own words.
DISK_FULL = re.compile(
    r"No space left|disk is full|disk I/O error|File too large|[Qq]uota exceeded|NOT_ENOUGH_SPACE|Cannot reserve"
)


class CertpipeError(Exception):
    """Says what went wrong and what to do about it."""


class UsageError(CertpipeError):
    """The command was given wrong arguments."""


class SettingsError(CertpipeError):
    """A setting, or a file that one names, is missing or wrong."""


class StoreError(CertpipeError):
    """The store cannot be reached, or refused a statement."""


class Unreadable(CertpipeError):
    """The parser cannot read an archived reply. The text names fields, never their values."""


class Junk(CertpipeError):
    """The reply is readable, and is no real document."""


class Cause(StrEnum):
    """Why a registry could not be read."""

    ALL_BANNED = "all banned"
    GEO_BLOCK = "geo-block"
    THROTTLED = "throttled"
    UNREACHABLE = "unreachable"
    TLS = "TLS failed"
    TOKEN_REJECTED = "token rejected"
    FORMAT_CHANGED = "format changed"
    URL_CHANGED = "URL changed"
    LIST_CLOSED = "list closed"
    SILENT = "silent"
    SWITCHED_OFF = "switched off"

    def advice(self, source: str) -> str:
        return _ADVICE[self].format(source=source, prefix=f"CERTPIPE_{source.upper()}__")


CARDS_ALONE_FAIL = tr("Other requests were answered, so this is probably the registry's fault.")
_ADVICE = {
    Cause.ALL_BANNED: tr("Add working proxies to the list in CERTPIPE_PROXIES, and lower {prefix}RATE."),
    Cause.GEO_BLOCK: tr("Add proxies inside the registry's country to the list in CERTPIPE_PROXIES."),
    Cause.THROTTLED: tr("Lower {prefix}RATE, and collect again later."),
    Cause.UNREACHABLE: tr("Check {prefix}BASE_URL, the network and `certpipe proxies`, then collect again."),
    Cause.TLS: tr("If the registry uses a national certificate authority, name its PEM file in {prefix}CA_FILE."),
    Cause.TOKEN_REJECTED: tr("Give a current token or password in the {prefix} settings, then collect again."),
    Cause.FORMAT_CHANGED: tr("Run `certpipe doctor {source}` to see which assumption no longer holds."),
    Cause.URL_CHANGED: tr("Find the registry's new address, and set {prefix}BASE_URL."),
    Cause.LIST_CLOSED: tr("Check whether the register is still public, with `certpipe doctor {source}`."),
    Cause.SILENT: tr("Open the registry in a browser; if it shows documents, run `certpipe doctor {source}`."),
    Cause.SWITCHED_OFF: tr("`certpipe sources enable {source}` goes on from here."),
}


class RegistryError(CertpipeError):
    """A registry could not be read. It never means "not found" or "end of list"."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")
        self.cause = cause
        self.detail = detail


class RequestFailed(RegistryError):
    """One request used up its attempts. Other requests may still work."""

    def __init__(self, cause: Cause, detail: str, partial: bytes = b"") -> None:
        super().__init__(cause, detail)
        self.partial = partial


class SourcePaused(RegistryError):
    """No request can work now, so none is made for the rest of the run."""
