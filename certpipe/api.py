"""certpipe from Python. It reads the store that the settings name, and imports no Dagster."""

import io
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

import polars as pl

from certpipe.model.errors import UsageError
from certpipe.operations import market
from certpipe.operations.checking import check_numbers
from certpipe.operations.runtime import open_runtime
from certpipe.query.check.answers import COLUMNS
from certpipe.query.check.fit.goods import Goods
from certpipe.query.export import COLUMNS as DOCUMENT_COLUMNS
from certpipe.query.filters import Filters
from certpipe.query.search import Search
from certpipe.settings import Settings

_CHECKED: dict[str, Any] = {
    "given": pl.String,
    **dict.fromkeys(COLUMNS, pl.String),
    "last_checked": pl.Datetime("us", "UTC"),
}


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._runtime = open_runtime(settings)

    def check(
        self,
        numbers: Iterable[str | Mapping[str, object] | None] | str | pl.DataFrame,
        *,
        live: bool = False,
        max_age: float | None = None,
    ) -> pl.DataFrame:
        """A row for each number, in order, with the columns of a checked list. Dates are ISO text.

        To compare goods, give mappings or a frame with `number` and any of the fields of `check --field`.
        """
        listed = (
            numbers.to_dicts()
            if isinstance(numbers, pl.DataFrame)
            else [numbers]
            if isinstance(numbers, str)
            else numbers
        )
        items = [dict(each) if isinstance(each, Mapping) else {"number": each} for each in listed]
        if not all("number" in item for item in items):
            raise UsageError("Each item needs a `number`.")
        given = [str(item.pop("number") or "") for item in items]
        found = check_numbers(self._runtime, given, list(map(Goods.of, items)), live=live, max_age=max_age)
        if live:
            market.catch_up(self._runtime)
        rows = [
            [n, *(c if c is None or isinstance(c, datetime) else str(c) for c in a)]
            for n, a in zip(given, found, strict=True)
        ]
        return pl.DataFrame(rows, schema=_CHECKED, orient="row")

    def documents(self, **filters: str | date | None) -> pl.DataFrame:
        """The columns of an export. The filters are those of `certpipe export`, such as `hs="0902", made_in="CN"`."""
        if unknown := filters.keys() - set(Filters.names()):
            raise UsageError(f"There is no filter {min(unknown)!r}. The filters are {', '.join(Filters.names())}.")
        search = Search(
            self._runtime.database, Filters.read({name: str(value or "") for name, value in filters.items()})
        )
        return _frame(search.stream(DOCUMENT_COLUMNS, "Parquet", search.count()))

    def changes(self, since: date | None = None) -> pl.DataFrame:
        """Those that were noticed from `since` on, oldest first."""
        query = "SELECT * FROM changes WHERE noticed_at >= {since:DateTime64(6, 'UTC')} ORDER BY noticed_at, source_id"
        return self.sql(query, since=since if isinstance(since, datetime) else str(since or "1970-01-01"))

    def completeness(self, source: str = "") -> pl.DataFrame:
        query = "SELECT * FROM completeness WHERE {source:String} IN ('', source) ORDER BY source, kind, partition_key"
        return self.sql(query, source=source)

    def sql(self, query: str, /, **parameters: Any) -> pl.DataFrame:
        """It can only read. Values go in as `{name:Type}` parameters."""
        market.prepare(self._runtime)
        return _frame(self._runtime.database.stream(query.strip().rstrip(";"), "Parquet", **parameters))


def _frame(chunks: Iterable[bytes]) -> pl.DataFrame:
    return pl.read_parquet(io.BytesIO(b"".join(chunks)))
