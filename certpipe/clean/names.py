"""Companies' names, folded so that the spellings of one name are equal. Merely alike words join no companies."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache
from html import unescape
from typing import Any
from unicodedata import normalize

from anyascii import anyascii
from cleanco.termdata import terms_by_country, terms_by_type

from certpipe.clean.alphabets import TO_CYRILLIC, TO_LATIN
from certpipe.clean.countries import country_named
from certpipe.clean.erasure import ERASED, PERSON

# The forms of the union's states, which stand before a name or after it. The library has few of them.
_OWNED = ("", "частное", "иностранное", "совместное", "государственное", "республиканское", "коммунальное", "дочернее")
_TRADES = ("", "торговое", "производственное", "производственно-торговое", "торгово-производственное", "строительное")
_UNION_FORMS = (
    *(
        f"{first} {second} {form}"
        for owned in (*_OWNED, "федеральное государственное", "муниципальное", "иностранное частное")
        for trade in _TRADES
        for first, second in ((owned, trade), (trade, owned))
        for form in ("унитарное предприятие", "общество с ограниченной ответственностью")
    ),
    *(
        f"{owned} {funded} {form}"
        for owned in ("федеральное", "государственное", "федеральное государственное", "муниципальное")
        for funded in ("бюджетное", "казенное", "автономное")
        for form in ("учреждение", "предприятие")
    ),
    *(f"{owned} предприятие" for owned in _OWNED[1:]),
    *(
        f"{owned} {kind} акционерное общество"
        for owned in ("", "совместное", "иностранное")
        for kind in ("", "закрытое", "открытое", "публичное", "непубличное")
    ),
    *(f"{kind} joint stock company" for kind in ("", "open", "closed", "public")),
    *(f"{kind} акцыянернае таварыства" for kind in ("", "адкрытае", "закрытае")),
    *(f"{kind} акционердик коом{end}" for kind in ("", "ачык", "жабык") for end in ("", "у")),
    *(f"жауапкершілігі шектеулі серіктесті{end}" for end in ("к", "гі")),
    *(f"жоопкерчилиги чектелген коом{end}" for end in ("", "у")),
    *re.split(
        r",\s+",
        """ооо, 000, о.о.о., ао, оао, зао, пао, нао, аозт, аоот, одо, осоо, тоо, ип, чп, уп, чуп, чтуп, тчуп, чпуп,
        пчуп, чптуп, чтпуп, чсуп, ичуп, руп, куп, иуп, иооо, сооо, сзао, фгуп, гуп, муп, фгбу, фгау, фку, фбу, фкп,
        гбу, гку, гкп, мбу, ано, ргп, кфх, спк, таа, аат, зат, тда, жшс, ақ, жк, жчк, аак, жак,
        общество с дополнительной ответственностью, товарищество с ограниченной ответственностью,
        индивидуальный предприниматель, частный предприниматель, крестьянское (фермерское) хозяйство,
        крестьянское хозяйство, фермерское хозяйство, кх, автономная некоммерческая организация,
        производственный кооператив, сельскохозяйственный производственный кооператив,
        компания с ограниченной ответственностью, таварыства з абмежаванай адказнасцю,
        таварыства з дадатковай адказнасцю, прыватнае унітарнае прадпрыемства, унітарнае прадпрыемства,
        індывідуальны прадпрымальнік, акционерлік қоғамы, жеке кәсіпкер, жеке ишкер, llc, llp, jsc, ojsc, cjsc, pjsc,
        uab, sia, limited liability company, limited liability partnership""",
    ),
)
_OTHER_FORMS = """aktiengesellschaft, anonim şirketi, limited şirketi, ltd şti, sociedad anonima, s.l.u., s.a.u., se,
    s.a.e., kabushiki kaisha, k.k., гмбх, инк, ллс, с.п.а."""
# These can come before another form, as in "Co., Ltd" and "GmbH & Co. KG".
_INNER_FORMS = """co, & co, company, corp, corporation, ltd, limited, pty, pvt, pte, private, public, gmbh, ко,
    компани, лимитед, ag & co, se & co"""
_NO_NAMES = """нет, не указан, не указано, отсутствует, нет данных, без названия, n/a, none, null, 0, б/н, н/д,
    неизвестен, не определен, см. приложение, согласно приложению, тот же, заявитель, изготовитель, ооо, ип"""
_CYRILLIC, _LATIN = re.compile("[а-яё]"), re.compile("[a-z]")
_MIXED_WORD = re.compile(r"\b[a-zа-яё]*?(?:[a-z][а-яё]|[а-яё][a-z])[a-zа-яё]*")
_BETWEEN_SPELLINGS = re.compile(r"/+|\((?=[^()]*\)\W*$)")
# No part of a name: «фирма» before a Latin one, an address after a quoted one, N for №, and apostrophes for quotes.
_BEFORE = re.compile(r"^\W*(?:фирма|компания)(?=\W+[a-z][^а-яё]*$)")
_AROUND = re.compile(  # a search is several times as fast if it begins with a set of characters
    r"""[;n'`‘’](?:(?<=["»”];)(?=.*\d)[^"«“;]*,[^"«“;]*$|(?<=\w n)o?\.? ?(?=\d)"""
    r"|(?<![;n])(?:['`‘’]|(?<=[а-яё].)))"
)
_SOLE_TRADER = re.compile(
    r"(?<!\w)(?:ип|чп|жк|пбоюл|предпр.ним\w+ль|прадпрымальнік|кәсіпкер|ишкер|физическое лицо|самозанят[ыа].|ա/ձ)(?!\w)"
    r"|^(?:и\. ?п\.|гражданин |гражданка )"
)
_IN_LATIN = re.compile(
    r"(?i)\b(?:entrepreneur|sole (?:proprietor|trader))|^i[pe] [a-z]+(?:$| [a-z]\.)|^(?:\w+ ){2,3}\w+(?:vich|vna)$"
)
_FARM = re.compile(r"^(?:глава )?(?:к ?\(?ф\)? ?х|кх|[\w ()-]*(?:фермерск|крестьянск)[\w ()]*? хозяйств[оа]) ")
_INITIALS = re.compile(r"[\w-]{3,} [а-ӿ](?:\. ?| )\w\.?|[а-ӿ]\. ?\w\. ?[\w-]{3,}")
_NATIONAL_PERSON = re.compile(r"(?:ұлы|уулу)\b|^[а-ӿ-]+ [а-ӿ-]+$|^(?:[а-я]{2,5} ){2}[а-я]{2,4}$")  # what `PERSON` lacks
# Surnames and given names are too many to list, and «Минский» is one. So two words are a person unless one ends so.
_FIRMS_WORD = re.compile(
    r"""(?:завод|фабрика|комбинат|предприятие|фирма|компани[яи]?|групп?а?|холдинг|концерн|центр|институт|лаборатория
    |мастерская|пекарня|ферма|совхоз|колхоз|кооператив|артель|элеватор|ателье|студия|магазин|маркет|тр[еэ]йд(?:инг)?
    |импорт|экспорт|сервис|инжиниринг|текстиль|продукты?|плюс|зауыты|фабрикасы|\b(?:дом|тд|гк|нпо|нпп|нпф|пкф)
    |\w{3}(?:ое|ые|[кн]ие|ство|ация|огии))(?![\w-])""",
    re.VERBOSE,
)
_ENTITY = re.compile(r"&#?\w+;")
_LOST_LETTER = re.compile("[ьъэ]")
_LONGEST = 500  # characters; a longer name has a product's description in it

