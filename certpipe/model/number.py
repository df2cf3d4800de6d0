"""Document numbers."""

import re

_LOOK_ALIKES = str.maketrans("АВЕКМНОРСТУХД", "ABEKMHOPCTYXD")


def match_key(number: str) -> str:
    """A key that is equal for the spellings of one number, and empty for no number."""
    return re.sub(r"[\W_]", "", number.upper().translate(_LOOK_ALIKES))
