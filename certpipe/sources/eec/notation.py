"""Brings the two publishers' ways of writing the model to one."""

import html
import re
from typing import Any

_ENTITY = re.compile(r"&(?:[A-Za-z]{2,8}|#\d{1,6}|#[xX][0-9A-Fa-f]{1,5});")  # without the semicolon, "R&D" is no entity
_WRAPPERS = ("$date", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal", "$oid")


def plain(value: Any) -> Any:
    """Keys in camelCase, Mongo's wrappers taken off, entities decoded, and None for whatever is empty.

    Belarus capitalises its keys, and fills a block that it does not use with nulls or empty strings.
    """
    if isinstance(value, str):
        return (_ENTITY.sub(lambda found: html.unescape(found[0]), value) if "&" in value else value).strip() or None
    if isinstance(value, list):
        return [item for item in map(plain, value) if item is not None] or None
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (key := next(iter(value))) in _WRAPPERS:
        return plain(value[key])
    members = ((key, plain(member)) for key, member in value.items())
    return {key[:1].lower() + key[1:]: member for key, member in members if member is not None} or None
