"""Makes a document of texts whose meanings are known. Both Kazakh registries end here."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from certpipe.clean.codes import distinct, hs_codes_in, regulations_in
from certpipe.clean.company import identify
from certpipe.clean.countries import country_named
from certpipe.language import tr
from certpipe.model.dates import DateReader, iso_day
from certpipe.model.document import Document, LabTest, Party, Production, Status
from certpipe.sources.kz.vocabulary import ALMATY, NUMBER, body_of, plain, status_of

_PRODUCTION_WORDS = {"сери": Production.SERIAL, "парти": Production.BATCH, "единич": Production.SINGLE}
_PRODUCTION_KEYS = {"1": Production.SERIAL, "2": Production.BATCH, "3": Production.SINGLE}
_STORED_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Cell(NamedTuple):
    value: str  # as it is displayed
    key: str = ""  # as it is stored


Cells = Mapping[str, Sequence[Cell]]  # by meaning, the best first


def assemble(cells: Cells, statuses: Mapping[str, Status], unread: Mapping[str, Cell]) -> Document:
    """`unread` are the fields, by id or label, among which a renamed end date could be."""

    def values(name: str) -> list[str]:
        return distinct(cell.value for cell in cells.get(name, ()))

    def first(name: str) -> str:
        return next(iter(values(name)), "")

    def party(role: str, country: str) -> Party:
        found = Party(name=first(f"{role}_name"), address=first(f"{role}_address"), country=country)
        return _identified(found, values(f"{role}_tax_id"), warnings)

    warnings: list[str] = []
    day = DateReader(ALMATY, warnings)
    begins, ends = (next(map(_date_text, cells.get(name, ())), None) for name in ("registered_on", "valid_until"))
    word = first("status") or next((cell.key for cell in cells.get("status", ())), "")
    status = statuses.get(plain(word)) or status_of(word)
    if word and status is Status.UNKNOWN:
        warnings.append(tr("unknown status '{status}'", status=word[:60]))
    origin = next(
        filter(None, (country_named(text) for cell in cells.get("manufacturer_country", ()) for text in cell)), ""
    )
    if not origin and first("manufacturer_country"):
        warnings.append(tr("unknown country '{country}'", country=first("manufacturer_country")[:60]))
    cited = distinct([*values("regulations"), *values("standards")])
    number, body = first("number"), body_of(*values("body"))
    labs = ([cell.value for cell in cells.get(name, ())] for name in ("lab_name", "lab_accreditation"))
    return Document(
        number=number if any(map(str.isdigit, number)) else "",  # a dash, or "б/н", stands where there is none yet
        country="KZ",
        status=status,
        status_raw=word,
        registered_on=day(tr("registration date"), begins),
        valid_until=day.end(ends, {key: _date_text(cell) for key, cell in unread.items()}),
        scheme=first("scheme"),
        production=_production(cells.get("production", ()), number),
        blank_number=first("blank_number"),
        applicant=party("applicant", "KZ"),
        manufacturer=party("manufacturer", origin),
        product="; ".join(values("product")),
        hs_codes=hs_codes_in("; ".join(values("hs_codes"))),
        regulations=regulations_in("; ".join(cited)),
        standards=cited,  # whole: cutting the text at its punctuation would break the titles
        body_code=body,
        body_name=first("body_name") or next((text for text in values("body") if text != body and " " in text), ""),
        labs=[LabTest(name=name, accreditation=code) for name, code in zip_longest(*labs, fillvalue="")],
        warnings=warnings,
    )


def _date_text(cell: Cell) -> str:
    """The stored key comes first: the display format differs from form to form."""
    return cell.key if _STORED_DATE.match(cell.key) and iso_day(cell.key, ALMATY) else cell.value or cell.key


def _identified(party: Party, texts: Sequence[str], warnings: list[str]) -> Party:
    identify(party, *(found for text in texts for found in re.findall(r"\b\d{8,15}\b", text) or [text]))
    if party.country == "KZ" and party.tax_id_type == "unknown" and re.fullmatch(r"\d{12}", party.tax_id):
        # A mistyped IIN is still personal data, and must be known as one.
        party.tax_id_type = "iin" if party.tax_id[4] in "0123" else "bin"
        warnings.append(tr("wrong check digit in a {type}", type=party.tax_id_type.upper()))
    return party


def _production(cells: Sequence[Cell], number: str) -> Production:
    for cell in cells:
        by_word = (production for word, production in _PRODUCTION_WORDS.items() if word in cell.value.lower())
        if found := next(by_word, _PRODUCTION_KEYS.get(cell.key)):
            return found
    parts = NUMBER.fullmatch(number)
    return Production.SERIAL if parts and parts["form"] == "01.01" else Production.UNKNOWN
