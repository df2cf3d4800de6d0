"""A file's lines, archived as JSON under the names of the columns of `records`, as a frame of documents."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import date
from functools import partial
from typing import Any
from unicodedata import normalize

import orjson
import polars as pl
from polars import col

from certpipe.clean.codes import country_code, distinct, goods_codes_in
from certpipe.clean.company import identify, is_inn
from certpipe.clean.countries import country_named
from certpipe.clean.identity_papers import HINTS
from certpipe.clean.lab_reports import paired_reports
from certpipe.clean.number import issuer_of, maker_country, match_key
from certpipe.clean.placeholders import meant
from certpipe.clean.regulations import regulations_named
from certpipe.clean.slid_cells import IMPOSSIBLE, NONE_GIVEN
from certpipe.clean.tidy import tidied, tidied_items, tidied_party, tidied_tests
from certpipe.ingest.documents import documents_in, frame_of
from certpipe.ingest.files.columns import key_heads, mapped
from certpipe.ingest.files.reading import DATES
from certpipe.language import tr
from certpipe.model.claim import DAY, DOCUMENT, PARTIES, PARTY, TEXT, completed
from certpipe.model.dates import NO_TERM, parse_date
from certpipe.model.document import Kind, LabTest, Party, Product, Production, Status
from certpipe.model.record import BY_NUMBER, Raw
from certpipe.model.source import Source

READ = DOCUMENT | {"fault": TEXT}

_PRODUCTION = {"серийн": Production.SERIAL, "партия": Production.BATCH, "единичн": Production.SINGLE}
_PRODUCTION |= {each.value: each for each in Production}
_ROUNDED = r"(?i)^\d(?:[.,]\d+)?E\+?\d+$"  # what a spreadsheet leaves of a long number
_IDS = [f"{role}_{name}" for role in PARTIES for name in ("tax_id", "ogrn")]
# What a shifted line puts where no wording tells a passport: among ids, its series stands apart.
_PAPERS = {"status_raw": r"\d{6}"} | dict.fromkeys(
    (f"{role}_{name}" for role in PARTIES for name in ("tax_id", "ogrn", "okpo")),
    r"(?:^|\D)\d\d ?\d\d(?: *[№N] *| +)\d{6}(?:\D|$)",
)
_COUNTRIES = [f"{role}_country" for role in PARTIES]
_BEFORE_FREE_TEXT = ("source_id", "number", "number_key", "status", "status_raw", "no_term", *DATES)
_WHOLE = re.compile(r"(\d{1,3}([ ,.'’])\d{3}(?:\2\d{3})+|\d+)(?:[.,]0+)?")
_CAPTION = re.compile(r"адрес[^:]*:", re.IGNORECASE)
_DATED_BY = {
    Status.SUSPENDED: ("suspended_on",),
    Status.PARTLY_SUSPENDED: ("suspended_on",),
    Status.TERMINATED: ("terminated_on",),
    Status.ACTIVE: ("resumed_on", "extended_on"),
}


def values_of(raws: Sequence[Raw]) -> pl.DataFrame:
    values = pl.DataFrame(
        [orjson.loads(raw.row) | {"source_id": raw.source_id} for raw in raws], infer_schema_length=None
    )
    return values.cast(TEXT).fill_null("")


def documents(source: type[Source], kind: Kind, values: pl.DataFrame) -> pl.DataFrame:
    """The columns `READ`. `values` are all text, and may bring their `number_key`."""
    given = values.columns
    frame = _without_slid(_without_misplaced(values), given)

    def read(cells: str | Sequence[str], reader: Any, *made: str) -> None:
        nonlocal frame
        cells = cells.split() if isinstance(cells, str) else cells
        frame = mapped(frame, cells, reader, {name: DOCUMENT[name] for name in made})

    def cell(name: str) -> pl.Expr:
        return col(name) if name in given else pl.lit("")

    if "number_key" not in given:
        read("number", lambda text: {"number_key": match_key(text)}, "number_key")
    if "number" in given:
        frame = frame.with_columns(
            number=pl.when(col("number_key") == "").then(col("number").map_batches(_meant, TEXT)).otherwise("number")
        )
    frame = frame.with_columns(head=key_heads())
    read("country head", lambda text, head: {"country": issuer_of(head) or _country(text) or source.country}, "country")
    read("production", _production, "production")
    stated = frame.select(col(n) if n in given else pl.lit("").alias(n) for n in ("number_key", *_COUNTRIES))
    for role in PARTIES:
        names = [f"{role}_{name}" for name in PARTY]
        party = mapped(
            frame.select("fault", *(n for n in names if n in given)),
            names,
            partial(_party, source, role),
            dict.fromkeys(PARTY, TEXT),
        )
        frame = frame.with_columns(party["fault"], *(party[name].alias(f"{role}_{name}") for name in PARTY))
    frame = _with_countries_judged(frame, stated)
    read("hs_codes okpd2_codes", _codes, "hs_codes", "okpd2_codes")
    frame = frame.with_columns(items_codes=col("hs_codes").list.join(";").fill_null(""))
    read("products brands model article gtins items_codes", _products, "products")
    read("labs protocol_numbers protocol_dates lab_accreditations", partial(_labs, source), "labs")
    read("regulations", lambda text: {"regulations": regulations_named(text)}, "regulations")
    read("production_sites", _sites, "production_sites")
    for name in ("product_groups", "standards"):
        read(name, lambda text, name=name: {name: _list(text)}, name)
    status = pl.when(cell("status") != "").then(cell("status")).otherwise(pl.lit(Status.UNKNOWN.value))
    dated = (pl.when(status == each).then(cell(name)) for each, names in _DATED_BY.items() for name in names)
    unknown = pl.when((status == Status.UNKNOWN) & (cell("status_raw") != "")).then(
        tr("unknown status {status}", status="") + cell("status_raw")
    )
    no_term = pl.when(cell("no_term") != "").then(pl.lit(str(NO_TERM)))
    start, mark, end = source.page_of(kind, "\0").partition("\0")
    page = pl.when(~col("source_id").str.starts_with(BY_NUMBER) & bool(mark)).then(start + col("source_id") + end)
    frame = frame.with_columns(
        *(_day(cell(name)).alias(name) for name in ("registered_on", "valid_until")),
        status=status,
        status_changed_on=_day(pl.max_horizontal(cell("status_changed_on"), *dated)),
        url=pl.when(cell("url") != "").then(cell("url")).otherwise(page.fill_null("")),
        warnings=pl.concat_list("warnings", unknown, no_term).list.drop_nulls(),
    )
    return _without_papers(completed(frame, READ), values)


def _without_misplaced(values: pl.DataFrame) -> pl.DataFrame:
    """Adds `warnings` for the cells that it empties."""
    rounded = {name: col(name).str.contains(_ROUNDED) for name in ("hs_codes", *_IDS) if name in values.columns}
    papers = {name: col(name).str.contains(shape) for name, shape in _PAPERS.items() if name in values.columns}
    warnings = [
        pl.when(test).then(tr("a spreadsheet has rounded {name} to {value}", name=name, value="") + col(name))
        for name, test in rounded.items()
    ]
    remark = tr("{name} looks like the number of an identity paper, and is left out")
    warnings += [pl.when(test).then(pl.lit(remark.format(name=name))) for name, test in papers.items()]
    emptied = {
        name: pl.when(pl.any_horizontal(tests[name] for tests in (rounded, papers) if name in tests))
        .then(pl.lit("(not shown)" if name == "status_raw" else ""))
        .otherwise(name)
        for name in {*rounded, *papers}
    }
    return values.with_columns(
        **emptied, warnings=pl.concat_list(pl.lit(None, TEXT), *warnings), fault=pl.lit(None, TEXT)
    )


def _without_slid(frame: pl.DataFrame, given: Sequence[str]) -> pl.DataFrame:
    """Nothing tells where a row began to slide, so it keeps only what is checked by its own shape."""
    wrong = {
        name: col(name).str.contains(shape) & ~col(name).str.contains(NONE_GIVEN)
        for names, shape in IMPOSSIBLE.items()
        for name in names
        if name in given
    }
    flags = frame.select(**wrong)
    if not wrong or not flags.select(pl.any_horizontal(pl.all()).any()).item():
        return frame
    groups = ([name for name in names if name in wrong] for names in IMPOSSIBLE)
    slid = pl.lit(
        flags.select(pl.sum_horizontal(pl.any_horizontal(names) for names in groups if names) > 1).to_series()
    )
    warnings = [
        pl.when(slid).then(pl.lit(tr("its cells have slid sideways, so only its number, status and dates are read")))
    ]
    warnings += [
        pl.when(pl.lit(flags[n]) & ~slid).then(pl.lit(tr("{name} holds something else, and is left out", name=n)))
        for n in wrong
    ]
    emptied = {
        name: pl.when(slid | pl.lit(flags[name]) if name in wrong else slid).then(pl.lit("")).otherwise(name)
        for name in given
        if name not in _BEFORE_FREE_TEXT
    }
    return frame.with_columns(**emptied, warnings=pl.concat_list("warnings", *warnings))


def _with_countries_judged(frame: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    """A Russian INN among the manufacturer's columns is often the representative's, and the number knows better."""

    def judged(head: str, *texts: str) -> dict[str, str | None]:
        unknown = [name for name, text in zip(_COUNTRIES, texts, strict=True) if meant(text) and not _country(text)]
        maker = maker_country(head)
        doubted = not _country(texts[1]) and (maker not in ("", "RU") or (not maker and _COUNTRIES[1] in unknown))
        return {
            "instead": country_code(maker) if doubted else None,
            "remark": tr("unknown country in {name}", name=" and ".join(unknown)) if unknown else None,
        }

    found = mapped(
        stated.with_columns(head=key_heads()), ["head", *_COUNTRIES], judged, {"instead": TEXT, "remark": TEXT}
    )
    inferred = pl.when(col("manufacturer_country") == "RU").then(found["instead"])
    return frame.with_columns(
        manufacturer_country=pl.coalesce(inferred, "manufacturer_country"),
        warnings=pl.concat_list("warnings", pl.lit(found["remark"])),
    )


def _without_papers(frame: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Few lines have even a hint of one, and only those are taken apart."""
    failed = frame["fault"].is_not_null()
    if failed.any():
        blanks = completed(frame.filter(failed).select("fault"), READ)
        frame = _replaced(frame, failed, blanks)
    hinted = values.select(pl.any_horizontal(pl.all().str.contains(HINTS))).to_series() & ~failed
    if not hinted.any():
        return frame
    clean = frame_of([tidied(document) for document in documents_in(frame.filter(hinted))])
    return _replaced(frame, hinted, completed(clean.with_columns(fault=pl.lit(None, TEXT)), READ))


