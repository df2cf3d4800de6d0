"""A document as the components of a Synergy form.

Few of the real field ids are public. The ids here for dates, status, parties and goods on certificates and
declarations are borrowed from sister registers or made up.
"""

from collections.abc import Callable, Mapping
from datetime import date
from typing import NamedTuple

from certpipe.simulator.catalogue import REGULATIONS
from certpipe.simulator.companies import body_name, person
from certpipe.simulator.countries import countries
from certpipe.simulator.documents import OUTPUT_NAMES, Document
from certpipe.simulator.kazakh import region
from certpipe.simulator.synergy.switches import SynergySwitches
from certpipe.simulator.truth import Kind, State
from certpipe.simulator.wire import Json

_STATUSES: dict[State, tuple[str, str]] = {
    "active": ("Действует", "1"),
    "suspended": ("Приостановлен", "2"),
    "terminated": ("Прекращен", "3"),
    "archived": ("Архивный", "4"),
}
_OUTPUT_KEYS = {"serial": "1", "batch": "2", "single": "3"}
_MONTHS = (
    "января", "февраля", "марта", "апреля", "мая", "июня", "июля", "августа", "сентября", "октября", "ноября",
    "декабря",
)  # fmt: skip
_DATE_FORMATS = ("%d.%m.%Y", "%d.%m.%Y", "%Y-%m-%d", "%d.%m.%Y 00:00", "%Y-%m-%d 00:00:00", "%d {month} %Y")


class Field(NamedTuple):
    id: str
    label: str
    read: Callable[[Document], str | tuple[str, str] | date | None]
    """Gives a text, a text with its stored key, or a date."""


def _serial(document: Document) -> str:
    digits = document.number[-5:]
    return digits if document.rank < 0.5 else digits.lstrip("0")


def _origin(document: Document) -> tuple[str, str]:
    return countries()[document.manufacturer.country].name, document.manufacturer.country


def _company_id(document: Document) -> str:
    return "" if document.applicant.sole_trader else document.applicant.tax_id


def _personal_id(document: Document) -> str:
    return document.applicant.tax_id if document.applicant.sole_trader else ""


def _regulations(document: Document) -> str:
    return "; ".join(f"{code} «{REGULATIONS[code]}»" for code in document.regulations)


_BODY_NAME = Field("textbox_name_ops", "Наименование ОПС", lambda each: each.body and body_name(each.body))
_PRODUCT = Field("textarea_pro_name", "Наименование продукции", lambda each: each.product)
_HS_CODES = Field("reglink_code", "Код ТН ВЭД", lambda each: ", ".join(each.hs_codes))
_BIN = Field("textbox_bin", "БИН заявителя", _company_id)
_ADDRESS = Field("textbox_address", "Адрес заявителя", lambda each: each.applicant.address)


def _conformity(number_id: str, output_id: str) -> tuple[Field, ...]:
    return (
        Field(number_id, "Регистрационный номер", lambda each: each.number),
        Field("textbox_num", "Порядковый номер", _serial),
        Field("textbox_accr_numb", "Орган по подтверждению соответствия", lambda each: each.body),
        Field("textbox_number_att", "Номер аттестата аккредитации", lambda each: each.body),
        _BODY_NAME,
        Field(output_id, "Тип объекта", lambda each: (OUTPUT_NAMES[each.output], _OUTPUT_KEYS[each.output])),
        Field("listbox_Region_according_to_ST_RK_3_11", "Регион", lambda each: (region(each.body),) * 2),
        Field("listbox_status", "Статус", lambda each: _STATUSES[each.status] if each.shows_status else None),
        Field("date_registration", "Дата регистрации", lambda each: each.registered_on),
        Field("date_validity", "Срок действия", lambda each: each.valid_until),
        Field("textbox_name_organization", "Наименование заявителя", lambda each: each.applicant.name),
        _BIN,
        Field("textbox_IIN", "ИИН заявителя", _personal_id),
        _ADDRESS,
        Field("textbox_manufacturer", "Наименование изготовителя", lambda each: each.manufacturer.name),
        Field("listbox_country", "Страна изготовителя", _origin),
        _PRODUCT,
        _HS_CODES,
        Field("textarea_regulations", "Нормативные документы", _regulations),
    )


FORMS: dict[Kind, tuple[Field, ...]] = {
    "certificate": _conformity("textbox_certificate_number", "listbox_type_of_certification"),
    "declaration": _conformity("textbox_declaration_number", "listbox-type_of_certification"),
    "identification_act": (
        Field("counter_act", "Номер акта", lambda each: each.number),
        Field("date_date", "Дата акта", lambda each: each.registered_on),
        Field("reglink_sa", "Субъект аккредитации", lambda each: each.body),
        _BODY_NAME,
        _PRODUCT,
        _HS_CODES,
        Field("textbox_name", "Наименование заявителя", lambda each: each.applicant.name),
        _BIN,
        Field("textbox_iin", "ИИН заявителя", _personal_id),
        _ADDRESS,
        Field("textbox_qn1q28", "Наименование изготовителя", lambda each: each.manufacturer.name),
        Field("textbox_fbt2xo", "Страна изготовителя", _origin),
        Field("textarea_nhm46l", "Основание", lambda each: f"Заявка от {each.registered_on:%d.%m.%Y}"),
        Field("entity_expert", "Эксперт-аудитор", lambda each: str(person(int(each.rank * 50)))),
    ),
}


def fields(kind: Kind, renamed: Mapping[str, str]) -> dict[str, Field]:
    return {renamed.get(each.id, each.id): each for each in FORMS[kind]}


def cell(field: Field, document: Document, switches: SynergySwitches) -> tuple[str, str]:
    """The displayed value and the stored key; either can be empty."""
    value = field.read(document)
    if not isinstance(value, date):
        return value if isinstance(value, tuple) else (value or "", "")
    dice = int(document.rank * 30_000)
    shown = value.strftime(_DATE_FORMATS[dice % len(_DATE_FORMATS)]).format(month=_MONTHS[value.month - 1])
    return shown, f"{value} 00:00:00" if switches.date_keys and dice % 5 else ""


def components(document: Document, switches: SynergySwitches) -> list[Json]:
    result: list[Json] = [{"id": "label_title", "type": "label", "label": "Сведения о документе"}]
    for id_, field in fields(document.kind, switches.renamed_fields).items():
        value, key = cell(field, document, switches)
        type_ = field.id.replace("-", "_").partition("_")[0]
        result.append({"id": id_, "type": type_} | ({"value": value} if value else {}) | ({"key": key} if key else {}))
    labs = [
        {"id": f"{id_}-b{row}", "type": "textbox", "value": value}
        for row, lab in enumerate(document.labs, 1)
        for id_, value in (("textbox_lab_name", lab.name), ("textbox_lab_number", lab.accreditation))
    ]
    return [*result, {"id": "table_labs", "type": "appendable_table", "data": labs}]
