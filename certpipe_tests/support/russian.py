"""Finds English in what should be Russian."""

import re

from selectolax.lexbor import LexborHTMLParser

NAMES = {"certpipe", "Dagster", "Excel", "Parquet", "Synergy", "eokno", "xlsx", "xlsm", "xls", "csv"}
CODES = {"ru", "kg", "kz", "by", "eaeu", "kz_eokno"}  # of sources, as commands take them
_NO_WORDS = re.compile(
    r"`[^`]*`|certpipe [a-z]+|https?://\S+|\b\w+/[\w+/.-]+|\S*\d\S*"
)  # commands, addresses, types and numbers


def english_in(text, data=()):
    """Latin words that are not all capitals, and are none of the registries' own `data`."""
    words = re.findall(r"[A-Za-z_]{2,}", _NO_WORDS.sub(" ", text))
    return [word for word in words if not word.isupper() and word not in NAMES | CODES and word not in data]


def texts_of(page):
    """All that a visitor can read or hear, but for commands and for what is marked as English."""
    tree = LexborHTMLParser(page)
    for node in tree.css("code, [lang=en]"):
        node.decompose()
    for node in tree.root.traverse(include_text=True):
        if node.tag == "-text":
            yield node.text_content
        else:
            yield from (
                node.attributes.get(name) or "" for name in ("title", "placeholder", "aria-label", "data-label")
            )
