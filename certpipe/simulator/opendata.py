"""FSA's open data: monthly archives whose rows are those of a simulated registry."""

import csv
import io
import re
from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import ClassVar, Literal

import py7zr

from certpipe.simulator.catalogue import REGULATIONS
from certpipe.simulator.countries import countries
from certpipe.simulator.documents import OUTPUT_NAMES, Document
from certpipe.simulator.faults import Route
from certpipe.simulator.fsa import Fsa, codes
from certpipe.simulator.registry import Registry, Switches
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Request, Response, html_reply, notice

_SETS: dict[Kind, str] = {"declaration": "rds", "certificate": "rss"}
_PATH = re.compile(r"/opendata/7736638268-(rds|rss)/(.*)")
_LEGACY: dict[Kind, tuple[int, dict[int, str]]] = {
    "declaration": (26, {0: "id_decl", 1: "reg_number", 2: "decl_status", 4: "date_beginning", 5: "date_finish",
                         10: "product_name", 20: "applicant_inn", 21: "applicant_name", 25: "manufacturer_name"}),
    "certificate": (51, {0: "id_cert", 1: "cert_status", 3: "reg_number", 4: "date_begining", 5: "date_finish",
                         13: "product_name", 18: "applicant_inn", 19: "applicant_phone", 23: "applicant_name",
                         24: "applicant_director_name", 34: "manufacturer_name"}),
}  # fmt: skip


@dataclass(slots=True)
class OpenDataSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("block_page", "no_meta")

    layout: Literal["modern", "legacy", "headless"] = "modern"
    separator: str = ";"
    encoding: str = "utf-8"
    day_first_names: bool = False
    id_shift: int = 0
    """Added to each id, for files whose ids are not the registry's."""
    ranges: bool = True
    block_page: bool = False
    """Comes with status 200 in place of each archive."""
    no_meta: bool = False


class OpenData(Registry):
    source = "ru_opendata"
    switches: OpenDataSwitches

    def __init__(self, registry: Fsa) -> None:
        super().__init__(now=registry.now)
        self.switches = OpenDataSwitches()
        self.archives: dict[tuple[str, str], bytes] = {}
        self._registry = registry

    def publish(self, kind: Kind, month: date, *, delay: int = 7, since: date | None = None) -> str:
        """Uploads the documents that were registered or changed in that month, as they are now. Returns the name."""
        first, last = since or month.replace(day=1), month.replace(day=monthrange(month.year, month.month)[1])
        documents = [
            each
            for each in self._registry.snapshot().values()
            if each.kind == kind
            and any(first <= day <= last for day in (each.registered_on, *(at.date() for _, at in each.changes)))
        ]
        form = "%d%m%Y" if self.switches.day_first_names else "%Y%m%d"
        member, packed = f"{_SETS[kind]}_{first.strftime(form)}_{last.strftime(form)}.csv", io.BytesIO()
        with py7zr.SevenZipFile(packed, "w", filters=[{"id": py7zr.FILTER_LZMA2, "preset": 1}]) as archive:
            archive.writestr(self.table(kind, documents), member)
        name = f"data-{last:%Y%m%d}-structure-{last + timedelta(delay):%Y%m%d}.7z"
        self.archives[_SETS[kind], name] = packed.getvalue()
        return name

    def table(self, kind: Kind, documents: Iterable[Document]) -> bytes:
        switches, text = self.switches, io.StringIO()
        writer = csv.writer(text, delimiter=switches.separator)
        for place, document in enumerate(documents):
            cells = _modern(document) if switches.layout == "modern" else _legacy(document)
            cells[next(iter(cells))] = str(int(document.source_id) + switches.id_shift)
            if not place and switches.layout != "headless":
                writer.writerow(cells)
            writer.writerow(cell.replace(",", " ") for cell in cells.values())
        return text.getvalue().encode(switches.encoding, "replace")

    def _route(self, request: Request) -> Route:
        return Route("card" if request.path.endswith(".7z") else "meta")

    def _answer(self, request: Request, route: Route) -> Response:
        match = _PATH.fullmatch(request.path)
        if not match:
            return notice("404 Not Found", 404)
        folder = f"https://fsa.gov.ru/opendata/7736638268-{match[1]}/"
        names = sorted((name for of, name in self.archives if of == match[1]), reverse=True)
        if match[2] == "meta.xml" and not self.switches.no_meta:
            versions = "".join(f"<dataversion><source>{folder}{name} </source></dataversion>" for name in names)
            return Response(200, {"content-type": "text/xml"}, f"<meta><data>{versions}</data></meta>".encode())
        if not match[2]:
            return html_reply("".join(f'<a href="{folder}{name}">Гиперссылка</a>' for name in names))
        if (data := self.archives.get((match[1], match[2]))) is None:
            return notice("404 Not Found", 404)
        if self.switches.block_page:
            return notice("Доступ ограничен")
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
        if not span or not self.switches.ranges:
            return Response(200, {"content-type": "application/x-7z-compressed"}, data)
        first, last = int(span[1]), min(int(span[2] or len(data)), len(data) - 1)
        if first > last:
            return notice("Range Not Satisfiable", 416)
        return Response(206, {"content-range": f"bytes {first}-{last}/{len(data)}"}, data[first : last + 1])


def _day(day: date | None) -> str:
    return f"{day:%d.%m.%Y}" if day else ""


def _status(document: Document) -> str:
    return codes.STATUSES[codes.STATUS_IDS[document.status]].name.replace("ё", "е")


def _modern(document: Document) -> dict[str, str]:
    declared = document.kind == "declaration"
    return {
        "id": "",
        "Статус": _status(document),
        "Номер ДС" if declared else "Номер СС": document.number,
        "Дата рег": _day(document.registered_on),
        "Срок действия": _day(document.valid_until),
        "Тех регламенты": "; ".join(REGULATIONS[code] for code in document.regulations),
        "Тип объекта декл" if declared else "Тип объекта серт": OUTPUT_NAMES[document.output],
        "Заявитель": document.applicant.name,
        "Адрес Заявителя" if declared else "Адрес заявителя": document.applicant.address,
        "ИНН Заявителя" if declared else "ИНН заявителя": document.applicant.tax_id,
        "ОГРН Заявителя" if declared else "ОГРН заявителя": document.applicant.registration_id,
        "Изготовитель": document.manufacturer.name,
        "Адрес изготовителя": document.manufacturer.address,
        "ОС": document.body,
        "Происхождение продукции" if declared else "Происх продукции": countries()[document.manufacturer.country].name,
        "Полное наименование" if declared else "Полное наименование продукции": document.product,
        "Коды ОКПД2 / ТНВЭД" if declared else "Коды ОКПД2/ТНВЭД": "; ".join(document.hs_codes),
    }


def _legacy(document: Document) -> dict[str, str]:
    width, names = _LEGACY[document.kind]
    values = {
        "reg_number": document.number,
        "product_name": document.product,
        "applicant_inn": document.applicant.tax_id,
        "applicant_name": document.applicant.name,
        "applicant_phone": "+7 900 000-00-00",
        "applicant_director_name": str(document.applicant.head),
        "manufacturer_name": document.manufacturer.name,
        "date_finish": _day(document.valid_until) or "00.00.0000",
        **dict.fromkeys(("decl_status", "cert_status"), _status(document)),
        **dict.fromkeys(("date_beginning", "date_begining"), str(document.registered_on)),
    }
    return {name: values.get(name, "") for name in (names.get(place, f"column_{place}") for place in range(width))}
