"""A search row and its card, as a document.

The row's layout is known from real pages, and the card's only from hearsay. So the card adds what the row lacks, and
overrules it only in what changes: the status, the number, the dates, and a party that is plainly another.
"""

import re
from collections.abc import Sequence
from itertools import groupby

import orjson

from certpipe.clean.codes import country_code, distinct, hs_codes_in, regulations_in
from certpipe.clean.company import identify
from certpipe.clean.names import may_be_one
from certpipe.clean.number import match_key
from certpipe.clean.placeholders import meant
from certpipe.language import tr
from certpipe.model.dates import DateReader
from certpipe.model.document import Document, Party, Product, Status
from certpipe.model.errors import Junk, Unreadable
from certpipe.sources.kg.numbering import KyrgyzNumbering
from certpipe.sources.kg.pages import COLUMNS, Field, card_fields, column_of, folded
from certpipe.sources.kg.protocol import BISHKEK, CARDS, SITE

_STATUSES = {
    "действует|(продлен|возобновлен)[ао]?": Status.ACTIVE,
    "приостановлен[ао]?": Status.SUSPENDED,
    "прекращен[ао]?": Status.TERMINATED,
    "архивн(ый|ая)": Status.ARCHIVED,
}
_IDENTIFIER = re.compile(r",?\s*\b(?:ОГРНИП|ОГРН|ИНН|БИН)[:\s]*(\d{8,15})\s*$")
_TRIAL = re.compile(
    r"(тест|test|проверка|проба)([\W\d_]*(тест|test))*[\W\d_]*|тестов(ый|ая|ое|ые) \w+|(\w)\5{2,}|qwe\w*|asd\w*"
)
_APPLICANT, _MANUFACTURER = "заявитель", "изготовитель"


