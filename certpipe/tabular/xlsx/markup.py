"""Tags, attributes and cell addresses in a workbook's XML, where any tag may have a prefix."""

import html
import re
from functools import cache
from typing import NamedTuple

PREFIX = rb"(?:\w+:)?"
_RANGE = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)(?::\$?([A-Z]{1,3})\$?(\d+))?")
# What XML cannot hold, and text that Excel would take for its own way of writing that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN = re.compile(r'[^\x00-\x1f\ud800-\udfff\ufffe\uffff&<>"_]*')


class Area(NamedTuple):
    """From 0, and inclusive."""

    top: int
    bottom: int
    left: int
    right: int

    def __str__(self) -> str:
        return f"{letters_of(self.left)}{self.top + 1}:{letters_of(self.right)}{self.bottom + 1}"

    def meets(self, other: "Area") -> bool:
        rows = self.top <= other.bottom and other.top <= self.bottom
        return rows and self.left <= other.right and other.left <= self.right


def area_of(text: str) -> Area | None:
    if not (found := _RANGE.fullmatch(text)):
        return None
    left, top, right, bottom = found.groups()
    return Area(int(top) - 1, int(bottom or top) - 1, column_of(left), column_of(right or left))


@cache
def column_of(letters: str | bytes) -> int:
    codes = letters.encode() if isinstance(letters, str) else letters
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(reversed(codes))) - 1


@cache
def letters_of(column: int) -> str:
    return (letters_of(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@cache
def element(name: str) -> re.Pattern[bytes]:
    """A whole element that holds none of its own name. The groups are its prefix, attributes and content."""
    tag = name.encode()
    return re.compile(rb"<(%b)%b(?=[\s/>])([^>]*?)(?:/>|>(.*?)</\1%b\s*>)" % (PREFIX, tag, tag), re.DOTALL)


def prefix_of(xml: bytes) -> str:
    """That of the root, with its colon."""
    found = re.search(rb"<(%b)\w" % PREFIX, xml)
    return found[1].decode() if found else ""


def prefixed(xml: str, prefix: str) -> bytes:
    return (re.sub("</?", rf"\g<0>{prefix}", xml) if prefix else xml).encode()


def attribute(tag: bytes, name: str) -> str:
    """Of the first tag. Empty if it has none."""
    found = _attribute(name).match(tag)
    return html.unescape(found[3].decode()) if found else ""


def with_attribute(tag: bytes, name: str, value: object) -> bytes:
    written = f' {name}="{escaped(str(value))}"'.encode()
    if found := _attribute(name).match(tag):
        return found[1] + written + tag[found.end() :]
    return re.sub(rb"(?=/?>)", lambda _: written, tag, count=1)


def appended(xml: bytes, name: str, children: str) -> bytes:
    """With more children at the end of the first element of that name."""

    def grown(found: re.Match[bytes]) -> bytes:
        tag = found[1] + name.encode()
        return b"<%b%b>%b%b</%b>" % (tag, found[2], found[3] or b"", prefixed(children, found[1].decode()), tag)

    return element(name).sub(grown, xml, 1)


def escaped(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


@cache
def _attribute(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"""([^>]*?)\s%b\s*=\s*(["'])(.*?)\2""" % name.encode(), re.DOTALL)
