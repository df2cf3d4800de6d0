"""The month's report, from market tables that are current."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from certpipe.collect.runtime import Runtime
from certpipe.operations import market
from certpipe.query.market.pages import Market
from certpipe.query.market.report import write_report
from certpipe.query.market.selection import Selection, read_month

__all__ = ["read_month"]


class Reported(NamedTuple):
    document_count: int
    gaps: list[str]  # the registers that are not whole in that month, in English


def make_report(runtime: Runtime, month: date, path: Path, body: str = "", language: str | None = None) -> Reported:
    market.prepare(runtime)
    today, at = runtime.clock().date(), Selection(first=month, last=month)
    write_report(Market(runtime.database, language or runtime.settings.headings, today), month, path, body)
    english = Market(runtime.database, "en", today)
    return Reported(int(english.shares.size(at).value), english.coverage.gaps(at))
