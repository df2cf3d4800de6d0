"""What to look for, given a number, a part of one or a link."""

import re

from certpipe.clean.number import fold, match_key
from certpipe.query.check.mentions import Mention, mentions_in
from certpipe.query.check.resolving import resolve
from certpipe.store.engine.database import Database

_TAIL = re.compile(r"[A-Z]{2}\W+[A-Z]{2}\d\d\W")
_DATED = re.compile(r"\s+от\s+\d.*", re.IGNORECASE)


def keys_and_parts(database: Database, text: str) -> tuple[list[str], list[str]]:
    """The keys of the documents that the text names, as a checked list would read it. Or else the parts to look for."""
    mentions = [mention for mention in mentions_in(text) if mention.readable]
    keys = [match.number_key for meant in resolve(database, mentions).values() for match in meant.matches]
    keys += [key for mention in mentions for key in mention.keys]
    if mentions and not any(_may_go_on(mention) or _is_a_tail(mention) for mention in mentions):
        return keys, []
    folded = fold(text := _DATED.sub("", text))
    parts = {match_key(text) or match_key(f"{text} 0")[:-1] or "?", re.sub(r"[\W_]", "", folded) or "?"}
    # A Kyrgyz key pads the body's code and the serial, which numbers do in many ways.
    if kyrgyz := re.search(
        r"(?:417\D*(\d{1,3})|(?<!\d)(\d{2,3}))?\W*(D|[A-Z]{2}\W*\d\d|(?<!\d)02)\W+(\d{1,7})$", folded
    ):
        body = kyrgyz[1] or kyrgyz[2]
        parts.add((body.zfill(3) if body else "") + re.sub(r"\W", "", kyrgyz[3]) + kyrgyz[4].zfill(7))
    if body_alone := re.search(r"417\D+(\d{1,3})\W*$", folded):
        parts.add(f"KG417{body_alone[1].zfill(3)}")
    if kyrgyz_start := re.search(r"KG\W*417\D*(\d{1,3})\W*(D|[A-Z]{2}\W*\d\d)\W*(0\d*)?$", folded):
        parts.add(
            f"KG417{kyrgyz_start[1].zfill(3)}"
            + re.sub(r"\W", "", kyrgyz_start[2])
            + ("00" * (kyrgyz_start[2] != "D") + kyrgyz_start[3] if kyrgyz_start[3] else "")
        )
    return keys, sorted(part for part in parts if len(part) < 200)


def _is_a_tail(mention: Mention) -> bool:
    """The end of a number, from the maker's country on, reads as a whole number too."""
    return bool(_TAIL.match(fold(mention.text)))


def _may_go_on(mention: Mention) -> bool:
    """A Kyrgyz serial that is cut short reads as a whole number too."""
    return "KG417" in "".join(mention.keys) and bool(re.search(r"(?<!\d)0\d{0,3}$|[ДD]\W*0\d{0,5}$", mention.text))
