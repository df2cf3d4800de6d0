"""Messages for people, in English and Russian.

`tr` marks a message, and gives English text that keeps what it was made of. So the code that makes a message need not
know who will read it: a page, a workbook or a watchlist's sender calls `said`.
"""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import lru_cache
from string import Formatter
from typing import Any, Self

from certpipe.language import catalogue

LANGUAGES = ("en", "ru")
_RUSSIAN_MARKS = str.maketrans(",.", "\xa0,")


class Text(str):
    """An f-string or a sum of these is plain English again: give them to `tr` as values, or to `joined`."""

    message: str
    many: str = ""  # its plural
    context: str = ""
    values: Mapping[str, object] = {}
    parts: tuple[object, ...] | None = None  # if it is `joined`; the message is then what stands between them

    @classmethod
    def of(cls, english: str, **made_of: object) -> Self:
        text = cls(english)
        text.__dict__ = made_of
        return text

    def format(self, /, **values: object) -> "Text":  # type: ignore[override]
        """Fills in a message that was marked without its values, as in a table of them."""
        return trc(self.context, self.message, **values)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Another process gets the English, since a value may be anything."""
        return str, (str(self),)

    def wording(self, language: str) -> str:
        """With its values still to be filled in."""
        count = self.values.get("count")
        english = self.many if self.many and count != 1 else self.message
        return (language == "ru" and catalogue.russian(self.context, self.message, count)) or english


def tr(message: str, /, **values: object) -> Text:
    return trc("", message, **values)


def trc(context: str, message: str, /, **values: object) -> Text:
    """For English that has different Russian in different places."""
    english = filled(message, values, "en") if values else message
    return Text.of(english, message=message, context=context, values=values)


def trn(one: str, many: str, count: int, /, **values: object) -> Text:
    """The number is the value `count`."""
    values["count"] = count
    return Text.of(filled(one if count == 1 else many, values, "en"), message=one, many=many, values=values)


def term(code: str) -> Text:
    """A verdict, a status, a kind, or another value from a closed list. Its English is its code."""
    return Text.of(code, message=str(code), context="value")


def joined(parts: Iterable[object], between: str = " ") -> Text:
    kept = tuple(part for part in parts if part)
    return Text.of(between.join(written(part, "en") for part in kept), message=between, parts=kept)


def said(text: object, language: str) -> str:
    """Text that is not marked stays as it is."""
    if isinstance(text, Exception) and len(text.args) == 1:
        text = text.args[0]
    if language == "en" or not isinstance(text, Text):
        return str(text)
    if text.parts is not None:
        return said(text.message, language).join(written(part, language) for part in text.parts)
    return filled(text.wording(language), text.values, language) if text.values else text.wording(language)


def worded(code: str, language: str) -> str:
    return said(term(code), language)


def translated(columns: Iterable[str], language: str) -> list[str]:
    """The headings of columns. The English ones are their names in SQL."""
    return [said(Text.of(name, message=name, context="heading"), language) for name in columns]


def written(value: object, language: str, spec: str = "") -> str:
    """A whole number has its thousands apart, so give a year or a serial as a string."""
    if language == "en" and isinstance(value, str):
        return value
    if isinstance(value, int | float):
        figure = format(value, spec or ",")
        return figure.translate(_RUSSIAN_MARKS) if language == "ru" else figure
    if isinstance(value, date):
        day = "%d.%m.%Y" if language == "ru" else "%Y-%m-%d"
        return format(value, spec or (f"{day} %H:%M" if isinstance(value, datetime) else day))
    return said(value, language)


def filled(message: str, values: Mapping[str, Any], language: str) -> str:
    return "".join(
        f"{words}{'' if name is None else written(values[name], language, spec or '')}"
        for words, name, spec, _ in _parsed(message)
    )


@lru_cache(1024)
def _parsed(message: str) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(Formatter().parse(message))
