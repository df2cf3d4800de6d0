"""Applies a cleaner, which is a plain function on text, to a frame: once for each distinct value."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from certpipe.clean.number import SERIAL_OF_KEY
from certpipe.ingest.documents import framed
from certpipe.language import tr
from certpipe.model.claim import TEXT


class BadRow(Exception):
    pass


def quoted(cell: str) -> str:
    """A line that has shifted can put anything in a cell. Only a word or a date is sure to be no name and no paper."""
    harmless = len(cell) <= 20 and len(cell.split()) == 1 and not re.search(r"\d{6}|(\d\D*){9}", cell)
    return repr(cell) if harmless else f"({len(cell)} characters, not shown)"


def key_heads() -> pl.Expr:
    """A number's key without its serial, which leaves few distinct values to ask about."""
    return pl.col("number_key").fill_null("").str.replace(SERIAL_OF_KEY, "${1}0")


def mapped(
    frame: pl.DataFrame, cells: Sequence[str], read: Callable[..., Any], schema: Mapping[str, pl.DataType]
) -> pl.DataFrame:
    """Adds the columns of `schema`, which `read` gives as a dictionary. A cell that the frame lacks is empty.

    A row for which it raises gets nulls, and a `fault` unless it has one.
    """
    present = [name for name in dict.fromkeys(cells) if name in frame.columns]
    distinct = frame.select(present).unique() if present else pl.DataFrame()
    blank = [""] * max(distinct.height, 1)
    results = []
    for values in zip(*(distinct[name].to_list() if name in present else blank for name in cells), strict=True):
        try:
            results.append(read(*values))
        except BadRow as error:
            results.append({"fault": str(error)})
        except (ValueError, TypeError, AttributeError) as error:
            results.append(
                {"fault": tr("its {name} cannot be read ({error})", name=cells[0], error=type(error).__name__)}
            )
    places = pl.zeros(frame.height, pl.UInt32, eager=True)
    if present:
        places = frame.select(present).join(distinct.with_row_index(), on=present, maintain_order="left")["index"]
    found = framed(results, {**schema, "fault": TEXT})[places]
    fault = frame["fault"].fill_null(found["fault"]) if "fault" in frame.columns else found["fault"]
    return frame.drop(*found.columns, strict=False).hstack(found.replace_column(len(schema), fault))
