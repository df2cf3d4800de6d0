"""Which stored records each mention may mean."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from certpipe.clean.typed_number import ANY_YEAR, Guess, Reading
from certpipe.model.record import Origin
from certpipe.query.check.mentions import Mention, same_page
from certpipe.store.engine.database import Database
from certpipe.store.records.matches import Match, by_number_keys, by_source_ids

_FIRST_YEAR = 18  # that a Russian number ends in
_LEFT_OUT = {Guess.NO_YEAR, Guess.NO_LETTER, Guess.SHORT_SERIAL}


class Meant(NamedTuple):
    matches: Sequence[Match] = ()
    guesses: tuple[Guess, ...] = ()
    linked: Match | None = None  # the record that a link leads to, if these outrank it
    padded: Sequence[Match] = ()  # if its serial is short: those that it would mean with zeros in front


def resolve(
    database: Database, mentions: Collection[Mention], fresh_since: datetime | None = None, *, details: bool = False
) -> dict[Mention, Meant]:
    by_key, by_id = defaultdict(list), defaultdict(list)
    guessed = {m: guessed_keys(m) for m in mentions if m.guesses}
    keys = [key for m in mentions for key in m.verbatim + m.keys]
    keys += [key for readings in guessed.values() for key, _ in readings]
    keys += map(_without_series, mentions)
    for match in by_source_ids(
        database, {source_id for m in mentions for source_id in m.ids}, fresh_since, details=details
    ):
        by_id[match.source_id].append(match)
        keys.append(match.number_key)
    for match in by_number_keys(database, keys, fresh_since, details=details):
        by_key[match.number_key].append(match)

    def held_as(keys: Iterable[str]) -> list[Match]:
        return [match for key in keys if key in by_key for match in by_key[key]]

    def meant(mention: Mention) -> Meant:
        if len(mention.keys) == 1 and not (mention.verbatim or mention.guesses) and mention.keys[0] in by_key:
            return Meant(by_key[mention.keys[0]])  # as most are
        if mention.ids:
            held = (match for source_id in set(mention.ids) for match in by_id.get(source_id, ()))
            linked = [match for match in held if same_page(mention.text, match.url, match.source_id)]
            if len(linked) == 1 and linked[0].superseded:
                return Meant([m for m in held_as([linked[0].number_key]) if m.kind == linked[0].kind], (), linked[0])
            return Meant(linked)
        if mention.verbatim and (whole := held_as({*mention.verbatim} - {*mention.keys})):
            return Meant(whole)
        spelt = held_as(mention.keys)
        if not (mention.guesses and (fitting := [each for each in guessed[mention] if each[0] in by_key])):
            # A team's own table may leave out the series. A number that a registry gives with none is another number.
            bare = not spelt and [m for m in held_as([_without_series(mention)]) if m.origin == Origin.IMPORT]
            return Meant(bare, (Guess.NO_SERIES,)) if bare else Meant(spelt)
        # A number that is whole as it stands lacks no part. But its letters may be another document's, by their sound.
        guesses = {key: how for key, how in fitting if not (spelt and _LEFT_OUT & {*how})}
        others = held_as(guesses.keys() - set(mention.keys))
        if any(Guess.SHORT_SERIAL in how for how in guesses.values()):
            return Meant(padded=others)
        return Meant(spelt + others, () if spelt else min(guesses.values(), key=len, default=()))

    return {mention: meant(mention) for mention in mentions}


def _without_series(mention: Mention) -> str:
    return mention.keys[0].rpartition(":")[2] if mention.keys else ""


def guessed_keys(mention: Mention) -> Sequence[Reading]:
    if not [key for key, _ in mention.guesses if ANY_YEAR in key]:
        return mention.guesses
    years = [str(year) for year in range(_FIRST_YEAR, datetime.now(UTC).year % 100 + 2)]
    return list(dict.fromkeys((key.replace(ANY_YEAR, year), how) for key, how in mention.guesses for year in years))