Tree = dict[str, Any]  # of words; the key "" marks the end of a form


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = {"&": " and ", "+": " plus ", "№": " ", "ё": "e"}.get(chr(code)) or anyascii(chr(code)).lower()
        self[code] = re.sub("[^a-z0-9]", " ", re.sub("['`]", "", plain))
        return self[code]


_LETTERS = _Letters()


def fold_name(name: str) -> str:
    """Lower-case ASCII words, with no legal form: `ООО «Сфера-Агро»` gives `sfera agro`. Empty for no name."""
    words = _words(text := _tidy(name))
    folded = " ".join(_without_form(words, text) or words)
    return "" if folded in _no_names() else folded


def spellings(name: str) -> list[str]:
    """Folded. `A / Б` and `A (Б)` give two, the Latin first. Unequal sides in one script may be two firms."""
    if not name.isascii() and ("/" in name or "(" in name):
        for cut in _BETWEEN_SPELLINGS.finditer(name := _tidy(name)):
            sides = sorted((name[: cut.start()], name[cut.end() :]), key=_latin_share, reverse=True)
            both = list(dict.fromkeys(map(fold_name, sides)))
            in_two_scripts = _latin_share(sides[0]) > 0.7 > 0.3 > _latin_share(sides[1])
            if all(both) and (len(both) == 1 or (in_two_scripts and _sound_alike(*sides))):
                return both
    return [folded] if (folded := fold_name(name)) else []


def may_be_one(name: str, other: str) -> bool:
    """Of two names of one document's party. Past their common words, they differ only as a slip or initials do."""
    words = [" ".join(spellings(each)).split() for each in (name, other)]
    rests = [[word for word in own if word not in theirs] for own, theirs in (words, words[::-1])]
    short, long = sorted(rests, key=lambda rest: len("".join(rest)))
    initials = SequenceMatcher(None, "".join(short), "".join(word[0] for word in long), False).ratio()
    return not short or max(initials, SequenceMatcher(None, "".join(short), "".join(long), False).ratio()) >= 0.8


