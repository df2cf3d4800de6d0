"""Which field ids hold what. Most real ids are not public, so an operator's file is laid over the defaults."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from certpipe.model.document import Kind, Status
from certpipe.model.errors import SettingsError
from certpipe.model.text import decode_text
from certpipe.sources.kz.vocabulary import plain

IGNORE = "ignore"  # known, and left in the raw archive on purpose

# Candidates, best first. docs/registries/kz.md says which are known, and which come from sister registers.
DEFAULTS = {
    "number": "textbox_certificate_number textbox_declaration_number counter_act",
    "status": "listbox_status",
    "registered_on": "date_registration date_from date_date",
    "valid_until": "date_validity",
    "body": "textbox_accr_numb textbox_number_att reglink_sa",
    "body_name": "textbox_name_ops",
    "production": "listbox_type_of_certification listbox-type_of_certification",
    "scheme": "",
    "blank_number": "",
    "applicant_name": "textbox_name_organization textbox_name",
    "applicant_tax_id": "textbox_bin textbox_IIN textbox_iin",
    "applicant_address": "textbox_address textbox_faddres textbox_add",
    "manufacturer_name": "textbox_manufacturer",
    "manufacturer_tax_id": "",
    "manufacturer_country": "",
    "manufacturer_address": "",
    "product": "textarea_pro_name",
    "hs_codes": "reglink_code",
    "regulations": "",
    "standards": "",
    "lab_name": "",
    "lab_accreditation": "",
    IGNORE: """textbox_num listbox_Region_according_to_ST_RK_3_11 reglink_sa_structure textbox_address_1 textbox_fac
        textarea_nhm46l entity_OPS entity_expert""",
}

Ids = dict[str, list[str]]


@dataclass(frozen=True)
class FieldMap:
    ids: Mapping[Kind, Ids]
    known: Mapping[Kind, frozenset[str]]
    statuses: Mapping[str, Status]  # by the plain form of the registry's word


def load_field_map(path: Path | None) -> FieldMap:
    try:
        given = yaml.load(decode_text(path.read_bytes()), yaml.BaseLoader) if path else None
        return _built(_section(given, "the file"))
    except OSError as error:
        problem = error.strerror or "it cannot be read"
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = "it is neither YAML nor JSON" + (f", at line {mark.line + 1}" if mark else "")
    except ValueError as error:
        problem = str(error)
    raise SettingsError(f"Cannot use the field map {path}, which CERTPIPE_KZ__FIELD_MAP names: {problem}.")


def _built(given: dict[str, Any]) -> FieldMap:
    words = _section(given.pop("statuses", None), "statuses")
    if not all(status in tuple(Status) for status in words.values()):
        raise ValueError(f"under statuses, give each word one of {', '.join(Status)}")
    own = {kind: _ids(_section(given.pop(kind.value, None), kind)) for kind in Kind}
    defaults = {name: ids.split() for name, ids in DEFAULTS.items()}
    ids = {kind: _overlaid(_overlaid(defaults, _ids(given)), own[kind]) for kind in Kind}
    known = {kind: frozenset(i for candidates in ids[kind].values() for i in candidates) for kind in Kind}
    return FieldMap(ids, known, {plain(word): Status(status) for word, status in words.items()})


def _overlaid(below: Ids, above: Ids) -> Ids:
    """An id that is given a new meaning loses its old one."""
    taken = {i for candidates in above.values() for i in candidates}
    return {name: [*above.get(name, []), *(i for i in below[name] if i not in taken)] for name in below}


def _ids(section: dict[str, Any]) -> Ids:
    ids = {}
    for name, value in section.items():
        if name not in DEFAULTS:
            near = difflib.get_close_matches(name, [*DEFAULTS, *Kind, "statuses"], 1)
            hint = f"did you mean {near[0]}" if near else f"the fields are {', '.join(DEFAULTS)}"
            raise ValueError(f"{name!r} is not a field ({hint})")
        ids[name] = [value] if isinstance(value, str) else value
        if not isinstance(ids[name], list) or not all(isinstance(i, str) and i for i in ids[name]):
            raise ValueError(f"give {name} a field id, or a list of them")
    return ids


def _section(value: Any, name: str) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise ValueError(f"{name} must hold lines of the form `name: value`")
    return dict(value or {})
