"""What the words of Kazakhstan's two registries mean, in Russian, in Kazakh, and in the English of field ids."""

import re
from functools import lru_cache
from zoneinfo import ZoneInfo

from certpipe.model.document import Status
from certpipe.model.errors import UsageError
from certpipe.model.text import folded
from certpipe.sources.axes import Beginnings

ALMATY = ZoneInfo("Asia/Almaty")
NUMBER = re.compile(r"(?:\w{2,4}\s+)?KZ[. ]*\d{4}(?P<body>\d{3})\.(?P<form>\d\d\.\d\d)\.\d{4,8}")
NUMBERS = Beginnings(["KZ.", "KZ "], "#######.##.##.########")
_ACCREDITATION = re.compile(r"[KК]Z\.\s?[OО0]\.\s?(\d\d)\.\s?([EЕ]?)(\d{4})\b", re.IGNORECASE)

_MAKER = "изготовител|производител|дайындаушы|өндіруші|manufact|producer|maker|izgotov"
_APPLICANT = "заявител|декларант|[өо]т[іи]н[іи][мш] беруші|мәлімдеуші|applicant|declarant|zayavitel"
_BODY = r"\bорган(а|у|ом|ы|ның|ының)?\b|\bопс\b|субъект\w* аккредитации|\bops\b|\bbody\b|\bauthority\b"
_LAB = r"лаборатор|зертхана|\blabs?\b|laborator"
_COUNTRY = r"стран|\bел[іи]?\b|country|origin"
_ADDRESS = r"адрес|место ?нахождени|мекен ?жай|add?res"
_TAX_ID = r"\b(бин|иин|инн|окпо|бсн|жсн|bin|iin|inn|okpo|tax)\b"
_NUMBER = r"номер|нөмір|№|\bnum(ber)?\b"
_ACCREDITED = "аттестат|аккредит|accred"
_DATE = r"дат[аы]|күні|\bdate\b"

# The first entry whose patterns are all found wins. An empty meaning stops the search.
_MEANINGS = [
    (meaning, [re.compile(pattern) for pattern in patterns])
    for meaning, *patterns in (
        ("", r"эксперт|аудитор|руководител|подпис|телефон|почт|факс|сарапшы|басшы|expert|phone|mail|\bfax|\bhead\b"),
        ("", r"заявк|заявлени|взамен|договор|контракт|протокол|порядков|рожден|application|replace|contract|protocol"),
        ("", f"{_MAKER}|{_APPLICANT}|{_BODY}|{_LAB}|{_ACCREDITED}", rf"{_DATE}|статус|\b(тип|вид|type|форма)\b"),
        ("lab_accreditation", _LAB, f"{_NUMBER}|{_ACCREDITED}"),
        ("", f"{_LAB}|{_BODY}", f"{_ADDRESS}|{_TAX_ID}|{_COUNTRY}"),
        ("lab_name", _LAB),
        ("manufacturer_country", f"{_MAKER}|происхожд|производств|шығарылған|origin", _COUNTRY),
        ("manufacturer_address", _MAKER, _ADDRESS),
        ("manufacturer_tax_id", _MAKER, _TAX_ID),
        ("manufacturer_name", _MAKER),
        ("", _APPLICANT, _COUNTRY),
        ("applicant_address", _APPLICANT, _ADDRESS),
        ("applicant_tax_id", _TAX_ID),
        ("applicant_name", _APPLICANT),
        ("body_name", _BODY, r"наименован|атауы|\bname\b"),
        ("body", f"{_BODY}|{_ACCREDITED}"),
        ("hs_codes", r"тн ?вэд|сэқ ?тн|tn ?ved|\bhs\b"),
        ("regulations", r"регламент|норматив|\bтр (тс|еаэс)|\bнд\b|regul|reglament|normativ|\btr\b"),
        ("standards", "стандарт|standard"),
        ("blank_number", "бланк|blank"),
        ("scheme", "схем|scheme|schema"),
        ("", _DATE, "статус|изменени|приостанов|прекращ|status|change|modif"),
        ("status", r"статус|состояние|мәртебе|\bstatus\b|\bstate\b"),
        ("registered_on", r"бастап|(действ\w+|годен) (с|от)$|начал\w+ (срока )?действ|(valid|date) (from|start|begin)"),
        ("valid_until", r"дейін|(действ\w+|годен) (до|по)$|срок\w* действ|окончани|қолданылу мерзім|expir|validity"),
        ("valid_until", r"\b(date|valid)\b", r"\b(to|until|till|end)\b"),
        ("registered_on", _DATE, r"регистрац|выдач|принят|\bакта|тірке|беріл|\breg|issue|start|begin"),
        ("kind", r"құжат\w* (тип|түр)|\b(тип|вид) документ|doc\w* (type|kind)|^kind$"),
        ("production", r"\b(тип|вид) (объекта|сертификации|выпуска)|type of certification"),
        ("number", _NUMBER, r"регистрац|\bрег\b|тіркеу|сертификат|деклараци|документ|\bакта|\breg|\bcert|\bdecl|\bdoc"),
        ("number", r"^(номер|нөмірі?|number)$"),
        ("", r"\b(код|группа|количество|тип|вид|code|group|count|type)\b"),
        ("product", r"продукци|товар|өнім|product\b|goods"),
    )
]

