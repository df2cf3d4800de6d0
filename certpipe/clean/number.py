"""Document numbers: their shapes, and the key that tells when two spellings are one number.

Keys are stored, so a change to one needs a migration. `typed_number` turns the slips of `TYPED` into guesses.
"""

import re
import string
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from certpipe.clean.alphabets import CYRILLIC_TWINS, LATIN_TWINS
from certpipe.model.document import Kind

_CYRILLIC = "АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ"
_LATIN_TWINS = dict(zip(f"{CYRILLIC_TWINS}д".upper(), f"{LATIN_TWINS}d".upper(), strict=True))
_UNFOLD = str.maketrans({latin: cyrillic for cyrillic, latin in _LATIN_TWINS.items()})
# One character for one, so that a place in folded text is the same place in the text as it was given.
# The other common characters are named too, since each that the table lacks costs `translate` an exception.
_FOLD = str.maketrans(
    {character: character for character in string.printable + "№«»"}
    | {
        letter: _LATIN_TWINS.get(capital, capital)
        for capital in _CYRILLIC + string.ascii_uppercase
        for letter in (capital, capital.lower())
    }
)

# Series are separate runs of numbers with the same shape. Their spellings are given as they are once folded.
_SPELLINGS = {
    "ЕАЭС": ("EAЭC", "EAEU", "EAES", "EAEC", "EA3C", "EAЗC", "EAC", "ԵԱՏՄ"),
    "ТС": ("TC", "TS", "ՄՄ"),
    "РОСС": ("POCC", "ROSS"),
    "ВП": ("BП", "VP"),
}
SERIES_OF = {spelling: series for series, spellings in _SPELLINGS.items() for spelling in spellings}
_ANY_SERIES = "|".join(SERIES_OF)

GAP = r"[\W_]{0,6}"
LETTER = r"[^\W\d_]"
SIGN = rf"(?:NO?{GAP})?"
_BODY = rf"[A-Z]{{2}}{GAP}{LETTER}{{2}}{GAP}\d{{2,3}}{GAP}"  # after the country of manufacture
_SERIAL = r"\d{5,6}(?:\s?[/\\_.-]\s?(?:20)?\d\d(?!\.?\d))?"
_OF_A_TYPE = rf"RU{GAP}CT{GAP}{_BODY}(?:{LETTER}{GAP})?{_SERIAL}"
SHAPES = {
    # The form with a series alone is the one before 2019.
    "RU": rf"{_OF_A_TYPE}|(?:(?:RU{GAP})?[CD]{GAP}|(?(series)|(?!))){_BODY}{LETTER}{GAP}{_SERIAL}",
    "KG": rf"KG{GAP}417{GAP}(?:KЦA{GAP})?(?:OCП{GAP})?(?P<body>\d{{1,3}}){GAP}"
    rf"(?:(?P<made_in>[A-Z]{{2}}){GAP}(?P<segment>\d\d)|D){GAP}(?P<serial>\d{{1,9}})",
    "KZ": rf"KZ{GAP}\d{{7}}{GAP}\d\d{GAP}\d\d{GAP}\d{{5,7}}",
    "BY": rf"(?:BY|VU){GAP}112{GAP}\d\d{GAP}\d\d{GAP}(?:T[PR]{GAP})?(?:\d{{2,3}}{GAP}){{1,3}}?\d{{5}}",
    "AM": rf"(?:AM{GAP}{SIGN})?\d{{3}}{GAP}[A-Z]{GAP}[A-Z]{GAP}\d{{4}}{GAP}\d{{4}}",
}
_NUMBER = re.compile(
    rf"(?<![^\W_])(?:(?P<series>{_ANY_SERIES}){GAP})?{SIGN}(?:"
    + "|".join(f"(?P<{country}>{shape})" for country, shape in SHAPES.items())
    + r")(?!\d)"
)
_HEAD = re.compile(rf"[\W_]*(?:NO?(?=[\W_]){GAP})?(?:(?P<series>{_ANY_SERIES}){GAP})?{SIGN}")
_PUNCTUATION = re.compile(r"[\W_]+")
_RU_WITHOUT_ISSUER = re.compile(rf"[CD][A-Z]{{2}}{LETTER}{{2}}\d")

