"""Finds people's identity papers in free text, where clerks type them for want of a field.

A paper is an opening, such as "паспорт" and a number, and the details that follow it in any order. Goods have passports
too, so text about goods needs more evidence than text about a party.
"""

import re
from enum import Enum, auto

from pydantic_core import SchemaValidator, core_schema


class Subject(Enum):
    """What a text is about."""

    PARTY = auto()
    GOODS = auto()


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


# Every opening holds one of these, so nearly all text is passed without `re`. The engine in pydantic's core reads text
# tens of times faster, but has no look-around.
_HINTS = r"""(?ix)
    п[аa](?:[сc]{1,2}п[оoа]?[рp]?т|сорт|порт) | (?:^|[^а-я])(?:пасп?|внж|рвп)(?:[^а-я]|$) | pass?port | жительство
    | проживание | уд(?:ост\S*|-ние)?\.?\s*личн | уд/л | удостоверени | билет | миграционн | куәлік | card | permit
    | снилс | страхово | в/у | id[\s-]*карт | идентификационн | (?:личный|персональный)\s | сер(?:и[яий]|\.)?[\s:]*\d
    | выд(?:ан|\.) | подразделения | рожд | д[./]р | род\. | родил | birth | г[./]\s?р(?:[^а-я]|$)
"""
HINTS = _HINTS.replace(r"\s", r"[\s\x1c-\x1f]")  # `re`'s spaces. polars has the same engine
_HINTED = SchemaValidator(core_schema.str_schema(pattern=HINTS))

_SIGN = r"(?: № | \#(?!\d+;) | &\#8470; | номер\w? | \bном\b | \bn[oо°]?(?![a-z]) )"
_SERIES = r"\bсер(?:и[яий]|\.|(?![а-я]))"
_RUSSIAN_NUMBER = rf"(?<!\d) \d\d[\s-]*\d\d (?:[\s,.:/-]|{_SIGN})+ \d{{3}}\s?\d{{3}} (?!\d)"
_NUMBER = rf"""(?:
    (?: \d{{1,2}}[\s-]*\d{{0,2}} (?:[\s,.:/-]|{_SIGN}){{0,8}} (?:[a-zа-я]{{1,2}} (?:[\s.:-]|{_SIGN}){{0,6}})? )?
    (?: \d{{5,}} | \d{{3}}(?:[ -]\d{{3}}){{1,2}}(?:[ -]?\d\d)? | \d\d\ \d\d\ \d\d ) [a-z\d]*
    | \d[a-z\d]{{5,}}
)"""
_DATE = r"""(?:
    (?: \d\d?[./-]\s?\d\d?[./-]\s?(?:\d{4}|\d\d) | \d{4}-\d\d-\d\d | [«"]?\d\d?[»"]?\s*[а-я]{3,8}\.?\s*\d{4} ) (?!\d)
)"""
_YEAR_WORD = r"(?: \s*года?\b | г\b\.? | \s+г\b(?:\.(?!\s?(?-i:[А-Я][а-я]))|(?!\.)) )?"  # but not the "г." of a town
_POLICE = r"""(?:
    \b(?:[а-я]{0,3}(?:овд|увд|мвд|фмс)|[оу]вм|[гр]?ом|тп|мкк|грс|мю|mia)\b
    | милици | полици | внутренних\s+дел | миграционн | паспортно
)"""
_PASSPORT = r"""(?:
    (?:паспортные\s+данные | (?:загран\w*\.?\s*)? п[аa](?:[сc]{1,2}п[оoа]?[рp]?т|сорт|порт) (?:ом|[ауе])?) (?![а-я])
    | паспорт(?=сер|гражд|рф) | \bпасп?\b\.? | \bpass?port
)"""
_OTHER_PAPER = r"""(?:
    \bвид\w{0,2}\s+на\s+жительство | \bвнж\b | \bрвп\b | разрешени\w+\s+на\s+временное\s+проживание
    | \b(?:временное\s+)? уд(?:ост\w*|-ние)?\.?\s*личн\w* | \bуд/л | удостоверени\w+\s+(?:беженца|офицера|военнослуж\w+)
    | водительск\w+\s+удостоверени\w+ | военн\w+\s+билет\w* | свидетельств\w+\s+о\s+рождении
    | миграционн\w+\s+карт\w+ | (?:жеке\s+)?куәлік | identity\s+card | residence\s+permit
    | \bснилс | страхово\w+\s+(?:пенсионно\w+\s+)?свидетельств\w+
)"""
_VAGUE_PAPER = r"""(?:
    удостоверение | \bв/у\b | \bid[\s-]*(?:card|карт\w*) | идентификационн\w+\s+карт\w+
    | (?:личный|персональный)\s+(?:номер|№|код)
)"""
_BIRTH = rf"""(?:
    (?: (?:дата|год)\s+рожд\w*\.? | \bд[./]р\b\.? | \bрод\. | \bродил\w+ | date\s+of\s+birth ) [\s:-]*
        (?:{_DATE}|(?:19|20)\d\d\b) {_YEAR_WORD}
    | (?<!\d) (?:{_DATE}|(?:19|20)\d\d) \s* (?: г(?:ода|\.)?\s*рожд\w*\.? | г[./]\s?р(?![\w-])\.? )
)"""
_UNIT_CODE = r"(?: (?:код\s+подр\w*\.? | \bк[./]?\s?п\b\.? | \bкод) [\s:№-]* \d{3}[\s-]?\d{3} | \d{3}-\d{3} ) (?!\d)"
_RESIDES = r"""(?:
    \b(?:зарегистрирован|зарег\b|прожива|прож\b|прописан|прописка|адрес|место\s+(?:жительства|регистрации))
)"""
_STREET = r"""(?:
    \b(?:ул|улица|пр-к?т|просп|проспект|пер|переулок|мкр|мкрн|микрорайон|шоссе|бульвар|б-р|проезд|кв|квартира)\b
    | \b(?:д|дом)\.?\s*\d
)"""
# An office's or a birthplace's name has no set form. It runs to a mark, or to whatever plainly is something else.
_WORDS = rf"""(?:
    (?! {_DATE} | {_UNIT_CODE} | {_RESIDES} | {_STREET} | \d{{6}} | \b(?:инн|огрн|тел)\b | (?-i:(?<=[а-я]{{5}})\.\s) )
    (?! (?:\bг\.|\bгород\b)\s*[\w-]+,?\s*{_STREET} )
    [^,;()\n]
){{0,160}}"""

