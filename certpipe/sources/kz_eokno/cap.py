"""Whether the table has cut a list short without a sign. It cannot be sorted, so the filters have to tell."""

from collections.abc import Mapping, Sequence
from os.path import commonprefix
from string import digits

from certpipe.sources.kz_eokno.protocol import USUAL_PAGE
from certpipe.sources.kz_eokno.visit import Filter, Visit

_MARK = "KZ"  # in every number, and in every accreditation


async def goes_further(visit: Visit, wanted: Filter | None, rows: int) -> bool:
    """Whether a wider list of the same form has more rows. An offset past the end may bring the last page again."""
    if not wanted:
        return False
    wider = wanted[0], _MARK
    before, after = [await visit.rows(first, USUAL_PAGE, wider) for first in (max(rows - USUAL_PAGE, 0), rows)]
    return bool({line.key for line in after.lines} - {line.key for line in before.lines})


async def parts_go_on(visit: Visit, wanted: Filter | None, numbers: Mapping[str, str]) -> bool | None:
    """Whether a part of the list, which is shorter than any cap on the whole, has a row that was not shown.

    None if the search is not heeded, and so tells nothing.
    """
    for text in _beginnings(list(numbers.values())):
        inside = [key for key, number in numbers.items() if text in number]
        table = await visit.rows(max(len(inside) - 1, 0), USUAL_PAGE, wanted, ("number", text))
        keys = [line.key for line in table.lines]
        if keys[-1:] != inside[-1:]:
            return None if any(text not in numbers.get(key, text) for key in keys) else True
    return False


def _beginnings(numbers: Sequence[str]) -> list[str]:
    """Texts of which a number must hold one, while none is in all of these numbers."""
    if not all(_MARK in number for number in numbers):
        return [_MARK]
    tails = {number[number.index(_MARK) :] for number in numbers}
    shared = commonprefix(list(tails))  # noqa: RUF071 - these are no paths
    stems = {shared[:place] for place, sign in enumerate(shared) if sign.isdigit()}
    for tail in tails:
        rest = tail[len(shared) :]
        stems.add(shared + rest[: len(rest) - len(rest.lstrip(". "))])
    return sorted({stem + digit for stem in stems for digit in digits if not shared.startswith(stem + digit)})
