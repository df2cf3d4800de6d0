"""Maps, which say how a team's own table is read, and the layout of our own exports."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from certpipe.model.document import Kind, Status
from certpipe.model.errors import UsageError
from certpipe.model.file_layout import COLUMNS, FileLayout, heading_key
from certpipe.model.text import decode_text, folded
from certpipe.query import export
from certpipe.query.headings import RUSSIAN_VALUES, translated
from certpipe.sources import source_named
from certpipe.sources.ru.open_data.layouts import LAYOUTS

_KEYS = ("source", "kind", "columns", "statuses")
_EXPORTED = {name: [name, *translated([name], "ru")] for name in export.COLUMNS}
EXPORT = FileLayout(
    title="an export of certpipe",
    columns={name: [name] for name in COLUMNS} | {n: h for n, h in _EXPORTED.items() if n in (*COLUMNS, "verdict")},
    required=("source", "source_id", "kind", "number", "status"),
    words={word: value for value, word in RUSSIAN_VALUES.items()},
    guarded=True,
)
KNOWN = [*LAYOUTS, EXPORT]
_USUAL = {
    "source_id": ["id", "doc_id", "ид"],
    "number": ["номер декларации", "номер сертификата", "номер документа", "регистрационный номер", "рег. номер"],
    "status": ["состояние", "state"],
    "registered_on": ["дата", "дата выдачи", "дата начала", "date", "reg_date"],
    "valid_until": ["дата окончания", "дата окончания действия", "окончание", "end_date", "expires"],
    "applicant_name": ["applicant"],
    "applicant_tax_id": ["инн", "inn"],
    "manufacturer_name": ["производитель", "manufacturer"],
    "product": ["товар", "наименование продукции"],
    "hs_codes": ["тн вэд", "код тн вэд", "tnved"],
}


def read_map(path: Path) -> FileLayout:
    try:
        given = yaml.load(decode_text(path.read_bytes()), yaml.BaseLoader)  # every value stays text, `no` and `01` too
    except OSError as error:
        raise UsageError(f"Cannot read the map {path}: {error.strerror}.") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise UsageError(f"The map {path} is not YAML: {' '.join(str(error).split())}") from None
    if not isinstance(given, dict):
        raise UsageError(f"The map {path} needs the keys {', '.join(_KEYS[:3])}.")
    _require_known(path, "key", given, _KEYS)
    columns, statuses = (_pairs(path, given, key) for key in ("columns", "statuses"))
    _require_known(path, "column", columns, COLUMNS)
    _require_known(path, "status", statuses.values(), tuple(Status))
    source, kind = str(given.get("source", "")), str(given.get("kind", "")).removesuffix("s")
    if "number" not in columns or not (source or "source" in columns):
        raise UsageError(f"The map {path} needs `source`, and `number` under `columns`.")
    _require_known(path, "kind", [kind] * bool(kind), source_named(source).kinds if source else tuple(Kind))
    return FileLayout(
        title=f"by the map {path.name}",
        columns={column: [heading] for column, heading in columns.items()},
        required=list(columns),
        source=source and source_named(source).name,
        kind=Kind(kind) if kind else None,
        statuses={folded(word): Status(status) for word, status in statuses.items()},
    )


def proposed_map(headings: Sequence[str]) -> str:
    columns: dict[str, str] = {}
    for layout in (EXPORT.columns, _USUAL, *(each.columns for each in LAYOUTS)):
        for column, known in layout.items():
            keys = set(map(heading_key, known)) | ({"номер"} if column == "number" else set())
            found = (h for h in headings if heading_key(h) in keys and h not in columns.values())
            if column in COLUMNS and column not in columns and (heading := next(found, None)):
                columns[column] = heading
    text = yaml.safe_dump({"source": "ru", "columns": columns}, allow_unicode=True, sort_keys=False, width=200)
    rest = [" ".join(heading.split()) for heading in headings if heading.strip() and heading not in columns.values()]
    return text + (f"# Not read: {'; '.join(rest)}\n" if rest else "")


def _pairs(path: Path, given: dict[str, Any], key: str) -> dict[str, str]:
    pairs = given.get(key) or {}
    if not isinstance(pairs, dict) or not all(value and isinstance(value, str) for value in pairs.values()):
        raise UsageError(f"In the map {path}, write each entry of `{key}` as `name: text`.")
    return pairs


def _require_known(path: Path, what: str, given: Any, known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"Give one of: {', '.join(known)}."
            raise UsageError(f"The map {path} has an unknown {what}, {name!r}. {hint}")
