"""A document together with what only this registry records about it."""

from dataclasses import dataclass
from datetime import date, timedelta

from certpipe.simulator.documents import Company, Document
from certpipe.simulator.fsa import codes
from certpipe.simulator.maker import Maker
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Json

_TYPES: dict[int, float] = {
    codes.UNION_REGULATION: 80,
    codes.TEMPORARY_LIST: 13,
    codes.NATIONAL_LIST: 6,
    codes.NATIONAL_REGULATION: 0.7,
    codes.UNION_LIST: 0.3,
}
_IMPORTERS: dict[int, float] = {codes.AGENT: 70, codes.SUPPLIER: 16.5, codes.SELLER: 13, codes.CONTRACTOR: 0.5}
_BODIES = ("НВ26", "АЖ40", "НА46", "АБ53", "ПБ98", "МЕ77", "АЯ12", "НЕ23")
_SERIES = {codes.UNION_REGULATION: "ЕАЭС", codes.UNION_LIST: "ЕАЭС", codes.TEMPORARY_LIST: "ВП"}


@dataclass(slots=True)
class Entry:
    id: int
    document: Document
    applicant_type: int | None
    document_type: int
    scheme: int
    drafted_on: date
    captured_row: Json | None = None
    captured_card: Json | None = None

    @property
    def status_id(self) -> int | None:
        return codes.STATUS_IDS[self.document.status] if self.document.shows_status else None

    @property
    def group(self) -> str:
        title = self.document.product.partition(":")[0]
        return title if self.document.regulations and title in codes.GROUP_IDS else ""


def subject_type(company: Company) -> int:
    return 3 if company.country != "RU" else 2 if company.sole_trader else 1


def make_entry(maker: Maker, id_: int, serial: int, kind: Kind, day: date) -> Entry:
    rng = maker.rng
    document = maker.document(kind, "RU", day)
    document_type = maker.pick(_TYPES)
    if document_type != codes.UNION_REGULATION:
        document.regulations = ()
    series = _SERIES.get(document_type, "РОСС")
    origin = document.manufacturer.country
    tail = f"{'В' if document.output == 'serial' else 'А'}.{serial % 100_000:05}/{day.year % 100:02}"
    if kind == "declaration":
        sign = " N" if series == "ЕАЭС" else ""
        number = f"{series}{sign} RU Д-{origin}.РА{serial // 100_000 + 11:02}.{tail}"
    else:
        body = _BODIES[(serial + serial // 100_000) % len(_BODIES)]
        document.body = f"RA.RU.11{body}"
        number = f"{series} RU С-{origin}.{body}.{tail}"
    document.source_id = str(id_)
    document.number = document.real_number = number
    return Entry(
        id=id_,
        document=document,
        applicant_type=codes.MAKER if document.manufacturer is document.applicant else maker.pick(_IMPORTERS),
        document_type=document_type,
        scheme=rng.choice(codes.SCHEMES_FOR[kind, document.output]),
        drafted_on=day - timedelta(rng.choice((0, 0, 1, 2, 7))),
    )
