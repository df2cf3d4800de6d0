"""Text from files and registries."""

import re
from collections.abc import Iterable
from unicodedata import normalize

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ASCII_START = re.compile(rb"(?:[\t\n\r -~]{4})*+")
# Excel's "CSV (MS-DOS)" is code page 866.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp866")


def encoding_of(data: bytes) -> str:
    """Of the encodings that people save Russian text in. A start in plain ASCII tells nothing, and is passed over."""
    import chardet

    sample = _ASCII_START.sub(b"", data, 1)
    return chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"] or "utf-8"


def decode_text(data: bytes) -> str:
    # Joined files carry a BOM at each seam, and DOS tools end a file with Ctrl-Z.
    return data.decode(encoding_of(data)).replace("\ufeff", "").rstrip("\x1a")


def folded(text: str) -> str:
    """Lower case, with single spaces in place of punctuation."""
    return re.sub(r"(?:[^\w№]|_)+", " ", normalize("NFC", text).lower().replace("ё", "е")).strip()


def counted(count: int, one: str, many: str = "") -> str:
    """For text that is only ever English. `many` is for a plural that is not just an s, or has a verb."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """Hides each secret, also where it stands without its scheme, as a token does without `Bearer`."""
    for secret in secrets:
        for form in filter(None, (secret, secret.rpartition(" ")[2])):
            text = text.replace(form, "***")
    return text


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub(lambda match: "" if match[0] == "\r" else "\ufffd", text)
