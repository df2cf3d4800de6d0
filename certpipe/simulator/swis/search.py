"""Which documents a filled-in form finds."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date

from certpipe.simulator.documents import Document
from certpipe.simulator.swis.bodies import Body
from certpipe.simulator.swis.switches import SwisSwitches
from certpipe.simulator.wire import Request

_STATUS_DIGITS = {"active": "1", "suspended": "3", "terminated": "5"}


def _day(text: str) -> date:
    day, month, year = map(int, text.split("."))
    return date(year, month, day)


_FILTERS: dict[str, Callable[[Document, str], bool]] = {
    "Status": lambda document, text: _STATUS_DIGITS.get(document.status) == text,
    "Manufacturer": lambda document, text: text.lower() in document.manufacturer.name.lower(),
    "Declarant": lambda document, text: text.lower() in document.applicant.name.lower(),
    "GoodsName": lambda document, text: text.lower() in document.product.lower(),
    "GoodsHsCode": lambda document, text: any(code.startswith(text) for code in document.hs_codes),
    "RegisterDateFrom": lambda document, text: document.registered_on >= _day(text),
    "RegisterDateTo": lambda document, text: document.registered_on <= _day(text),
    "EndDateFrom": lambda document, text: (document.valid_until or date.min) >= _day(text),
    "EndDateTo": lambda document, text: (document.valid_until or date.max) <= _day(text),
}


class Index:
    """The numbers of one kind of document, folded as the site folds them. Probing asks thousands of times."""

    def __init__(self, documents: Iterable[Document], *, ignores_spaces: bool) -> None:
        self._ignores_spaces = ignores_spaces
        self._numbers: dict[str, list[Document]] = {}
        for document in documents:
            self._numbers.setdefault(self._fold(document.number), []).append(document)

    def _fold(self, text: str) -> str:
        return text.lower().replace(" ", "") if self._ignores_spaces else text.lower()

    def search(self, request: Request, bodies: Mapping[str, Body], switches: SwisSwitches) -> list[Document]:
        text = self._fold(request.param("RegisterNumber").strip())
        if len(text) < switches.min_fragment:
            return []
        if switches.matching == "exact":
            found = self._numbers.get(text) or self._numbers.get(self._fold("ЕАЭС ") + text, [])
        else:
            found = [document for number in self._numbers if text in number for document in self._numbers[number]]
        for name, value in request.query:
            if value in ("", "Все") or name in switches.ignored_filters:
                continue
            if name == "Agency":
                found = [document for document in found if bodies[document.body].agency == value.lower()]
            elif name in _FILTERS:
                found = [document for document in found if _FILTERS[name](document, value)]
        return found[::-1] if switches.newest_first else found
