"""Dates in the forms that the registries write. A date that cannot be read is flagged, never guessed."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, tzinfo
from functools import lru_cache

from certpipe.language import tr

# ClickHouse's Date32 silently clamps anything outside this range.
EARLIEST = date(1900, 1, 1)
LATEST = date(2299, 12, 31)
UNREADABLE_END = "unreadable date in end date"  # a document with this warning and no end date is never valid
NO_TERM = tr("its table does not tell the last day")  # nor, by itself, is this

_BLANK = re.compile(r"[-—–_\s]*|00\.00\.0000|0000-00-00.*")
_NO_DATE = re.compile(rf"{_BLANK.pattern}|бессрочн\w*|без срока.*|не установлен\w*|мерзімсіз")
_YEAR_FIRST = re.compile(r"(\d{4})[-./](\d{1,2})[-./](\d{1,2})(?:[t\s].*)?")
_ZONED = re.compile(r".*t.*(z|[+-]\d\d:?\d\d)")
_DAY_FIRST = re.compile(r"(\d{1,2})[-./](\d{1,2})[-./](\d{4})(?:\s*г\w*\.?)?(?:,?\s+\d\d?:\d\d.*)?")
_NAMED_MONTH = re.compile(r"[«\"]?(\d{1,2})[»\"]?[\s.-]+([a-zа-я]+)[\s.-]+(\d{4})(?:\s*г\w*\.?)?")
_MONTHS = (
    *("янв", "фев", "мар", "апр", "май", "июн", "июл", "авг", "сен", "окт", "ноя", "дек"),
    *("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"),
)


def iso_day(value: str | int | None, zone: tzinfo) -> str | None:
    """For a row's facet; None if it cannot be read. The rows of a long list share these strings."""
    with suppress(ValueError):
        if day := parse_date(value, zone):
            return sys.intern(day.isoformat())
    return None


def parse_date(value: str | int | None, zone: tzinfo) -> date | None:
    """The registry's calendar day; None for "no date". Raises ValueError for anything else.

    An instant (milliseconds, or a timestamp with an offset) is moved to `zone` first: local midnight read as UTC
    would give the day before.
    """
    return None if value is None else _day_in(str(value).strip().lower(), zone)


@lru_cache(4096)  # the documents of a batch share most of their dates
def _day_in(text: str, zone: tzinfo) -> date | None:
    if _NO_DATE.fullmatch(text):
        return None
    try:
        day = _read(text, zone)
    except (OverflowError, OSError) as error:
        raise ValueError("out of range") from error
    if not EARLIEST <= day <= LATEST:
        raise ValueError("out of range")
    return day


def _read(text: str, zone: tzinfo) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        if _ZONED.fullmatch(text):
            return datetime.fromisoformat(text.upper()).astimezone(zone).date()
        return date(int(match[1]), int(match[2]), int(match[3]))
    if match := _DAY_FIRST.fullmatch(text):
        return date(int(match[3]), int(match[2]), int(match[1]))
    if match := _NAMED_MONTH.fullmatch(text):
        return date(int(match[3]), _MONTHS.index(match[2][:3].replace("мая", "май")) % 12 + 1, int(match[1]))
    if re.fullmatch(r"-?\d{11,15}", text):
        return datetime.fromtimestamp(int(text) / 1000, zone).date()
    raise ValueError("not a date")


class DateReader:
    """Reads one document's dates, and notes in `warnings` those that it had to leave empty."""

    def __init__(self, zone: tzinfo, warnings: list[str]) -> None:
        self._zone = zone
        self._warnings = warnings

    def __call__(self, name: str, value: str | int | None) -> date | None:
        try:
            return parse_date(value, self._zone)
        except ValueError:
            self._warnings.append(tr("unreadable date in {name}: '{text}'", name=name, text=str(value)[:40]))
            return None

    def end(self, value: str | int | None, unread: Mapping[str, object] | None = None) -> date | None:
        """The last day. A blank says that there is no end, unless a field that nobody reads holds a date."""
        for key, other in (unread or {}).items() if _BLANK.fullmatch(str(value or "")) else ():
            # An OGRN or a phone would pass for an instant in milliseconds, but hardly for a whole second.
            text = str(other)
            if (not text.isdigit() or (text.endswith("000") and len(text) == 13)) and iso_day(text, self._zone):
                self._warnings.append(tr("unreadable date in end date: it may now be called '{key}'", key=key[:40]))
        return self(tr("end date"), value)


def add_months(month: date, count: int) -> date:
    year, before = divmod(month.year * 12 + month.month - 1 + count, 12)
    return date(year, before + 1, 1)


def months_between(first: date, last: date) -> list[date]:
    """The first day of each, with both ends."""
    return [add_months(first, count) for count in range((last.year - first.year) * 12 + last.month - first.month + 1)]
