"""Gives a person's workbook back with columns and a summary added, and each other part as it was."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, count
from pathlib import Path
from zlib import crc32

from certpipe.language import tr
from certpipe.tabular.sheets import drafted
from certpipe.tabular.table import Cell, Table, cell_text
from certpipe.tabular.xlsx.cells import CellWriter, Styled
from certpipe.tabular.xlsx.markup import (
    Area,
    appended,
    attribute,
    column_of,
    element,
    escaped,
    letters_of,
    with_attribute,
)
from certpipe.tabular.xlsx.package import MEDIA_TYPE, TYPES, WORKBOOK, Package, naming_damage
from certpipe.tabular.xlsx.sheet import Addition, SheetPatch, declaring_relations
from certpipe.tabular.xlsx.styles import Look, add_looks

_WITH_MACROS = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_NAMED_RANGE = re.compile(rb"(![$]?[A-Z]{1,3}[$]?(\d*):[$]?)([A-Z]{1,3})([$]?(\d*))")
_FOLLOWING = ("_xlnm.print_area", "_xlnm._filterdatabase")

Summary = Callable[[Sequence[str]], Sequence[Sequence[Cell]]]  # its rows, given the notes


def has_macros(workbook: bytes) -> bool:
    return bool(workbook and Package(workbook).related(WORKBOOK, "vbaProject"))


@naming_damage()
def patch(path: Path, additions: Sequence[Addition], summary: Summary, name: str, replaced: str) -> list[str]:
    """The summary goes on the sheet `replaced`, if there is one, or else on a new one. Returns notes."""
    package = Package(additions[0].table.workbook)
    properties = element("workbookPr").search(package.read(WORKBOOK))
    from_1904 = bool(properties and attribute(properties[0], "date1904") in ("1", "true"))
    writer = CellWriter(add_looks(package), from_1904=from_1904)
    notes = [*filter(None, [additions[0].table.caveat]), *_fit_to_ending(package, path.suffix.lower())]
    for addition in additions:
        sheet = SheetPatch(package, addition, writer)
        if sheet.fits and copy_name(addition.table.sheet) not in package.sheets:  # an earlier copy must not go stale
            sheet.apply()
            _widen_names(package, addition.table.sheet, sheet.area)
            notes += sheet.notes
        else:
            sheet.clear()
            notes += _add_to_copy(package, addition, writer, max((area.right for area in sheet.sortable), default=0))
    _put_sheet(package, name, replaced, _new_sheet(package, writer, summary(notes)))
    with drafted(path) as draft:
        package.save(draft)
    return notes


def copy_name(sheet: str) -> str:
    """Of the sheet that gets a list's rows and our columns, if its own cannot. Excel allows 31 characters."""
    short = sheet if len(sheet) <= 20 else f"{sheet[:11]} {crc32(sheet.encode()):08x}"
    return f"{short} (certpipe)"


def _add_to_copy(package: Package, addition: Addition, writer: CellWriter, last: int) -> list[str]:
    """The rows' values and our columns under one filter. Past the `last` column, one with no heading is a side note."""
    table, top, name = addition.table, addition.heading_row, copy_name(addition.table.sheet)
    headings = {n: letters_of(n) if top is None else cell_text(table.rows[top][n]) for n in range(len(table.rows[0]))}
    columns = [n for n in headings if (n <= last or headings[n]) and n not in addition.replaced]
    rows: list[list[Cell]] = [[Styled.of(headings[n], Look.HEADING) for n in columns]]
    rows += ([table.rows[place][n] for n in columns] for place in addition.rows)
    whole = f'<autoFilter ref="{Area(0, len(rows) - 1, 0, len(columns) - 1)}"/>'
    name = _put_sheet(package, name, name, _new_sheet(package, writer, rows, whole))
    answers = dict(enumerate(addition.rows.values(), 1))
    copy = SheetPatch(package, Addition(Table(name, rows), addition.headings, 0, answers, range(0)), writer)
    copy.apply()
    note = tr(
        "The rows of the sheet '{name}' are copied, with their verdicts, to the sheet '{copy}': its table or filter "
        "could not take in the added columns. Each check writes the copy anew.",
        name=table.sheet,
        copy=name,
    )
    return [note, *copy.notes]


def _new_sheet(package: Package, writer: CellWriter, rows: Sequence[Sequence[Cell]], tail: str = "") -> bytes:
    data = "".join(f'<row r="{n + 1}">{writer.xml(n, 0, row)}</row>' for n, row in enumerate(rows))
    widths = '<col min="1" max="1" width="30" customWidth="1"/><col min="2" max="200" width="22" customWidth="1"/>'
    content = f"<cols>{widths}</cols><sheetData>{data}</sheetData>{tail}"
    return f'<worksheet xmlns="{package.namespace}">{content}</worksheet>'.encode()


def _fit_to_ending(package: Package, ending: str) -> list[str]:
    """Excel refuses a workbook whose name and content disagree about macros."""
    wanted = _WITH_MACROS if ending == ".xlsm" else MEDIA_TYPE.format("sheet.main")

    def typed(found: re.Match[bytes]) -> bytes:
        is_workbook = attribute(found[0], "PartName").lower() == f"/{WORKBOOK}"
        return with_attribute(found[0], "ContentType", wanted) if is_workbook else found[0]

    package.write(TYPES, element("Override").sub(typed, package.read(TYPES)))
    if ending != ".xlsm" and package.remove("vbaProject"):
        return [tr("An xlsx cannot hold the workbook's macros. To keep them, end the result's name in .xlsm.")]
    return []


def _widen_names(package: Package, sheet: str, ours: Area) -> None:
    """The print area, and the range that Excel keeps for the filter."""
    index = str(list(package.sheets).index(sheet))

    def widened(found: re.Match[bytes]) -> bytes:
        beside = int(found[2] or 1) <= ours.bottom + 1 and int(found[5] or 1 << 20) > ours.top
        return found[1] + letters_of(max(column_of(found[3]), ours.right * beside)).encode() + found[4]

    def name(found: re.Match[bytes]) -> bytes:
        follows = attribute(found[0], "name").lower() in _FOLLOWING and attribute(found[0], "localSheetId") == index
        return _NAMED_RANGE.sub(widened, found[0]) if follows else found[0]

    package.write(WORKBOOK, element("definedName").sub(name, package.read(WORKBOOK)))


def _put_sheet(package: Package, name: str, replaced: str, content: bytes) -> str:
    """Returns the name that it got."""
    if replaced in package.sheets:
        package.replace(package.sheets[replaced], content)
        return replaced
    taken = {sheet.casefold() for sheet in package.sheets}
    name = next(each for each in chain([name], (f"{name} {n}" for n in count(2))) if each.casefold() not in taken)
    part = next(part for n in count(len(package.sheets) + 1) if (part := f"xl/worksheets/sheet{n}.xml") not in package)
    id_, xml = package.add(part, "worksheet", content), package.read(WORKBOOK)
    number = max(int(attribute(sheet[0], "sheetId") or 0) for sheet in element("sheet").finditer(xml)) + 1
    entry = f'<sheet name="{escaped(name)}" sheetId="{number}" r:id="{id_}"/>'
    package.write(WORKBOOK, appended(declaring_relations(xml, package), "sheets", entry))
    package.sheets[name] = part
    return name
