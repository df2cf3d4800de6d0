"""The JSON API, `/healthz` and `/metrics`. The guard has let the request in."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from certpipe.model.errors import StoreError
from certpipe.monitor.figures import figures, prometheus_text
from certpipe.operations.checking import check_numbers
from certpipe.panel.visit import Panel
from certpipe.query import pages
from certpipe.query.check.fit.goods import FIELDS, Goods
from certpipe.query.export import COLUMNS
from certpipe.query.filters import Filters
from certpipe.query.search import Search
from certpipe.sources import SOURCES

MOST_NUMBERS = 10_000
MOST_ITEMS = 10_000


Typed = Annotated[str, Field(max_length=2000)]


class Number(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt field would not be compared

    number: Typed


_FIELDS: dict[str, Any] = dict.fromkeys(FIELDS, (Typed | int | None, None))
Item = create_model("Item", __base__=Number, **_FIELDS)


class Numbers(BaseModel):
    """Either `numbers` or `items`."""

    numbers: list[Typed] | None = Field(default=None, max_length=MOST_NUMBERS)
    items: list[Item] | None = Field(default=None, max_length=MOST_NUMBERS)
    max_age: float | None = Field(default=None, ge=0, description="Days. An older status is not valid; by default, 14.")

    @model_validator(mode="after")
    def has_one_list(self) -> Self:
        if (self.numbers is None) == (self.items is None):
            raise ValueError("give either numbers or items")
        return self


class CheckedNumber(BaseModel):
    given: str
    verdict: str
    number_as_registered: str
    registry_status: str
    registered_on: date | str | None
    valid_until: date | str | None
    applicant_name: str
    url: str
    last_checked: datetime | None
    note: str
    production: str
    document_product: str
    document_manufacturer: str
    document_hs_codes: str
    fit: Literal["matches", "differs", "not stated", ""]
    fit_note: str


class CheckedNumbers(BaseModel):
    items: list[CheckedNumber]


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter would give every document

    limit: int = Field(default=1000, ge=1, le=MOST_ITEMS)
    after: str = Field(default="", max_length=4000, description="The `next` of the page before.")


class Items(BaseModel):
    items: list[dict[str, Any]]
    next: str | None = Field(description="Null after the last page. The changes have no last page.")


class Error(BaseModel):
    error: str


_FILTERS: dict[str, Any] = dict.fromkeys(Filters.names(), (str, ""))
Filtered = create_model("Filtered", __base__=Paging, **_FILTERS)
_ERRORS: dict[int | str, dict[str, Any]] = {code: {"model": Error} for code in (400, 401, 403, 413, 422, 503)}


def build_api(panel: Panel) -> APIRouter:
    api = APIRouter(responses=_ERRORS)
    database = panel.database

    @api.post("/api/v1/check")
    def check(asked: Numbers) -> CheckedNumbers:
        """A verdict for each number, in order, from the store. An item's goods are compared with its document."""
        items = list(map(dict, asked.items or ()))
        numbers = asked.numbers or [item.pop("number") for item in items]
        answers = check_numbers(panel.runtime, numbers, list(map(Goods.of, items)), max_age=asked.max_age)
        found = zip(numbers, answers, strict=True)
        return CheckedNumbers(items=[CheckedNumber(given=given, **answer._asdict()) for given, answer in found])

    @api.get("/api/v1/documents")
    def documents(asked: Annotated[Filtered, Query()]) -> Items:
        """The columns and the filters of an export."""
        given = dict(asked)
        return Items(**Search(database, Filters.read(given)).after(COLUMNS, given["after"], given["limit"])._asdict())

    @api.get("/api/v1/completeness")
    def completeness(asked: Annotated[Paging, Query()]) -> Items:
        """Each day's and each body's verdict."""
        key = ("source", "kind", "partition_key")
        return Items(
            **pages.by_key(database, "*", "FROM completeness WHERE true", key, asked.after, asked.limit, {})._asdict()
        )

    @api.get("/api/v1/changes")
    def changes(asked: Annotated[Paging, Query()]) -> Items:
        """A reader who keeps `next` gets each change exactly once."""
        return Items(**pages.changes(database, asked.after, asked.limit)._asdict())

    @api.get("/healthz", include_in_schema=False)
    def healthz() -> Response:
        try:
            database.value("SELECT 1")
        except StoreError:
            return PlainTextResponse("down", 503)
        return PlainTextResponse("up")

    @api.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(
            prometheus_text(figures(database, panel.settings, SOURCES, panel.clock())), media_type=CONTENT_TYPE_LATEST
        )

    return api
