"""Tells the rows that are no goods: totals, titles of sections, and a form's numbers of its columns."""

import re
from collections.abc import Sequence

# Goods may begin with the same word: Total Quartz 5W-40, «Всего понемногу».
_TOTAL = re.compile(
    r"(?:(?:общий |под)?ито[гж]о?\b(?!-\w)"
    r"|(?:всего|(?:grand |sub-?)?total)(?:[\d\W]*(?:(?:руб|шт|rub|usd|eur|pcs)\w*\W*)?$"
    r"|\W+(?:по|с|без|к|на|в|наименований|позиций|товаров|мест|отпущено|for|with|without|incl\w*|excl\w*|amount|sum"
    r"|price|cost|value|qty|quantity|items|due|weight|vat|net|gross)\b))",
    re.IGNORECASE,
)
_SECTION = re.compile(r"(раздел|группа|категория|section)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]")


def is_no_item(texts: Sequence[str], own: Sequence[str], makers: Sequence[str], *, wide: bool) -> bool:
    """Of the filled cells of a row with no number. `own` stand where a number would, and `makers` where a brand would.

    Where goods fill a `wide` row, one cell alone is a title.
    """
    totals = {text for text in texts[:2] if _TOTAL.match(text)}
    if totals and sum(bool(_WORD.search(text)) for text in texts) > 1:
        totals -= {text for text in makers if text.isascii()}  # Total is a brand too
    if not texts or (totals and all(text in totals or not _WORD.search(text) for text in own)):
        return True
    if len(texts) == 1:
        return wide or bool(_SECTION.match(texts[0]))
    return len(texts) > 2 and list(texts) == [str(n + 1) for n in range(len(texts))]
