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
# A date counts only if the rest of its heading names the document: «Дата регистрации товара» is another date.
_ITS = (
    "(?:сертификата?|деклараци[ия]|документа?|дс|сс|соответстви[ия]|разрешительного|действия|срока?|или|[ио]"
    "|certificate|declaration|document|date|of)*"
)
_BESIDE = "(?:тип|марка|артикул|модификация|серия|или|и)+"  # «Модель / артикул»
_HEADINGS = {
    "hs_code": r".*(?:тнвэд|tnved|hscode|таможенныйкод|customscode)|hs$",
    "gtin": r"(?!.*(?:тип|вид|type|количеств))"
    r"(?:.*(?:gtin|штрихкод|баркод|barcode)|(?:код)?(?:ean|upc)|шк(?:товара)?$)",
    "made_in": r"(?:код|наименование)?стран[аы](?:происхожд|произв|изгот|прва)|countryof(?:origin|manufacture)|madein"
    r"|(?:manufacturer|origin)country|origin$|происхождение$",
    # «Совместимый бренд» and «Бренд процессора» are another firm's.
    "brand": r"(?:наименование|название|производитель|product|item)?"
    r"(?:бр[еэ]нд[аы]?|brand|trademark|торг(?:ов..)?(?:марк[аи]|знак)|товарныйзнак|марка|тм)+"
    r"(?:товара|продукции|производител[ья]|изготовител[ья]|водеждеиобуви|наименование|name)?$",
    "model": rf"(?:номер|название|наименование|код|обозначение|{_BESIDE})?модел[ьи]"
    rf"(?:товара|производителя|изделия|устройства|прибора|оборудования|продукции|{_BESIDE})?$|model(?:name|no|number)?$"
    r"|(?:артикул|код)(?:производителя|изготовителя)|партномер|part(?:no|number)$|mpn$",
    "article": r"(?!.*(?:аналог|совмест|замен|фото|кросс|ое?ем|oem))"
    r"(?:.*(?:артикул|article|sku|vendorcode|дляобъединения)|арт$|кодтовара$)",
    "manufacturer": r"(?:наименование|название|фирма|завод|компания|предприятие)?"
    r"(?:(?:производител|изготовител)[ья])+(?:товара|продукции|наименование|страна)?$"
    r"|(?:manufacturer|maker|producer)(?:name)?$",
    "kind": rf"(?:вид|тип)(?:разрешительно(?:го|й)|подтверждающего)?(?:док|{_DOCUMENT})"
    r"|kind(?:ofdocument)?$|typeofdocument|(?:document|certificate)(?:type|kind)$",
    "registered_on": rf"{_ITS}(?:дата(?:регистрации|выдачи|начала|{_DOCUMENT})|(?<=...)начало|началодействия"
    r"|выдана?|registeredon|validfrom|registrationdate|issuedate|dateofissue"
    r"|(?:действ(?:ует|ителен|ительна|ия)|сертификата?|декларация)(?:с|от)$)"
    rf"{_ITS}$",
    "valid_until": rf"{_ITS}(?:датаокончания|срокдействия|окончание(?:срока)?действия|valid(?:until|till|to)"
    rf"|(?:действ(?:ует|ителен|ительна|ия)|сертификата?|декларация)[дп]о$){_ITS}$",
}
_FIELD = re.compile("|".join(f"(?P<{name}>{heading})" for name, heading in _HEADINGS.items()))
_REMARK = re.compile(r"\((?!для объединения|с\)|начало)[^()]*\)")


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
