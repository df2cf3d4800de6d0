"""The site's HTML. Like the real one it is laid out with nested tables and has other forms on every page."""

from collections.abc import Iterable, Sequence
from datetime import date
from html import escape

from certpipe.simulator.catalogue import REGULATIONS
from certpipe.simulator.documents import Document
from certpipe.simulator.swis.bodies import Body
from certpipe.simulator.swis.switches import SwisSwitches
from certpipe.simulator.truth import Kind, State
from certpipe.simulator.wire import Request

_MONTHS = (
    "январь",
    "февраль",
    "март",
    "апрель",
    "май",
    "июнь",
    "июль",
    "август",
    "сентябрь",
    "октябрь",
    "ноябрь",
    "декабрь",
)
_STATUS_WORDS: dict[State, tuple[str, str]] = {
    "active": ("Действует", "Действует"),
    "suspended": ("Приостановлен", "Приостановлена"),
    "terminated": ("Прекращен", "Прекращена"),
    "archived": ("Архивный", "Архивная"),
}
_STATUS_OPTIONS = ("Действует", "Продлен", "Приостановлен", "Возобновлен", "Прекращен")
_TEXT_FIELDS = (
    "Manufacturer", "RegisterDateFrom", "RegisterDateTo", "EndDateFrom", "EndDateTo", "Declarant", "GoodsHsCode",
    "GoodsName",
)  # fmt: skip


def _text(value: str) -> str:
    return escape(value).replace("«", "&#171;").replace("»", "&#187;")


def _in_words(day: date | None) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}" if day else "-"


def _status(document: Document) -> str:
    return _STATUS_WORDS[document.status][document.kind == "declaration"] if document.shows_status else ""


def layout(content: str) -> str:
    return (
        '<!DOCTYPE html><html><head><meta charset="utf-8"><title>Единое окно</title></head><body><div><table>'
        '<tr><td colspan="2"><form action="/HsCode" method="get"><input name="ProductName"/></form></td></tr>'
        f'<tr><td width="220"><div class="left_menu"></div></td><td valign="top"><div>{content}</div></td></tr>'
        '<tr><td colspan="2" class="footer_div"><table><tr><td>Версия: 1.0.0.1</td></tr></table></td></tr>'
        "</table></div></body></html>"
    )


def _select(name: str, options: Iterable[tuple[str, str]]) -> str:
    rendered = "".join(f'<option value="{value}">{_text(label)}</option>\n' for value, label in options)
    return f'<select id="{name}" name="{name}"><option value="Все">Все</option>\n{rendered}</select>'


def form(kind: Kind, request: Request, bodies: Iterable[Body]) -> str:
    ending = "а" if kind == "declaration" else ""
    statuses = ((str(digit), word + ending * (digit > 1)) for digit, word in enumerate(_STATUS_OPTIONS, 1))
    typed = _text(request.param("RegisterNumber"))
    controls = (
        f'<input class="Document" name="RegisterNumber" value="{typed}" type="text" required>',
        _select("Status", statuses),
        _select("Agency", ((body.agency, body.name) for body in bodies)),
        *(f'<input class="Document" name="{name}" type="text">' for name in _TEXT_FIELDS),
    )
    fields = "".join(f'<div class="field Document"><label>{control}</label></div>\n' for control in controls)
    button = "" if kind == "declaration" else "submitButton"
    return (
        f"<h2>Реестр {'деклараций' if kind == 'declaration' else 'сертификатов'}</h2>"
        f'<fieldset><form method="get" id="parameters-form" action="{_text(request.path)}">{fields}'
        f'<table><tr><td><input type="submit" class="small_button" name="{button}" value="Найти" /></td></tr></table>'
        '<input name="PageNumber" type="hidden" id="PageNumber" value="1"/></form></fieldset>'
    )


