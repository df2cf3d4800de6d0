"""The site's ids. They are arbitrary numbers: a client has to read them from the dictionaries."""

from datetime import timedelta, timezone
from typing import NamedTuple

from certpipe.simulator.catalogue import FAMILIES, HS_CODES, REGULATIONS
from certpipe.simulator.documents import OUTPUT_NAMES, Output
from certpipe.simulator.truth import Kind, State

MOSCOW = timezone(timedelta(hours=3))


class Code(NamedTuple):
    alias: str
    name: str


DRAFT = 20
STATUS_IDS: dict[State, int] = {"active": 6, "suspended": 15, "terminated": 14, "archived": 1}
STATUSES = {
    1: Code("archival", "Архивный"),
    3: Code("resumed", "Возобновлён"),
    5: Code("prescriptionIssued", "Выдано предписание"),
    6: Code("active", "Действует"),
    10: Code("notificationSent", "Направлено уведомление о прекращении"),
    11: Code("notActive", "Недействителен"),
    13: Code("send", "Отправлен"),
    14: Code("canceled", "Прекращён"),
    15: Code("suspended", "Приостановлен"),
    16: Code("extended", "Продлён"),
    18: Code("deleted", "Удалён"),
    19: Code("partSuspended", "Частично приостановлен"),
    20: Code("draft", "Черновик"),
    42: Code("waiting", "Ожидает проверки оператора реестра"),
}

AGENT, SELLER, SUPPLIER, MAKER, CONTRACTOR = 1, 2, 3, 4, 5
APPLICANT_TYPES = {
    AGENT: Code("manufacturerAuthorizedPerson", "Уполномоченное изготовителем лицо"),
    SELLER: Code("vendor", "Продавец"),
    SUPPLIER: Code("supplier", "Поставщик"),
    MAKER: Code("manufacturer", "Изготовитель"),
    CONTRACTOR: Code("contractor", "Исполнитель"),
}

OUTPUT_IDS: dict[Output, int] = {"single": 1, "batch": 2, "serial": 3}
OBJECT_TYPES = {
    1: Code("singleProduction", OUTPUT_NAMES["single"]),
    2: Code("batchProduction", OUTPUT_NAMES["batch"]),
    3: Code("seriesProduction", OUTPUT_NAMES["serial"]),
}

UNION_REGULATION, NATIONAL_REGULATION, UNION_LIST, NATIONAL_LIST, TEMPORARY_LIST = 2, 4, 6, 8, 18
_GROUNDS = {
    UNION_REGULATION: Code(
        "trEaes",
        " требованиям технического регламента Евразийского экономического союза"
        " (технического регламента Таможенного союза)",
    ),
    NATIONAL_REGULATION: Code("trRf", " требованиям технического регламента Российской Федерации"),
    UNION_LIST: Code("epEaes", " продукции, включенной в Единый перечень продукции Евразийского экономического союза"),
    NATIONAL_LIST: Code("epRf", " продукции, включенной в Единый перечень продукции Российской Федерации"),
    TEMPORARY_LIST: Code("vpRf", " продукции, включенной в перечень продукции Российской Федерации"),
}
DOCUMENT_TYPES: dict[Kind, dict[int, Code]] = {
    "declaration": {id_: Code(alias, f"Декларация о соответствии{tail}") for id_, (alias, tail) in _GROUNDS.items()},
    "certificate": {id_: Code(alias, f"Сертификат соответствия{tail}") for id_, (alias, tail) in _GROUNDS.items()},
}

SUBJECT_TYPES = {
    1: Code("legalEntity", "Юридическое лицо"),
    2: Code("individualEntrepreneur", "Индивидуальный предприниматель"),
    3: Code("foreignPerson", "Иностранное лицо"),
    4: Code("IndividualPerson", "Физическое лицо"),
}
CONTACT_TYPES = {
    1: Code("phone", "Телефон"),
    3: Code("fax", "Факс"),
    4: Code("email", "Электронная почта"),
    5: Code("site", "Сайт"),
    7: Code("headPhone", "Телефон руководителя"),
}
ACCREDITED_LAB = 2
LAB_STATUSES = {
    1: Code("none", "Испытания не проводились"),
    ACCREDITED_LAB: Code("accredited", "Испытания проводились в аккредитованной в ЕАЭС лаборатории"),
    3: Code("production", "Испытания проводились в производственной лаборатории"),
    4: Code("other", "Испытания проводились в иной лаборатории"),
}

SCHEMES = {126: "1д", 11: "2д", 12: "3д", 128: "3д", 7323: "3д", 13: "4д", 201: "1с", 203: "3с", 204: "4с"}
SCHEMES_FOR: dict[tuple[Kind, Output], tuple[int, ...]] = {
    ("declaration", "serial"): (126, 126, 12, 128, 7323),
    ("declaration", "batch"): (11, 13),
    ("declaration", "single"): (11, 13),
    ("certificate", "serial"): (201,),
    ("certificate", "batch"): (203,),
    ("certificate", "single"): (204,),
}

REGULATION_IDS = {code: 500 + index for index, code in enumerate(REGULATIONS)} | {
    "ТР ТС 032/2013": 5,
    "ТР ТС 017/2011": 8,
    "ТР ТС 010/2011": 14,
    "ТР ТС 029/2012": 23,
    "ТР ТС 021/2011": 27,
    "ТР ТС 009/2011": 28,
    "ТР ТС 015/2011": 32,
    "ТР ТС 007/2011": 39,
    "ТР ТС 022/2011": 97161,
    "ТР ЕАЭС 051/2021": 4516872,
}
HS_IDS = {code: 80_000 + index for index, code in enumerate(HS_CODES)}
GROUP_IDS = {family.title: 30_000 + index for index, family in enumerate(FAMILIES)}
