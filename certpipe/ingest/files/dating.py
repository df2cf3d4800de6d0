"""Reads the dates in a file's lines, and says what time each line speaks for."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from polars import col

from certpipe.ingest.files.columns import BadRow, mapped, quoted
from certpipe.ingest.files.reading import DATES, SLASHED, Reading
from certpipe.language import tr
from certpipe.model.claim import TEXT
from certpipe.model.dates import parse_date
from certpipe.model.document import Status
from certpipe.model.file_layout import DOUBTS, STATUS_DATES
from certpipe.model.record import NEVER, UNDATED, UNSURE

_SHORT_YEAR = re.compile(r"(\d\d?\.\d\d?\.|\d\d?[ -][^\W\d]+\.?[ -]|\d\d?\.[^\W\d]+\.)(\d\d)(?:\s.*)?")
_ANY_DATE = re.compile(r"\d{1,4}[./-]\d\d?[./-]\d{2,4}")
_EXCEL_DAY = re.compile(r"([3-7]\d{4})(?:[.,]\d+)?")
# What 1C, SAP, SQL and Excel write in place of a date.
_NO_DAY = re.compile(
    r"(?:31\W12\W[2-9]999|12/31/[2-9]999|[2-9]999-12-31|01\W01\W0001|0001-01-01|00\W01\W1900|[_\s]*\.[_\s]*\.[_\s]*)"
    r"(?:[T\s].*)?"
)
_EARLIEST = date(2000, 1, 1)
_NO_DOUBT = ["", "valid", "expired", "false", "0", "ложь", "нет"]
_ZONES_AHEAD = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class Dating:
    """What a file says of its own time. With neither, each row is as old as its own dates allow."""

    moment: datetime | None = None
    day: date | None = None  # with no hour: a line in force counts from its start, and any other from its end


@dataclass(frozen=True)
class Dater:
    reading: Reading
    dating: Dating
    loaded_at: datetime
    zone: ZoneInfo

    def dated(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Adds `at`, the time that each line speaks for, and any `doubt` that its dates or its writer cast on it."""
        given = [name for name in DATES if name in lines.columns]
        for name in given:
            lines = mapped(lines, [name], lambda text, name=name: {name: self._day(name, text)}, {name: TEXT})
        known = pl.max_horizontal(pl.lit(str(_EARLIEST)), *(name for name in given if name != "valid_until"))
        active = (col("status") == Status.ACTIVE).fill_null(False) if "status" in lines.columns else pl.lit(False)
        end = col("valid_until") if "valid_until" in given else pl.lit("")
        lapsed = ((end != "") & (end < str(self.loaded_at.date()))).fill_null(False)
        if said := self.dating.day or (self.dating.moment and self.dating.moment.date()):
            # A file is made after the day that it speaks for, and a line cannot be older than the end that it tells of.
            known = pl.when(~active & (known > str(said))).then(known).otherwise(pl.lit(""))
        lines = lines.with_columns(known=known, active=active, lapsed=lapsed, in_force=active & ~lapsed)
        lines = mapped(
            lines,
            ["as_of", "last_seen", "in_force", "known"],
            self._as_of,
            {"at": pl.Int64(), "doubt": TEXT},
        )
        if self.reading.layout.typed and "registered_on" in given:
            future = col("registered_on") > str((self.loaded_at + _ZONES_AHEAD).date())
            fault = pl.when(future).then(
                pl.format(tr("{name} {day} is in the future", name="registered_on", day="{}"), "registered_on")
            )
            lines = lines.with_columns(fault=pl.coalesce("fault", fault))
        if ends := [name for name in given if name in ("suspended_on", "terminated_on")]:
            revived = pl.max_horizontal(pl.lit(""), *(name for name in given if name in ("resumed_on", "extended_on")))
            begun = col(ends).is_between(revived, pl.lit(str(self.loaded_at.date())), "right")
            over = col("active") & pl.any_horizontal(begun)
            lines = lines.with_columns(doubt=pl.when(over).then(pl.lit(UNSURE)).otherwise("doubt"))
        if doubts := [name for name in DOUBTS if name in lines.columns]:
            # The store that wrote it knew more against the document than its status and its term say.
            against = (~col(n).str.to_lowercase().is_in(_NO_DOUBT) for n in doubts)
            unsure = (col("active") & pl.any_horizontal(against)) | pl.any_horizontal(col(doubts) == "ambiguous")
            lines = lines.with_columns(doubt=pl.when(unsure).then(pl.lit(UNSURE)).otherwise("doubt"))
        return lines

    def _day(self, name: str, text: str) -> str:
        """Repeated suspensions may make a list of dates, whose last one counts."""
        try:
            return max(_iso_day(part.strip(), self.zone, self.reading.month_first) for part in text.split(";"))
        except ValueError:
            if name in STATUS_DATES:
                return ""
            raise BadRow(tr("{name} {text} is not a date", name=name, text=quoted(text))) from None

    def _as_of(self, as_of: str, last_seen: str, in_force: bool, known: str) -> dict[str, Any]:
        own, day, moment = as_of or last_seen, self.dating.day, self.dating.moment
        if hour := re.search(r"[T ](\d\d?):(\d\d)(?::(\d\d))?[\d.]*(Z|[+-]\d\d:?\d\d)?$", own):
            day = date.fromisoformat(self._day("as_of", own[: hour.start()]) or str(_EARLIEST))
            try:
                clock = time.fromisoformat(f"{hour[1]:0>2}:{hour[2]}:{hour[3] or '00'}{hour[4] or 'Z'}")
            except ValueError:
                raise BadRow(tr("as_of {text} is not a time", text=quoted(own))) from None
            moment = datetime.combine(day, clock)
        elif stated := self._day("as_of", own):
            day, moment = date.fromisoformat(stated), None
        if day and day > (self.loaded_at + _ZONES_AHEAD).date():
            raise BadRow(tr("{name} {day} is in the future", name="as_of", day=day))
        if known and not own and (day or moment):
            day, moment = date.fromisoformat(known), None
        if not moment:
            clock = time(23, 59, 59) if day and not in_force else time.min
            moment = datetime.combine(day or date.fromisoformat(known), clock, UTC)
        return {
            "at": (moment - NEVER) // timedelta(microseconds=1),
            "doubt": "" if day or self.dating.moment else UNDATED,
        }


def _iso_day(text: str, zone: ZoneInfo, month_first: bool | None) -> str:
    if _NO_DAY.fullmatch(text):
        return ""
    if len(_ANY_DATE.findall(text)) > 1:
        raise ValueError("it is a period")
    text = re.sub(r"^(\d\d?),(\d\d?),(?=\d{4}$|\d\d$)", r"\1.\2.", text)  # the number pad's point is a comma
    text = re.sub(r"^(20\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", text)
    if slashed := SLASHED.fullmatch(text):
        day, month = (slashed[2], slashed[1]) if month_first else (slashed[1], slashed[2])
        if month_first is None and int(day) != int(month):
            raise ValueError("nothing tells the day from the month")
        text = f"{day}.{month}.{slashed[3]}"
    if short := _SHORT_YEAR.fullmatch(text):
        text = f"{short[1]}20{short[2]}"
    if serial := _EXCEL_DAY.fullmatch(text):
        return str(date(1899, 12, 30) + timedelta(days=int(serial[1])))
    return str(parse_date(text, zone) or "")
