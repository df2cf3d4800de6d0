"""Where to look for a body whose count has jumped."""

from collections.abc import Iterator
from random import Random

REACH = 5000  # serials beyond the look-ahead
_RUNGS = 18


def blocks(first: int) -> Iterator[tuple[int, int]]:
    """Tens, then hundreds, then thousands, that cover all within reach: each one's first serial and open digits."""
    serial = first - first % 10
    while serial < first + REACH:
        digits = next(digits for digits in (3, 2, 1) if serial % 10**digits == 0 and (serial or digits == 1))
        yield serial, digits
        serial += 10**digits


def rungs(first: int, chance: Random) -> list[int]:
    """Single serials, ever further apart, and others each time. A new count often starts after a round number."""
    shift = chance.random()
    spread = {first - 10 + round(10 * (REACH / 10) ** ((step + shift) / _RUNGS)) for step in range(_RUNGS)}
    return sorted(spread | {(first // size + 1) * size + 1 for size in (100, 1000)})
