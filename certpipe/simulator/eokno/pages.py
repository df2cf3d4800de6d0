"""The PrimeFaces markup. Only the first five Kazakh headings are known; the other wording is made up."""

from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from certpipe.simulator.countries import countries
from certpipe.simulator.documents import Document
from certpipe.simulator.eokno.switches import EoknoSwitches
from certpipe.simulator.wire import Response

FORM = "dApplicationListOpened:ktrmListForm"
TABLE = f"{FORM}:listTable"
VIEW_STATE = "javax.faces.ViewState"
FIRST_PAGE = 5

_WORDS = {
    "active": ("Жарамды", "Действует"),
    "suspended": ("Тоқтатыла тұрған", "Приостановлен"),
    "terminated": ("Тоқтатылған", "Прекращен"),
    "archived": ("Мұрағаттық", "Архивный"),
    "certificate": ("Сәйкестік сертификаты", "Сертификат соответствия"),
    "declaration": ("Сәйкестік туралы декларация", "Декларация о соответствии"),
}


class Column(NamedTuple):
    kk: str
    ru: str
    read: Callable[[Document], str]


_COLUMNS = {
    "number": Column("Тіркеу нөмірі", "Регистрационный номер", lambda each: each.number),
    "kind": Column("Сәйкестікті растау құжатының типі", "Тип документа", lambda each: each.kind),
    "from": Column("бастап жарамды", "Действителен с", lambda each: f"{each.registered_on:%d.%m.%Y}"),
    "until": Column(
        "дейін жарамды", "Действителен до", lambda each: f"{each.valid_until:%d.%m.%Y}" if each.valid_until else ""
    ),
    "status": Column("Мәртебе", "Статус", lambda each: each.status if each.shows_status else ""),
    "body": Column("Сәйкестікті растау органы", "Орган по подтверждению соответствия", lambda each: each.body),
    "applicant": Column("Өтінім беруші", "Заявитель", lambda each: each.applicant.name),
    "tax_id": Column("БСН/ЖСН", "БИН/ИИН", lambda each: each.applicant.tax_id),
    "manufacturer": Column("Дайындаушы", "Изготовитель", lambda each: each.manufacturer.name),
    "origin": Column("Дайындаушы ел", "Страна изготовителя", lambda each: countries()[each.manufacturer.country].name),
    "product": Column("Өнім", "Продукция", lambda each: each.product),
    "hs_codes": Column("СЭҚ ТН коды", "Код ТН ВЭД", lambda each: ", ".join(each.hs_codes)),
    "regulations": Column("Техникалық регламент", "Технический регламент", lambda each: "; ".join(each.regulations)),
}


def text(column: str, document: Document, switches: EoknoSwitches) -> str:
    value = _COLUMNS[column].read(document)
    return _WORDS[value][switches.language == "ru"] if value and column in ("kind", "status") else value


def _heading(column: str, switches: EoknoSwitches) -> str:
    return _COLUMNS[column].ru if switches.language == "ru" else _COLUMNS[column].kk


def column_ids(switches: EoknoSwitches) -> dict[str, str]:
    return {name: f"{TABLE}:j_idt{switches.first_filter_id + 2 * place}" for place, name in enumerate(switches.columns)}


def rows(documents: Sequence[Document], first: int, switches: EoknoSwitches) -> str:
    if not documents:
        return f'<tr class="ui-datatable-empty-message"><td colspan="{len(switches.columns)}">—</td></tr>'
    return "".join(
        f'<tr data-ri="{place}" data-rk="{document.source_id}" class="ui-widget-content" role="row">'
        + "".join(f'<td role="gridcell">{escape(text(name, document, switches))}</td>' for name in switches.columns)
        + "</tr>"
        for place, document in enumerate(documents, first)
    )


def register(documents: Sequence[Document], view: str, switches: EoknoSwitches) -> str:
    head = "".join(
        f'<th id="{id_}" class="ui-state-default ui-filter-column" role="columnheader">'
        f'<span class="ui-column-title">{_heading(name, switches)}</span>'
        f'<input id="{id_}:filter" name="{id_}:filter" class="ui-column-filter" value="" /></th>'
        for name, id_ in column_ids(switches).items()
    )
    count = f",rowCount:{len(documents)}" if switches.row_count else ""
    return (
        f'<!DOCTYPE html><html lang="{switches.language}"><body><form id="{FORM}" name="{FORM}" method="post">'
        f'<input type="hidden" name="{FORM}" value="{FORM}" /><div id="{TABLE}" class="ui-datatable ui-widget">'
        f'<table role="grid"><thead id="{TABLE}_head"><tr role="row">{head}</tr></thead>'
        f'<tbody id="{TABLE}_data" class="ui-datatable-data">{rows(documents[:FIRST_PAGE], 0, switches)}</tbody>'
        f'</table></div><script>PrimeFaces.cw("DataTable","listTable",{{id:"{TABLE}",'
        f"paginator:{{rows:{FIRST_PAGE}{count},page:0}}}});</script>"
        f'<input type="hidden" name="{VIEW_STATE}" id="j_id1:{VIEW_STATE}:0" value="{view}" /></form></body></html>'
    )


def card(document: Document, switches: EoknoSwitches) -> str:
    lines = "".join(
        f"<tr><td>{_heading(name, switches)}</td><td>{escape(text(name, document, switches))}</td></tr>"
        for name in _COLUMNS
        if not document.hollow
    )
    table = f'<table id="reportDataForm:reportDataPG"><tbody>{lines}</tbody></table>'
    return f'<!DOCTYPE html><html><body><form id="reportDataForm">{table}</form></body></html>'


def _partial(content: str) -> Response:
    body = f'<?xml version="1.0" encoding="UTF-8"?>\n<partial-response id="j_id1">{content}</partial-response>'
    return Response(200, {"content-type": "text/xml;charset=UTF-8"}, body.encode())


def update(markup: str, view: str, total: int | None) -> Response:
    count = "" if total is None else f'<extension ln="primefaces" type="args">{{"totalRecords":{total}}}</extension>'
    return _partial(
        f'<changes><update id="{TABLE}"><![CDATA[{markup}]]></update>'
        f'<update id="j_id1:{VIEW_STATE}:0"><![CDATA[{view}]]></update>{count}</changes>'
    )


def failure(name: str) -> Response:
    """JSF reports its exceptions with status 200."""
    return _partial(f"<error><error-name>class {name}</error-name><error-message><![CDATA[]]></error-message></error>")
