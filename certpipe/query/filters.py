"""What a person searches for, in the panel or with `certpipe export`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date
from typing import Self

from certpipe.clean.codes import country_code, regulations_in
from certpipe.clean.company import typed_identifier
from certpipe.clean.countries import country_called
from certpipe.language import tr, worded
from certpipe.model.dates import parse_date
from certpipe.model.document import Kind, Production, Status
from certpipe.model.errors import UsageError
from certpipe.model.text import folded
from certpipe.sources import source_named

# Beside the registry's own words: `active` alone includes documents whose term has run out.
COMPUTED_STATUSES = ("valid", "expired")
STATUSES = (*COMPUTED_STATUSES, *map(str, Status))
_LONGEST = 300
_SHORT = {"from": "registered_from", "to": "registered_to"}  # as the command line has them


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """All that are given must hold."""

    number: str = ""
    company: str = ""
    tax_id: str = ""
    product: str = ""
    hs: str = ""
    regulation: str = ""
    body: str = ""
    status: str = ""
    kind: str = ""
    production: str = ""
    country: str = ""
    made_in: str = ""
    source: str = ""
    registered_from: date | None = None
    registered_to: date | None = None
    expires_from: date | None = None
    expires_to: date | None = None

    @classmethod
    def read(cls, typed: Mapping[str, str | None]) -> Self:
        """From text as it was typed, by field name. Raises `UsageError` for what could only find nothing."""
        typed = {**typed, **{name: typed[short] for short, name in _SHORT.items() if typed.get(short)}}
        text = {f.name: " ".join((typed.get(f.name) or "").split()) for f in fields(cls)}
        if max(map(len, text.values())) > _LONGEST:
            raise UsageError(
                tr("A filter takes at most {most} characters. To look up many numbers, check a list.", most=_LONGEST)
            )
        registered, expires = _period(text, "registered"), _period(text, "expires")
        return cls(
            number=text["number"],
            company=text["company"],
            tax_id=_identifier(text["tax_id"]),
            product=text["product"],
            hs=_hs_prefix(text["hs"]),
            regulation=_regulation(text["regulation"]),
            body=text["body"],
            status=_one_of(text["status"], STATUSES, "status"),
            kind=_one_of(text["kind"].removesuffix("s"), tuple(Kind), "kind"),
            production=_one_of(text["production"], tuple(Production), "production"),
            country=_country(text["country"]),
            made_in=_country(text["made_in"]),
            source=source_named(text["source"]).name if text["source"] else "",
            registered_from=registered[0],
            registered_to=registered[1],
            expires_from=expires[0],
            expires_to=expires[1],
        )

    @classmethod
    def names(cls) -> list[str]:
        return [*(f.name for f in fields(cls)), *_SHORT]

    def given(self) -> dict[str, str | date]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name))}


def read_day(text: str, what: str) -> date | None:
    try:
        return parse_date(text, UTC)
    except ValueError:
        raise UsageError(
            tr("{what}, '{text}', is not a date. Write it as YYYY-MM-DD or DD.MM.YYYY.", what=what, text=text[:40])
        ) from None


def _period(text: Mapping[str, str], name: str) -> tuple[date | None, date | None]:
    first, last = read_day(text[f"{name}_from"], tr("The first day")), read_day(text[f"{name}_to"], tr("The last day"))
    if first and last and last < first:
        raise UsageError(
            tr("The last day, {last}, is before the first, {first}. Swap the dates.", last=last, first=first)
        )
    return first, last


def _one_of(text: str, choices: tuple[str, ...], what: str) -> str:
    in_russian = {folded(worded(each, "ru")): str(each) for each in choices if text}
    choice = in_russian.get(folded(text)) or text.lower().replace(" ", "_")
    if choice and choice not in choices:
        raise UsageError(
            tr("There is no {what} '{text}'. Give one of: {choices}.", what=what, text=text, choices=", ".join(choices))
        )
    return choice


def _identifier(text: str) -> str:
    """A foreign id has any shape, but it has digits, and is neither a list nor what Excel shows of a long number."""
    found = typed_identifier(text)
    if text and not found and re.search(r"^\D*$|\d{8}\D+\d{8}|^\d[.,]\d+[Ee]\+", text):
        raise UsageError(tr("'{text}' is not one tax id or OGRN. Give all the digits of one.", text=text))
    return found or text.replace(" ", "")


def _hs_prefix(text: str) -> str:
    digits = re.sub(r"[ .*]", "", text)
    if text and not re.fullmatch("[0-9]{1,10}", digits):
        raise UsageError(tr("'{text}' is not an HS code. Give its first digits, such as 0201 or 8428 90.", text=text))
    return digits


def _regulation(text: str) -> str:
    """The union's name is optional, since one run of numbers serves both ТР ТС and ТР ЕАЭС."""
    if short := re.fullmatch(r"([0-9]{1,3}) ?/ ?([0-9]{4})", text):
        return f"{int(short[1]):03}/{short[2]}"
    found = regulations_in(text)
    if text and len(found) != 1:
        raise UsageError(tr("'{text}' is not one regulation. Write it as ТР ТС 021/2011, or as 021/2011.", text=text))
    return found[0] if found else ""


def _country(text: str) -> str:
    code = text and (country_code(text) or country_called(text))
    if text and not code:
        raise UsageError(tr("'{text}' is not a country. Give its name, or two letters such as KG or CN.", text=text))
    return code