class _Card:
    """Fields are taken by the start of their labels, and what is never taken is reported."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self._taken: set[Field] = set()

    def all(self, *labels: str, section: str = "") -> list[str]:
        found = [field for field in self.fields if field.label.startswith(labels) and section in field.section]
        self._taken.update(found)
        return [field.value for field in found if field.value]

    def first(self, *labels: str, section: str = "") -> str:
        return next(iter(self.all(*labels, section=section)), "")

    def top(self, *labels: str) -> str | None:
        """None if it has no such label. Further down, the same ones may be an accreditation's or a test report's."""
        head = _Card([field for field in self.fields if field.section == self.fields[0].section])
        values = [head.first(label) for label in labels]
        self._taken |= head._taken
        return next(filter(None, values), "" if head._taken else None)

    def unread(self) -> dict[str, str]:
        return {field.label[:80]: field.value for field in self.fields if field.value and field not in self._taken}


def parse(source_id: str, row_bytes: bytes, card_bytes: bytes) -> Document:
    cells: dict[str, str] = orjson.loads(row_bytes or b"{}")
    row = dict.fromkeys(COLUMNS, "") | {column_of(heading) or "": text for heading, text in cells.items()}
    card = _Card(card_fields(card_bytes))
    warnings: list[str] = []
    day = DateReader(BISHKEK, warnings)

    number = card.first("регистрационный номер документа") or row["number"] or card.top("регистрационный номер") or ""
    place = KyrgyzNumbering().place(number)
    applicant = _party(card, _APPLICANT, row["applicant"])
    manufacturer = _party(card, _MANUFACTURER, row["manufacturer"])
    manufacturer.country = (country_code(place.country) if place else "") or manufacturer.country
    products = _products(card)
    group = card.first("однородное наименование")
    product = row["product"] or "; ".join(distinct(item.name for item in products)) or group
    if not cells and not (applicant.name and product):
        raise Unreadable(tr("there is no search row, and the card names no applicant or no product"))
    _refuse_junk(applicant.name, manufacturer.name, product)

    status = _status_word(card, row["status"], warnings)
    if _status(status) is Status.UNKNOWN:
        warnings.append(f"unknown status {status[:40]!r}")
    begun = (card.top(label) for label in ("дата начала действия", "дата регистрации"))
    registered, *on_card = (day("registration date", text) for text in (row["registered"], *begun))
    ends = card.top("дата окончания действия")
    cited = card.all("обозначение тр")
    card.all("обозначение (наименование) документов")  # prose about test reports, left in the archive
    document = Document(
        number=number if match_key(number) else "",
        country="KG",
        status=_status(status),
        status_raw=status,
        status_changed_on=day(tr("status date"), card.top("дата действия")),
        status_basis=card.top("основание действия") or "",
        registered_on=registered if registered and registered in on_card else next(filter(None, on_card), registered),
        scheme=card.first("схема"),
        blank_number=card.first("учетный номер бланка"),
        applicant=applicant,
        manufacturer=manufacturer,
        product=product,
        products=products,
        product_groups=distinct([group]),
        hs_codes=distinct([*hs_codes_in(row["hs_codes"]), *(code for item in products for code in item.hs_codes)]),
        regulations=regulations_in(" ".join(cited or (field.value for field in card.fields))),
        body_code=place.body if place else "",
        body_name=card.first("полное наименование", "наименование", section="орган по"),
        url=f"{SITE}{CARDS}{source_id}",
        warnings=warnings,
        doubts=["the card is empty"] * bool(card_bytes and not any(field.value for field in card.fields)),
    )
    unread = card.unread()
    in_row = {f"row.{heading}": text for heading, text in cells.items() if not column_of(heading)}
    document.valid_until = day.end(ends) or day.end(row["ends"], None if meant(ends) else unread | in_row)
    document.unread_fields = [*sorted(unread), *in_row]
    return document


def _status(word: str) -> Status:
    known = (status for pattern, status in _STATUSES.items() if re.fullmatch(pattern, folded(word)))
    return next(known, Status.UNKNOWN)


def _status_word(card: _Card, in_row: str, warnings: list[str]) -> str:
    """After a direct look-up the row is an old one, so a status on the card counts under any label."""
    words = (field.value for field in card.fields if _status(field.value) is not Status.UNKNOWN)
    word = card.first("признак действия") or card.top("статус") or next(words, "")
    if not word:
        warnings.append(tr("no status on the card; it is that of the last search row"))
    return word or in_row


def _party(card: _Card, section: str, in_row: str) -> Party:
    name, identifiers = in_row, card.all("инн", "бин", "огрн", section=section)
    while suffix := _IDENTIFIER.search(name):
        name = name[: suffix.start()]
        identifiers.append(suffix[1])
    on_card = card.first("полное наименование", section=section)
    party = Party(
        name=name.strip() if name.strip() and (not on_card or may_be_one(name, on_card)) else on_card,
        country="KG" if any(re.fullmatch(r"\d{14}", value) for value in identifiers) else "",
        address=card.first("место нахождения", "адрес", "юридический адрес", section=section),
    )
    return identify(party, *identifiers)


def _products(card: _Card) -> list[Product]:
    labels = name, code = "полное наименование продукции", "код тн вэд"
    card.all(*labels)
    products: list[Product] = []
    for _, fields in groupby(card.fields, key=lambda field: field.section):
        current = None
        for field in fields:
            if not (field.label.startswith(labels) and field.value):
                continue
            if current is None or (field.label.startswith(name) and current.name):
                products.append(current := Product())
            if field.label.startswith(code):
                current.hs_codes += hs_codes_in(field.value)
            else:
                current.name = field.value
    return products


def _refuse_junk(*texts: str) -> None:
    """Bodies try the system out on real serials. One odd field is not enough: "Тест" may be a company."""
    trials = sum(bool(_TRIAL.fullmatch(folded(text))) for text in texts)
    blanks = sum(not any(map(str.isalpha, text)) and not _TRIAL.fullmatch(text) for text in texts)
    if trials >= 2 or trials + blanks == len(texts):
        raise Junk(tr("a trial entry: placeholders stand for the applicant, the manufacturer or the product"))
