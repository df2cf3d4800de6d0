"""The templates, and how values are written in them. Everything is escaped."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import cache, partial
from itertools import groupby
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from certpipe.language import Text, filled, said, tr, trc, trn, worded, written
from certpipe.language.formats import country_name, month_name
from certpipe.language.stored import recognised
from certpipe.model.clock import horizon
from certpipe.model.text import printable


def _figure(language: str, value: float | date | None, spec: str = "") -> str:
    return "–" if value is None else written(value, language, spec)


def _ago(moment: datetime | None, now: datetime) -> Text:
    if moment is None:
        return tr("never")
    if moment > horizon(now):
        return tr("dated in the future")
    minutes = int((now - moment).total_seconds() // 60)
    if minutes < 120:
        return tr("{count} min ago", count=minutes) if minutes > 0 else tr("just now")
    if minutes < 48 * 60:
        return tr("{count} h ago", count=minutes // 60)
    return trn("{count} day ago", "{count} days ago", minutes // (24 * 60))


def _country(language: str, code: str) -> str:
    return country_name(code, language) if code else said(tr("not stated"), language)


def _message(language: str, mark: Callable[..., Text], *arguments: Any, **values: object) -> Markup:
    """In a template a value may be markup, such as a link. Any other is escaped."""
    safe = {
        name: value if isinstance(value, int | float | date) else escape(_plain(language, value))
        for name, value in values.items()
    }
    text = mark(*arguments, **safe)
    return Markup(filled(_with_code(text.wording(language)), text.values, language))


def _ranges(serials: Sequence[int]) -> list[str]:
    runs = ([serial for _, serial in run] for _, run in groupby(enumerate(serials), lambda pair: pair[1] - pair[0]))
    return [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]


def _with_code(text: str) -> Markup:
    """Our messages are written for a terminal too, and put commands in backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _labelled(cells: Markup, headings: Sequence[str]) -> Markup:
    """Gives each cell its heading, which a phone shows beside it. Text is escaped by now, so each `<td` is ours."""
    labels = (escape(heading.lstrip("#")) for heading in headings)
    return Markup(re.sub("<td", lambda _: f'<td data-label="{next(labels)}"', str(cells)))


def _plain(language: str, value: object) -> object:
    """A direction override in registry text could make one name read as another."""
    return printable(said(value, language)) if type(value) in (str, Text) else value


@cache
def templates(language: str) -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("certpipe.panel"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: _plain(language, value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.globals |= {mark.__name__: partial(_message, language, mark) for mark in (tr, trc, trn)}
    found.globals["language"] = language
    found.filters |= {
        "figure": partial(_figure, language),
        "when": partial(_figure, language),
        "percent": lambda share: _figure(language, share, ".1%"),
        "month": lambda day, *pattern: month_name(day, language, *pattern),
        "ago": _ago,
        "country": partial(_country, language),
        "said": lambda text: said(text, language),
        "words": lambda code: worded(code, language).replace("_", " "),
        "kinds": lambda kind: worded(f"{kind}s", language).replace("_", " "),
        "stored": lambda text: recognised(text, language),
        "day_or_body": lambda key: recognised(key, language) if re.fullmatch(r"[\d-]{10}", key) else key,
        "prose": lambda text: _with_code(recognised(text, language)),
        "ranges": _ranges,
        "labelled": _labelled,
        "key": lambda partition: partition.partition(" ")[2],
        "segment": lambda text: quote(str(text), safe=""),
    }
    found.tests["web_address"] = lambda url: bool(re.match(r"https?://[^\s/]", url))
    return found
