"""Finds a sheet's layout, and turns each of its lines into an observation or into a reason for the quarantine."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple, Self
from unicodedata import normalize
from zoneinfo import ZoneInfo

import orjson

from certpipe.clean.identity_papers import Subject, may_hold_papers, without_papers
from certpipe.clean.number import find_numbers, match_key, parse_number
from certpipe.clean.status_words import status_named
from certpipe.clean.typed_number import without_label
from certpipe.ingest.files.rows import whole
from certpipe.model.dates import parse_date
from certpipe.model.document import Kind, Status
from certpipe.model.file_layout import STATUS_DATES, FileLayout, heading_key
from certpipe.model.record import BY_NUMBER, UNDATED, Depth, Origin, Raw, Via
from certpipe.model.source import Source
from certpipe.model.text import folded
from certpipe.sources import SOURCES
from certpipe.tabular.stream import Line
from certpipe.tabular.table import TableError

TOP = 50  # lines in which the headings are looked for
_SAMPLE = 2000  # lines from which the order of day and month is learned
_DATES = ("registered_on", "valid_until", "status_changed_on", *STATUS_DATES)
_SLASHED = re.compile(r"(\d\d?)/(\d\d?)/(\d\d(?:\d\d)?)(?:\s.*)?")
_SHORT_YEAR = re.compile(r"(\d\d?\.\d\d?\.|\d\d?[ -][^\W\d]+\.?[ -])(\d\d)(?:\s.*)?")
_ANY_DATE = re.compile(r"\d{1,4}[./-]\d\d?[./-]\d{2,4}")
_DATED = re.compile(r"(?:[\s,(]+(?:(?:от|с|до|по)\s*)?\d\d?\.\d\d\.\d{2,4}(?:\s*г\w*\.?)?\)?){1,2}$", re.IGNORECASE)
_DRESSED = re.compile(r"^(?:серт|декл|номер|[сд]с\b|cert|decl)|\d\.\d\d\.\d", re.IGNORECASE)
_EXCEL_DAY = re.compile(r"([3-7]\d{4})(?:[.,]\d+)?")
_EARLIEST = date(2000, 1, 1)
_KINDS = {"деклар": Kind.DECLARATION, "сертиф": Kind.CERTIFICATE, "акт": Kind.IDENTIFICATION_ACT}
_KINDS |= {kind.value: kind for kind in Kind}
_NULLS = ("\\N", "NULL", "null", "None", "NaN", "nan", "NaT", "<NA>")


class BadRow(Exception):
    pass


class Observed(NamedTuple):
    source: type[Source]
    kind: Kind
    raw: Raw


@dataclass(frozen=True, kw_only=True)
class Dating:
    """What a file says of its own time. With neither, each row is as old as its own dates allow."""

    moment: datetime | None = None
    day: date | None = None  # the hour is not known, so `active` counts from its start, and the rest from its end


@dataclass
class Reading:
    layout: FileLayout
    headings: Sequence[str]
    places: Mapping[str, int]
    lines: Iterator[Line]
    month_first: bool | None = None

    @classmethod
    def of(cls, top: Sequence[Line], rest: Iterator[Line], layouts: Sequence[FileLayout], name: str) -> Self | None:
        """None unless the sheet has one of the layouts."""
        for at, line in enumerate(top):
            for layout in layouts:
                headless = not at and len(line.cells) == len(layout.headless) and line.cells[0].strip().isdecimal()
                headings = layout.headless if headless else line.cells
                if found := layout.places(headings):
                    _require_distinct(found, headings, name)
                    sample = [*top[at + (not headless) :], *islice(rest, _SAMPLE)]
                    places = {column: first for column, (first, *_) in found.items()}
                    return cls(layout, headings, places, chain(sample, rest), _month_first(sample, places, name))
        return None

    def is_row(self, line: Line) -> bool:
        """Joined files repeat their headings."""
        return bool(line.fault or (line.cells != self.headings and any(map(str.strip, line.cells))))

    def adopts(self, line: Line) -> bool:
        """Joined files may have their columns in different orders."""
        found = self.layout.places(line.cells)
        if found:
            self.headings, self.places = line.cells, {column: first for column, (first, *_) in found.items()}
        return bool(found)

    def observed(self, line: Line, file_id: str, loaded_at: datetime, dating: Dating) -> Observed:
        """Raises `BadRow`."""
        values = self._values(line)
        source = _source(values.pop("source", "") or self.layout.source)
        typed = self.layout.origin is Origin.IMPORT and not self.layout.guarded  # by people, and not by a registry
        number = values["number"] = _bare(values.get("number", "")) if typed else values.get("number", "")
        kind = self._kind(source, values.pop("kind", ""), number)
        source_id = _id(source, values.pop("source_id", ""), number)
        if word := values.pop("status", ""):
            values["status"], values["status_raw"] = self._status(source, word), word
        for name in _DATES:
            if name in values:
                values[name] = self._day(name, values[name], source.zone)
        if typed and values.get("registered_on", "") > str((loaded_at + timedelta(days=1)).date()):
            raise BadRow(f"registered_on {values['registered_on']} is in the future")
        as_of, doubt = self._as_of(values, source, dating)
        if values.pop("verdict", "") == "ambiguous":
            doubt = "it was ambiguous when it was exported"
        registered = values.get("registered_on") if not source_id.startswith(BY_NUMBER) else ""
        try:
            row = orjson.dumps({name: value for name, value in values.items() if value})
        except orjson.JSONEncodeError:
            raise BadRow("it is in another encoding than the rest of the file") from None
        raw = Raw(
            source_id=source_id,
            partition_key=source.partitioning.key_for(date.fromisoformat(registered) if registered else None),
            fetched_at=loaded_at + timedelta(microseconds=line.number),
            fingerprint=0,
            handle=file_id,
            row=row,
            card=b"",
            origin=self.layout.origin,
            depth=Depth.ROW,
            via=Via.FILE,
            speaks_for=min(as_of, loaded_at),
            doubt=doubt,
        )
        return Observed(source, kind, raw)

    def _values(self, line: Line) -> dict[str, str]:
        cells, width = line.cells, len(self.headings)
        if line.fault:
            raise BadRow(line.fault)
        if len(cells) != width and (any(cells[width:]) or any(self.headings[len(cells) :])):
            raise BadRow(f"it has {len(cells)} cells, and the headings have {width}")
        texts = ((name, normalize("NFC", cells[at]).replace("\xa0", " ").strip()) for name, at in self.places.items())
        values = {name: text for name, text in texts if text and text not in _NULLS}
        if self.layout.guarded:
            values = {name: re.sub(r"^'(?=\s*[-=+@])", "", text) for name, text in values.items()}
            for name in values.keys() & {"kind", "status", "verdict", "production"}:
                values[name] = self.layout.words.get(values[name], values[name])
        return values

    def _kind(self, source: type[Source], word: str, number: str) -> Kind:
        if word:
            kind = next((kind for start, kind in _KINDS.items() if word.lower().startswith(start)), None)
        else:
            kind = self.layout.kind or (read.kind if (read := parse_number(number)) else None)
        if kind is None or kind not in source.kinds:
            raise BadRow(f"{source.name} has no kind {_quoted(word)}" if word else "its number does not tell its kind")
        return kind

    def _status(self, source: type[Source], word: str) -> Status:
        return self.layout.statuses.get(folded(word)) or source.status_coded(whole(word)) or status_named(word)

    def _day(self, name: str, text: str, zone: ZoneInfo) -> str:
        """Repeated suspensions may make a list of dates, whose last one counts."""
        try:
            return max(_iso_day(part.strip(), zone, self.month_first) for part in text.split(";"))
        except ValueError:
            if name in STATUS_DATES:
                return ""
            raise BadRow(f"{name} {_quoted(text)} is not a date") from None

    def _as_of(self, values: dict[str, str], source: type[Source], dating: Dating) -> tuple[datetime, str]:
        own = [text for name in ("as_of", "last_seen") if (text := values.pop(name, ""))]
        day = dating.day
        if own and (hour := re.search(r"[T ](\d\d?):(\d\d)(?::(\d\d))?[\d.]*(Z|[+-]\d\d:?\d\d)?$", own[0])):
            day = date.fromisoformat(self._day("as_of", own[0][: hour.start()], source.zone) or str(_EARLIEST))
            try:
                clock = time.fromisoformat(f"{hour[1]:0>2}:{hour[2]}:{hour[3] or '00'}{hour[4] or 'Z'}")
            except ValueError:
                raise BadRow(f"as_of {_quoted(own[0])} is not a time") from None
            return datetime.combine(day, clock).astimezone(UTC), ""
        if own and (stated := self._day("as_of", own[0], source.zone)):
            day = date.fromisoformat(stated)
        elif dating.moment:
            return dating.moment, ""
        if day:
            return datetime.combine(
                day, time.min if values.get("status") == Status.ACTIVE else time(23, 59, 59), UTC
            ), ""
        known = (values.get(name, "") for name in _DATES if name != "valid_until")
        return datetime.combine(date.fromisoformat(max(*known, str(_EARLIEST))), time.min, UTC), UNDATED


def _quoted(cell: str) -> str:
    """A line that has shifted can put anything in a cell. Only a word or a date is sure to be no name and no paper."""
    harmless = len(cell) <= 20 and len(cell.split()) == 1 and not re.search(r"\d{6}|(\d\D*){9}", cell)
    return repr(cell) if harmless else f"({len(cell)} characters, not shown)"


def _source(name: str) -> type[Source]:
    for source in SOURCES:
        if source.name == name.lower():
            return source
    raise BadRow(f"there is no source {_quoted(name)}")


def _bare(cell: str) -> str:
    """Without a label or dates, which would make it another number."""
    if not _DRESSED.search(cell):
        return cell
    bare = _DATED.sub("", without_label(cell))
    return bare if (read := parse_number(bare)) and read.text == bare else cell


def _id(source: type[Source], text: str, number: str) -> str:
    key = match_key(number)
    if number and (not key or (may_hold_papers(number) and without_papers(number, Subject.PARTY) != number)):
        raise BadRow(f"{_quoted(number)} is no document number")
    if not text or text.startswith(BY_NUMBER):
        if not key:
            raise BadRow("it has no number")
        if len(number) > 30 and len(find_numbers(number)) > 1:
            raise BadRow("it has several numbers; give each a row")
        return BY_NUMBER + key
    source_id = whole(re.sub(r"\s", "", text))
    if not re.fullmatch(source.id_pattern, source_id):
        raise BadRow(f"{_quoted(text)} is no id of the registry; a spreadsheet may have rounded it")
    return source_id


@lru_cache(16384)
def _iso_day(text: str, zone: ZoneInfo, month_first: bool | None) -> str:
    if len(_ANY_DATE.findall(text)) > 1:
        raise ValueError("it is a period")
    if slashed := _SLASHED.fullmatch(text):
        day, month = (slashed[2], slashed[1]) if month_first else (slashed[1], slashed[2])
        if month_first is None and int(day) != int(month):
            raise ValueError("nothing tells the day from the month")
        text = f"{day}.{month}.{slashed[3]}"
    if short := _SHORT_YEAR.fullmatch(text):
        text = f"{short[1]}20{short[2]}"
    if serial := _EXCEL_DAY.fullmatch(text):
        return str(date(1899, 12, 30) + timedelta(days=int(serial[1])))
    return str(parse_date(text, zone) or "")


def _month_first(sample: Sequence[Line], places: Mapping[str, int], name: str) -> bool | None:
    """For dates with slashes, which an American spreadsheet writes month first."""
    columns = [places[column] for column in (*_DATES, "as_of", "last_seen") if column in places]
    cells = (line.cells[at].strip() for line in sample for at in columns if at < len(line.cells))
    pairs = {(int(found[1]), int(found[2])) for found in map(_SLASHED.fullmatch, cells) if found}
    orders = {second > 12 for first, second in pairs if max(first, second) > 12}
    if len(orders) != 1 and any(first != second for first, second in pairs):
        raise TableError(
            f"{name} has dates with slashes, and nothing tells the day from the month. Save them as YYYY-MM-DD."
        )
    return orders.pop() if orders else None


def _require_distinct(found: Mapping[str, Sequence[int]], headings: Sequence[str], name: str) -> None:
    for first, *others in found.values():
        if any(heading_key(headings[at]) == heading_key(headings[first]) for at in set(others) - {first}):
            raise TableError(f"{name} has two columns that are headed {headings[first]!r}. Rename one of them.")
