"""The formats of our cells, added behind the workbook's own."""

from enum import Enum
from functools import cache
from xml.etree import ElementTree

from certpipe.tabular.xlsx.markup import appended, element, prefix_of, prefixed, with_attribute
from certpipe.tabular.xlsx.package import WORKBOOK, Package

# In their order, with the entries that Excel takes for granted.
_SECTIONS = {
    "fonts": ['<font><sz val="11"/><name val="Calibri"/></font>'],
    "fills": [f'<fill><patternFill patternType="{name}"/></fill>' for name in ("none", "gray125")],
    "borders": ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
    "cellStyleXfs": ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'],
    "cellXfs": ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'],
}
_TEXT = 49  # so that a cell stays text when it is edited


class Look(Enum):
    """A built-in number format, what sets its font apart, and its background."""

    TEXT = _TEXT, "", ""
    DAY = 14, "", ""
    MOMENT = 22, "", ""
    HEADING = _TEXT, '<b/><sz val="11"/>', "E9ECF1"
    LINK = _TEXT, '<u/><sz val="11"/><color rgb="FF0563C1"/>', ""
    GOOD = _TEXT, "", "C6EFCE"
    DOUBTFUL = _TEXT, "", "FFEB9C"
    BAD = _TEXT, "", "FFC7CE"
    UNKNOWN = _TEXT, "", "E4E6EA"


def add_looks(package: Package) -> dict[Look, int]:
    """Returns their indexes. Those that an earlier check has added are used again."""
    if not package.related(WORKBOOK, "styles"):
        package.add("xl/styles.xml", "styles", f'<styleSheet xmlns="{package.namespace}"></styleSheet>'.encode())
    part = package.related(WORKBOOK, "styles")[0]
    xml = package.read(part)
    root = ElementTree.fromstring(xml)
    entries = {name: [_shape(each) for each in root.iterfind(f"{{*}}{name}/*")] for name in _SECTIONS}
    added = {name: usual[len(entries[name]) :] for name, usual in _SECTIONS.items()}
    for name, texts in added.items():
        entries[name] += map(_shape_of, texts)

    def index(section: str, text: str) -> int:
        if _shape_of(text) not in entries[section]:
            entries[section].append(_shape_of(text))
            added[section].append(text)
        return entries[section].index(_shape_of(text))

    def xf(number_format: int, font: str, colour: str) -> str:
        font_id = index("fonts", f'<font>{font}<name val="Calibri"/></font>') if font else 0
        fill = f'<fill><patternFill patternType="solid"><fgColor rgb="FF{colour}"/></patternFill></fill>'
        return (
            f'<xf numFmtId="{number_format}" fontId="{font_id}" fillId="{index("fills", fill) if colour else 0}" '
            'borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">'
            '<alignment horizontal="left"/></xf>'
        )

    indexes = {look: index("cellXfs", xf(*look.value)) for look in Look}
    after = element("numFmts").search(xml)
    end = after.end() if after else xml.index(b">", xml.index(b"styleSheet")) + 1
    for name, texts in added.items():
        found = element(name).search(xml)
        start, end = found.span() if found else (end, end)
        section = found[0] if found else prefixed(f"<{name}/>", prefix_of(xml))
        if texts:
            section = with_attribute(appended(section, name, "".join(texts)), "count", len(entries[name]))
        xml, end = xml[:start] + section + xml[end:], start + len(section)
    package.write(part, xml)
    return indexes


def _shape(entry: ElementTree.Element) -> object:
    return entry.tag.rpartition("}")[2], entry.attrib, [_shape(child) for child in entry]


@cache
def _shape_of(text: str) -> object:
    return _shape(ElementTree.fromstring(text))
