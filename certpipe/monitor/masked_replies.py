"""Saves a registry's replies for a bug report: their structure, without what they say.

No list of personal fields could be complete for a site that has changed, so everything is masked but what is known
to be safe. Masking keeps the length, the script and the punctuation of a value, which is enough to see its format.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from certpipe.clean.number import parse_number
from certpipe.model.fetch import Reply, load_json
from certpipe.model.finding import Exam
from certpipe.model.text import scrubbed

_SAFE_KEYS = re.compile(
    r"id|type|label|columnID|registryCode|errorCode|total\w*|\w+Count|matchedDocuments|idStatus|listbox_status"
    r"|documentID|dataUUID|certdecltr_id|\$oid|doc\w*StatusCode|\w*DocKindCode",
    re.IGNORECASE,
)
_SAFE_ATTRIBUTES = frozenset({"id", "class", "name", "type", "role", "method", "colspan", "data-rk", "data-ri"})
_MARKUP = re.compile(r"(<!\[CDATA\[|\]\]>|</?[a-zA-Z][\w:-]*(?:\s[^<>]*)?/?>)")
_TAG = re.compile(r"</?[\w:-]+")
_ATTRIBUTE = re.compile(r"""([\w:-]+)=("[^"]*"|'[^']*'|[^\s>]+)|[^\s/>]+""")


def save(exam: Exam, folder: Path, secrets: Iterable[str]) -> None:
    """Requests' bodies and headers are left out, as are replies' headers: logins, tokens and cookies travel there."""
    files, index = dict(exam.proposals), []
    for place, (request, reply) in enumerate(exam.exchanges, 1):
        suffix, text = _specimen(reply)
        name = f"reply-{place:03}.{suffix}"
        files[name] = text
        asked = {"request": request.label, "method": request.method, "path": request.path, "query": request.params}
        index.append({"file": name, "reply": str(reply)} | asked)
    files["report.json"] = _dumps({"findings": exam.findings, "replies": index})
    hidden = list(secrets)
    for name, text in files.items():
        (folder / name).write_text(scrubbed(text, hidden), encoding="utf-8")


def _specimen(reply: Reply) -> tuple[str, str]:
    body = reply.body.strip()
    try:
        return "json", _dumps(_masked_json(load_json(b"{%s}" % body if body.startswith(b'"') else body)))
    except ValueError:
        return "txt", _masked_markup(body.decode("utf-8", "replace"))  # not .html, which a browser would run


def _masked_json(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _masked_json(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked_json(each, key) for each in value]
    if value is None or isinstance(value, bool) or _SAFE_KEYS.fullmatch(key):
        return value
    return _masked(value) if isinstance(value, str) else 0


def _masked_markup(markup: str) -> str:
    pieces, in_heading = [], False
    for place, piece in enumerate(_MARKUP.split(markup)):
        if not place % 2:
            pieces.append(piece if in_heading else _masked(piece))
        elif tag := _TAG.match(piece):
            name = tag[0].lower()
            if name.lstrip("</") in ("th", "td", "tr", "table", "option", "script"):
                in_heading = name == "<th"
            pieces.append(tag[0] + _ATTRIBUTE.sub(_masked_attribute, piece[tag.end() :]))
        else:
            pieces.append(piece)
    return "".join(pieces)


def _masked_attribute(found: re.Match[str]) -> str:
    if not found[1]:
        return _masked(found[0])
    return found[0] if found[1].lower() in _SAFE_ATTRIBUTES else f"{found[1]}={_masked(found[2])}"


def _masked(text: str) -> str:
    if len(text) < 80 and (number := parse_number(text)) and number.text == text.strip():
        return text
    return re.sub(r"[^\W_]", lambda c: "0" if c[0].isdigit() else "x" if c[0].isascii() else "ж", text)


def _dumps(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
