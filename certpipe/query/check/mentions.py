"""What a cell says: document numbers in any spelling, and registry links."""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from certpipe.clean.number import candidate_keys, match_key, of_other_registers
from certpipe.clean.typed_number import (
    Guess,
    Reading,
    TypedNumber,
    completed,
    read_numbers,
    rejoined,
    with_zeros,
    without_label,
)
from certpipe.query.check.leftovers import like_a_document, like_a_number, pieces
from certpipe.sources import SOURCES

_LONGEST_CELL = 100_000
_DIGIT = re.compile(r"\d")
_LINK = re.compile(
    r"(?<![\w.@-])(?:https?://)?((?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d+)?)/(?:(?!https?://)[^\s\"<>;,|()])+", re.IGNORECASE
)
_HOST_END = re.compile(r"\.[a-z]{2,}(?::\d+)?/", re.IGNORECASE)  # far quicker to look for
_ID = re.compile(r"(?<=[/=])(?=[a-f-]*\d)[0-9a-f-]+(?!\w)", re.IGNORECASE)
# State registrations, medicines and medical devices.
_OTHER_REGISTERS = (".nsi.eaeunion.org", ".fp.crc.ru", ".rosminzdrav.ru", ".minzdrav.gov.ru", ".roszdravnadzor.gov.ru")
_FIELD_END = re.compile(r"\^|(?<!#)!")  # a waybill packs a batch, a number, a body and dates into one cell
_NATIONAL = re.compile(r"112\W*0[3-9]")  # Belarusian, and of the usual shape
_FILE_NAME = re.compile(r"[^\d(]*\.(?:pdf|jpe?g|png|tiff?|docx?)", re.IGNORECASE)
_SUFFIX = re.compile(r"\s*\(\w{1,3}\)")
_NO_DOCUMENT = re.compile(
    r"[\W_0]*$|\W*(?:(?:сертификат|деклараци|документ|сертификаци|обязательной|товар|продукци)\w*\W+){0,3}"
    r"(?:(?:нет?|без|отсутству\w+|б/[нсд]|н/[дпт]|отказн\w+|оп|информационное письмо|n/?a|none|null|exempt)\b"
    r"|no\W*$|not? (?:required|needed|applicable|subject|certificate|declaration|document))",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    text: str
    readable: bool = True  # one that is not may still be how a registry spelt a number
    keys: tuple[str, ...] = ()  # of the numbers that it may mean as it is spelt
    verbatim: tuple[str, ...] = ()  # the keys of it with what follows, for a registered number that runs on
    ids: tuple[str, ...] = ()  # of a link: whatever in it may be the registry's id
    guesses: tuple[Reading, ...] = ()  # what it may mean if it has a slip
    words: bool = False  # nothing in it looks like a number: «нет», «не подлежит»
    aside: bool = False  # it stands elsewhere in the row, so it can cast doubt and no more
    elsewhere: bool = False  # it is of a register that no source copies

    def __hash__(self) -> int:
        """Its text keeps its hash, and its keys would be hashed anew at each look-up."""
        return hash(self.text)

    @property
    def names_none(self) -> bool:
        """«нет», a dash, a refusal letter."""
        return self.words and bool(_NO_DOCUMENT.match(self.text))


def mentions_in(text: str) -> list[Mention]:
    """Nothing for an empty cell, and at least one for any other."""
    if len(text) > _LONGEST_CELL:
        return [Mention(text[:100], readable=False)]
    if not _DIGIT.search(text):
        return [Mention(text, readable=False, words=True)] if text else []
    if ("^" in text or "!" in text) and len(fields := _FIELD_END.split(text)) > 1:
        found = [mention for field in fields for mention in _in_field(field.strip())]
        if numbers := [mention for mention in found if mention.readable]:
            return numbers + [m for m in found if not m.readable and like_a_document(m.text, beside_number=True)]
    found = _in_field(text)
    if "\n" in text and not all(mention.readable for mention in found):
        lines = text.split("\n")
        for n in range(1, len(lines)):
            lines[n - 1 : n + 1] = rejoined(*lines[n - 1 : n + 1]) or lines[n - 1 : n + 1]
        return list(dict.fromkeys(_in_field("\n".join(lines)))) if "\n".join(lines) != text else found
    return found


def _in_field(given: str) -> list[Mention]:
    text, links = _without_links(given) if _HOST_END.search(given) else (given, [])
    text, numbers = read_numbers(text)
    if len(numbers) == 1 and not links and not ("112" in text and _NATIONAL.search(numbers[0].text)):
        number = numbers[0]
        if number.text == text or (not number.start and _FILE_NAME.fullmatch(text, len(number.text))):
            return [_of(number)]
    for start, stop in reversed(others := of_other_registers(text)):
        links.append(_unread(text[start:stop])._replace(elsewhere=True))
        text = f"{text[:start]};{text[stop:]}"
    if others:
        text, numbers = read_numbers(text)
    if not numbers and not links:
        whole, rest = _unread(given), without_label(given)
        unlabelled = _unread(rest).keys if rest != given else ()
        guesses = tuple((key, (Guess.LABEL,)) for key in unlabelled if key not in whole.keys)
        return [whole._replace(words=not like_a_number(text), guesses=guesses + with_zeros(given))]
    whole_cell = (match_key(text),) if len(numbers) == 1 and numbers[0].text != text else ()
    found = _beside(None, text[: numbers[0].start] if numbers else text, whole_cell)
    for number, end in zip(numbers, [*(later.start for later in numbers[1:]), None], strict=False):
        gap = text[number.start + len(number.text) : end]
        suffixed = candidate_keys(number.text + suffix[0]) if (suffix := _SUFFIX.match(gap)) else ()
        found += [_of(number, (*whole_cell, *suffixed)), *_beside(number, gap, whole_cell)]
    return links + found


def _without_links(text: str) -> tuple[str, list[Mention]]:
    links = []

    def taken(link: re.Match[str]) -> str:
        plain = unquote(link[0])  # a scan is often named after its number
        if plain != link[0]:  # a mail service or a search page wraps a link in one of its own
            inner = _LINK.finditer(plain, link.end(1) - link.start())
            wrapped = [each for each in inner if f".{each[1].lower()}".endswith(_registry_domains())]
            link = wrapped[0] if len(wrapped) == 1 else link
        if f".{link[1].lower()}".endswith(_OTHER_REGISTERS):
            links.append(Mention(link[0], readable=False, elsewhere=True))
            return ";"
        if not (f".{link[1].lower()}".endswith(_registry_domains()) and (ids := _ID.findall(link[0]))):
            return plain
        links.append(Mention(link[0], ids=(*ids, *map(str.lower, ids), *map(str.upper, ids))))
        tidy, glued = read_numbers(plain)
        return f";{tidy[glued[0].start :]}" if glued else ";"

    return _LINK.sub(taken, text), links


def _beside(number: TypedNumber | None, gap: str, verbatim: tuple[str, ...]) -> list[Mention]:
    found: list[Mention] = []
    for piece, words in pieces(gap, after_number=number is not None) if _DIGIT.search(gap) else ():
        further = [other for word in words if number and (other := completed(number, word))]
        found += map(_of, further) if words and len(further) == len(words) else [_unread(piece)]
    return [mention._replace(verbatim=verbatim) for mention in found]


def _of(number: TypedNumber, verbatim: tuple[str, ...] = ()) -> Mention:
    return Mention(number.text, True, number.keys, verbatim, (), number.guesses)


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