_OPENING = _pattern(rf"""
    (?:\b(?:документ,?\s+удостоверяющий\s+личность|общегражданский|российский|национальный|иностранный)[\s:-]*)?
    (?: (?P<passport>{_PASSPORT}) | (?P<paper>{_OTHER_PAPER}) | {_VAGUE_PAPER} )
        (?P<gap>(?:&\#8470;|[^\d;"«»]){{0,70}}?) (?: (?P<number>{_NUMBER}) | (?=\bвыдан) )
    | {_SERIES} [\s:]* (?:{_RUSSIAN_NUMBER} | \d{{10}}\b)
    | (?: {_SERIES} [\s:]* )? (?: {_RUSSIAN_NUMBER} | \b[a-zа-я]{{2}}[\s№]*\d{{6,8}} | \b\d{{10}} )
        (?=[\s,]*выд(?:ан|\.))
    | код\s+подразделения [\s:№-]* \d{{3}}[\s-]?\d{{3}}
    | {_BIRTH}
""")
_DETAIL = _pattern(rf"""
    [\s,.:;(-]* (?:
        {_BIRTH} | {_UNIT_CODE}
        | (?: (?:от|дата\s+выдачи|(?:действ\w+|срок\s+действия)(?:\s+до|\s+по)?) [\s:]* )? {_DATE} {_YEAR_WORD}
        | (?: (?:кем|когда|орган)\s+)? (?:выд(?:ан\w*|авш\w+|ачи|\.)|issued) [\s:,]* (?:{_DATE}{_YEAR_WORD})? {_WORDS}
        | (?: место\s+рождения | урожен\w+ ) {_WORDS}
        | (?= (?:(?!{_STREET})[^,;()\d]){{0,40}} {_POLICE} | отдел(?:ом|ением)\b | в\s[^,;]{{0,40}}(?:районе|р-не) )
            {_WORDS}
        | (?: {_SERIES} | {_SIGN} ) [\s:]* (?:[a-zа-я-]{{1,6}}[\s№]*)? (?: {_NUMBER} | \d\d\s?\d\d\b )
    )
""")
_HOME = _pattern(rf"[\s,.:;)-]* {_RESIDES} [^;\n]*")

_THING_BEFORE = _pattern(r"""
    (?: \b(?:для|под|обложк\w+(?:\s+на)?|бланк\w*|тех\.?|техническ\w+|кадастров\w+|электронн\w+|заводск\w+|санитарн\w+
        |ветеринарн\w+|эксплуатационн\w+|экологическ\w+|энергетическ\w+|качественн\w+)\s* | тех ) $
""")
_THING_AFTER = _pattern(r"""
    издели | качеств | безопасн | транспорт | самоход | шасси | \bт/?с\b | \bп[тс][см]\b | автомоб | оборудован | прибор
    | объект | здани | помещени | \bбти\b | сделк | \bарт\b | артикул | модел | парти[ияю] | заводск | продукци | товар
    | эксплуатац | \bгост\b | \bту\b
""")
_CITIZEN = _pattern(r"гражд | \bгр\b | \bрф\b | росси | загран | личност | республик | \bссср\b")
_LABELS_ONLY = _pattern(rf"(?: [\s,.:()-] | {_SIGN} | {_SERIES} )* (?:[a-zа-я]{{1,2}} (?:[\s.:-]|{_SIGN})*)?")
_MARKED = _pattern(rf"{_SIGN} | {_SERIES} | (?-i:(?:\b|[A-ZА-Я])[A-ZА-Я])\s*$")
_BY_POLICE = _pattern(rf"{_POLICE} | код\s+подразд")
_RUSSIAN = _pattern(_RUSSIAN_NUMBER)

