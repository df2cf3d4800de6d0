"""The body inside a number: `010.02` in `ЕАЭС BY/112 02.01. ТР018 010.02 00276`."""

import re

from certpipe.model.errors import UsageError

_CODE = r"[0-9]{3}(?:\.[0-9]{2})?"
_BEFORE_THE_SERIAL = re.compile(rf" ({_CODE}) [0-9]{{4,}}")


def body_of(number: str) -> str:
    """Empty unless the code stands between spaces. Such a record belongs to no body's partition."""
    found = _BEFORE_THE_SERIAL.search(number)
    return found[1] if found else ""


def search_text(body: str) -> str:
    """Without spaces 018 would match each number that cites ТР018. A longer code also finds numbers spaced amiss."""
    return body if "." in body else f" {body} "


def typed_body(typed: str) -> str:
    """Takes the code, the body's accreditation number, or the number of one of its documents."""
    words = " ".join(typed.split())
    if found := re.fullmatch(rf"(?:(?:BY|ВУ)[/ ]?112 )?({_CODE})", words.upper()):
        return found[1]
    if body := body_of(words):
        return body
    raise UsageError(f"{typed!r} is no Belarusian body. Give the group before a number's serial, as 010.02 or 018.")
