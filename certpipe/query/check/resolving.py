"""Which stored records each mention may mean."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from certpipe.clean.typed_number import ANY_YEAR, Guess
from certpipe.query.check.mentions import Mention, same_page
from certpipe.store.engine.database import Database
from certpipe.store.records.matches import Match, by_number_keys, by_source_ids

_FIRST_YEAR = 18  # that a Russian number ends in
_LEFT_OUT = {Guess.NO_YEAR, Guess.NO_LETTER}


class Meant(NamedTuple):
    matches: Sequence[Match] = ()
    guesses: tuple[Guess, ...] = ()
    linked: Match | None = None  # the record that a link leads to, if these outrank it


def resolve(
    database: Database, mentions: Collection[Mention], fresh_since: datetime | None = None
) -> dict[Mention, Meant]:
    by_key, by_id = defaultdict(list), defaultdict(list)
    keys = {key for m in mentions for key in (*m.verbatim, *m.keys, *(key for key, _ in guessed_keys(m)))}
    for match in by_source_ids(database, {source_id for m in mentions for source_id in m.ids}, fresh_since):
        by_id[match.source_id].append(match)
        keys.add(match.number_key)
    for match in by_number_keys(database, keys, fresh_since):
        by_key[match.number_key].append(match)

    def meant(mention: Mention) -> Meant:
        if mention.ids:
            held = (match for source_id in set(mention.ids) for match in by_id.get(source_id, ()))
            linked = [match for match in held if same_page(mention.text, match.url, match.source_id)]
            if len(linked) == 1 and linked[0].superseded:
                return Meant([m for m in by_key[linked[0].number_key] if m.kind == linked[0].kind], linked=linked[0])
            return Meant(linked)
        if whole := [m for key in {*mention.verbatim} - {*mention.keys} for m in by_key.get(key, ())]:
            return Meant(whole)
        spelt = [match for key in mention.keys for match in by_key.get(key, ())]
        # A number that is whole as it stands lacks no part. But its letters may be another document's, by their sound.
        guesses = {
            key: how for key, how in guessed_keys(mention) if by_key.get(key) and not (spelt and _LEFT_OUT & {*how})
        }
        others = [match for key in guesses.keys() - set(mention.keys) for match in by_key[key]]
        return Meant(spelt + others, () if spelt else min(guesses.values(), key=len, default=()))

    return {mention: meant(mention) for mention in mentions}


def guessed_keys(mention: Mention) -> Iterator[tuple[str, tuple[Guess, ...]]]:
    for key, how in mention.guesses:
        if key.endswith(ANY_YEAR):
            years = range(_FIRST_YEAR, datetime.now(UTC).year % 100 + 2)
            yield from ((key.replace(ANY_YEAR, str(year)), how) for year in years)
        else:
            yield key, how
