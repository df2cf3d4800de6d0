"""What a cell says: document numbers in any spelling, and registry links."""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from certpipe.clean.number import candidate_keys, match_key
from certpipe.clean.typed_number import Guess, Reading, TypedNumber, completed, read_numbers, without_label
from certpipe.query.check.leftovers import like_a_number, pieces
from certpipe.sources import SOURCES

_LONGEST_CELL = 100_000
_LINK = re.compile(
    r"(?<![\w.@-])(?:https?://)?((?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d+)?)/(?:(?!https?://)[^\s\"<>;,|()])+", re.IGNORECASE
)
_ID = re.compile(r"(?<=[/=])(?=[a-f-]*\d)[0-9a-f-]+(?!\w)", re.IGNORECASE)


class Mention(NamedTuple):
    text: str
    readable: bool = True  # one that is not may still be how a registry spelt a number
    keys: tuple[str, ...] = ()  # of the numbers that it may mean as it is spelt
    verbatim: str = ""  # the key of the whole cell, for a registered number that runs on past the usual shape
    ids: tuple[str, ...] = ()  # of a link: whatever in it may be the registry's id
    guesses: tuple[Reading, ...] = ()  # what it may mean if it has a slip
    words: bool = False  # nothing in it looks like a number: «нет», «не подлежит»
    aside: bool = False  # it stands elsewhere in the row, so it can cast doubt and no more


def mentions_in(text: str) -> list[Mention]:
    """Nothing for an empty cell, and at least one for any other."""
    if len(text) > _LONGEST_CELL:
        return [Mention(text[:100], readable=False)]
    if not any(map(str.isdigit, text)):
        return [Mention(text, readable=False, words=True)] if text else []
    given, (text, links) = text, _without_links(text)
    text, numbers = read_numbers(text)
    if len(numbers) == 1 and numbers[0].text == text:
        return [_of(numbers[0])]
    if not numbers and not links:
        whole, rest = _unread(given), without_label(given)
        unlabelled = _unread(rest).keys if rest != given else ()
        guesses = tuple((key, (Guess.LABEL,)) for key in unlabelled if key not in whole.keys)
        return [whole._replace(words=not like_a_number(text), guesses=guesses)]
    found = _beside(None, text[: numbers[0].start] if numbers else text)
    for number, end in zip(numbers, [*(later.start for later in numbers[1:]), None], strict=False):
        found += [_of(number), *_beside(number, text[number.start + len(number.text) : end])]
    verbatim = match_key(text) if len(numbers) == 1 else ""
    return links + [mention._replace(verbatim=verbatim) for mention in found]


def _without_links(text: str) -> tuple[str, list[Mention]]:
    links = []

    def taken(link: re.Match[str]) -> str:
        plain = unquote(link[0])  # a scan is often named after its number
        if not (f".{link[1].lower()}".endswith(_registry_domains()) and (ids := _ID.findall(link[0]))):
            return plain
        links.append(Mention(link[0], ids=(*ids, *map(str.lower, ids), *map(str.upper, ids))))
        tidy, glued = read_numbers(plain)
        return f";{tidy[glued[0].start :]}" if glued else ";"

    return _LINK.sub(taken, text) if "/" in text else text, links


def _beside(number: TypedNumber | None, gap: str) -> list[Mention]:
    found: list[Mention] = []
    for piece, words in pieces(gap, after_number=number is not None):
        further = [other for word in words if number and (other := completed(number, word))]
        found += map(_of, further) if words and len(further) == len(words) else [_unread(piece)]
    return found


def _of(number: TypedNumber) -> Mention:
    return Mention(number.text, keys=number.keys, guesses=number.guesses)


def _unread(text: str) -> Mention:
    return Mention(text, readable=False, keys=tuple(candidate_keys(text)) if len(text) < 200 else ())


def same_page(link: str, url: str, source_id: str) -> bool:
    """Whether two links agree up to the id. What follows it only picks a tab."""
    stems = {
        match[1]
        if (match := re.match(rf"(?:https?://)?(?:www\.)?(.*?[/=]){re.escape(source_id)}\b", text, re.I))
        else ""
        for text in (link.lower(), url.lower())
    }
    return len(stems) == 1 and "" not in stems


@cache
def _registry_domains() -> tuple[str, ...]:
    """A registry's pages and its API may be on sibling hosts."""
    addresses = (source.settings_type.model_fields["base_url"].default for source in SOURCES)
    hosts = (urlsplit(address).hostname or "" for address in addresses if isinstance(address, str))
    return tuple(f".{host.partition('.')[2] if host.count('.') > 1 else host}" for host in hosts)