def _replaced(frame: pl.DataFrame, which: pl.Series, rows: pl.DataFrame) -> pl.DataFrame:
    order = pl.concat([(~which).arg_true(), which.arg_true()]).arg_sort()
    return pl.concat([frame.filter(~which), rows])[order]


def _meant(texts: pl.Series) -> pl.Series:
    return texts.replace({text: meant(text) for text in texts.filter(~texts.str.contains(r"\d")).unique()})


def whole(text: str) -> str:
    """A code in plain digits, without the decimals and the marks between thousands that a spreadsheet gives it."""
    match = _WHOLE.fullmatch(normalize("NFKC", text))
    return re.sub(r"\D", "", match[1]) if match else text


def _day(text: pl.Expr) -> pl.Expr:
    return text.str.to_date("%Y-%m-%d", strict=False).cast(DAY)


def _list(text: str | None) -> list[str]:
    return distinct(text.split(";")) if text else []


def _country(text: str) -> str:
    return text and ((country_code(whole(text)) if len(text) <= 5 and text.isascii() else "") or country_named(text))


def _production(text: str) -> dict[str, Production]:
    named = (each for word, each in _PRODUCTION.items() if text.lower().startswith(word))
    return {"production": next(named, Production.UNKNOWN)}


def _codes(codes: str, okpd2: str) -> dict[str, list[str]]:
    hs_codes, okpd2_codes = goods_codes_in(whole(codes))
    return {"hs_codes": hs_codes, "okpd2_codes": distinct([*goods_codes_in(okpd2)[1], *okpd2_codes])}