def lost_letters(name: str, spelling: str) -> str:
    """What tells «Уголь» from «Угол», and «Эль» from «Ель»: for identity, not search. A Latin twin waives a word's."""
    if name.isascii() or not _LOST_LETTER.search(text := name[:_LONGEST].lower()):
        return ""
    words = {word: word.translate(_LETTERS) for word in re.findall(r"\w+", text) if _LOST_LETTER.search(word)}
    own = (word for word, folded in words.items() if folded in spelling and folded not in text)
    return "".join(_LOST_LETTER.findall("".join(own)))


def is_private_person(name: str) -> bool:
    """A sole trader, a farmer, or a bare personal name in Cyrillic."""
    if name.isascii():
        return bool(_IN_LATIN.search(name))
    if _SOLE_TRADER.search(text := _tidy(name)):
        return True
    if (farm := _FARM.match(text)) and (not re.search('["«]', text) or "." in text):
        text = text[farm.end() :].strip('"«»')
    personal = PERSON.search(text) or _NATIONAL_PERSON.search(text) or _INITIALS.fullmatch(text)
    if not personal or ((text.count(" ") == 1 or not PERSON.search(text)) and _FIRMS_WORD.search(text)):
        return False
    return _without_form(words := _words(text), text) == words


def _sound_alike(*sides: str) -> bool:
    """A town, a country or a remark beside a name is no spelling of it: many firms would share that one."""
    latin, other = map(fold_name, sides)
    alike = 0.6 < len(other) / (len(latin) or 1) < 2 and SequenceMatcher(None, latin, other, False).ratio() >= 0.5
    return alike and not any(country_named(side.replace(",", " ")) for side in sides)


def _tidy(name: str) -> str:
    text = name[:_LONGEST]
    text = _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text
    return " ".join(normalize("NFC", text).lower().split())


def _words(text: str) -> list[str]:
    text = _AROUND.sub(" ", _BEFORE.sub(" ", text))
    if not text.isascii() and _LATIN.search(text):
        text = _MIXED_WORD.sub(_in_one_script, text)
    return text.translate(_LETTERS).split()


def _in_one_script(word: re.Match[str]) -> str:
    """Typists mix the letters that look alike. A letter with no twin tells the script, or else the whole name does."""
    latin, cyrillic = word[0].translate(TO_LATIN), word[0].translate(TO_CYRILLIC)
    if latin.isascii() == bool(_LATIN.search(cyrillic)):
        return latin if latin.isascii() else cyrillic
    return latin if _latin_share(word.string) > 0.5 else cyrillic


def _latin_share(text: str) -> float:
    latin = len(_LATIN.findall(text))
    return latin / (latin + len(_CYRILLIC.findall(text)) or 1)


def _without_form(words: list[str], text: str) -> list[str]:
    """A firm has one form: the first in `ООО «Бета ЛТД»`, the last in `SPK Tools Ltd`. A person's initials are none."""
    leading, trailing, inner = _forms()
    length = _longest(leading, words)
    if length and (_CYRILLIC.search(text) or not _longest(trailing, words[:length:-1])):
        return words[length:]
    forms = {} if _INITIALS.fullmatch(text) else trailing
    while length := _longest(forms, words[:0:-1]):
        words, forms = words[:-length], inner
    return words


def _longest(tree: Tree, words: list[str]) -> int:
    longest = 0
    for count, word in enumerate(words, 1):
        if word not in tree:
            break
        tree = tree[word]
        longest = count if "" in tree else longest
    return longest


@cache
def _forms() -> tuple[Tree, Tree, Tree]:
    known = [term for terms in (*terms_by_type.values(), *terms_by_country.values()) for term in terms]
    last = [*map(str.lower, known), *_UNION_FORMS, *_OTHER_FORMS.split(","), *_INNER_FORMS.split(",")]
    last += [form.replace(".", "") for form in last]
    return _tree(_UNION_FORMS, 1), _tree(last, -1), _tree(_INNER_FORMS.split(","), -1)


def _tree(forms: Iterable[str], step: int) -> Tree:
    root: Tree = {}
    for form in forms:
        branch = root
        for word in _words(form)[::step]:
            branch = branch.setdefault(word, {})
        branch[""] = {}
    return root


@cache
def _no_names() -> set[str]:
    return {" ".join(_words(name)) for name in (*_NO_NAMES.split(","), ERASED)}
