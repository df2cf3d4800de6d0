"""Cuts a message into pieces that a channel takes."""

import html
from collections.abc import Iterator
from dataclasses import replace

from certpipe.model.message import Message
from certpipe.model.text import counted

MOST_PIECES = 20  # Telegram takes no more than this from a bot to a group in a minute
_LONGEST_TITLE = 200
_MARKUP = 30  # a piece's number, and the tags that a channel puts round the title
_WIDEST_CHARACTER = len("&quot;")


def fit(message: Message, limit: int) -> list[Message]:
    """The title and the body of each piece are within `limit` together. Each piece has an id of its own."""
    title = next(_slices(" ".join(message.title.split()), min(_LONGEST_TITLE, limit // 3)), "")
    bodies = list(_slices(message.body, limit - _size(title) - _MARKUP)) or [""]
    if len(bodies) == 1:
        return [replace(message, title=title)]
    if len(bodies) > MOST_PIECES:
        left_out = sum(map(len, bodies[MOST_PIECES - 1 :]))
        bodies[MOST_PIECES - 1 :] = [
            f"{counted(left_out, 'more character is', 'more characters are')} in the table alert_messages."
        ]
    return [
        replace(message, id=f"{message.id} piece {number}", title=f"{title} ({number}/{len(bodies)})", body=body)
        for number, body in enumerate(bodies, 1)
    ]


def _slices(text: str, room: int) -> Iterator[str]:
    """Cuts between lines, and inside a line only if it fills more than a slice."""
    step = max(room // _WIDEST_CHARACTER, 1)
    current, used = "", 0
    for line in text.splitlines(keepends=True):
        for bit in [line] if _size(line) <= room else (line[at : at + step] for at in range(0, len(line), step)):
            if current and used + _size(bit) > room:
                yield current
                current, used = "", 0
            current, used = current + bit, used + _size(bit)
    if current:
        yield current


def _size(text: str) -> int:
    """As the strictest channel counts: escaped for HTML, with CRLF, and in UTF-16 units."""
    return len(html.escape(text).encode("utf-16-le", "replace")) // 2 + text.count("\n")