_WORD = r"[А-ЯЁ][А-ЯЁа-яё]+(?:-[А-ЯЁа-яё]+)?"
_INITIALS = r"[А-ЯЁ]\.\s?[А-ЯЁ](?:\.|\b)"
_PERSON = rf"""(?-i:
    {_WORD} \s+ (?:{_WORD}\s+){{1,2}}
        (?i: [а-яё]+(?:вич|вна|ична|ьич|мич|тич) | (?:[а-яё]+[\s-])?(?:[оу]гл[ыи]|кызы|уулу) )\b
    | {_WORD} \s+ {_INITIALS} | {_INITIALS} \s* {_WORD}
)"""
_AFTER_PERSON = _pattern(rf"{_PERSON} [\s,:(-]* $")
_NAMED_PERSON = _pattern(rf"""
    (?: (?: ип | чп | пбоюл | индивидуальный\s+предприниматель | (?:физ\w*\.?|частное)\s*лицо
        | гр | гражда\w+(?:\s+рф)? ) [\s.:,-]+ )?
    ["«]? {_PERSON} ["»]?
""")
_ANY_PERSON = _pattern(_PERSON)
_ANOTHER = _pattern(rf"{_PERSON} | {_PASSPORT} | {_OTHER_PAPER} | {_VAGUE_PAPER}")
_PRIVATE = _pattern(rf"; | \d[\d\s-]{{3,}}\d | {_DATE} | {_STREET} | {_RESIDES} | {_PASSPORT}")
_ADDRESS = _pattern(rf"""
    ; | {_RESIDES} | {_STREET} | \b\d{{6}}\b | \s(?-i:г|гор|с|пос)\. | , (?=.*(?:\d|{_STREET})) | ,\s*гражда
""")


def may_hold_papers(text: str | bytes) -> bool:
    return _HINTED.isinstance_python(text.encode(errors="replace") if isinstance(text, str) else text)


def without_papers(text: str, subject: Subject) -> str:
    """The text with each paper cut out. Text that has none comes back as it was."""
    position = 0
    while span := _next_paper(text, position, subject):
        before, after = text[: span[0]].rstrip(" \t\n,;:-"), text[span[1] :]
        if before.endswith("(") and after.lstrip(" .").startswith(")"):
            before, after = before[:-1].rstrip(" ,"), after.lstrip(" .")[1:]
        rest = after.lstrip(" \t\n,.;:")
        mark = next((mark for mark in ";." if after.lstrip().startswith(mark)), ",")
        joint = "" if not before or not rest or before.endswith("(") or rest.startswith(")") else f"{mark} "
        text, position = before + joint + rest, len(before)
    return text


def name_alone(name: str) -> str:
    """A party's name without the papers and the home address that were typed after it."""
    if may_hold_papers(name) and (span := _next_paper(name, 0, Subject.PARTY)):
        head = name[: span[0]]
        if not any(map(str.isalpha, head)):  # the paper came first
            head = without_papers(name, Subject.PARTY)
            head = person[0] if (person := _ANY_PERSON.search(head)) else head
        if address := _ADDRESS.search(head):
            head = head[: address.start()]
        person = _NAMED_PERSON.match(head.strip())
        return person[0] if person else head.strip(" \t\n,;:(/-–—")
    # No list of spellings is whole. Whatever follows a person's name with a number or a street in it is private.
    if (person := _NAMED_PERSON.match(name)) and _PRIVATE.search(name, person.end()):
        return person[0]
    return name


def _next_paper(text: str, position: int, subject: Subject) -> tuple[int, int] | None:
    while opening := _OPENING.search(text, position):
        start, end = opening.span()
        while (detail := _DETAIL.match(text, end)) and detail.end() > end:
            end = detail.end()
        if _is_personal(opening, text[max(0, start - 80) : start], text[opening.end() : end], subject):
            if subject is Subject.GOODS and (home := _HOME.match(text, end)):
                end = home.end()
            return start, end
        # A vehicle's passport has a series and an issuer too, which must not open a paper of their own.
        position = start + 1 if opening["gap"] is None or _ANOTHER.search(opening["gap"]) else end
    return None


def _is_personal(opening: re.Match[str], before: str, details: str, subject: Subject) -> bool:
    gap, number = opening["gap"] or "", opening["number"] or ""
    if _THING_BEFORE.search(before) or _THING_AFTER.search(gap):
        return False
    if opening["gap"] is None and _THING_AFTER.search(before[-30:]) and not _AFTER_PERSON.search(before):
        return False
    direct = bool(_LABELS_ONLY.fullmatch(gap))
    if subject is Subject.PARTY:
        postcode = len(number) == 6 and not direct and not _MARKED.search(gap)
        return not postcode or bool(_CITIZEN.search(gap))
    if _AFTER_PERSON.search(before) or _BY_POLICE.search(details):
        return True
    if not number:
        return False
    if opening["paper"]:
        return direct or bool(_CITIZEN.search(gap))
    return bool(opening["passport"] and (_CITIZEN.search(opening[0]) or (direct and _RUSSIAN.fullmatch(number))))
