"""What a cell says: document numbers in any spelling, and registry links."""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from certpipe.model.number import Number, candidate_keys, find_numbers, match_key
from certpipe.sources import SOURCES

_LONGEST_CELL = 20_000
_LINK = re.compile(r"(?<![\w.@-])(?:https?://)?((?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d+)?)/[^\s\"<>;,]+", re.IGNORECASE)
_ID = re.compile(r"(?<=[/=])(?=[a-f-]*\d)[0-9a-f-]+(?!\w)", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(r"(?<![^\W_])(ЕАЭС|EAEU|РОСС|RU|KG|KZ|BY)(?![^\W\d_]).*\d\d", re.IGNORECASE)


class Mention(NamedTuple):
    text: str
    readable: bool = True  # one that is not may still be how a registry spelt a number
    keys: tuple[str, ...] = ()  # of the numbers that it may mean
    verbatim: str = ""  # the key of the whole cell, for a registered number that runs on past the usual shape
    ids: tuple[str, ...] = ()  # of a link: whatever in it may be the registry's id


def mentions_in(text: str) -> list[Mention]:
    """Nothing for an empty cell, and at least one for any other."""
    if len(text) > _LONGEST_CELL:
        return [Mention(text[:100], readable=False)]
    found = []
    for link in _LINK.finditer(text) if "/" in text else ():
        if f".{link[1].lower()}".endswith(_registry_domains()) and (ids := _ID.findall(link[0])):
            found.append(Mention(link[0], ids=(*ids, *map(str.lower, ids), *map(str.upper, ids))))
            text = text.replace(link[0], ";")
    numbers = find_numbers(text)
    if len(numbers) == 1 and numbers[0].text == text:
        return [Mention(text, keys=_keys(numbers[0]))]
    if not numbers and not found:
        return [Mention(text, readable=False, keys=tuple(candidate_keys(text)))] if text else []
    found += [Mention(n.text, keys=_keys(n), verbatim=match_key(text) if len(numbers) == 1 else "") for n in numbers]
    # A mangled number beside a good one must not pass under the good one's verdict.
    for number in numbers:
        text = text.replace(number.text, ";")
    rest = (part.strip() for part in re.split(r"[;,\n]", text) if _LIKE_A_NUMBER.search(part[:200]))
    mangled = (part for part in rest if not _LINK.search(part) and not find_numbers(part))
    return found + [Mention(part, readable=False, keys=tuple(candidate_keys(part))) for part in mangled]


def same_page(link: str, url: str, source_id: str) -> bool:
    """Whether two links agree up to the id. What follows it only picks a tab."""
    stems = {
        match[1]
        if (match := re.match(rf"(?:https?://)?(?:www\.)?(.*?[/=]){re.escape(source_id)}\b", text, re.I))
        else ""
        for text in (link.lower(), url.lower())
    }
    return len(stems) == 1 and "" not in stems


def _keys(number: Number) -> tuple[str, ...]:
    """Reading a number again is slow, and only a missing or optional series needs it."""
    return (number.key,) if number.series and number.country != "KG" else tuple(candidate_keys(number.text))


@cache
def _registry_domains() -> tuple[str, ...]:
    """A registry's pages and its API may be on sibling hosts."""
    addresses = (source.settings_type.model_fields["base_url"].default for source in SOURCES)
    hosts = (urlsplit(address).hostname or "" for address in addresses if isinstance(address, str))
    return tuple(f".{host.partition('.')[2] if host.count('.') > 1 else host}" for host in hosts)
