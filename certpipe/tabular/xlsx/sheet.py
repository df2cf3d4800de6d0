"""Adds columns to one sheet, and has its filter, tables and links take them in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

from certpipe.language import tr
from certpipe.tabular.sheets import EXCEL_LINKS, Link, is_address
from certpipe.tabular.table import Cell, Table, TableError
from certpipe.tabular.xlsx.cells import CellWriter, Styled, style_at
from certpipe.tabular.xlsx.markup import (
    PREFIX,
    Area,
    area_of,
    attribute,
    column_of,
    element,
    escaped,
    letters_of,
    prefix_of,
    prefixed,
    with_attribute,
)
from certpipe.tabular.xlsx.package import WORKBOOK, Package
from certpipe.tabular.xlsx.styles import Look

_COLUMNS = 16_384
_DATA = re.compile(rb"<(%b)sheetData\s*(/?)>" % PREFIX)
_FORMULA = re.compile(rb"""\sr=["']([A-Z]+)(\d+)["'][^>]*>\s*<%bf[\s/>]""" % PREFIX)
_RANGED = re.compile(rb"<%b(?:autoFilter|sortState)\s[^>]*>" % PREFIX)
_TAG = re.compile(rb"<(/?)%b(\w+)[^>]*?(/?)>" % PREFIX)
_BEFORE_LINKS = (
    b"sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews "
    b"mergeCells phoneticPr conditionalFormatting dataValidations"
).split()
# What names rows, and would name the wrong ones once a row is inserted.
_TIED_TO_ROWS = re.compile(
    rb"<%b(?:mergeCell|hyperlink|conditionalFormatting|dataValidation|drawing|legacyDrawing|autoFilter|tablePart|brk"
    rb"|protectedRange|sparkline|pane|definedName|pivotCache)\b" % PREFIX
)


@dataclass(frozen=True)
class Addition:
    table: Table
    headings: Sequence[str]
    heading_row: int | None
    rows: Mapping[int, Sequence[Cell]]  # by their places in the table
    replaced: range  # the columns of an earlier addition, if any
    key_columns: Sequence[int] = (0,)  # a sort that moves these has to move ours too


class SheetPatch:
    def __init__(self, package: Package, addition: Addition, writer: CellWriter) -> None:
        self._package, self._addition, self._writer = package, addition, writer
        self._name, self._part = addition.table.sheet, package.sheets[addition.table.sheet]
        xml = package.read(self._part)
        if not (data := _DATA.search(xml)):
            raise TableError(
                tr("The sheet '{name}' is saved in a way that cannot be added to. Save it again.", name=self._name)
            )
        end = data.end() if data[2] else xml.rindex(b"</%bsheetData" % data[1])
        self._head, self._data = xml[: data.start()], xml[data.end() : end]
        self._tail = xml[end if data[2] else xml.index(b">", end) + 1 :]
        self._prefix = prefix_of(self._head)
        self._tables = {
            part: area
            for part in package.related(self._part, "table")
            if (found := element("table").search(package.read(part))) and (area := area_of(attribute(found[0], "ref")))
        }
        formulas = _FORMULA.findall(self._data) if b"<%bf" % self._prefix.encode() in self._data else []
        self._formulas = [(int(row) - 1, column_of(letters)) for letters, row in formulas]
        self.notes: list[str] = []
        self.area = self._place()

    @property
    def fits(self) -> bool:
        """Whether each table and filter over the list can reach our columns. Excel lets neither overlap a table."""
        tables = (self._can_grow(part, area) for part, area in self._tables.items() if self._sorts(area))
        overlaps = (
            self._gained(area).meets(each) for area in self.sortable for each in {*self._tables.values()} - {area}
        )
        return all(tables) and not any(overlaps)

    @property
    def sortable(self) -> list[Area]:
        filters = (area_of(attribute(tag, "ref")) for tag in _RANGED.findall(self._tail))
        return [area for area in (*self._tables.values(), *filters) if area and self._sorts(area)]

    def clear(self) -> None:
        """Takes out an earlier addition."""
        if self._addition.replaced:
            self._write({})

    def apply(self) -> None:
        addition, start, heading_row = self._addition, self.area.left, self._addition.heading_row
        rows = {place: (start, cells) for place, cells in addition.rows.items()}
        if heading_row is not None:
            style = style_at(self._data, heading_row, start) or Look.HEADING
            rows[heading_row] = start, [Styled.of(text, style) for text in addition.headings]
        elif self._make_room_above(min(rows, default=0)):
            rows = {place + (self.area.top == 0): row for place, row in rows.items()}
            top = max(self.area.top - 1, 0)
            rows[top] = start, [Styled.of(text, Look.HEADING) for text in addition.headings]
            self.area = self.area._replace(top=top, bottom=max(rows))
        else:
            names = ", ".join(addition.headings)
            self.notes.append(
                tr(
                    "The sheet '{name}' has no row of headings. The added columns are: {columns}.",
                    name=self._name,
                    columns=names,
                )
            )
        if between := sorted({letters_of(n) for area in self.sortable for n in self._filled_beside(area)}):
            self.notes.append(
                tr(
                    "To reach the added columns, the table or filter of the sheet '{name}' has also taken in "
                    "{columns}. A sort now moves those cells too.",
                    name=self._name,
                    columns=", ".join(between),
                )
            )
        for part, area in self._tables.items():
            if self._sorts(area):
                self._widen_table(part, area, rows)
        self._tail = _RANGED.sub(self._widened, self._tail)
        if not addition.replaced:
            self._set_widths()
        self._head = element("dimension").sub(self._with_dimension, self._head, 1)
        self._write(rows)

    def _write(self, rows: Mapping[int, tuple[int, Sequence[Cell]]]) -> None:
        self._link(rows)
        top, bottom, left, right = self.area
        cleared = range(top, bottom + 1) if self._addition.replaced else range(0)
        data = self._writer.patched(self._data, self._prefix, rows, cleared, range(left, right + 1))
        opening, closing = (prefixed(tag, self._prefix) for tag in ("<sheetData>", "</sheetData>"))
        self._package.write(self._part, chain([self._head, opening], data, [closing, self._tail]))

    def _place(self) -> Area:
        """Right beside the rows, or a sort would leave our cells behind. A wider title is in nobody's way."""
        addition, table = self._addition, self._addition.table
        top = min(addition.rows, default=0) if addition.heading_row is None else addition.heading_row
        bottom = len(table.rows) - 1
        top = min([top, *(area.top for area in self._tables.values() if area.bottom >= top)])
        above = max(top - (addition.heading_row is None), 0)  # where headings may be put
        formulas = {column for row, column in self._formulas if row >= above}
        if addition.replaced:
            if formulas.intersection(addition.replaced):
                self._package.remove("calcChain")  # Excel builds it again, and refuses one that names a lost formula
            return Area(top, bottom, addition.replaced.start, addition.replaced.stop - 1)
        rows = table.rows[above:]
        filled = (n for n in reversed(range(len(table.rows[0]))) if any(row[n] is not None for row in rows))
        taken = (
            area.right
            for area in (*map(Area._make, table.merges), *self._tables.values())
            if any(n in addition.rows or n == top for n in range(max(area.top, top), min(area.bottom, bottom) + 1))
        )
        start = max([next(filled, 0), *formulas, *taken]) + 1
        if start + len(addition.headings) > _COLUMNS:
            raise TableError(
                tr("The sheet '{name}' has no room for more columns. Write the result as CSV.", name=self._name)
            )
        return Area(top, bottom, start, start + len(addition.headings) - 1)

    def _sorts(self, area: Area) -> bool:
        """Whether a sort of the area moves the list's rows."""
        return any(area.meets(self.area._replace(left=n, right=n)) for n in self._addition.key_columns)

    def _gained(self, area: Area) -> Area:
        return area._replace(left=min(area.right + 1, self.area.left), right=self.area.right)

    def _between(self, area: Area, row: int) -> list[Cell]:
        """The row's cells from the area to our columns."""
        cells = self._addition.table.rows[row]
        return [cells[n] if n < len(cells) else None for n in range(area.right + 1, self.area.left)]

    def _filled_beside(self, area: Area) -> set[int]:
        rows = range(area.top, min(area.bottom, self.area.bottom) + 1) if area.right + 1 < self.area.left else ()
        return {
            n for row in rows for n, cell in enumerate(self._between(area, row), area.right + 1) if cell is not None
        }

    def _can_grow(self, part: str, area: Area) -> bool:
        """A table has no merged cell, and plain text as headings. One that a query fills has the query's columns."""
        gained, root = self._gained(area), element("table").findall(self._package.read(part))[0][1]
        return (
            attribute(root, "tableType") in ("", "worksheet")
            and area.left <= self.area.left
            and not any(gained.meets(Area(*each)) for each in self._addition.table.merges)
            and all(isinstance(cell, str | None) for cell in self._between(area, area.top))
            and not any(row == area.top and area.right < n < self.area.left for row, n in self._formulas)
        )

    def _make_room_above(self, first: int) -> bool:
        """A row is inserted only where nothing in the workbook can name a row of this sheet."""
        if first > 0:
            return not any(top < first <= bottom + 1 for top, bottom, *_ in self._addition.table.merges)
        package = self._package
        others = (package.as_given(part) for part in package.sheets.values() if part != self._part)
        name = re.compile(re.escape(escaped(self._name.replace("'", "''")).encode()) + rb"(?:'|&apos;)?!|drawing\b")
        if _TIED_TO_ROWS.search(self._head + self._tail + package.read(WORKBOOK)) or self._formulas:
            return False
        if any(map(name.search, others)):
            return False
        address = re.compile(rb"""(<%b(?:row|c)(?=\s)[^>]*?\sr=["'][A-Z]*)(\d+)""" % PREFIX)
        self._data = prefixed('<row r="1"/>', self._prefix) + address.sub(
            lambda found: b"%b%d" % (found[1], int(found[2]) + 1), self._data
        )
        return True

    def _widened(self, tag: re.Match[bytes]) -> bytes:
        area = area_of(attribute(tag[0], "ref"))
        if not area or not self._sorts(area) or area.right > self.area.right:
            return tag[0]
        return with_attribute(tag[0], "ref", area._replace(right=self.area.right))

    def _with_dimension(self, tag: re.Match[bytes]) -> bytes:
        area = area_of(attribute(tag[0], "ref")) or self.area
        ends = {"bottom": max(area.bottom, self.area.bottom), "right": max(area.right, self.area.right)}
        return with_attribute(tag[0], "ref", area._replace(top=min(area.top, self.area.top), **ends))

    def _widen_table(self, part: str, area: Area, rows: dict[int, tuple[int, Sequence[Cell]]]) -> None:
        """Excel wants a name for each column, all different, and each the same as the text of its heading."""
        xml, ours = self._package.read(part), self.area
        first, root = self._gained(area).left, element("table").findall(xml)[0][1]
        columns = dict(enumerate((found[0] for found in element("tableColumn").finditer(xml)), area.left))
        used = {attribute(each, "name").casefold() for n, each in columns.items() if not first <= n <= ours.right}
        ids, names = count(max(int(attribute(each, "id")) for each in columns.values()) + 1), []
        for n, heading in enumerate([*self._between(area, area.top), *self._addition.headings], first):
            text = str(heading or letters_of(n))
            name = next(
                each for each in chain([text], (f"{text} {n}" for n in count(2))) if each.casefold() not in used
            )
            used.add(name.casefold())
            names.append(name)
            entry = columns.get(n) or prefixed(f'<tableColumn id="{next(ids)}"/>', prefix_of(xml))
            columns[n] = with_attribute(entry, "name", name).replace(b"\n", b"_x000a_")
        if attribute(root, "headerRowCount") != "0":
            style = style_at(self._data, area.top, ours.left) or Look.HEADING
            rows[area.top] = first, [Styled.of(name, style) for name in names]
        tag, wide = f"{prefix_of(xml)}tableColumns".encode(), area._replace(right=max(area.right, ours.right))
        listed = b'<%b count="%d">%b</%b>' % (tag, len(columns), b"".join(columns.values()), tag)
        xml = element("tableColumns").sub(lambda _: listed, _RANGED.sub(self._widened, xml))
        self._package.write(part, element("table").sub(lambda found: with_attribute(found[0], "ref", wide), xml))

    def _link(self, rows: Mapping[int, tuple[int, Sequence[Cell]]]) -> None:
        old = element("hyperlinks").search(self._tail)
        kept, dropped = [], set()
        for link in element("hyperlink").finditer(old[0] if old else b""):
            area = area_of(attribute(link[0], "ref"))
            if self._addition.replaced and area and area.meets(self.area):
                dropped.add(attribute(link[0], r"\w+:id"))
            else:
                kept.append(link[0])
        self._package.unrelate(self._part, dropped - {attribute(link, r"\w+:id") for link in kept})
        found = (
            (f"{letters_of(column)}{place + 1}", escaped(cell))
            for place, (start, cells) in rows.items()
            for column, cell in enumerate(cells, start)
            if type(cell) is Link and is_address(cell)
        )
        links = dict(islice(found, max(EXCEL_LINKS - len(kept), 0)))
        if next(found, None):
            self.notes.append(
                tr("Excel allows {links} links on a sheet. The rest are written as plain text.", links=EXCEL_LINKS)
            )
        if links:
            ids = self._package.relate(self._part, "hyperlink", links.values(), external=True)
            ours = "".join(f'<hyperlink ref="{cell}" r:id="{id_}"/>' for cell, id_ in zip(links, ids, strict=True))
            kept.append(prefixed(ours, self._prefix))
            self._head = declaring_relations(self._head, self._package)
        start, end = old.span() if old else (_place_of_links(self._tail),) * 2
        tag = f"{self._prefix}hyperlinks".encode()
        whole = b"<%b>%b</%b>" % (tag, b"".join(kept), tag) if kept else b""
        self._tail = self._tail[:start] + whole + self._tail[end:]

    def _set_widths(self) -> None:
        """One entry can span the columns up to the last, so it is cut round ours."""
        first, last, spans = self.area.left + 1, self.area.right + 1, []
        for span in element("col").finditer(self._head):
            low, high = (int(attribute(span[0], end)) for end in ("min", "max"))
            if low < first:
                spans.append((low, with_attribute(span[0], "max", first - 1) if high >= first else span[0]))
            if high > last:
                spans.append((max(low, last + 1), with_attribute(span[0], "min", max(low, last + 1))))
        sample = [self._addition.headings, *islice(self._addition.rows.values(), 200)]
        for number, cells in enumerate(zip(*sample, strict=True), first):
            width = min(max(len(str(cell or "")) for cell in cells), 45) + 3
            ours = f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
            spans.append((number, prefixed(ours, self._prefix)))
        tag = f"{self._prefix}cols".encode()
        whole = b"<%b>%b</%b>" % (tag, b"".join(span for _, span in sorted(spans)), tag)
        self._head = element("cols").sub(b"", self._head) + whole


def declaring_relations(xml: bytes, package: Package) -> bytes:
    """With the prefix `r` declared on its root."""
    root = re.search(rb"<\w[^>]*>", xml)
    assert root
    if attribute(root[0], "xmlns:r"):
        return xml
    return xml.replace(root[0], with_attribute(root[0], "xmlns:r", package.relation_namespace), 1)


def _place_of_links(tail: bytes) -> int:
    """Excel refuses a sheet whose elements are out of order."""
    depth = 0
    for tag in _TAG.finditer(tail):
        if depth == 0 and tag[2] not in _BEFORE_LINKS:
            return tag.start()
        depth += -1 if tag[1] else 0 if tag[3] else 1
    return len(tail)
