"""The month's market in one workbook: the main figures, the tables behind them, and what the copy does not cover."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from certpipe.language import joined, tr
from certpipe.model.errors import UsageError
from certpipe.query.market.documents import conditions
from certpipe.query.market.pages import Market, Page
from certpipe.query.market.selection import Selection
from certpipe.query.market.shares import STATED
from certpipe.query.market.table import Column, Table
from certpipe.query.market.workbook import Workbook, writing

MOST_ROWS = 20_000  # of one table
_MARKET = {
    "size": tr("By month"),
    "countries": tr("Countries"),
    "gainers": tr("Gainers"),
    "all_bodies": tr("Bodies"),
    "flows": tr("Moves"),
    "labs": tr("Laboratories"),
    "origins": tr("Origins"),
    "chapters": tr("Goods"),
    "regulations": tr("Regulations"),
    "production": tr("Production"),
}
_BODY = {"share": tr("Its share"), "won": tr("Clients won"), "lost": tr("Clients lost"), "leads": tr("Whom to call")}
_WIDTHS = (34, 44, 16, 60)  # of the first sheet's columns
_CHART_ROWS = 17


def write_report(market: Market, month: date, path: Path, body: str = "") -> None:
    """`body` is a code as people type it, or a country, a slash and a code."""
    cover, at = market.coverage, Selection(first=month, last=month)
    if month > cover.this_month:
        raise UsageError(tr("{month} has not begun. Give an earlier month.", month=f"{month:%Y-%m}"))
    own = market.body_named(body, at) if body else None
    page = market.overview(at, next(iter(market.shares.registers(own.selection)), None) if own else None)
    tables = {key: page.tables[key](MOST_ROWS) for key in _MARKET}
    tables["size"] = market.shares.trend(market.charted(at, after=0), tables["size"].title)
    period = cover.period(month, month)
    with writing(path, cover.language) as book:
        front = book.sheet(tr("Main figures"), _WIDTHS)
        for key, name in _BODY.items() if own else ():
            assert own
            book.table(name, own.tables[key](MOST_ROWS), f"{own.name.text}, {period}.")
        sheets = {key: book.table(name, tables[key], f"{period.capitalize()}.") for key, name in _MARKET.items()}
        book.table(tr("What is not covered"), _not_covered(market, at), "")
        book.title(front, 0, tr("The certification market: {period}", period=period))
        row = _headlines(book, front, 1, page, [_age(market)], _doubts(market, at))
        if own:
            book.title(front, row, own.name.text)
            row = _headlines(book, front, row + 1, own, [own.name.code], [])
        tables["all_bodies"] = page.tables["bodies"](MOST_ROWS)  # the sheet begins with this register's rows
        # A printed page holds two charts, or the main figures and one. A body's figures take that one's place.
        front.set_h_pagebreaks(_charts(book, front, row, tables, sheets)[0 if own else 1 :: 2])


def write_table(market: Market, page: Page, key: str, path: Path) -> None:
    """One of a page's tables, under the filter that it was shown with."""
    filters = conditions(market.shares, page.selection)
    with writing(path, market.coverage.language) as book:
        book.table(tr("Market"), page.tables[key](MOST_ROWS), joined([*filters, _age(market)]))


def _headlines(book: Workbook, sheet: Any, row: int, page: Page, notes: list[str], doubts: Sequence[str]) -> int:
    """Returns the next free row."""
    book.note(sheet, row, len(_WIDTHS), joined(notes))
    book.note(sheet, row + 1, len(_WIDTHS), joined(doubts), doubt=True)
    headlines, row = page.headlines(), row + 1 + bool(doubts)
    for at, headline in enumerate(headlines, row):
        book.headline(sheet, at, headline)
    return row + len(headlines) + 1


def _charts(book: Workbook, front: Any, row: int, tables: dict[str, Table], sheets: dict[str, Any]) -> list[int]:
    """One under another, each above what it rests on. Returns the rows at which they begin."""
    starts = []
    for key in ("size", "all_bodies", "origins", "chapters", "regulations", "labs"):
        if tables[key].rows:
            front.insert_chart(row, 0, book.chart(tables[key], sheets[key], 1095, 20 * _CHART_ROWS - 6))
            book.note(front, row + _CHART_ROWS, len(_WIDTHS), joined(tables[key].notes[:1]))
            starts.append(row)
            row += _CHART_ROWS + 2
    return starts


def _age(market: Market) -> str:
    built_at = market.coverage.built_at
    return tr("Our copy of the registries as of {time} UTC.", time=built_at) if built_at else ""


def _doubts(market: Market, at: Selection) -> list[str]:
    absent = market.coverage.absent(at)
    found = market.shares.doubts(at)
    marks = tr("What is not whole is hatched in the charts, and marked ≈ in the tables.")
    return [*found, marks, tr("Not in our copy: {registers}.", registers=joined(absent, "; ")) if absent else ""]


def _not_covered(market: Market, at: Selection) -> Table:
    cover, shares = market.coverage, market.shares
    charted = market.charted(at, after=0)
    rows: list[list[str]] = [
        *([tr("Not whole in this month"), gap] for gap in cover.gaps(at)),
        *([tr("Not in our copy"), register] for register in cover.absent(at)),
        *([tr("Not whole in the chart"), gap] for gap in cover.gaps(charted)),
        *([tr("Fields"), line] for facet in STATED if (line := shares.stated(facet, at))),
    ]
    notes = [
        tr("A month is whole if every day or body of its register was collected and proved complete."),
        tr("No Kyrgyz month is, since nobody lists that country's bodies."),
        tr("Documents are counted as last seen, and a count measures no sales."),
    ]
    return Table(tr("What is not covered"), [Column(tr("What")), Column(tr("Where"))], rows, notes)
