"""How alike two names are, as a seller and a registry spell them: shortened, mistyped, or in the other alphabet."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from certpipe.clean.names import fold_name, spellings
from certpipe.query.check.fit.passage import Likeness, Passage

_FORMS = "and the of de company co corp corporation ltd limited inc gmbh и ооо оао зао ао ип компания фирма лтд"
# Words that many firms share: trades, and the places that Chinese names begin with.
_COMMON = """
    group holding international global industry industries industrial technology technologies tech trading trade
    import export manufacturing manufacture factory enterprise machinery machine equipment electric electrical
    electronic electronics appliance appliances engineering plastic food foods textile cosmetics furniture lighting
    toys motor science development supply chain city china products product sanayi san ticaret tic ve dis gida tarim
    urunleri shenzhen guangzhou guangdong dongguan foshan zhongshan shantou ningbo yiwu zhejiang hangzhou wenzhou
    taizhou jinhua shanghai jiangsu suzhou wuxi changzhou beijing tianjin hebei henan shandong qingdao anhui fujian
    xiamen sichuan группа компаний груп групп холдинг завод фабрика комбинат предприятие объединение торговый дом
    торговая торгово научно производственная производственное производственный агрофирма хозяйство центр тд тк пк по
    гк нпо нпп нпк нпф нпц тпк тпп пкф федеральное государственное казенное бюджетное учреждение технолоджи трейдинг
    индастри индастриал интернешнл электроникс шэньчжэнь гуанчжоу нинбо чжэцзян шанхай"""
# What systems of transliteration disagree about.
_SPELT = {"shch": "sh", "sch": "sh", "ch": "ch", "kh": "h", "ph": "f", "ck": "k", "ts": "s", "tz": "s", "c": "k"}
_SPELT |= {"ce": "se", "ci": "si", "x": "ks", "q": "k", "w": "v", "yo": "e", "ye": "e", "y": "i", "j": "i"}
_SPELT |= {"dzh": "i"}
_SPELLING = re.compile("|".join(_SPELT))
# English and Chinese go into Cyrillic by ear, which keeps little but the consonants' classes.
_CLASSES = str.maketrans("cgjkqxzdb", "ssssssstp", "aeiouyhvw")
_DOUBLED = re.compile(r"([a-z])\1+")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_LATIN = re.compile("[a-z]", re.IGNORECASE)


class _Name(NamedTuple):
    words: tuple[str, ...]
    own: tuple[str, ...]  # those that tell it from other firms
    own_sound: str
    sound: str


@lru_cache(1 << 14)
def maker_likeness(ours: str, theirs: str) -> Likeness:
    if ours == theirs or fold_name(ours) == fold_name(theirs) != "":
        return Likeness.SAME
    scripts = "".join(_script(name) for name in (ours, theirs))
    pairs = ((one, other) for one in _names(ours) for other in _names(theirs))
    best = max((_likeness(*pair, scripts) for pair in pairs), default=Likeness.NONE)
    if best is Likeness.SAME:
        return best
    shorter, longer = sorted((Passage(ours), Passage(theirs)), key=lambda each: len(each.squeezed))
    if shorter.squeezed == longer.squeezed:  # look-alike letters, which spell another sound
        return Likeness.SAME
    if not best and len(shorter.squeezed) > 15 and longer.squeezed.startswith(shorter.squeezed):  # cut to fit a field
        return Likeness.SIMILAR
    return best or min(longer.find(shorter)[0], Likeness.SIMILAR)


def brand_likeness(ours: str, theirs: str) -> Likeness:
    """For those that are not spelt alike."""
    one, other = _whole(ours), _whole(theirs)
    if one and one == other:  # in one alphabet, `Sonny` is not `Sony`
        spelt_alike = _script(ours) != _script(theirs) or fold_name(ours).split() == fold_name(theirs).split()
        return Likeness.SAME if spelt_alike else Likeness.SIMILAR
    by_ear = _script(ours) != _script(theirs) and _sound(fold_name(ours)) == _sound(fold_name(theirs))
    return Likeness.SIMILAR if by_ear else Likeness.NONE


def telling_word(name: str) -> str:
    """The one by which the maker's other documents are looked for."""
    words = re.findall(r"[^\W_]+", name.lower().replace("ё", "е"))
    own = {word for each in _names(name) for word in each.own}
    return max((word for word in words if _whole(word) in own), key=len, default="")


