"""An axis for any register that can be searched by a part of a number."""

from collections.abc import Sequence
from string import digits

from certpipe.language import tr
from certpipe.model.listing import Axis, Facets, Slice


class NumberAxis(Axis):
    """Its values are pieces of a number."""

    name = "number"
    total = False  # a number may be missing, or have another form

    def admits(self, value: str, facets: Facets) -> bool:
        return value in (facets.get(self.name) or "")

    def describe(self, value: str) -> str:
        return tr("only numbers that contain «{text}»", text=value)


class Beginnings(NumberAxis):
    """Each of `starts`, and then one more digit at a time. In `form`, which follows a start, `#` is a digit."""

    def __init__(self, starts: Sequence[str], form: str) -> None:
        self._starts, self._form = starts, form

    def parts(self, cuts: Slice) -> Sequence[str]:
        texts = [cut.value for cut in cuts if cut.axis == self.name]
        if not texts:
            return self._starts
        separator, digit_follows, _ = self._form[len(texts[-1]) - len(texts[0]) :].partition("#")
        return [texts[-1] + separator + digit for digit in digits] if digit_follows else ()