# What a key without its series tells. The first that fits counts, also for a number that is whole in no shape.
_ISSUERS = {
    "KG": r"KG417",
    "KZ": r"KZ\d",
    "BY": r"BY112",
    "AM": r"AM\d",
    "RU": rf"RU(?:CT?|D)[A-Z]{{2}}{LETTER}{{2}}\d",
}
SERIAL_OF_KEY = r"(\p{L})\d{5,8}$"  # it tells none of these, so a frame may leave it out
_MAKER = re.compile(rf"(?:RU(?:CT?|D))?([A-Z]{{2}}){LETTER}{{2}}\d|KG417\d{{3}}([A-Z]{{2}})\d")
_KINDS = {
    Kind.DECLARATION: re.compile(
        rf"RUD[A-Z]{{2}}{LETTER}{{2}}\d|[A-Z]{{2}}{LETTER}{{2}}\d+D\d|KG417\d{{3}}D\d|KZ\d{{7}}1312|BY11211"
    ),
    Kind.CERTIFICATE: re.compile(
        rf"RUCT?[A-Z]{{2}}{LETTER}{{2}}\d|[A-Z]{{2}}{LETTER}{{2}}\d+{LETTER}\d|KG417\d{{3}}[A-Z]{{2}}|KZ\d{{7}}0[15]01|BY11202"
    ),
}

# The same shapes with the slips that people make, such as О for zero.
TYPED_DIGIT = r"[\dO]"
TYPED_SERIES = _ANY_SERIES.replace("O", "[O0]")
_TYPED_END = rf"(?!\d)(?:(?<!O)|(?!{LETTER}))"  # the О of a following «от» is no zero
_TYPED_RUSSIAN = (
    rf"(?:(?:(?P<issuer>RU|PY|BY|KZ|KG|AM){GAP}{SIGN})?(?P<kind>[CDS]){GAP})?(?P<origin>[A-Z]{{2}}){GAP}"
    rf"(?P<letters>{LETTER}{{2,6}}|{LETTER}0|0{LETTER}){GAP}(?P<code>{TYPED_DIGIT}{{2,3}})"
    rf"(?:{GAP}(?P<type>{LETTER}){GAP}|(?(series)|(?(kind)|(?!)))[\W_]{{1,6}})"
    rf"(?P<count>{TYPED_DIGIT}{{5,7}}){_TYPED_END}"
    rf"(?:(?:\s?[/\\_.-]\s?|\s(?=\d\d\s*(?:$|[,;]|OT\b)))(?P<year>(?:2[0O])?{TYPED_DIGIT}{{2}})"
    r"(?:(?!\.?\d)|(?=\.\d\d\.\d\d\.\d)))?"
)
_WITH_SCHEME = rf"BY{GAP}112{GAP}\d\d{GAP}\d\d?{GAP}\d{GAP}[CDS]{GAP}(?:\d{{2,3}}{GAP}){{1,3}}?\d{{5}}"
_TYPED_OTHER = "|".join([*(shape for country, shape in SHAPES.items() if country != "RU"), _WITH_SCHEME, _OF_A_TYPE])
TYPED = re.compile(
    rf"(?<![^\W_])(?:(?P<series>{TYPED_SERIES}){GAP})?{SIGN}(?:{_TYPED_RUSSIAN}|(?P<other>"
    + LETTER.join(part.replace(r"\d", TYPED_DIGIT) for part in _TYPED_OTHER.split(LETTER))
    + rf")){_TYPED_END}"
)

