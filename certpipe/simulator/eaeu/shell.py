"""Reads the Mongo shell's notation, which is wider than JSON."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(rf"(ObjectId|ISODate)\(\s*({_STRING})\s*\)|({_STRING})|([$A-Za-z_][$\w]*)(?=\s*:)")
_EXTENDED = {"$oid": "ObjectId()", "$date": "ISODate()"}


@dataclass(frozen=True, slots=True, order=True)
class ObjectId:
    """Its own type, because in Mongo an id never equals a string."""

    hex: str


def _double_quoted(literal: str) -> str:
    if literal[0] == '"':
        return literal
    return (
        '"' + re.sub(r"""\\.|\"""", lambda found: {"\\'": "'", '"': '\\"'}.get(found[0], found[0]), literal[1:-1]) + '"'
    )


def _as_json(token: re.Match[str]) -> str:
    call, argument, string, bare_key = token.groups()
    if call:
        return f'{{"{call}()":{_double_quoted(argument)}}}'
    return _double_quoted(string) if string else f'"{bare_key}"'


def _revive(value: Any, extended: bool) -> Any:
    if isinstance(value, list):
        return [_revive(each, extended) for each in value]
    if not isinstance(value, dict):
        return value
    value = {_EXTENDED.get(key, key) if extended else key: each for key, each in value.items()}
    if "ObjectId()" in value:
        if not re.fullmatch(r"[0-9a-fA-F]{24}", value["ObjectId()"]):
            raise ValueError("An ObjectId has 24 hexadecimal digits")
        return ObjectId(value["ObjectId()"].lower())
    if "ISODate()" in value:
        moment = datetime.fromisoformat(value["ISODate()"])
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return {key: _revive(each, extended) for key, each in value.items()}


def parse(text: str, *, extended: bool = False) -> dict[str, Any]:
    value = _revive(orjson.loads(_TOKEN.sub(_as_json, text)), extended)
    if not isinstance(value, dict):
        raise ValueError("An object is expected")
    return value