def _sites(text: str) -> dict[str, list[str]]:
    return {"production_sites": [site for site in _list(text) if not _CAPTION.fullmatch(site)]}


def _party(source: type[Source], role: str, *cells: str) -> Party:
    stated = dict(zip(PARTY, cells, strict=True))
    party = Party(name=stated["name"], address=stated["address"], country=_country(stated["country"]))
    tax_id, ogrn = (whole(stated[name].partition(";")[0].strip()) for name in ("tax_id", "ogrn"))
    russian = source.country == "RU" and (role == "applicant" or party.country in ("RU", "")) and tax_id.isdecimal()
    if russian and is_inn(f"0{tax_id}"):
        tax_id = f"0{tax_id}"  # a spreadsheet drops the zero
    if stated["tax_id_type"] or (russian and len(tax_id) in (10, 12) and party.country in ("RU", "")):
        party.tax_id, party.tax_id_type = tax_id, (stated["tax_id_type"] or "inn") * bool(tax_id)
    else:
        identify(party, tax_id)
    party.ogrn, party.okpo = ogrn or party.ogrn, whole(stated["okpo"]) or party.okpo
    return tidied_party(party)


def _objects(text: str) -> list[dict[str, Any]]:
    """A column of `records` that holds tuples, as JSON lines and Parquet give it."""
    items: list[dict[str, Any]] = orjson.loads(text) if text.startswith('[{"') else []
    return items


def _products(name: str, brand: str, model: str, article: str, gtins: str, codes: str) -> dict[str, list[Product]]:
    items = [
        Product(**{each.name: item[each.name] for each in fields(Product) if item.get(each.name)})
        for item in _objects(name)
    ]
    only = Product(name=name, brand=brand, model=model, article=article, hs_codes=_list(codes), gtins=_list(gtins))
    return {"products": tidied_items(items or [only])}


def _labs(source: type[Source], names: str, numbers: str, days: str, labs: str) -> dict[str, list[LabTest]]:
    dated: Iterable[dict[str, Any]] = (
        item | {"protocol_date": _report_day(item.get("protocol_date"), source)} for item in _objects(names)
    )
    tests = [
        LabTest(**{each.name: item[each.name] for each in fields(LabTest) if item.get(each.name)}) for item in dated
    ]
    tests = tests or [
        *paired_reports(numbers, days, labs, lambda written: _report_day(written, source)),
        *(LabTest(name=name) for name in _list(names)),
    ]
    return {"labs": tidied_tests(tests)}


def _report_day(value: object, source: type[Source]) -> date | None:
    try:
        return parse_date(str(value or ""), source.zone)
    except ValueError:
        return None
