"""Numbers as people type them. A slip is never folded into a key: it gives more keys to try, each marked as a guess.

`Д-РУ` shows why. It is a slip for `Д-RU`, and once folded it is also the right spelling of `Д-PY`, from Paraguay.
"""

import re
from enum import StrEnum
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from certpipe.clean.number import (
    GAP,
    LETTER,
    SERIES_OF,
    TYPED,
    TYPED_DIGIT,
    TYPED_SERIES,
    candidate_keys,
    fold,
    in_any_series,
    normalised,
)

ANY_YEAR = "??"  # ends a key in place of the year's two digits


class Guess(StrEnum):
    ZERO = "zero"
    SOUND = "sound"
    COUNTRY = "country"
    NO_LETTER = "no letter"
    LONG_YEAR = "long year"
    NO_YEAR = "no year"
    LABEL = "label"
    SHORTENED = "shortened"
    SHORT_SERIAL = "short serial"
    NO_SERIES = "no series"


Reading = tuple[str, tuple[Guess, ...]]  # a key or a part of one, and the guesses that it took


class TypedNumber(NamedTuple):
    text: str
    start: int
    serial: tuple[int, int]  # where it lies in `text`
    keys: tuple[str, ...]  # as it is spelt
    guesses: tuple[Reading, ...] = ()


_SOUNDS = dict(
    pair.split("=")
    for pair in """
        A=А B=Б V=В W=В G=Г D=Д E=ЕЭ YE=Е EH=Э YO=Ё ZH=Ж J=ЖЙ Z=З I=ИЙ Y=ЙЫ K=К L=Л M=М N=Н O=О P=П R=Р S=С T=Т U=УЮ
        F=Ф H=Х KH=Х X=Х C=Ц TS=Ц TC=Ц CH=Ч SH=ШЩ SCH=Щ SHH=Щ SHCH=Щ YU=Ю IU=Ю JU=Ю YA=Я IA=Я JA=Я
    """.split()  # noqa: SIM905
)
_TYPE_LETTERS = "ABCDEHKMPTY"  # folded; one of them stands before a Russian serial
_TYPE_SOUNDS = {"V": "B", "W": "B", "N": "H", "S": "C", "R": "P", "U": "Y"}

_LETTER_O = re.compile(rf"OCП|NO|(?<=\d[\W_])[A-Z]{{2}}(?=[\W_]{TYPED_DIGIT}{{2}}[\W_])(?<!OO)|(O)")
_SHORT_SERIAL = re.compile(rf"(?<=\d\W{LETTER}\W)\d{{1,4}}(?=\s?/\s?\d\d(?!\d)|$)")
# Behind a serial: a year after an unusual divider, in the day of registration, or after the next serial of a list.
_YEAR_BEHIND = re.compile(
    rf"(?:%2F|[^\w\n]{{1,6}}|_)(?:OT{GAP}\d\d?\W{{1,2}}\w{{1,8}}\W|\d{{5}}/)?(?:20)?(1[89]|[23]\d)(?![./-]?\d)"
)
_SPACES = re.compile("  +")
_LAST_DIGITS = re.compile(r"\d+$")

