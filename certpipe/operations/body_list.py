"""A spreadsheet of bodies: read and checked whole, and only then applied."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.operator import Author
from certpipe.model.partition import Body
from certpipe.model.probing import Place, ProbedSource
from certpipe.model.source import Source
from certpipe.model.text import counted, printable
from certpipe.operations import bodies
from certpipe.sources import SOURCES
from certpipe.store.control import switches
from certpipe.store.coverage import bodies as known_bodies
from certpipe.store.engine.database import Database
from certpipe.tabular import Table, read_tables

T = TypeVar("T")

# Matched against a heading without its case, spaces and punctuation.
_HEADINGS = {
    "country": "country|source|registry|страна|источник|реестр",
    "code": "(body)?code|body|код(органа|ос)?|номер(органа|аттестата)|аттестат(аккредитации)?",
    "name": "(body)?name|title|(наименование|название)(органа|ос)?|орган(посертификации)?",
    "kind": "kind|(document)?type|(вид|тип)(документа|документов)?",
    "active": "(is)?active|enabled|on|актив(ен|ный|на|ность)|включен|действует",
    "number": "(start|starting|first|next|last|document)?(number|serial)|start"
    "|(начальный|стартовый|первый|следующий|последний|регистрационный)?номер(документа)?",
    "look_ahead": "lookahead|window|окно|глубина(поиска)?|запас",
    "mode": "mode|режим",
}
_SWITCH = {
    r"yes|y|true|on|1(\.0)?|\+|x|active|да|истина|вкл\.?": True,
    r"no|n|false|off|0(\.0)?|-|нет|ложь|выкл\.?": False,
}
_KINDS = {
    r"declarations?|деклараци[яи].*|дс": (Kind.DECLARATION,),
    r"certificates?|сертификаты?( .*)?|сс": (Kind.CERTIFICATE,),
    "both|all|оба|все": (),
}
_MODES = {"sloppy|general|небрежный|общий": True, "tidy|matrix|normal|обычный|матрица": False}
_COUNTRIES = {"кыргызстан|киргизия|kyrgyzstan": "kg", "казахстан|kazakhstan": "kz", "беларусь|belarus": "by"}
_TOTAL = re.compile(r"(total|итого|всего):?")
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:\s\d{3})+|\d{1,12})(?:[.,]0{1,2})?")


@dataclass(frozen=True, slots=True, kw_only=True)
class BodyLine:
    """One row. None and "" leave things as they are."""

    where: str
    source: type[Source]
    code: str
    kind: Kind | None
    name: str
    active: bool | None
    place: Place | None
    look_ahead: int | None
    sloppy: bool | None


def read_entries(path: Path, source: type[Source] | None) -> tuple[list[BodyLine], list[str]]:
    """The rows, and warnings. A mistake in any row is raised, so that a file is taken whole or not at all."""
    entries, mistakes = [], []
    warnings: list[str] = []
    for table in read_tables(path):
        sheet = f"{path.name}, " + (f"sheet {table.sheet}, " if table.sheet else "")
        for line, cells in _records(_texts(table), sheet, warnings):
            try:
                entries.append(_entry(f"{sheet}row {line}", cells, source))
            except UsageError as error:
                mistakes.append(f"{sheet}row {line}: {error}")
    if mistakes:
        more = [f"and {counted(len(mistakes) - 10, 'more row')}."] * (len(mistakes) > 10)
        raise CertpipeError("\n".join(["Nothing was imported.", *mistakes[:10], *more]))
    if not entries:
        raise CertpipeError(f"{path.name} lists no bodies. It needs a column headed `code` or `start number`.")
    return entries, warnings


def apply(database: Database, entries: Sequence[BodyLine], change: Author) -> Iterator[str]:
    """Yields a warning for each row that could not be taken."""
    ordered = sorted(entries, key=lambda entry: entry.place.serial if entry.place else float("inf"))
    for index, entry in enumerate(ordered):
        try:
            # Of two rows for one body the later must win, and the store orders them by time.
            _apply(database, entry, replace(change, at=change.at + timedelta(microseconds=index)))
        except UsageError as error:
            yield f"{entry.where} was skipped. {error}"


def _apply(database: Database, entry: BodyLine, change: Author) -> None:
    source, code = entry.source, entry.code
    if entry.place:
        bodies.add_place(database, source, entry.place, change, lower=False)
    if issubclass(source, ProbedSource):
        bodies.set_options(database, source, code, change, entry.kind, look_ahead=entry.look_ahead, sloppy=entry.sloppy)
    else:
        known_bodies.add(
            database, [Body(source.name, kind, code) for kind in source.kinds if entry.kind in (None, kind)]
        )
    if entry.name:
        bodies.name_body(database, source, code, entry.name)
    key = bodies.known_body(database, source, code)[0].partition.key
    if entry.active is not None and entry.active == (key in switches.disabled_bodies(database, source.name)):
        bodies.switch_body(database, source, code, entry.active, change)


def _texts(table: Table) -> list[list[str]]:
    """A cell that is merged downwards speaks for each of its rows."""
    rows = table.texts()
    for top, bottom, left, _ in table.merges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _records(rows: list[list[str]], sheet: str, warnings: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Rows above the header are titles. A file with no header is a list of document numbers."""
    headers = [index for index, row in enumerate(rows) if {"code", "number"} & set(map(_column, row))]
    if not headers:
        for line, row in enumerate(rows, 1):
            yield from ((line, {"number": cell}) for cell in row if re.search(r"417\D.*\d{4}", cell))
        return
    if headers[0] + 1 in headers:  # they take two rows
        upper = rows[headers.pop(0)]
        rows[headers[0]] = [below or above for above, below in zip(upper, rows[headers[0]], strict=True)]
    header = rows[headers[0]]
    columns = list(map(_column, header))
    for place in (n for n, heading in enumerate(header) if heading.lower() in ("номер", "number")):
        filled = [row[place] for row in rows[headers[0] + 1 :] if row[place]]
        columns[place] = None if filled == [str(n + 1) for n in range(len(filled))] else "number"  # it counts the rows
    if twice := [column for column in _HEADINGS if columns.count(column) > 1]:
        raise CertpipeError(f"{sheet}row {headers[0] + 1}: two columns give the {twice[0]}. Rename or remove one.")
    if unknown := [heading for heading, column in zip(header, columns, strict=True) if heading and not column]:
        warnings.append(f"{sheet}these columns are not read: {', '.join(unknown)}")
    for index in range(headers[0] + 1, len(rows)):
        cells = {column: text for column, text in zip(columns, rows[index], strict=True) if column and text}
        if index in headers or not cells:
            continue
        total = _TOTAL.fullmatch(next(filter(None, rows[index])).lower())
        if total or (len(cells) == 1 and not re.search(r"\d", cells.get("code", "") + cells.get("number", ""))):
            warnings.append(f"{sheet}row {index + 1} names no body, and is taken for a note.")
        else:
            yield index + 1, cells


