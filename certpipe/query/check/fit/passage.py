"""Finds a brand or a model in text, whatever its case, quotes, spacing and look-alike letters."""

import re
from enum import IntEnum
from itertools import accumulate
from unicodedata import normalize

from certpipe.clean.number import fold

_WORD = re.compile(r"([^ ,.-]+)")
VARIANT = "(?i:pro|max|plus|ultra|lite|mini|[45]g|про|макс|плюс|ультра|лайт|мини)"
_MORE_OF_A_CODE = re.compile(rf"\+|/\w| {{1,2}}(?:\(?{VARIANT}\b|(?:[A-Za-z]+|[А-ЯЁ]{{1,2}})(?![\w-]|\.\w| \d))")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[ ,.-]+(?=\d)")
_MARKS = dict.fromkeys("-‐‑‒–—−_", "-") | dict.fromkeys("./\\", ".") | dict.fromkeys(",;", ",")


class Likeness(IntEnum):
    NONE = 0
    SIMILAR = 1  # too close to call it a difference, and no proof
    SAME = 2


class _Letters(dict[int, str]):
    """One character for one, so that what is found can be quoted as it was spelt."""

    def __missing__(self, code: int) -> str:
        letter = fold(normalize("NFKD", chr(code))[0].upper()[0])
        self[code] = letter if chr(code).isalnum() and letter.isalnum() else _MARKS.get(chr(code), " ")
        return self[code]


_LETTERS = _Letters()


def squeezed(text: str) -> str:
    return Passage(text).squeezed


class Passage:
    __slots__ = ("plain", "squeezed", "text")

    def __init__(self, text: str) -> None:
        self.text = normalize("NFC", text)
        self.plain = self.text.translate(_LETTERS)
        self.squeezed = self.plain.replace(" ", "").replace("-", "").replace(".", "").replace(",", "")

    def find(self, sought: "Passage", *, code: bool = False) -> tuple[Likeness, str]:
        """With its spelling here. `AB-12` is not in `AB-125` at all, and only similar to `AB-12-5` or `AB-1.2`.

        A code is also only similar to `AB-12 Pro`.
        """
        best = Likeness.NONE, ""
        if not sought.squeezed or (at := self.squeezed.find(sought.squeezed)) < 0:
            return best
        if spelt := self.entry(sought):
            return Likeness.SAME, spelt
        parts = _WORD.split(self.plain)
        words, gaps, ends = parts[1::2], parts[::2], list(accumulate(map(len, parts)))
        edges = {offset: n for n, offset in enumerate(accumulate(map(len, words), initial=0))}
        while at >= 0:
            first, last = edges.get(at), edges.get(at + len(sought.squeezed))
            if first is not None and last is not None:
                end = ends[2 * last - 1]
                end += self.text.startswith("+", end) and sought.text.endswith("+")
                spelt = self.text[ends[2 * first] : end]
                runs_on = last < len(words) and (gaps[last] == "-" or (gaps[last] in ".," and words[last][0].isdigit()))
                runs_on = runs_on or (code and bool(_MORE_OF_A_CODE.match(self.text, end)))
                two_entries = "," not in sought.plain and any(", " in gap for gap in gaps[first + 1 : last])
                if not (runs_on or two_entries or (first and gaps[first] == "-")) and sought._is_divided_as(spelt):
                    return Likeness.SAME, spelt
                around = ends[2 * max(first - 1, 0)], max(ends[2 * min(last + 1, len(words)) - 1], end + 1)
                best = Likeness.SIMILAR, self.text[slice(*around)].strip(" ,;\n")
            at = self.squeezed.find(sought.squeezed, at + 1)
        return best

    def entry(self, sought: "Passage") -> str:
        """Its spelling, if it is a whole one of the first entries."""
        start = 0
        for entry in self.plain.split(", ", 20)[:20] if sought.squeezed else ():
            if entry.replace(" ", "").replace("-", "").replace(".", "") == sought.squeezed:
                spelt = self.text[start : start + len(entry)].strip(' \n"«»“”.')
                if sought._is_divided_as(spelt):
                    return spelt
            start += len(entry) + 2
        return ""

    def _is_divided_as(self, spelt: str) -> bool:
        """A hyphen or a space between digits may be left out, but not moved. A point and a plus must stay."""
        if spelt == self.text or spelt.upper().replace("-", " ") == self.text.upper().replace("-", " "):
            return True
        (cuts, points), (other_cuts, other_points) = _cuts(self.plain), _cuts(spelt.translate(_LETTERS))
        nested = cuts <= other_cuts or other_cuts <= cuts
        return nested and points | other_points <= cuts & other_cuts and ("+" in spelt) == ("+" in self.text)

    def runs(self) -> set[str]:
        """Each run of its first words, squeezed."""
        words = _WORD.findall(self.plain)[:12]
        return {"".join(words[start:stop]) for stop in range(len(words) + 1) for start in range(stop)}


def _cuts(plain: str) -> tuple[set[int], set[int]]:
    """After how many digits a number is divided, and where by a point or a slash."""
    gaps = {sum(map(str.isdigit, plain[: gap.start()])): gap[0] for gap in _BETWEEN_DIGITS.finditer(plain)}
    return {*gaps}, {place for place, gap in gaps.items() if gap in ".,"}
