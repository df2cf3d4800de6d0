"""A document's term, where one cell has both of its ends."""

import re

_DAY = r"(?:\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d\d(?:\d\d)?|\d\d?\s[^\W\d]{3,9}\.?\s\d{4})"
_YEAR_SIGN = r"(?:\s*г(?:ода|\.)?)?"
_TERM = re.compile(
    rf"(?:(?:(?:с|c|от|from)\s*)?({_DAY}){_YEAR_SIGN}(?:\s*(?:[-–—/,]|\.\.+|…)\s*|\s+))?"
    rf"(?:(?:действует\s+)?(?:по|до|to|till|until)\s*)?({_DAY}|бессрочно|без срока){_YEAR_SIGN}(?:\s+включительно)?",
    re.IGNORECASE,
)


def term_in(text: str) -> tuple[str, str] | None:
    """The first day, or empty, and the last, as they are written: `31.03.2025 - 30.03.2030`, `до 30.03.2030`."""
    found = _TERM.fullmatch(text.strip())
    return (found[1] or "", found[2]) if found else None