_PARTED = "\u200a"  # normalised text has no hair space, so one marks where a label was parted from its number
_LABELS = fold("СЕРТИФИКАТ|ДЕКЛАРАЦИЯ|СООТВЕТСТВИЯ|СООТВЕТСТВИИ|НОМЕР|СЕРТ|ДЕКЛ|CERTIFICATE|DECLARATION|СС|ДС")
_GLUED = re.compile(
    rf"(?<![^\W_])(?:{_LABELS})(?=(?:{TYPED_SERIES}|RU|KG|KZ|BY|AM|[CD]-|NO?\W))"
    rf"|[^\W_](?=EAЭC|EAEU|EAES|POCC{GAP}[A-Z]{{2}}\W|ROSS\W|KG{GAP}417|BY{GAP}112)"
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
# A body's code and later a serial, or one of the forms that can run them together.
_SERIAL = re.compile(r"[\dOОoо]{2}\D.{0,79}?\d[\dOОoо]{3}|417|112|\d{10}|[N№]\s?0\d{5}|Л[ПС]", re.DOTALL)
_ANY_LETTER = re.compile(LETTER)


def may_hold_number(text: str) -> bool:
    """A quick test that passes over most other text."""
    return bool(_ANY_LETTER.search(text) and ("/" in text or _SERIAL.search(text)))


def read_numbers(text: str) -> tuple[str, list[TypedNumber]]:
    """The text once tidied, and every number in it, in order."""
    text = _SPACES.sub(" ", normalised(_INVISIBLE.sub("", text)))
    folded = fold(text)
    if whole := TYPED.fullmatch(folded):
        return text, [_typed(whole, text)]
    if cuts := [label.end() for label in _GLUED.finditer(folded)]:
        text = _PARTED.join(text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        folded = fold(text)
    return text.replace(_PARTED, " "), [_typed(match, text) for match in TYPED.finditer(folded)]


def rejoined(first: str, second: str) -> tuple[str, str] | None:
    """Two lines, each with the whole of the number that is wrapped from one to the other. None if there is none."""
    first, before = read_numbers(first.rstrip())
    second = read_numbers(second.lstrip())[0]
    if re.match(r"\d+[.)]\s", second) and not first.endswith("/"):  # the next item of a list
        return None
    # Digits would lengthen a serial that is whole as it stands.
    ended = before and first.endswith(before[-1].text) and not re.search(r"\D0\d{0,3}$", first)
    for seam in (" ",) if ended else ("",) if second[:1].isdigit() else (" ", ""):
        text, numbers = read_numbers(first + seam + second)
        for number in numbers:
            if number.text not in first and number.text not in second:
                return text[: number.start + len(number.text)], text[number.start :]
    return None


def without_label(text: str) -> str:
    """For a registered number of no usual shape, which only its whole spelling can find."""
    text = normalised(text)
    label = re.match(rf"(?:(?:{_LABELS})\W*)+", fold(text))
    return text[label.end() :] if label else text


def with_zeros(text: str) -> tuple[Reading, ...]:
    """What `…В.17/26` means if only its leading zeros are left out. Any other digit may be, so this proves nothing."""
    padded, count = _SHORT_SERIAL.subn(lambda serial: serial[0].zfill(5), normalised(text))
    numbers = read_numbers(padded)[1] if count == 1 else []
    return _guessed(numbers[0], Guess.SHORT_SERIAL).guesses if len(numbers) == 1 else ()


def completed(number: TypedNumber, tail: str) -> TypedNumber | None:
    """What `00012/23` or `РА02.В.00012/23` means after a whole number, or None if it is no such ending."""
    start, end = number.serial
    ending = re.fullmatch(rf"(.*?)(?<![\dO]){TYPED_DIGIT}{{{end - start}}}(?:\s?[/_]\s?(?:20)?\d\d)?", fold(tail))
    if not ending or start == end or len(ending[1]) >= start:
        return None
    whole = number.text[: start - len(ending[1])] + tail
    if not (match := TYPED.fullmatch(fold(whole))):
        return None
    return _guessed(_typed(match, whole), Guess.SHORTENED)


def _typed(match: re.Match[str], text: str) -> TypedNumber:
    start, given = match.start(), text[match.start() : match.end()].replace(_PARTED, " ")
    if match["other"]:
        mended = _LETTER_O.sub(lambda found: "0" if found[1] else found[0], match[0])
        digits = _LAST_DIGITS.search(mended)
        serial = digits.span() if digits and len(digits[0]) > 4 else (0, 0)  # an Armenian one ends in its year
        guesses = [(key, (Guess.ZERO,)) for key in candidate_keys(mended)] if mended != match[0] else []
        number = TypedNumber(given, start, serial, tuple(candidate_keys(given)), tuple(guesses))
    else:
        first, last = match.span("count")
        number = TypedNumber(given, start, (first - start, last - start), *_russian(match, text))
    return _guessed(number, Guess.LABEL) if text[start - 1 : start] == _PARTED else number


def _guessed(number: TypedNumber, guess: Guess) -> TypedNumber:
    readings = (*((key, ()) for key in number.keys), *number.guesses)
    return number._replace(keys=(), guesses=tuple((key, (guess, *guesses)) for key, guesses in readings))


def _russian(match: re.Match[str], text: str) -> tuple[tuple[str, ...], tuple[Reading, ...]]:
    """The keys as it is spelt, and the guesses."""
    origin, letters = text[slice(*match.span("origin"))], text[slice(*match.span("letters"))]
    spelt, guessed = _heads(origin, letters, *match.group("series", "issuer", "kind", "code", "type"))
    keys, guesses = [], []
    for tail, slips in _tails(match):
        if slips:
            guesses += [(head + tail, slips) for head in spelt]
        else:
            keys += [head + tail for head in spelt]
        guesses += [(head + tail, how + slips) for head, how in guessed]
    return tuple(keys), tuple(guesses)


@lru_cache(4096)  # a list's numbers differ chiefly in their serials
def _heads(
    origin: str, letters: str, series: str | None, issuer: str | None, kind: str | None, code: str, type_: str | None
) -> tuple[list[str], list[Reading]]:
    """The readings of all that stands before the serial: as it is spelt, and by a guess."""
    series, origin, letters = SERIES_OF.get((series or "").replace("0", "O")), origin.upper(), letters.upper()
    parts = [
        _either(issuer or "RU", (issuer or "RU").replace("PY", "RU"), Guess.COUNTRY) if kind else [("", ())],
        _either(kind or "", (kind or "").replace("S", "C"), Guess.SOUND),
        _either(fold(origin), "RU" if origin == "РУ" else fold(origin), Guess.COUNTRY),
        _body_letters(letters),
        _either(code, code.replace("O", "0"), Guess.ZERO),
        _either(type_, _TYPE_SOUNDS.get(type_, type_), Guess.SOUND)
        if type_
        else [("", ()), *((letter, (Guess.NO_LETTER,)) for letter in _TYPE_LETTERS)],
    ]
    readings = [
        (key, tuple(guess for _, guesses in chosen for guess in guesses))
        for chosen in product(*parts)
        for head in ["".join(text for text, _ in chosen)]
        for key in ([f"{series}:{head}"] if series else in_any_series(head))
    ]
    return [key for key, guesses in readings if not guesses], [reading for reading in readings if reading[1]]


def _tails(match: re.Match[str]) -> list[Reading]:
    """Only the form with `С-` or `Д-` has years, and only since 2018."""
    serial, year = match.group("count", "year")
    typed = serial + (year or "")
    if year and len(year) == 2 and "O" not in typed:
        return [(typed, ())]
    digits = typed.replace("O", "0")
    readings = _either(typed, digits, Guess.ZERO)
    taken = readings[-1][1]
    if year and len(year) == 4:
        readings.append((digits[:-4] + digits[-2:], (*taken, Guess.LONG_YEAR)))
    elif not year and match["kind"] and len(serial) < 7:
        named = _YEAR_BEHIND.match(match.string, match.end())
        readings.append((digits + (named[1] if named else ANY_YEAR), (*taken, Guess.NO_YEAR)))
    return readings


def _either(typed: str, meant: str, guess: Guess) -> list[Reading]:
    return [(typed, ())] if typed == meant else [(typed, ()), (meant, (guess,))]


def _body_letters(typed: str) -> list[Reading]:
    """They are two Cyrillic letters. A Latin `B` may be `В` by its look, or `Б` by its sound."""

    def letters(part: str) -> str:
        return fold(_SOUNDS.get(part, "") + (part.replace("0", "O") if len(part) == 1 else ""))

    pairs = {a + b for cut in range(1, len(typed)) for a in letters(typed[:cut]) for b in letters(typed[cut:])}
    guess = Guess.ZERO if "0" in typed else Guess.SOUND
    return [(fold(typed), ()), *((pair, (guess,)) for pair in sorted(pairs - {fold(typed)}))]
