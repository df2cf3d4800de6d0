"""The list of all accredited persons, read in slices that fit under the page cap."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from certpipe.clean.status_words import status_named
from certpipe.model.document import Status
from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Reply, Unrecognised
from certpipe.model.text import counted
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.parser import STATUSES

Item = dict[str, Any]
PAGE_SIZE = 100
_PRODUCT_BODY = re.compile(r"(?<!\d)1[01][^\W\d_]{2}\d\d$")
_TREE = "/nsi/api/tree/federalDistrictsAndSubjects/get"


def certifies_products(item: Item) -> bool:
    """The id of that type is not known, but the number tells."""
    return bool(_PRODUCT_BODY.search(str(item.get("regNumber") or "").strip()))


def status_of(item: Item) -> Status:
    return STATUSES.get(item.get("idStatus") or 0) or status_named(str(item.get("nameStatus") or ""))


class Register:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._regions: list[list[str]] | None = None
        self.found: dict[int, Item] = {}

    async def lacking(self) -> str:
        """Reads the register. Says what is lacking, unless every certification body has been seen."""
        total = await self.read({}, ("idStatus", "idAddressSubject", "isGovernmentCompany"))
        if len(self.found) >= total:
            return "" if total else "Its list is empty."
        # A row with no region is in no slice. But only certification bodies are kept, and their numbers find them.
        for mark in (".10", ".11"):
            count = await self.read({"columns": [{"name": "regNumber", "search": mark, "type": 0}]}, ["idStatus"])
            if count != sum(mark in str(item.get("regNumber")) for item in self.found.values()):
                return f"Its lists showed {len(self.found)} of {counted(total, 'row')}."
        return ""

    async def read(self, conditions: Item, axes: Sequence[str]) -> int:
        """Adds a slice to `found`, and returns the register's own count of it. Two orders reach twice the cap."""
        seen = set[int]()
        rows, total = await self.page(conditions, 0)
        pages = min(self._api.settings.max_pages, -(-total // PAGE_SIZE))
        too_long = total > 2 * pages * PAGE_SIZE
        for value in await self._values(axes[0]) if too_long and axes else ():
            if await self.read(conditions | {axes[0]: value}, axes[1:]) == total and axes[0] != "idStatus":
                break  # the filter is ignored, or this part is the whole
        if too_long and axes and (conditions or len(self.found) >= total):
            return total
        for descending in (True, False):
            for index in range(pages):
                if len(seen) < total:
                    page = rows if descending and not index else (await self.page(conditions, index, descending))[0]
                    self.found |= {row["id"]: row for row in page}
                    seen |= {row["id"] for row in page}
        return total

    async def page(self, conditions: Item, index: int, descending: bool = True) -> tuple[list[Item], int]:
        order = {"sort": ["-id" if descending else "id"], "sortBy": "id", "sortDest": "desc" if descending else "asc"}
        body = {"columns": [], "limit": PAGE_SIZE, "offset": index, "page": index, "numberOfAllRecords": False}
        return await self._api.call(
            f"bodies, page {index}", "/api/v1/ral/common/showcases/get", _read, body | order | conditions
        )

    async def _values(self, axis: str) -> list[list[Any]]:
        if axis == "idStatus":
            return [[status] for status in (15, 19, 14, 6, 1)]
        if axis == "isGovernmentCompany":
            return [[True], [False]]
        if self._regions is None:
            self._regions = []
            with suppress(RequestFailed, KeyError, TypeError):  # the count then shows what was not reached
                for district in await self._branch(None):
                    self._regions += [[region["masterId"]] for region in await self._branch(district["id"])]
        return self._regions

    async def _branch(self, parent: object) -> list[Item]:
        found = await self._api.call("regions", _TREE, Reply.json, {"parentId": parent})
        return list(found["items"] if isinstance(found, dict) else found)


def _read(reply: Reply) -> tuple[list[Item], int]:
    found = reply.json()
    items, total = (found.get("items"), found.get("total")) if isinstance(found, dict) else (None, None)
    if not isinstance(items, list) or not isinstance(total, int):
        raise Unrecognised("the reply has no list of items, or no total")
    if not all(isinstance(item, dict) and isinstance(item.get("id"), int) for item in items):
        raise Unrecognised("a row has no id")
    return items, total
