"""The Russian catalogue: the gettext files in `ru`, one for each area. They are read when Russian is first needed."""

from functools import cache
from gettext import c2py
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel.messages import Message

FOLDER = Path(__file__).parent / "ru"
_PLURAL_FORM = c2py("n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2")


def read(path: Path) -> list["Message"]:
    from babel.messages.pofile import read_po

    with path.open(encoding="utf-8") as file:
        return [each for each in read_po(file, locale="ru", abort_invalid=True) if each.id]


@cache
def messages() -> dict[tuple[str, str], "Message"]:
    """By context and English. Of a plural, that is the singular."""
    found = (each for path in sorted(FOLDER.glob("*.po")) for each in read(path))
    return {(each.context or "", each.id if isinstance(each.id, str) else each.id[0]): each for each in found}


def russian(context: str, english: str, count: Any = None) -> str | None:
    found = messages().get((context, english))
    if not found or not found.string:
        return None
    return found.string if isinstance(found.string, str) else found.string[_PLURAL_FORM(count)]
