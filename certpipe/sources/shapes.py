"""Validation of JSON replies, with a report of the fields that nobody reads."""

import json
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeVar

import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from certpipe.model.errors import Unreadable
from certpipe.model.fetch import load_json

T = TypeVar("T")

Text = str | None
Many = Annotated[
    list[T],
    BeforeValidator(lambda items: [i for i in items if i is not None] if isinstance(items, list) else items or []),
]


class Shape(BaseModel):
    """A JSON object whose keys are in camelCase. Every leaf is optional: registries leave out what is empty."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", coerce_numbers_to_str=True, defer_build=True)

    ignored: ClassVar[frozenset[str]] = frozenset()  # keys that are known, and left in the raw archive on purpose

    @classmethod
    @cache
    def blank(cls) -> Self:
        """In place of an object that a reply leaves out. It is shared, so it must not be changed."""
        return cls()

    @classmethod
    def read(cls, data: bytes) -> Self:
        try:
            try:
                return cls.model_validate_json(data)
            except ValidationError as error:
                if error.errors()[0]["type"] != "json_invalid":
                    raise
            return cls.model_validate(load_json(data))
        except ValidationError as error:
            # Pydantic's own text quotes the values, which may be personal data.
            problems = (f"{'.'.join(map(str, p['loc'])) or 'record'}: {p['msg']}" for p in error.errors()[:3])
            raise Unreadable("; ".join(problems)) from None
        except ValueError:
            raise Unreadable("not JSON") from None

    def unknown(self) -> dict[str, Any]:
        """The values of its own keys that are neither read nor known."""
        extra = self.__pydantic_extra__ or {}
        return {} if self.ignored.issuperset(extra) else {k: v for k, v in extra.items() if k not in self.ignored}

    def unread(self, prefix: str = "") -> set[str]:
        """The paths of the keys, here and below, that are neither read nor known."""
        extra, values = self.__pydantic_extra__ or {}, self.__dict__
        found = set() if self.ignored.issuperset(extra) else {prefix + key for key in self.unknown()}
        for name in _nesting_fields(type(self)):
            if not (value := values[name]):
                continue
            for part in value if type(value) is list else (value,):
                if hasattr(part, "unread"):
                    found |= part.unread(f"{prefix}{name}.")
        return found


@cache
def _nesting_fields(shape: type[Shape]) -> list[str]:
    leaves = (Text, int | None, bool | None, list[str], list[int])
    return [name for name, field in shape.model_fields.items() if field.annotation not in leaves]


def stable_bytes(value: Any, *, sort: bool = True) -> bytes:
    """A part of a reply as JSON again, whatever the order of its keys."""
    option = orjson.OPT_SORT_KEYS if sort else None
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:  # an integer of over 64 bits, such as a bank account
        return orjson.dumps(json.loads(json.dumps(value), parse_int=orjson.Fragment), option=option)


def keys(names: str) -> frozenset[str]:
    return frozenset(names.split())


def text(*candidates: str | None) -> str:
    """The first that is not blank, trimmed."""
    for candidate in candidates:
        if candidate and (trimmed := candidate.strip()):
            return trimmed
    return ""