# A status is in force only if each of its words is known: «выдано предписание» is not.
_IN_FORCE = (
    r"действ(у|ител)\w+|актив(ен|н\w+)|(возобновлен|продлен|выдан|зарегистрирован)(н?[аоы]|н?ый|н?ая)?|active|valid"
    r"|жарамды|қолданыс(та\w*)?|әрекет(те\w*)?|белсенді|берілді|ұзартылды|жаңартылды"
)
_NEUTRAL = r"документ|сертификат|декларация|действие|срок действия|с|до|по|\d+|құжат|қайта|етеді"
_STATUSES = [
    (status, re.compile(pattern))
    for status, pattern in (
        (Status.PARTLY_SUSPENDED, "частично приостанов|приостанов.* частично|ішінара тоқтатыла"),
        (Status.SUSPENDED, "приостанов|тоқтатыла|уақытша тоқта|suspend"),
        (Status.TERMINATED, "прекращ|аннулир|отозва|отмен|тоқтатыл|жойыл|қайтарып|terminat|cancel|revok|withdr"),
        (Status.ARCHIVED, "архив|мұрағат|истек|мерзімі (өт|аяқ|біт)|archiv|expired"),
        (Status.INVALID, r"\bне ?действ|жарамсыз|жарамды емес|invalid|inactive"),
        (Status.DRAFT, "черновик|проект|draft"),
        (Status.ACTIVE, f"^(({_NEUTRAL}) )*({_IN_FORCE})( ({_IN_FORCE}|{_NEUTRAL}))*$"),
    )
]


def plain(text: str) -> str:
    """Lower case, with single spaces for punctuation and between the words of an id."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))


@lru_cache(maxsize=4096)
def meaning_of(words: str) -> str:
    """The field that a heading, a label or an id stands for; empty if it is none that we read."""
    text = plain(words)
    return next((meaning for meaning, patterns in _MEANINGS if all(each.search(text) for each in patterns)), "")


@lru_cache(maxsize=256)
def status_of(word: str) -> Status:
    text = plain(word)
    return next((status for status, pattern in _STATUSES if pattern.search(text)), Status.UNKNOWN)


def accreditation_in(text: str) -> str:
    """An accreditation number such as `KZ.O.02.E0533`, in Latin letters; empty if the text has none."""
    found = _ACCREDITATION.search(text)
    return f"KZ.O.{found[1]}.{'E' if found[2] else ''}{found[3]}" if found else ""


def body_of(*texts: str) -> str:
    """A body is known by its accreditation number, or else by whatever the record calls it."""
    return next(filter(None, map(accreditation_in, texts)), "") or next(filter(None, map(str.strip, texts)), "")


def typed_body(typed: str) -> str:
    if not (code := body_of(typed)):
        raise UsageError("The body is blank. Give its accreditation number, such as KZ.O.02.E0533.")
    return code


def searched_digits(key: str) -> str:
    """The part of a number that both registers spell alike; empty for another country's key."""
    parts = re.fullmatch(r"KZ(\d{7})(\d\d)(\d\d)(\d{5,7})", key.rpartition(":")[2])
    return ".".join(parts.groups()) if parts else ""