def _column(heading: str) -> str | None:
    plain = re.sub(r"\(.*\)|[\W_]", "", heading.lower().replace("ё", "е"))
    return next((column for column, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain)), None)


def _entry(where: str, cells: Mapping[str, str], default: type[Source] | None) -> BodyLine:
    source = _source(cells.get("country", ""), default)
    kind = next(iter(_word(cells, "kind", _KINDS, "declaration, certificate or both") or ()), None)
    code = source.body_code(cells["code"]) if "code" in cells else ""
    place = None
    if "number" in cells and issubclass(source, ProbedSource):
        place = _place(source, cells["number"], code, kind)
        code, kind = place.body, place.kind
    if not code:
        raise UsageError("there is neither a body's code nor a document number.")
    look_ahead = None
    if "look_ahead" in cells and (look_ahead := _whole_number(cells["look_ahead"])) is None:
        raise UsageError(f"the look-ahead {cells['look_ahead']!r} is no whole number.")
    bodies.check_look_ahead(look_ahead)
    return BodyLine(
        where=where,
        source=source,
        code=code,
        kind=kind,
        name=printable(" ".join(cells.get("name", "").split())),
        active=_word(cells, "active", _SWITCH, "yes or no"),
        place=place,
        look_ahead=look_ahead,
        sloppy=_word(cells, "mode", _MODES, "tidy or sloppy"),
    )


def _source(text: str, default: type[Source] | None) -> type[Source]:
    name = next((name for pattern, name in _COUNTRIES.items() if re.fullmatch(pattern, text.lower())), text.lower())
    if default and name in ("", default.name, default.country.lower()):
        return default
    choices = [source for source in SOURCES if not source.partitioning.dated]
    for source in choices:
        if source.name == name or (not name and source.partitioning.probed):
            return source
    raise UsageError(f"{text!r} is not collected by body. Write {', '.join(source.name for source in choices)}.")


def _place(source: type[ProbedSource], text: str, code: str, kind: Kind | None) -> Place:
    if (serial := _whole_number(text)) is not None:
        if not (code and kind):
            raise UsageError(f"the bare serial {text} needs a code and one kind beside it. Or give the whole number.")
        spelling = source.numbering.usual(code, kind)
        return Place(body=code, kind=kind, serial=bodies.checked_serial(str(serial)), spelling=spelling)
    place = bodies.read_number(source, text)
    if code not in ("", place.body) or kind not in (None, place.kind):
        raise UsageError(f"{text!r} is a {place.kind} of body {place.body}, and the row says otherwise.")
    return place


def _whole_number(text: str) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(text)
    return int("".join(match[1].split())) if match else None


def _word(cells: Mapping[str, str], column: str, meanings: Mapping[str, T], expected: str) -> T | None:
    if column not in cells:
        return None
    for pattern, meaning in meanings.items():
        if re.fullmatch(pattern, cells[column].lower()):
            return meaning
    raise UsageError(f"{cells[column]!r} is not understood as `{column}`. Write {expected}.")