# Real kinds of number, of registers that no source copies.
_OF_OTHER_REGISTERS = re.compile(
    r"(?<![^\W_])(?:"
    + "|".join(
        [
            # A state registration or a sanitary conclusion.
            r"(?:(?:RU|BY|KZ|KG|AM)\W{1,2})?(?:\w\w[.\s]{1,2}){2,3}\d{1,3}[.\s]{1,2}[ERYПTMD][.\s]{1,2}\d{1,6}\.\d\d?\.\d\d",
            # A medical device, and a medicine.
            r"(?:ФC[PЗ]?|PЗH)\W{0,3}(?:\d\d)?(?:19|20)\d\d/\d{3,6}(?:-\d\d)?|Г004-\d{5}-\d\d/\d{8}",
            r"Л(?:П|CP?)\W{1,3}\d{6}(?:/\d\d|\)-\(\w\w-\w\w\))?|[ПP]\s?[N№]\s?0\d{5}(?:/\d\d)?",
            # A vehicle's type approval, or its certificate of safety.
            rf"(?:TC|EAЭC){GAP}(?:RU|BY|KZ|KG|AM)\s[EAK]-[A-Z]{{2}}\.[\w.]{{4,7}}\.\d{{4,6}}(?:\.[PПИ]\d{{1,2}}\w{{0,4}})*",
            # A voluntary system's certificate, and a notification of encryption.
            rf"POCC{GAP}RU\.\w\d{{3,4}}\.04\w{{4}}[./][\w./-]*\d|RU0000\d{{6}}",
            # Belarus's national certificates and declarations.
            rf"(?<!EAЭC.)(?:BY|VU){GAP}112{GAP}0[3-9]{GAP}\d\d{GAP}(?:T[PR]{GAP})?(?:\d{{2,3}}{GAP}){{1,3}}?\d{{5}}",
        ]
    )
    + r")(?!\d)"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Number:
    text: str  # as it was given, without what stood around it
    key: str
    series: str  # `ЕАЭС`, `ТС`, `РОСС`, `ВП`, or empty
    country: str  # the issuing one
    kind: Kind | None = None  # None where the number does not tell
    # Only Kyrgyz numbers are taken apart, since only they are counted through.
    body: str = ""
    made_in: str = ""
    segment: str = ""
    serial: str = ""


@lru_cache(4096)  # a commit asks for each key more than once
def match_key(number: str) -> str:
    """A key that is equal for the spellings of one number, and empty for no number. Series and years stay apart."""
    folded = fold(normalised(number))
    head = _HEAD.match(folded)
    assert head
    match = _NUMBER.search(folded)
    if match and match.start() <= head.end() and not _PUNCTUATION.sub("", folded[match.end() :]):
        return _key(_series(match) or _series(head), _core(match))
    core = _PUNCTUATION.sub("", folded[head.end() :]).upper()
    return _key(_series(head), core) if any(character.isdigit() for character in core) else ""


def loose_key(number: str) -> str:
    """The key without its series. Different documents can share it."""
    return match_key(number).rpartition(":")[2]


def candidate_keys(number: str) -> list[str]:
    """The keys of what a typed number may mean, its own first. One typed without a series may be of any."""
    return in_any_series(match_key(number))


def in_any_series(key: str) -> list[str]:
    series, _, core = key.rpartition(":")
    if not series:
        return [key, *(_key(other, core) for other in _SPELLINGS)] if key else []
    # Some Kyrgyz bodies leave the series out when they register a document.
    return [key, core] if series == "ЕАЭС" and core.startswith("KG417") else [key]


def find_numbers(text: str) -> list[Number]:
    """Every number in free text or a file name, in order."""
    text = normalised(text)
    return [_number(match, text) for match in _NUMBER.finditer(fold(text))]


def parse_number(text: str) -> Number | None:
    """The number in the text, or None unless there is exactly one."""
    found = find_numbers(text)
    return found[0] if len(found) == 1 else None


def issuer_of(key: str) -> str:
    """The country that issued the number, or empty if its key does not tell. A `.RU.` inside is the maker's."""
    series, _, core = key.rpartition(":")
    told = (country for country, start in _ISSUERS.items() if re.match(start, core))
    return next(told, "RU" if series == "РОСС" or (series and _MAKER.match(core)) else "")


def kind_of(key: str) -> Kind | None:
    core = key.rpartition(":")[2]
    return next((kind for kind, shape in _KINDS.items() if shape.match(core)), None) if issuer_of(key) else None


def maker_country(key: str) -> str:
    """The two letters by which a Russian or Kyrgyz number names the country of manufacture, or empty."""
    found = _MAKER.match(key.rpartition(":")[2])
    return found[found.lastindex or 0] if found else ""


def of_other_registers(text: str) -> list[tuple[int, int]]:
    """Where the normalised text has the numbers of registers that no source copies."""
    return [found.span() for found in _OF_OTHER_REGISTERS.finditer(fold(text))]


def in_cyrillic(folded: str) -> str:
    return folded.translate(_UNFOLD)


def fold(text: str) -> str:
    """Capitals, with a Latin letter for each Cyrillic one that looks like it."""
    return text.translate(_FOLD)


def normalised(text: str) -> str:
    if unicodedata.is_normalized("NFKC", text):
        return text
    # NFKC would turn the sign into two letters, which then stick to their neighbours.
    return "№".join(unicodedata.normalize("NFKC", part) for part in text.split("№"))


def _series(match: re.Match[str]) -> str:
    return SERIES_OF.get(match["series"], "")


def _key(series: str, core: str) -> str:
    return f"{series}:{core}" if series else core


def _core(match: re.Match[str]) -> str:
    if match["KG"]:
        middle = f"{match['made_in']}{match['segment']}" if match["made_in"] else "D"
        return f"KG417{int(match['body']):03}{middle}{int(match['serial']):07}"
    country = _country(match)
    core = _PUNCTUATION.sub("", match[country])
    if country == "BY":
        return "BY" + core[2:].replace("TR", "TP")
    if country == "AM":
        return "AM" + core.lstrip("AMNO")
    return "RU" + core if _RU_WITHOUT_ISSUER.match(core) else core


def _country(match: re.Match[str]) -> str:
    return next(country for country in SHAPES if match[country])


def _number(match: re.Match[str], text: str) -> Number:
    series, core = _series(match), _core(match)
    return Number(
        text=text[match.start() : match.end()],
        key=_key(series, core),
        series=series,
        country=_country(match),
        kind=kind_of(_key(series, core)),
        body=f"{int(match['body']):03}" if match["KG"] else "",
        made_in=match["made_in"] or "",
        segment=match["segment"] or "",
        serial=match["serial"] or "",
    )
