"""The templates, and how values are written in them. Everything is escaped."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from itertools import groupby
from urllib.parse import quote

import jinja2
import pycountry
from markupsafe import Markup, escape

from certpipe.model.clock import horizon
from certpipe.model.text import printable
from certpipe.query.headings import worded


def _count(value: int | None) -> str:
    return "–" if value is None else f"{value:,}"


def _when(value: date | None) -> str:
    return "–" if value is None else f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value.isoformat()


def _ago(moment: datetime | None, now: datetime) -> str:
    if moment is None:
        return "never"
    if moment > horizon(now):
        return "dated in the future"
    minutes = int((now - moment).total_seconds() // 60)
    if minutes < 120:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // (24 * 60)} days ago"


def _country(code: str) -> str:
    found = pycountry.countries.get(alpha_2=code) if code else None
    return str(getattr(found, "common_name", found.name)) if found else code or "not stated"


def _ranges(serials: Sequence[int]) -> list[str]:
    runs = ([serial for _, serial in run] for _, run in groupby(enumerate(serials), lambda pair: pair[1] - pair[0]))
    return [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]


def _prose(text: str) -> Markup:
    """Our messages are written for a terminal too, and put commands in backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _labelled(cells: Markup, headings: Sequence[str]) -> Markup:
    """Gives each cell its heading, which a phone shows beside it. Text is escaped by now, so each `<td` is ours."""
    labels = (escape(heading.lstrip("#")) for heading in headings)
    return Markup(re.sub("<td", lambda _: f'<td data-label="{next(labels)}"', str(cells)))


def _plain(value: object) -> object:
    """A direction override in registry text could make one name read as another."""
    return printable(value) if type(value) is str else value


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("certpipe.panel"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_plain,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "figure": _count,
    "when": _when,
    "ago": _ago,
    "country": _country,
    "ranges": _ranges,
    "prose": _prose,
    "labelled": _labelled,
    "percent": "{:.1%}".format,
    "key": lambda partition: partition.partition(" ")[2],
    "worded": worded,
    "words": lambda name: str(name).replace("_", " "),
    "segment": lambda text: quote(str(text), safe=""),
}
TEMPLATES.tests["web_address"] = lambda url: bool(re.match(r"https?://[^\s/]", url))
