"""`ЕАЭС KG417/049.Д.0006245` and `ЕАЭС KG417/044.CN.02.02191`, and the ways in which bodies write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

from certpipe.clean.number import Number, parse_number
from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.probing import COUNTRY, Numbering, Place, Spelling

_WIDTHS = {Kind.DECLARATION: 7, Kind.CERTIFICATE: 5}
# A guess from the numbers that are quoted in public, and from where the Union's imports come from.
_COUNTRIES = """
    CN RU TR DE IT KG KR US JP IN FR PL BY KZ TW UZ CH HK VN GB ES CZ NL AT SE TH AE BD MY ID FI BE DK HU SK SI RO CA
    IL IR PK BR MX RS PT BG LT LV EE UA AM AZ GE TJ EG SG IE NO GR KH EU
"""
_LONG = "КЦА.ОСП."
_GAP = r"[\W_]*"
_PARTS = re.compile(rf"[KК]G(?P<space>{_GAP})417(?P<slash>{_GAP})(?P<long>\D*)(?P<body>\d{{1,3}})(?P<dot>{_GAP})")
_COUNTRY = re.compile(rf"[^\W\d_]{{2}}(?={_GAP}\d\d{_GAP}#)")
_GARBLED = re.compile(r"(?<!\d)417\D{1,12}(\d{1,3})\D(?:.*\D)?(\d{4,8})\D*$")
_BODY = re.compile(
    rf"(?:\D*417(?:[\W_]+|(?=\d{{3}}$)))?(?:[KК]Ц[AА]{_GAP})?(?:[OО][CС]П{_GAP})?0*(\d{{1,3}})(?:[.,]0?)?"
)


def body_code(typed: str) -> str:
    """`046`, from `46`, `KG417/046`, `KG417/КЦА.ОСП.046` or a whole number."""
    if (number := parse_number(typed)) and number.body:
        return number.body
    match = _BODY.fullmatch(typed.strip().upper())
    if not match:
        raise UsageError(tr("'{text}' is no code of a Kyrgyz body. Write it as 046 or KG417/046.", text=typed))
    return f"{int(match[1]):03}"


@dataclass(frozen=True, slots=True, kw_only=True)
class _Form:
    """A spelling, taken apart where bodies differ."""

    body: str
    width: int
    segment: str = ""  # a certificate's `02`
    series: str = "ЕАЭС "
    space: str = ""
    slash: str = "/"
    long: str = ""
    dots: tuple[str, str, str] = (".", ".", ".")
    letter: str = "Д"
    end: str = ""

    @classmethod
    def of(cls, number: Number) -> "_Form":
        parts = _PARTS.search(number.text.upper())
        assert parts and number.kind
        padded = number.serial.startswith("0")
        return cls(
            body=parts["body"],
            width=len(number.serial) if padded else max(len(number.serial), _WIDTHS[number.kind]),
            segment=number.segment,
            series=f"{number.series or 'ЕАЭС'} ",
            space=" " if parts["space"].isspace() else "",
            slash="." if parts["slash"] == "." else "/",
            long=_LONG if parts["long"] else "",
            dots=("/" if parts["dot"] == "/" else ".", ".", "."),
        )

    def tidy(self) -> "_Form":
        return replace(self, slash="/", dots=(".", ".", "."))

    def spelling(self) -> Spelling:
        first, second, last = self.dots
        middle = f"{COUNTRY}{second}{self.segment}" if self.segment else self.letter
        head = f"{self.series}KG{self.space}417{self.slash}{self.long}{self.body}"
        return Spelling(f"{head}{first}{middle}{last}{'#' * self.width}{self.end}")


def _form(spelling: Spelling) -> _Form:
    number = parse_number(spelling.number(1, "CN"))
    assert number, "spellings are made from numbers that were read"
    return _Form.of(number)


class KyrgyzNumbering(Numbering):
    look_ahead = MappingProxyType({Kind.DECLARATION: 20, Kind.CERTIFICATE: 11})
    countries = tuple(_COUNTRIES.split())
    key_pattern = r"KG417(\d{3})(?:D|[A-Z]{2}\d\d)(\d{7,9})$"

    def place(self, number: str) -> Place | None:
        read = parse_number(number)
        if read and read.body and not re.search("[#?]", number):
            head, _, end = number.upper().rpartition(read.text.upper())
            pattern = read.text.upper().removesuffix(read.serial) + "#" * len(read.serial)
            pattern = _COUNTRY.sub(COUNTRY, pattern) if read.made_in else pattern
            return _place(read, Spelling(head + pattern + end))
        garbled = _GARBLED.search(number)
        return Place(body=garbled[1].zfill(3), serial=int(garbled[2])) if garbled else None

    def typed(self, number: str) -> Place | None:
        read = parse_number(number)
        return _place(read, _Form.of(read).spelling()) if read and read.body else None

    def counter(self, spelling: Spelling) -> str:
        return _form(spelling).segment

    def usual(self, body: str, kind: Kind) -> Spelling:
        return _Form(body=body, width=_WIDTHS[kind], segment="02" if kind is Kind.CERTIFICATE else "").spelling()

    def tidied(self, spelling: Spelling) -> Spelling:
        return _form(spelling).tidy().spelling()

    def variants(self, spelling: Spelling) -> Sequence[Spelling]:
        form = _form(spelling).tidy()
        space = "" if form.space else " "
        body = form.body.lstrip("0") if form.body.startswith("0") else form.body.zfill(3)
        forms = [
            form,
            replace(form, space=space),
            replace(form, slash="."),
            replace(form, dots=("/", ".", ".")),
            replace(form, end="."),
            replace(form, body=body),
            replace(form, body=body, space=space),
            replace(form, dots=(".", ".", "/")),
            replace(form, dots=(".", "/", "."), letter="D"),
            replace(form, series=""),
            replace(form, long="" if form.long else _LONG),
            replace(form, long="" if form.long else _LONG, space=space),
        ]
        return [each for each in dict.fromkeys(form.spelling() for form in forms) if each != spelling]

    def tails(self, spelling: Spelling) -> Sequence[Spelling]:
        form = _form(spelling)
        serial = "#" * form.width
        return [Spelling(serial), Spelling(f".{form.segment or form.letter}.{serial}")]


def _place(number: Number, spelling: Spelling) -> Place:
    return Place(
        body=number.body, serial=int(number.serial), kind=number.kind, country=number.made_in, spelling=spelling
    )