def _likeness(one: _Name, other: _Name, scripts: str) -> Likeness:
    if "".join(one.words) == "".join(other.words):
        return Likeness.SAME
    short, long = sorted((one, other), key=lambda name: len(name.words))
    by_ear = scripts in ("LC", "CL") or "B" in scripts
    if by_ear and one.sound == other.sound and len(one.sound) > 5 and min(len(one.own_sound), len(other.own_sound)) > 2:
        return Likeness.SAME
    if _contains(long.own, short.own, long.words):
        # «Звезда» and «Красная звезда» are two firms, as are «Агро» and «Агро-С», or Apple and Green Apple.
        # A seller drops common words from the registry's full name. One that adds any, as in «ТД Агро», names another.
        dropped = {*long.words} - {*short.words}
        shortened = {*short.words} <= {*long.words} and dropped <= _set_of(_FORMS, _COMMON if short is one else "")
        initials = len(short.words) == len(long.words) and all(
            a == b or (min(len(a), len(b)) == 1 and a[0] == b[0]) for a, b in zip(one.words, other.words, strict=True)
        )
        return Likeness.SAME if shortened or initials else Likeness.SIMILAR
    if _contains(short.own, long.own, short.words):
        return Likeness.SIMILAR
    if by_ear and one.own_sound == other.own_sound:
        return Likeness.SIMILAR
    first, second = "".join(one.own), "".join(other.own)
    if [*filter(str.isdigit, first)] != [*filter(str.isdigit, second)]:
        return Likeness.NONE
    close = (
        _are_close(first, second, 4, 0.7)
        or _are_close("".join(one.words), "".join(other.words), 4, 0.85)
        or (by_ear and _are_close(one.sound, other.sound, 7, 0.75))
    )
    return Likeness.SIMILAR if close else Likeness.NONE


def _contains(words: tuple[str, ...], wanted: tuple[str, ...], all_words: tuple[str, ...]) -> bool:
    """`БМЗ` stands for three words."""
    lacking = [word for word in wanted if word not in words]
    initials = "".join(word[0] for word in all_words) if lacking else ""
    return bool(wanted) and all(len(word) > 1 and word.isalpha() and word in initials for word in lacking)


def _are_close(one: str, other: str, least: int, share: float) -> bool:
    """As after a slip of the hand: they have the same letters, or share most of their pairs of letters."""
    if min(len(one), len(other)) < least:
        return False
    ours, theirs = {*pairwise(f" {one} ")}, {*pairwise(f" {other} ")}
    return 2 * len(ours & theirs) >= share * (len(ours) + len(theirs)) or sorted(one) == sorted(other)


@lru_cache(1 << 14)
def _names(name: str) -> list[_Name]:
    found, common = [], _set_of(_FORMS, _COMMON)
    for spelling in spellings(name):
        words = spelling.split()
        own = [word for word in words if (len(word) > 1 or word.isdigit()) and _plain(word) not in common]
        sounds = _sound("".join(own or words)), _sound(spelling)
        found.append(_Name(tuple(map(_plain, words)), tuple(map(_plain, own)), *sounds))
    return found


@lru_cache(1 << 14)
def _script(name: str) -> str:
    """Latin, Cyrillic, or both."""
    return "L" if not _CYRILLIC.search(name) else "B" if _LATIN.search(name) else "C"


@lru_cache(1 << 14)
def _whole(name: str) -> str:
    return "".join(map(_plain, fold_name(name).split()))


@lru_cache(1 << 14)
def _plain(word: str) -> str:
    return _DOUBLED.sub(r"\1", _SPELLING.sub(lambda found: _SPELT[found[0]], word))


def _sound(text: str) -> str:
    for spelt, heard in ((" ", ""), ("ght", "t"), ("ph", "f"), ("dzh", "j"), ("ts", "s"), ("ng", "n")):
        text = text.replace(spelt, heard)
    return _DOUBLED.sub(r"\1", text.translate(_CLASSES))


@cache
def _set_of(*lists: str) -> set[str]:
    return {_whole(word) for words in lists for word in words.split()}
