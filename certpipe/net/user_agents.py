"""User-Agent strings of common desktop browsers."""

import random

_SYSTEMS = ("Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64")


def random_user_agent(chance: random.Random) -> str:
    system, version = chance.choice(_SYSTEMS), chance.randrange(146, 156)
    if chance.random() < 0.25:
        return f"Mozilla/5.0 ({system}; rv:{version}.0) Gecko/20100101 Firefox/{version}.0"
    return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}.0.0.0 Safari/537.36"