def _cells(place: int, document: Document, switches: SwisSwitches) -> str:
    applicant = document.applicant
    suffix = f", ОГРН {applicant.registration_id} " if len(applicant.registration_id) == 13 else ""
    texts = (
        str(place),
        document.number,
        _status(document),
        switches.hs_separator.join(document.hs_codes),
        document.product,
        document.manufacturer.name,
        applicant.name + suffix,
        _in_words(document.registered_on),
        _in_words(document.valid_until),
    )
    cells = (*map(_text, texts), f'<a href="/Doc/{document.source_id}">Показать</a>')
    return "".join(f'<td class="tb_td">{cell}</td>\n' for cell in cells)


def results(kind: Kind, documents: Sequence[Document], first_place: int, switches: SwisSwitches) -> str:
    if not documents:
        return "<div><br/>По запросу не найдены документы</div>" if switches.not_found_text else "<div><br/></div>"
    declaration = kind == "declaration"
    headings = (
        "№",
        "Регистрационный номер",
        "Статус декларации" if declaration else "Статус сертификата",
        "Код ТН ВЭД",
        "Сведения о продукции",
        "Изготовитель",
        "Заявитель",
        "Дата регистрации" if declaration else "Дата начала действия",
        "Дата окончания действия",
        "Показать документ",
    )
    head = "".join(f'<th class="certificatesReport-header">{heading}</th>\n' for heading in headings)
    rows = "".join(f"<tr>{_cells(place, each, switches)}</tr>\n" for place, each in enumerate(documents, first_place))
    table = f'<table id="reportTable" class="certificatesReport resizable"><tr>{head}</tr>\n{rows}</table>'
    return f'<div><br/><div class="tbl_div">{table}<br/></div></div>'


def card(document: Document, body: Body, switches: SwisSwitches) -> str:
    def day(value: date | None) -> str:
        if value is None:
            return ""
        return _in_words(value) if switches.card_dates == "words" else f"{value:%d.%m.%Y}"

    certificate = document.kind == "certificate"
    cited = ", ".join(f"регламента «{REGULATIONS[code]}» ({code})" for code in document.regulations)
    scheme = {"serial": "1", "batch": "3", "single": "4"}[document.output] + ("с" if certificate else "д")
    sections = {
        "": {
            "Регистрационный номер документа": document.number,
            "Учетный номер бланка": f"{int(document.rank * 10**7):07}" if certificate else "",
            "Дата регистрации": day(document.registered_on),
            "Дата начала действия": day(document.registered_on),
            "Дата окончания действия": day(document.valid_until),
            "Признак действия": _status(document),
        },
        "Орган по сертификации": {"Полное наименование": body.name if document.body else ""},
        "Заявитель": {
            "Полное наименование": document.applicant.name,
            "ИНН": document.applicant.tax_id,
            "Место нахождения": document.applicant.address,
        },
        "Изготовитель": {"Полное наименование организации-изготовителя продукции": document.manufacturer.name},
        "Сведения о продукции": {
            "Однородное наименование продукции": document.product.partition(":")[0],
            "Обозначение ТР (НД) с указанием разделов (пунктов)": f"Требования {cited}" if cited else "",
            "Схема сертификации": scheme,
            "Обозначение (наименование) документов-оснований": "; ".join(
                f"Протокол испытаний, {lab.name}, аттестат {lab.accreditation}" for lab in document.labs
            ),
        },
    }
    for place, item in enumerate(document.items, 1):
        sections[f"Товар {place}"] = {
            "Полное наименование продукции и сведения для её идентификации": item.name,
            "Код ТН ВЭД ЕАЭС": switches.hs_separator.join(item.hs_codes),
        }
    rows = []
    for title, fields in sections.items():
        if title:
            rows.append(f'<tr><th colspan="2">{title}</th></tr>')
        rows += [
            f"<tr><td>{label}</td><td>{'' if document.hollow else _text(value)}</td></tr>"
            for label, value in fields.items()
        ]
    return layout("<table>" + "\n".join(rows) + "</table>")
