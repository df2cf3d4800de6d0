"""Tells a row whose cells have slid sideways, as when somebody has split a text at its `;`."""

import re
from collections.abc import Mapping

from certpipe.clean.tidy import meant

_WORDS = re.compile(r"(?!.*\d{5}).*[^\W\d_]{4}", re.DOTALL)
_IDENTIFIER = re.compile(r"\s*\d{9,15}\s*$")
_ROLE = re.compile(r"\s*(?:изготовитель|продавец|поставщик|юридическое лицо|индивидуальный предприниматель)\s*$", re.I)
_REGULATION = re.compile(r"\s*(?:ТР\s?(?:ТС|ЕАЭС)|Технический регламент)")
# What each column of `records` cannot hold.
_IMPOSSIBLE = {
    **{f"{role}_{name}": [_WORDS] for role in ("applicant", "manufacturer") for name in ("tax_id", "ogrn")},
    **{f"{role}_name": [_IDENTIFIER, _ROLE] for role in ("applicant", "manufacturer")},
    "applicant_role": [_IDENTIFIER, _REGULATION, re.compile(r"\s*(?:RA|РОСС)\W+RU\W")],
    "body_code": [_REGULATION, _ROLE],
    "body_name": [_REGULATION, _ROLE],
}


def misplaced(values: Mapping[str, str]) -> list[str]:
    """The columns that hold what they cannot. If there is one, no cell after the first free text can be trusted."""
    return [
        name
        for name, shapes in _IMPOSSIBLE.items()
        if (text := values.get(name)) and any(shape.match(text) for shape in shapes) and meant(text)
    ]
