"""A workbook as the zip of parts that it is."""

import io
import posixpath
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from certpipe.language import tr
from certpipe.tabular.table import TableError
from certpipe.tabular.xlsx.markup import appended, attribute, element

WORKBOOK, TYPES = "xl/workbook.xml", "[Content_Types].xml"
MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_NO_RELATIONS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'


@contextmanager
def naming_damage() -> Iterator[None]:
    """The reader of values passes over most parts, so a broken one may first be met when the result is written."""
    try:
        yield
    except (BadZipFile, zlib.error, ElementTree.ParseError, KeyError, ValueError) as error:
        raise TableError(tr("A part of the workbook is damaged. Open it, and save it as xlsx.")) from error


class Relation(NamedTuple):
    kind: str  # such as `worksheet` or `table`
    part: str


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(data))
        self._names = {name.lower(): name for name in self._archive.namelist()}  # 1C capitalises some
        self._changed: dict[str, Iterable[bytes] | None] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._names

    @property
    def unpacked_size(self) -> int:
        return sum(member.file_size for member in self._archive.infolist())

    def read(self, part: str) -> bytes:
        """Empty if there is no such part."""
        if part.lower() in self._changed:
            return b"".join(self._changed[part.lower()] or ())
        return self.as_given(part)

    def as_given(self, part: str) -> bytes:
        name = self._names.get(part.lower(), "")
        return self._archive.read(name) if name in self._archive.NameToInfo else b""

    def write(self, part: str, content: bytes | Iterable[bytes]) -> None:
        """A part that comes in pieces is made as it is saved, and cannot be read before."""
        self._names.setdefault(part.lower(), part)
        self._changed[part.lower()] = [content] if isinstance(content, bytes) else content

    def replace(self, part: str, content: bytes) -> None:
        """With content that refers to nothing."""
        self.write(part, content)
        self._changed[_relations_of(part).lower()] = None

    def save(self, path: Path) -> None:
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=2) as target:
            for key, name in self._names.items():
                pieces = self._changed[key] if key in self._changed else [self._archive.read(name)]
                if pieces is not None:
                    with target.open(name, "w") as member, ThreadPoolExecutor(1) as packer:
                        packing = packer.submit(int)
                        for piece in pieces:  # one is packed while the next is made
                            packing.result()
                            packing = packer.submit(member.write, piece)
                        packing.result()

    @cached_property
    def _workbook(self) -> ElementTree.Element:
        return ElementTree.fromstring(self.read(WORKBOOK))

    @cached_property
    def _sheet_ids(self) -> list[tuple[str, str, str]]:
        sheets = self._workbook.iterfind("{*}sheets/{*}sheet")
        return [(each.attrib["name"], key, id_) for each in sheets for key, id_ in each.items() if key.endswith("}id")]

    @cached_property
    def sheets(self) -> dict[str, str]:
        """Each sheet's part, in the workbook's order."""
        targets = self.relations(WORKBOOK)
        return {name: targets[id_].part if id_ in targets else "" for name, _, id_ in self._sheet_ids}

    @property
    def namespace(self) -> str:
        """Strict workbooks have namespaces of their own."""
        return self._workbook.tag[1:].partition("}")[0]

    @property
    def relation_namespace(self) -> str:
        return self._sheet_ids[0][1][1:].partition("}")[0]

    def relations(self, part: str) -> dict[str, Relation]:
        """To other parts, by id."""
        return {
            each.attrib["Id"]: Relation(
                each.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(each.attrib["Target"])))[1:],
            )
            for each in ElementTree.fromstring(self.read(_relations_of(part)) or _NO_RELATIONS)
            if each.get("TargetMode") != "External"
        }

    def related(self, part: str, kind: str) -> list[str]:
        return [each.part for each in self.relations(part).values() if each.kind == kind and each.part in self]

    def relate(self, part: str, kind: str, targets: Iterable[str], *, external: bool = False) -> list[str]:
        """Returns the new ids. `targets` are escaped."""
        xml = self.read(_relations_of(part)) or _NO_RELATIONS
        taken = {each.attrib["Id"] for each in ElementTree.fromstring(xml)}
        free = (id_ for number in range(1, 1 << 30) if (id_ := f"rId{number}") not in taken)
        ids = {next(free): target for target in targets}
        rest = f'Type="{self.relation_namespace}/{kind}"' + ' TargetMode="External"' * external
        added = "".join(f'<Relationship Id="{id_}" Target="{target}" {rest}/>' for id_, target in ids.items())
        self.write(_relations_of(part), appended(xml, "Relationships", added))
        return list(ids)

    def unrelate(self, part: str, ids: set[str]) -> None:
        if ids:
            self._drop(_relations_of(part), "Relationship", "Id", {each.lower() for each in ids})

    def add(self, part: str, kind: str, content: bytes) -> str:
        """A new part of the workbook. Returns the id by which that knows it."""
        self.write(part, content)
        override = f'<Override PartName="/{part}" ContentType="{MEDIA_TYPE.format(kind)}"/>'
        self.write(TYPES, appended(self.read(TYPES), "Types", override))
        return self.relate(WORKBOOK, kind, [part.removeprefix("xl/")])[0]

    def remove(self, kind: str) -> bool:
        """The workbook's parts of a kind. Returns whether it had any."""
        found = {id_: each.part for id_, each in self.relations(WORKBOOK).items() if each.kind == kind}
        for part in found.values():
            self._changed |= dict.fromkeys([part.lower(), _relations_of(part).lower()])
            self._drop(TYPES, "Override", "PartName", {f"/{part.lower()}"})
        self.unrelate(WORKBOOK, set(found))
        return bool(found)

    def _drop(self, part: str, tag: str, name: str, values: set[str]) -> None:
        xml = self.read(part)
        self.write(part, element(tag).sub(lambda m: b"" if attribute(m[0], name).lower() in values else m[0], xml))


def _relations_of(part: str) -> str:
    folder, file = posixpath.split(part)
    return f"{folder}/_rels/{file}.rels"
