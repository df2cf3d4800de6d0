"""A file's row, archived as JSON under the names of the columns of `records`, as a document."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import date
from typing import Any

import orjson
from stdnum.ru import inn

from certpipe.clean.codes import country_code, distinct, goods_codes_in
from certpipe.clean.company import identify
from certpipe.clean.countries import country_named
from certpipe.clean.lab_reports import paired_reports
from certpipe.clean.number import parse_number
from certpipe.clean.regulations import regulations_named
from certpipe.model.dates import parse_date
from certpipe.model.document import Document, Kind, LabTest, Party, Product, Production, Status
from certpipe.model.record import BY_NUMBER
from certpipe.model.source import Source

Values = Mapping[str, str]

_TEXTS = (
    *("number", "status_raw", "status_basis", "scheme", "batch_size", "blank_number", "applicant_role", "product"),
    *("body_code", "body_name", "replaces", "replaced_by"),
)
_PRODUCTION = {"серийн": Production.SERIAL, "партия": Production.BATCH, "единичн": Production.SINGLE}
_PRODUCTION |= {each.value: each for each in Production}
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+?\d+", re.IGNORECASE)  # what a spreadsheet leaves of a long number
# What a shifted line puts where no wording tells a passport: among ids, its series stands apart.
_PAPERS = {"status_raw": re.compile(r"\d{6}")} | dict.fromkeys(
    (f"{role}_{name}" for role in ("applicant", "manufacturer") for name in ("tax_id", "ogrn", "okpo")),
    re.compile(r"(?<!\d)\d\d ?\d\d(?: *[№N] *| +)\d{6}(?!\d)"),
)
_WHOLE = re.compile(r"(\d+)[.,]0+")
_CAPTION = re.compile(r"адрес[^:]*:", re.IGNORECASE)
_DATED_BY = {
    Status.SUSPENDED: ("suspended_on",),
    Status.PARTLY_SUSPENDED: ("suspended_on",),
    Status.TERMINATED: ("terminated_on",),
    Status.ACTIVE: ("resumed_on", "extended_on"),
}


def parse(source: type[Source], kind: Kind, source_id: str, row: bytes) -> Document:
    values: dict[str, str] = orjson.loads(row)
    get, warnings = values.get, []
    for name in ("hs_codes", "applicant_tax_id", "applicant_ogrn", "manufacturer_tax_id", "manufacturer_ogrn"):
        if _ROUNDED.fullmatch(get(name, "")):
            warnings.append(f"a spreadsheet has rounded {name} to {values.pop(name)}")
    for name, shape in _PAPERS.items():
        if shape.search(get(name, "")):
            values[name] = "(not shown)" if name == "status_raw" else ""
            warnings.append(f"{name} looks like the number of an identity paper, and is left out")
    status = Status(get("status", Status.UNKNOWN))
    if status is Status.UNKNOWN and get("status_raw"):
        warnings.append(f"unknown status {values['status_raw']}")
    hs_codes, okpd2_codes = goods_codes_in(whole(get("hs_codes", "")))
    changed = [values[name] for name in ("status_changed_on", *_DATED_BY.get(status, ())) if name in values]
    texts: dict[str, Any] = {name: get(name, "") for name in _TEXTS}
    production = get("production", "").lower()
    return Document(
        country=_country(get("country", "")) or _issuer(source, texts["number"]),
        status=status,
        status_changed_on=_day(max(changed, default=None)),
        registered_on=_day(get("registered_on")),
        valid_until=_day(get("valid_until")),
        production=next(
            (each for word, each in _PRODUCTION.items() if production.startswith(word)), Production.UNKNOWN
        ),
        applicant=_party(values, "applicant", source),
        manufacturer=_party(values, "manufacturer", source),
        production_sites=[site for site in _list(get("production_sites")) if not _CAPTION.fullmatch(site)],
        products=_products(values, hs_codes),
        product_groups=_list(get("product_groups")),
        hs_codes=hs_codes,
        okpd2_codes=distinct([*goods_codes_in(get("okpd2_codes", ""))[1], *okpd2_codes]),
        regulations=list(regulations_named(get("regulations", ""))),
        standards=_list(get("standards")),
        labs=_labs(values, source),
        url=get("url") or ("" if source_id.startswith(BY_NUMBER) else source.page_of(kind, source_id)),
        warnings=warnings,
        **texts,
    )


def whole(text: str) -> str:
    """Without the decimals that a spreadsheet or a data frame gives to a code."""
    return match[1] if (match := _WHOLE.fullmatch(text)) else text


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def _list(text: str | None) -> list[str]:
    return distinct(text.split(";")) if text else []


def _country(text: str) -> str:
    return (country_code(whole(text)) if len(text) <= 5 and text.isascii() else "") or country_named(text)


def _issuer(source: type[Source], number: str) -> str:
    """Only a shared register holds other countries' documents."""
    read = parse_number(number) if source.rank or "RU" not in number else None
    return read.country if read else source.country


def _party(values: Values, role: str, source: type[Source]) -> Party:
    stated = {each.name: values.get(f"{role}_{each.name}", "") for each in fields(Party)}
    party = Party(name=stated["name"], address=stated["address"], country=_country(stated["country"]))
    tax_id, ogrn = (whole(stated[name].partition(";")[0].strip()) for name in ("tax_id", "ogrn"))
    russian = source.country == "RU" and (role == "applicant" or party.country in ("RU", "")) and tax_id.isdecimal()
    if russian and len(tax_id) in (9, 11) and inn.is_valid(f"0{tax_id}"):
        tax_id = f"0{tax_id}"  # a spreadsheet drops the zero
    if stated["tax_id_type"] or (russian and len(tax_id) in (10, 12) and party.country in ("RU", "")):
        party.tax_id, party.tax_id_type = tax_id, (stated["tax_id_type"] or "inn") * bool(tax_id)
    else:
        identify(party, tax_id)
    party.ogrn, party.okpo = ogrn or party.ogrn, whole(stated["okpo"]) or party.okpo
    return party


def _objects(text: str) -> list[dict[str, Any]]:
    """A column of `records` that holds tuples, as JSON lines and Parquet give it."""
    items: list[dict[str, Any]] = orjson.loads(text) if text.startswith('[{"') else []
    return items


def _products(values: Values, hs_codes: list[str]) -> list[Product]:
    get = values.get
    if items := _objects(get("products", "")):
        return [
            Product(**{each.name: item[each.name] for each in fields(Product) if item.get(each.name)}) for item in items
        ]
    item = Product(
        name=get("products", ""), brand=get("brands", ""), model=get("model", ""), article=get("article", "")
    )
    item.hs_codes, item.gtins = hs_codes, _list(get("gtins"))
    return [item]


def _labs(values: Values, source: type[Source]) -> list[LabTest]:
    get = values.get
    if items := _objects(get("labs", "")):
        dated: Iterable[dict[str, Any]] = (
            item | {"protocol_date": _report_day(item.get("protocol_date"), source)} for item in items
        )
        return [
            LabTest(**{each.name: item[each.name] for each in fields(LabTest) if item.get(each.name)}) for item in dated
        ]
    numbers, days, labs = (get(name, "") for name in ("protocol_numbers", "protocol_dates", "lab_accreditations"))
    tests = paired_reports(numbers, days, labs, lambda written: _report_day(written, source))
    return tests + [LabTest(name=name) for name in _list(get("labs"))]


def _report_day(value: object, source: type[Source]) -> date | None:
    try:
        return parse_date(str(value or ""), source.zone)
    except ValueError:
        return None
