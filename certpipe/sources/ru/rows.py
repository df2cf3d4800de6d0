"""What a listing row says of the goods and their maker. A card says it better, so this is for a row alone."""

from certpipe.clean.codes import distinct, goods_codes_in
from certpipe.clean.company import identify
from certpipe.clean.countries import country_named
from certpipe.clean.lab_reports import paired_reports
from certpipe.clean.placeholders import meant
from certpipe.clean.regulations import regulations_named
from certpipe.language import tr
from certpipe.model.dates import DateReader
from certpipe.model.document import Document, Product
from certpipe.sources.ru.protocol import MOSCOW
from certpipe.sources.ru.replies import ListRow
from certpipe.sources.shapes import text


def add_goods(document: Document, row: ListRow) -> None:
    origin, day = meant(row.product_orig), DateReader(MOSCOW, document.warnings)
    applicant, maker = document.parties
    applicant.ogrn = meant(row.applicant_ogrn, applicant.ogrn)
    # It stands first, or after the postal code. Further on, a village may bear a country's name.
    applicant.country = applicant.country or country_named(",".join(applicant.address.split(",")[:2]))
    maker.ogrn, maker.address = meant(row.manufacter_ogrn), meant(row.manufacter_address)
    maker.country = country_named(origin) or maker.country
    identify(maker, row.manufacter_inn)
    if origin and not country_named(origin):
        document.warnings.append(tr("unknown country {country}", country=origin))
    document.batch_size, document.blank_number = text(row.product_batch_size), text(row.blank_number)
    document.products = _items(row)
    document.hs_codes, document.okpd2_codes = goods_codes_in(text(row.product_identification_okpd_tnved))
    document.regulations = list(regulations_named(text(row.technical_reglaments)))
    document.standards = distinct(text(row.product_standard).split(";"))
    numbers, days, labs = row.test_lab_protocol_number, row.test_lab_protocol_date, row.test_lab_accred_number
    document.labs = paired_reports(text(numbers), text(days), text(labs), lambda written: day("protocol date", written))


def _items(row: ListRow) -> list[Product]:
    """The site joins the items' values with a mark that clerks type too, and drops the unset ones.

    So the lists are paired only if several have one length. Otherwise all is one item, with one more for each brand.
    """
    joined = [
        text(each)
        for each in (
            row.product_identification_name,
            row.product_identification_trademark,
            row.product_identification_model,
            row.product_identification_article,
        )
    ]
    lists = [[part.strip() for part in each.split(";")] if each.strip("; ") else [] for each in joined]
    lengths, gtins = [len(each) for each in lists if each], distinct(text(row.product_identification_gtin).split(";"))
    if len(lengths) > 1 and len(set(lengths)) == 1:
        columns = zip(*(each or [""] * lengths[0] for each in lists), strict=True)
        items = [
            Product(name=name, brand=brand, model=model, article=article) for name, brand, model, article in columns
        ]
    else:
        name, _, model, article = ("; ".join(filter(None, each)) for each in lists)
        first, *others = distinct(lists[1]) or [""]
        items = [Product(name=name, brand=first, model=model, article=article), *(Product(brand=b) for b in others)]
    if len(items) == 1:
        items[0].gtins = gtins
    elif gtins:
        items.append(Product(gtins=gtins))
    return items
