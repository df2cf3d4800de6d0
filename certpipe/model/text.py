"""Text from files and registries."""

import codecs
import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Excel's "CSV (MS-DOS)" is code page 866. Each of these is a letter in one code page, and rare in the other.
_DOS_LETTERS = re.compile(rb"[\x80-\x83\x86-\x90\xa1-\xa6\xaa\xac\xaf]")
_WINDOWS_LETTERS = re.compile(rb"[\xc0-\xdf\xf2-\xfb]")


def decode_text(data: bytes) -> str:
    """Decodes a file as people save it: UTF-8, UTF-16 or UTF-32, with or without a BOM, or else Windows-1251 or 866."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif (zeros := data[:4096].count(0)) * 20 > len(data[:4096]):
        encoding = "utf-16-le" if data[1:4096:2].count(0) * 2 > zeros else "utf-16-be"
    else:
        encoding = "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise
        text = data.decode(
            "cp866" if len(_DOS_LETTERS.findall(data)) > len(_WINDOWS_LETTERS.findall(data)) else "cp1251"
        )
    # Joined files carry a BOM at each seam, and DOS tools end a file with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip("\x1a")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """Hides each secret, also where it stands without its scheme, as a token does without `Bearer`."""
    for secret in secrets:
        for form in filter(None, (secret, secret.rpartition(" ")[2])):
            text = text.replace(form, "***")
    return text


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub(lambda match: "" if match[0] == "\r" else "\ufffd", text)
