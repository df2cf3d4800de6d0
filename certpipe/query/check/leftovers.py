"""What stands in a cell beside its numbers. A piece that may be one more number must not pass under their verdict."""

import re
from collections.abc import Iterator

# With or without its year, and with the further ones of a list: `ТР ТС 004, 020`.
REGULATIONS = re.compile(
    r"[ТT][РPR]\W{0,2}(?:[ТT][СCS]|CU|[ЕE][АA]Э[СC]|EAEU)\W{0,3}0?\d\d(?:\s?[/_-]\s?(?:20)?\d\d)?(?!\d)"
    r"(?:(?:\s?[,;+]|\sи)\s*0\d\d(?:/(?:20)?[12]\d)?(?![\d/]))*",
    re.IGNORECASE,
)
# Digits that are plainly something else.
_EXPLAINED = re.compile(
    "|".join(
        [
            r"(?:https?://|www\.)\S+|(?<![\w.-])[\w.-]+@\S+",
            # A body's accreditation.
            r"(?:(?:[РP][ОO][СC]{2}|ROSS)\W{0,3}RU\W{0,3}[0ОO]{3}1|RA\W{0,3}RU)\W{0,3}\d\d\w\w\d\d(?![./-]?\w)",
            r"BY\W?112\s(?:\d{3}\.\d\d|\d\.\d{4})(?![\s.]*\w*\d)|KZ\.\w\.\d\d\.\w?\d{4}\b",
            r"KG\s?417\W(?:КЦА\W)?(?:ОСП\W)?\d{3}\b(?![\s./_-]*\w{0,2}[\s./_-]*\d)",
            # A customs declaration, with the place of the goods in it.
            r"(?<!\d)\d{5,8}\s?/\s?\d{6}\s?/\s?[^\W_]\d{5,6}(?:\s?/\s?\d{1,3})?(?!\d)",
            # Dates.
            r"(?:(?<!\w)(?:от|до|с|по|from|until|till|to|dated)\s*)?(?<![\d.])(?:"
            r"\d\d?([./-])\d\d?\1(?:\d{4}|\d\d)|\d{4}-\d\d-\d\d|\d\d?\s+[а-я]{3,8}\s+(?:19|20)\d\d"
            r"|(?:[01]\d[./])?(?:19|20)\d\d)(?![\d/-]|\.\d)(?:\s*(?:года|г\b\.?))?",
            # Regulations and standards.
            REGULATIONS.pattern,
            r"(?<![\d.])0\d\d/20\d\d(?!\d)",
            r"(?<!\w)(?:ГОСТ|ТУ|СТБ|СТО|ISO|IEC|EN)(?:\s[A-ZР]{1,3})*\W{0,3}\d[\d.:/-]*",
            # Other things that have numbers, by their labels.
            r"(?<!\w)(?:(?:бланк|сери[яи]|заказ|сч[её]т|договор|контракт|инвойс|накладн|парти|протокол|письм|артикул"
            r"|телефон|индекс|цена|сумма)[а-я]{0,3}|арт|тел|инн|огрн|окпо|окпд2?|тн\s?вэд(?:\sеаэс)?|сер(?=\.)|лот|г?тд|дт"
            r"|order|invoice|batch|lot|price|sku)"
            r"(?![а-я])\W{0,3}(?:RU\W{0,3})?(?:No?\W{1,3})?(?:[а-яa-z]{1,3}-?)?\d[\w./-]*",
            # A price. Five digits and a year may be a number's ending.
            r"(?<![\w./,-])(?!0\d|\d{5}[.,](?:1[89]|2\d)\b)\d{1,7}(?: \d{3})?[.,]\d\d(?![\d/]|\.\d)",
            r"(?<![\d/])(?<!\d )\d+(?:[ .,]\d+){0,3}\s*(?:%|₽|(?:шт|руб|кг|г|л|мл|уп|лет|год|мес|дн|pcs|kg)(?:\b|а\b))",
        ]
    ),
    re.IGNORECASE,
)
_LIKE_A_NUMBER = re.compile(
    r"(?<!\d)\d{5,7}(?!\d)|\d\s?[/\\]\s?\d\d|\d{4}-\d{4}|[^\W\d_]\.?\d{8,9}(?!\d)"
    r"|(?<![^\W_])(?:(?i:ЕАЭС|EAEU|РОСС|RU|KG|KZ|ТС|BY(?=\W*112))|BY|POCC)(?![^\W\d_]).{0,40}\d\d"
    r"|(?<![^\W_])(?i:[ДDСC]-[A-ZА-Я]{2})\W.{0,20}\d\d"
)
# Other columns are full of codes and prices, so there it takes a document's own beginning or ending.
_LIKE_A_DOCUMENT = re.compile(
    r"(?<![\d,/])\d{5}\s?/\s?\d\d(?![\d/])|(?<![^\W_])(?:(?:ЕАЭС|EAEU|РОСС|ТС)[\WN]{1,6}(?:RU|KG|KZ|BY|AM)"
    r"|RU\W[ДDСC]-|[ДDСC]-[A-ZА-Я]{2}\.\w\w\d\d|KG\W?417|BY\W?112).{0,40}\d\d",
    re.IGNORECASE,
)
_PUNCTUATED = re.compile("[-/]|RU|K[GZ]|BY|AM", re.IGNORECASE)  # far quicker to look for
_ENDING = re.compile(r"[\W_]*\d{1,6}\s?/\s?\d\d[\W_]*")
_BARE = re.compile(r"[\W_]*\d{1,9}[\W_]*")
_DIVIDER = re.compile(r"[;\n&+]|(?<!\d),|,(?!\d\d?(?![\d/]))|(?<!\w)(?:и|или|and|or)(?!\w)", re.IGNORECASE)
_RUNS_ON = re.compile(r"\s*[/\\–—№-]|\s*(?:\.\.|…|по\b|to\b)")


def like_a_number(text: str) -> bool:
    return bool(_LIKE_A_NUMBER.search(text) and _LIKE_A_NUMBER.search(_EXPLAINED.sub(" ", text)))


def like_a_document(text: str, *, beside_number: bool = False) -> bool:
    if beside_number and _ENDING.fullmatch(text):
        return True
    return bool(
        _PUNCTUATED.search(text)
        and _LIKE_A_DOCUMENT.search(text)
        and _LIKE_A_DOCUMENT.search(_EXPLAINED.sub(" ", text))
    )


def pieces(gap: str, *, after_number: bool) -> Iterator[tuple[str, list[str]]]:
    """Each piece that looks like a number, and its words if they may be the endings of further numbers.

    An ending after a dash closes a range, whose other numbers nobody has named.
    """
    for place, piece in enumerate(_DIVIDER.split(REGULATIONS.sub(" ", gap))):
        if not any(map(str.isdigit, piece)):
            continue
        rest = _EXPLAINED.sub(" ", piece)
        runs_on = not place and _RUNS_ON.match(piece)
        listed = after_number and (place or runs_on) and _BARE.fullmatch(rest)
        if listed or _LIKE_A_NUMBER.search(rest):
            words = [word for each in rest.replace("№", " ").split() if (word := each.strip(".,:()"))]
            yield piece.strip(), words if after_number and not runs_on else []
