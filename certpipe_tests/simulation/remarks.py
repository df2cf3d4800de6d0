"""When a record may say that its card was accepted. It is no excuse: honest registries earn the remark too."""

from certpipe_tests.simulation.excuses import LATER_DAY
from certpipe_tests.simulation.files import is_blank

_REMARK = "accepted, since it was the same on a later day: "
_ON_BOTH_FACES = (
    *("number", "status", "registered_on", "valid_until"),
    *("applicant_name", "manufacturer_name", "product", "hs_codes", "body_code"),
)


def without_remark(warnings):
    return warnings[:-1] if warnings and warnings[-1].startswith(_REMARK) else warnings


def is_earned(file):
    """A card that no honest one has replaced was the same on a later day, and another reply was at odds with it."""
    replies = [reply for reply in file.replies if reply.reading]
    cards = [reply for reply in replies if reply.face == file.world.whole_face]
    last_honest = max((n for n, card in enumerate(cards) if card.heard and not card.lies), default=0)
    return any(
        any(card.run.began - other.run.began >= LATER_DAY for other in cards if other.columns == card.columns)
        and any(_at_odds(card, other) for other in replies)
        for card in cards[last_honest:]
    )


def _at_odds(card, other):
    if other.face == card.face:
        return other.columns != card.columns
    listed = {name: other.columns.get(name) for name in _ON_BOTH_FACES}
    return any(not is_blank(value) and value != card.columns.get(name) for name, value in listed.items())
