"""The whole numbers that a serial may have, likeliest first."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from enum import IntEnum

from certpipe.collect.probing.matrix import Matrix
from certpipe.model.probing import Numbering, Place, Spelling
from certpipe.store.coverage.series import Series

SPELLING_MEMORY = 60  # finds
FEW_COUNTRIES = 2


class Effort(IntEnum):
    """Each tries all that the one before does."""

    BRIEF = 0  # far from any document: the body's spelling, with a few countries
    USUAL = 1  # with the likely countries
    NEAR = 2  # right after a document: also the other spellings that the body has used
    VARIED = 3  # also every variant, with a few countries
    SWEEP = 4  # every variant with the likely countries, and the body's spelling with all
    UTMOST = 5  # also the other spellings that it has used, with all countries


class Guesses:
    def __init__(self, numbering: Numbering, series: Series, matrix: Matrix, spellings: Iterable[str]) -> None:
        """`spellings` are those of the finds since the start, oldest first."""
        self._numbering, self._series, self.matrix = numbering, series, matrix
        self._seen = deque((Spelling(spelling) for spelling in spellings if spelling), SPELLING_MEMORY)

    @property
    def spelling(self) -> Spelling:
        """The commonest of late, so that a slip does not change it and a new habit does."""
        latest = Counter(list(reversed(self._seen))[:9])
        return latest.most_common(1)[0][0] if latest else self._series.spelling

    @property
    def unsteady(self) -> bool:
        """Whether the next number may well be spelt in another way."""
        return self._series.sloppy or len(set(self._seen)) > 1

    def learn(self, place: Place) -> None:
        if place.spelling and place.serial >= self._series.start:
            self._seen.append(place.spelling)
        if place.country:
            self.matrix.learn(place.country)

    def respellings(self, serial: int) -> list[str]:
        """The numbers of `Effort.NEAR`, and those with the likeliest slip, which some bodies make every other time."""
        own = self.spelling
        few = self.matrix.likely(general=self._series.sloppy)[:FEW_COUNTRIES] if own.names_country else [""]
        slipped = (slip.number(serial, country) for slip in self._numbering.variants(own)[:1] for country in few)
        return list(dict.fromkeys([*slipped, *self.numbers(serial, Effort.NEAR)]))

    def numbers(self, serial: int, effort: Effort, country: str = "") -> list[str]:
        """`country` is what a person or another register says that the number holds."""
        own, sloppy = self.spelling, self._series.sloppy
        likely: Sequence[str] = [""]
        every: Sequence[str] = [""]
        if own.names_country:
            likely, every = self.matrix.likely(general=sloppy), self.matrix.order(general=sloppy)
        used = [*(spelling for spelling, _ in Counter(self._seen).most_common(6)), self._numbering.tidied(own)]
        variants = self._numbering.variants(own) if country or effort >= Effort.NEAR else []
        steps = [
            (Effort.BRIEF, [own, *used, *variants], [country] if country else []),
            (Effort.BRIEF, [own], likely[:FEW_COUNTRIES]),
            (Effort.USUAL, [own], likely),
            (Effort.NEAR, [*used, *variants] if sloppy else used, likely),
            (Effort.VARIED if self._seen else Effort.NEAR, variants, likely[:FEW_COUNTRIES]),
            # A body that has never slipped is likelier to have met a new country.
            (Effort.SWEEP, variants if self.unsteady else [], likely),
            (Effort.SWEEP, [own], every),
            (Effort.SWEEP, variants, likely),
            (Effort.UTMOST, used, every),
        ]
        return list(
            dict.fromkeys(
                spelling.number(serial, each)
                for least, spellings, countries in steps
                if effort >= least
                for each in countries
                for spelling in spellings
            )
        )
