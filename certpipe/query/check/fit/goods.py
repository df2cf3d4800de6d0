"""What a list says of a row's goods, and the headings under which it says so."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from certpipe.language import tr, trc
from certpipe.model.errors import UsageError
from certpipe.model.text import folded

LONGEST_VALUE = 1000


class Goods(NamedTuple):
    """As it was typed. The cells of several columns stand on lines of their own."""

    hs_code: str = ""
    brand: str = ""
    model: str = ""
    article: str = ""  # the seller's, which need not be the maker's
    gtin: str = ""
    manufacturer: str = ""
    made_in: str = ""
    kind: str = ""
    registered_on: str = ""
    valid_until: str = ""

    @classmethod
    def of(cls, values: Mapping[str, object]) -> "Goods":
        _require_known(values)
        return cls(**{name: str(value).strip()[:LONGEST_VALUE] for name, value in values.items() if value is not None})


FIELDS = Goods._fields
TITLES = {
    "hs_code": trc("in a sentence", "HS code"),
    "brand": tr("brand"),
    "model": tr("model"),
    "article": tr("article"),
    "gtin": tr("GTIN"),
    "manufacturer": tr("manufacturer"),
    "made_in": tr("country of origin"),
    "kind": tr("kind of document"),
    "registered_on": tr("date of registration"),
    "valid_until": tr("last day"),
}

# Headings are read without spaces, as 1C writes them, and without a remark in brackets. The first that fits counts.
_DOCUMENT = "(?:сертификата|декларации|дс|сс)"
_OF_SOMETHING_ELSE = "(?!.*(?:гтд|тамож|годност|хранен|продаж|скидк|акци|цен|прайс|договор|гарант|парти|поставк|сгр))"
_HEADINGS = {
    "hs_code": r".*(?:тнвэд|tnved|hscode|таможенныйкод|customscode)|hs$",
    "gtin": r"(?!.*(?:тип|вид|type))(?:.*(?:gtin|штрихкод|баркод|barcode)|(?:код)?(?:ean|upc)|шк(?:товара)?$)",
    "made_in": r"(?:код|наименование)?стран[аы](?:происхожд|произв|изгот)|countryof(?:origin|manufacture)|madein"
    r"|(?:manufacturer|origin)country|origin$|происхождение$",
    "brand": r"(?!.*(?:стран|country|менеджер|manager|код|id))"
    r"(?:.*(?:бр[еэ]нд|brand|trademark|торгов..(?:марк|знак)|товарныйзнак)|(?:марка|тм)(?:товара)?$)",
    "model": r"(?:номер|название|наименование|код)?модел[ьи](?:товара|производителя)?$|model(?:name|no|number)?$"
    r"|(?:артикул|код)(?:производителя|изготовителя)|партномер|part(?:no|number)$|mpn$",
    "article": r".*(?:артикул|article|sku|vendorcode|дляобъединения)|арт$|кодтовара$",
    "manufacturer": r"(?:наименование|название|фирма|завод|компания|предприятие)?"
    r"(?:(?:производител|изготовител)[ья])+(?:товара|продукции|наименование)?$|(?:manufacturer|maker|producer)(?:name)?$",
    "kind": rf"(?:вид|тип)(?:разрешительного|подтверждающего)?(?:док|{_DOCUMENT})|kind(?:ofdocument)?$|typeofdocument"
    r"|(?:document|certificate)(?:type|kind)$",
    "registered_on": rf"{_OF_SOMETHING_ELSE}(?:.*(?:дата(?:регистрации|выдачи|начала|{_DOCUMENT}$)|началодействия"
    r"|действ(?:ует|ителен|ительна)с$|registeredon|registrationdate|issuedate|dateofissue|validfrom))",
    "valid_until": rf"{_OF_SOMETHING_ELSE}(?:.*(?:датаокончания|срокдействия|окончание(?:срока)?действия"
    r"|(?:действ(?:ует|ителен|ительна)|сертификат|декларация)[дп]о$|valid(?:until|till|to)))",
}
_FIELD = re.compile("|".join(f"(?P<{name}>{heading})" for name, heading in _HEADINGS.items()))
_REMARK = re.compile(r"\((?!для объединения)[^()]*\)")


def fields_under(headings: Mapping[int, str]) -> dict[str, list[int]]:
    """The columns of each field. A bare «Страна» is the origin only where no other column is."""
    found: dict[str, list[int]] = {}
    plain = {column: folded(_REMARK.sub("", text[:200])).replace(" ", "") for column, text in headings.items()}
    for column, text in plain.items():
        if named := _FIELD.match(text):
            found.setdefault(named.lastgroup or "", []).append(column)
    if countries := [column for column, text in plain.items() if text in ("страна", "country")]:
        found.setdefault("made_in", countries)
    return found


def named_fields(pairs: Iterable[str]) -> dict[str, str]:
    """Reads `brand=F`. With no column, the field is left out."""
    found = {}
    for pair in filter(str.strip, pairs):
        name, sign, column = pair.partition("=")
        if not sign:
            raise UsageError(tr("Write '{given}' as NAME=COLUMN, such as brand=F.", given=pair.strip()))
        found[name.strip().lower()] = column.strip()
    _require_known(found)
    return found


def _require_known(names: Iterable[str]) -> None:
    if unknown := [name for name in names if name not in FIELDS]:
        known = ", ".join(FIELDS)
        raise UsageError(tr("There is no field '{name}'. The fields are {names}.", name=unknown[0], names=known))
