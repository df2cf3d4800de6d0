"""For a row whose document has ended or does not fit: the one valid document that may take its place."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from certpipe.clean.number import match_key
from certpipe.language import Text, tr
from certpipe.query.check.fit.codes import share_an_hs_code
from certpipe.query.check.fit.compare import compare
from certpipe.query.check.fit.finding import Outcome, is_stated
from certpipe.query.check.fit.goods import Goods
from certpipe.query.check.fit.makers import maker_likeness, telling_word
from certpipe.query.check.fit.passage import Likeness
from certpipe.query.check.fit.statements import statements_of
from certpipe.store.engine.database import Database
from certpipe.store.records import matches
from certpipe.store.records.matches import Match

# So that a long list of ended documents does not read the whole store.
MOST_NEEDS = 1000
MOST_DOCUMENTS = 10_000
_OF_ONE_ITEM = {"model", "article", "gtin"}
_POSTCODE = re.compile(r"\b\d{6}\b")


class Need(NamedTuple):
    old: Match
    goods: Goods  # without the kind and the dates, which are the old document's
    differing: frozenset[str]

    @classmethod
    def of(cls, old: Match, goods: Goods | None, differing: Iterable[str]) -> "Need":
        about_goods = goods._replace(kind="", registered_on="", valid_until="") if goods else Goods()
        return cls(old, about_goods, frozenset([name for name in differing if getattr(about_goods, name)]))

    @property
    def maker(self) -> str:
        """The document's, unless the user's goods are another's."""
        is_other = "manufacturer" in self.differing or not self.old.manufacturer_name
        return (
            self.goods.manufacturer if is_other and is_stated(self.goods.manufacturer) else self.old.manufacturer_name
        )


def suggestions(database: Database, needs: Sequence[Need], fresh_since: datetime | None) -> dict[Need, Text]:
    successors = matches.successors(database, {need.old.number for need in needs})
    by_maker = _keys_by_maker(database, islice((need for need in needs if need.maker), MOST_NEEDS))
    for need in needs:
        if need.old.replaced_by:
            successors.setdefault(need.old.number, []).append(match_key(need.old.replaced_by))
    keys = {key for each in (*successors.values(), *by_maker.values()) for key in each}
    keys |= {need.old.number_key for need in by_maker}  # a list with no goods has not read their details
    held = defaultdict(list)
    for match in matches.by_number_keys(database, keys, fresh_since, details=True):
        held[match.number_key].append(match)
    # A number that is not valid in each of its records would not be `valid` if the user typed it in.
    valid = {
        key: found[0]
        for key, found in held.items()
        if all(m.verdict == "valid" for m in found) and len({m.source for m in found}) == len(found)
    }

    def among(keys: Iterable[str], need: Need) -> list[Match]:
        return [valid[key] for key in set(keys) if key in valid and key != need.old.number_key]

    said = {}
    for need in needs:
        later, others = successors.get(need.old.number), by_maker.get(need)
        if later and len(found := [m for m in among(later, need) if compare(need.goods, m).word != "differs"]) == 1:
            said[need] = tr("Suggestion: its successor {number} is valid.", number=found[0].number)
        elif others:
            old = next((m for m in held[need.old.number_key] if m[:3] == need.old[:3]), need.old)
            if other := only_one_for(need._replace(old=old), among(others, need)):
                said[need] = tr(
                    "Suggestion: {number} is valid, and is for the same maker and goods.", number=other.number
                )
    return said


def only_one_for(need: Need, candidates: Collection[Match]) -> Match | None:
    """Of the maker's valid documents. One that names the very model outranks those that name its kind of goods."""
    old, exact, broad = need.old, [], []
    # What tied the goods to an ended document must tie them to the new one.
    wanted = need.differing or compare(need.goods, old).facts(Outcome.AGREES) & {"brand", *_OF_ONE_ITEM}
    for each in candidates:
        if each.production in ("batch", "single") or ("manufacturer" not in need.differing and _namesakes(old, each)):
            continue
        if not need.differing and each.kind != old.kind:
            continue
        fit = compare(need.goods, each)
        agreeing = fit.facts(Outcome.AGREES)
        if fit.word == "differs" or wanted - agreeing:
            continue
        if agreeing & _OF_ONE_ITEM:
            exact.append(each)
        elif need.differing or _lists_as_much(old, each, "brand" in agreeing):
            by_models = not need.differing and statements_of(old).models.entries
            if by_models or share_an_hs_code(need.goods.hs_code, each.hs_codes) or _same_kind_of_goods(old, each):
                broad.append(each)
    return found[0] if len(found := exact or broad) == 1 else None


def _namesakes(old: Match, new: Match) -> bool:
    """Many farms are called «Нива». Their tax ids tell them apart, or else their addresses."""
    if old.manufacturer_tax_id and new.manufacturer_tax_id:
        return old.manufacturer_tax_id != new.manufacturer_tax_id
    one, other = ({*_POSTCODE.findall(each.places)} for each in (old, new))
    countries = {old.manufacturer_country, new.manufacturer_country} - {""}
    return len(countries) > 1 or bool(one and other and one.isdisjoint(other))


def _same_kind_of_goods(old: Match, new: Match) -> bool:
    """They have an HS code in common, or the new description is no narrower than the old."""
    if share_an_hs_code(old.hs_codes, new.hs_codes):
        return True
    one, other = (
        {*re.findall(r"[^\W\d]+", f"{each.product} {each.item_text}"[:4000].lower().replace("ё", "е"))}
        for each in (old, new)
    )
    return len(other) > len(one) / 2 and other <= one


def _lists_as_much(old: Match, new: Match, brand_is_known: bool) -> bool:
    """Where the list does not say which of the old document's models or brands is meant, it may be any."""
    one, other = statements_of(old), statements_of(new)
    names = ("models",) if brand_is_known else ("models", "brands")
    pairs = ((getattr(one, name), getattr(other, name)) for name in names)
    return all(was.entries.keys() <= now.entries.keys() and (was.text or not now.text) for was, now in pairs)


def _keys_by_maker(database: Database, needs: Iterable[Need]) -> dict[Need, list[str]]:
    words = {need: word for need in needs if (word := telling_word(need.maker))}
    named, found, room = matches.by_maker_words(database, set(words.values())), {}, MOST_DOCUMENTS
    for need, word in words.items():
        same = (keys for name, keys in named.get(word, ()) if maker_likeness(need.maker, name) is Likeness.SAME)
        if 0 < len(keys := [key for each in same for key in each]) <= min(room, 200):
            found[need], room = keys, room - len(keys)
    return found
