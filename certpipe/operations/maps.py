"""Maps, which say how a team's own table is read, and the layout of our own exports."""

import difflib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from certpipe.language import translated, worded
from certpipe.model.document import Kind, Production, Status
from certpipe.model.errors import UsageError
from certpipe.model.file_layout import COLUMNS, DOUBTS, FileLayout, heading_key
from certpipe.model.text import decode_text, folded
from certpipe.query import export
from certpipe.query.check.answers import VERDICTS
from certpipe.sources import source_named
from certpipe.sources.ru.open_data.layouts import LAYOUTS

_KEYS = ("source", "kind", "columns", "statuses")
_EXPORTED = {name: [name, *translated([name], "ru")] for name in export.COLUMNS}
EXPORT = FileLayout(
    title="an export of certpipe",
    columns={name: [name] for name in (*COLUMNS, *DOUBTS)}
    | {n: h for n, h in _EXPORTED.items() if n in (*COLUMNS, "verdict")},
    required=("source", "source_id", "kind", "number", "status"),
    words={worded(code, "ru"): str(code) for code in (*VERDICTS, *Kind, *Status, *Production)},
    guarded=True,
)
KNOWN = [*LAYOUTS, EXPORT]
_PAPER = r"(о?соотв(етстви[яи])?|декл(араци[яи])?|серт(ификата?)?|док(умента?)?|дс|сс|разрешительного|или"
_PAPER += r"|decl(aration)?|cert(ificate)?|doc(ument)?)"
_NUMBER = r"(номер|№|n|no|nr|num|number|nomer)"
_REGISTRY = r"(в|по|из|записи|реестр[ае]?у?|фса|фгис|росаккредитации|fsa|registry|record)"
# Matched against a heading's words, without spaces. A column's first pattern that fits any heading wins.
_USUAL = {
    "number": [
        rf"(рег\w*?|reg\w*?)?({_NUMBER}{_PAPER}+|{_PAPER}+?(reg\w*?)?{_NUMBER}){_REGISTRY}*",
        rf"(рег\w*?|reg\w*?){_NUMBER}|(номер|number|nomer){_REGISTRY}*",
        r"((декларация|сертификат|документ|дс|сс|declaration|certificate)(о?соответстви[яи]|или)?)+",
    ],
    "source_id": [rf"({_PAPER}|{_REGISTRY})*(id|ид|идентификатор|uuid|guid)({_PAPER}|{_REGISTRY})*"],
    "status": [
        rf"(текущий|id)?{_PAPER}*?(статус|состояние|status|state)(действия|name|id)?({_PAPER}|{_REGISTRY})*",
        "действует|действие|актуальность",
    ],
    "kind": [rf"(вид|тип){_PAPER}+|(doc\w*?)(type|kind)"],
    "registered_on": [
        rf"дата(выдачи|рег\w*?|начала(действия)?|принятия){_PAPER}*|действуетс|началодействия|выдан|{_PAPER}*?"
        r"(reg\w*?|issue|start)date|date(from|start|ofissue)|validfrom",
        "дата|date",
    ],
    "valid_until": [
        rf"(дата|срок)?(окончани[яе]|истечения)(срока)?(действия)?{_PAPER}*"
        r"|(действует|действител(ен|ьна)|срок(действия)?)(до|по)|истекает"
        rf"|{_PAPER}*?(end|expiry|expiration)date|expires|date(to|end)|valid(to|till)",
        rf"(срок|период)(действия)?{_PAPER}*",
        "(год(ен|на))?до",  # or that of the goods
    ],
    "applicant_name": ["applicant|декларант|(наименование|название)заявителя"],
    "applicant_tax_id": ["инн|inn|бин|унп"],
    "manufacturer_name": ["производитель|manufacturer|(наименование|название)(изготовителя|производителя)"],
    "manufacturer_country": ["страна(происхождения|производства|производителя|изготовления)"],
    "product": ["товар|наименование(продукции|товара)|productname"],
    "brands": ["бренд|торговаямарка|марка|brand"],
    "hs_codes": ["(коды?)?тнвэд(еаэс|тс)?|tnved|hscodes?"],
    "url": [rf"ссылка(на)?({_PAPER}|{_REGISTRY})*|link"],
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


def proposed_map(headings: Sequence[str], rows: Sequence[Sequence[str]] = ()) -> str:
    columns: dict[str, str] = {}
    # A database's own `id` starts at 1, and no registry's does.
    counters = {heading for row in rows[:1] for heading, cell in zip(headings, row, strict=False) if cell in ("0", "1")}

    def take(column: str, fitting: Iterable[str]) -> None:
        taken = {*columns.values(), *(counters if column == "source_id" else ())}
        if column in COLUMNS and (heading := next((h for h in fitting if h not in taken), None)):
            columns.setdefault(column, heading)

    def take_known(layout: FileLayout) -> None:
        for column, known in layout.columns.items():
            take(column, (heading for heading in headings if heading_key(heading) in map(heading_key, known)))

    words = {heading: folded(re.sub(r"\(.*\)", "", heading)).replace(" ", "")[:60] for heading in headings}
    take("number", (heading for heading in headings if re.fullmatch(_USUAL["number"][0], words[heading])))
    take_known(EXPORT)  # it calls the number «Номер», which beside a better heading is the row's own
    for column, patterns in _USUAL.items():
        for pattern in patterns:
            take(column, (heading for heading in headings if re.fullmatch(pattern, words[heading])))
    for layout in LAYOUTS:
        take_known(layout)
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
