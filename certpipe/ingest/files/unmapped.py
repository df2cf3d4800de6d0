"""What the columns that a map leaves out may still say of a table's documents."""

import re
from collections.abc import Callable, Iterator, Sequence

from certpipe.clean.number import parse_number
from certpipe.clean.placeholders import meant
from certpipe.clean.status_words import status_named
from certpipe.clean.typed_number import may_hold_number
from certpipe.model.document import Status
from certpipe.model.text import folded

_DATE = re.compile(r"(?i)\s*(?:(?:с|от|до|по) )?(?:\d\d?[./]\d\d?[./](?:\d\d){1,2}|\d{4}-\d\d-\d\d)(?!\.?\d)")
_TERM_HEADING = re.compile(r"(?i)срок(?!.*(годн|постав|хранен|оплат|служб))|период действ")
_OF_OTHER_THINGS = re.compile("предыд|прежн|previous|заказ|постав|товар|оплат|отгруз|договор|контр|клиент|карточк")
_ENDED = re.compile(
    r"(?i)\W*(?:(?:деклараци|сертификат|документ|действие|срок|признан|[дс]с\b)\w*\W+(?:\w+\W+){0,2}?)?(?<!не )"
    r"(?:прекращ|приостановл|аннулир|отозван|отмен[её]н|не ?действ|утратил\w* силу|ист[её]к(?:ла)?\b|просрочен)"
)
_ENDED_ON = re.compile(r"(?i)20\d\d|\d\.\d\d\.[12]\d\b|^да$|^(?!не)[^\W\d]{5}")
_LONGEST_STATUS = 30


def may_tell_a_term(heading: str, cell: str) -> object:
    return _DATE.match(cell) or (_TERM_HEADING.search(heading) and re.search(r"\d", cell))


def is_a_number(_: str, cell: str) -> object:
    return len(cell) < 60 and may_hold_number(cell) and parse_number(cell)


def endings(headings: Sequence[str], places: Sequence[int]) -> Iterator[tuple[int, Callable[[str], object]]]:
    """Those of the columns that may say a document has ended, each with the test of a cell."""
    resumes = any("возобнов" in folded(heading) for heading in headings)
    for at in places:
        if _OF_OTHER_THINGS.search(heading := folded(headings[at])):
            continue
        if re.search("прекращ|аннулир", heading) or ("приостан" in heading and not resumes):
            yield at, lambda cell: _ENDED_ON.search(meant(cell))
        elif re.fullmatch("действует|действующ..|актуал(ен|ьна|ьность)", heading):
            yield at, lambda cell: folded(cell) in ("нет", "ложь", "false", "0") or _has_ended(cell)
        elif "приостан" not in heading:
            yield at, _has_ended


def _has_ended(cell: str) -> object:
    ended = (Status.TERMINATED, Status.SUSPENDED, Status.ARCHIVED)
    return _ENDED.match(cell) or (len(cell) < _LONGEST_STATUS and cell.isalpha() and status_named(cell) in ended)
