"""What a document says of brands and models. Clerks put them in any field, or in the description."""

import re
from functools import cached_property, lru_cache

from certpipe.clean.placeholders import meant
from certpipe.query.check.fit.passage import Likeness, Passage
from certpipe.store.records.matches import Match

_BRAND = r"торгов\w+\s+(?:марк|марок|знак)\w*|товарн\w+\s+знак\w*|бренд\w*|с\s+маркировк\w+|т\.?м\b\.?"
_MODEL = r"модел[ьие]\w*|артикул\w*|арт\b\.?|мод\.|model\w*"
LABEL = re.compile(rf"(?<!\w)(?:{_BRAND}|{_MODEL}|марк[аиуо]й?\b|маркировк\w+|brand\b)", re.IGNORECASE)
NOTHING = re.compile(
    r"\W*(?:(?:без|нет|no|not|un)\W*(?:бренд\w*|торгов\w+\s+(?:мар|знак)\w+|товарн\w+\s+знак\w*|марки|маркировки|тм|имени"
    r"|модели|артикула|производителя|brand\w*|name|model|specified)?|но?у?н[еэ]йм|не\s+(?:определен|извест|указан|задан)\w*"
    r"|неизвест\w+|б/[нмб]|n/?a|#[a-zа-я/0]+[!?]|#н/д|none|nan|unknown|generic|oem|друго[йе]|проч[еи]е|0|стм"
    r"|уточня\w+|в\s+ассортименте|разные|см\.?\s+(?:на\s+)?(?:упаковк|этикетк|маркировк)\w+"
    r"|собственн\w+\s+(?:производств|(?:торгов\w+\s+)?марк)\w+)\W*",
    re.IGNORECASE,
)
# A label counts where a name or a code follows it, as it does not in «с маркировкой на упаковке».
_BRAND_NAMED = re.compile(rf"(?<!\w)(?<!без )(?i:{_BRAND})[\s:–-]*(?=[«\"“A-Za-zА-ЯЁ])(.{{2,300}})", re.DOTALL)
_MODEL_NAMED = re.compile(rf"(?<!\w)(?i:{_MODEL})\W*(?=[A-Z\d]|[А-ЯЁ]{{2}}|\S*\d)(.{{1,300}})", re.DOTALL)
_CODE_FIRST = re.compile(r"\W*(?:[A-Z]|\S{0,20}\d|[А-ЯЁ]{2,6}\W{1,2}\d)")
_SMALL_WORD = re.compile(r"(?<!\w)[а-яё]{3,}")
# «И другие модели» leaves a list open. «И другие устройства» is a part of a category's title.
_OF_NAMES = r"(?! (?!модел|модиф|марк|торгов|бренд|арт|тип|вид|сери|исполн)[а-я]{5})"
_GOES_ON = re.compile(
    r"приложени|прил\.|спецификаци|согласно\s+(?:инвойс|перечн|списк|каталог)|annex|appendix|and\s+others|etc\b"
    rf"|и\s+(?:др\b|пр\b|т\.?\s?[дп]\b|(?:(?:друг|проч)и|ины)[ех]{_OF_NAMES})"
)
_FAMILY = re.compile(
    r"…|\.\.\.|\*|[xх]{3}|\b[xх]{2}\b|где\s+\W?[xх]|сери[ийя]|ассортимент|обознач"
    r"|\d/\d+/\d|\b([^\W\d]+)-?\d+\s*(?:[–—÷]|\s-|по|до)\s*\1-?\d"  # `AB-100/200/300`, `AB-100 – AB-200`
)
_BETWEEN_ENTRIES = re.compile(r"[,;:\n«»\"“”„()]|\s[и/–—-]\s|\.\s|(?<=[^\W\d]{3})/(?=[^\W\d]{3})")
_ROUND_A_NAME = re.compile(r"^(?:[а-яё]+\s+)+(?=[A-ZА-ЯЁ\d])|(?<=[A-Za-z\d])\s+[а-яё]{2}.*")
# What goods are made for, or with, and what has makers and models of its own.
_HOSTS = (
    r"принтер|мфу|копир|авто(?:мобил|бус)|мотоцикл|трактор|(?:теле|смарт)фон|планшет|ноутбук|телевизор|пылесос"
    r"|(?:кофе)?машин|устройств|двигател|процессор|компрессор|консол|пристав"
)
_NAME = r"(?-i:[«\"“A-ZА-ЯЁ\d])"
_CODE = r"(?-i:[A-ZА-ЯЁ\d])[\w./+-]*"
# It ends with its clause or at the next label, unless a list of codes goes on.
_EXCEPTED = re.compile(
    r"(?<!\w)(?:(?:кроме|за\s+искл(?:ючением|\.)|исключая|но\s+не|except|excluding)(?![\w-])\s*"
    rf"(?:[а-яё -]+(?=,\s*{LABEL.pattern})|(?:(?:следующих\s+)?{LABEL.pattern})?\s*(?::\s*)?[^;:)\n]*"
    rf"(?:(?:;(?!\n)|\n) *{_CODE}(?=[;\n]|$))*)"
    rf"|не\s+распространяется[^;\n]*|(?=\S*\d){_CODE}\W+(?:исключен\w?|не\s+вход[ия]т)\b)",
    re.IGNORECASE,
)
# Names and codes that are not those of the document's own goods: «чехлы для Apple», «кроме AB-1», «ГОСТ 32260».
_NOT_ITS_OWN = re.compile(
    rf"(?<!\w)(?:для\s+(?:[а-яё-]+\s+){{0,2}}(?P<host>{_HOSTS})\w*\s[^,;\n]*(?:,\s*(?!{_BRAND}|{_MODEL}){_NAME}[^,;\n]*)*"
    r"(?:,\s*(?:модел|мар)\w+\s+(?P=host)[^;\n]*)?"
    rf"|(?:с|на)\s+(?:{_HOSTS})\w*(?:\s+{_NAME}[^\s,;]*)+|{_EXCEPTED.pattern}"
    r"|(?:для|к|совместим\w*\s+со?|аналог\w*)\s+(?:(?!торгов|товарн|бренд|маркировк|тм|мод|арт)[а-яё-]+\s+){0,3}"
    r"[a-z][a-z\d ,./&+-]*|на\s+(?:шасси|базе)\s+(?:автомобил\w+\s+)?\S+"
    r"|(?:ГОСТ|ТУ|СТО|ВЭД|ЕАЭС)[\sР№:]*\d[\d ,.-]*)",
    re.IGNORECASE,
)


class Listed:
    """A document's brands, or its models."""

    def __init__(self, stated: str, *, is_open: bool) -> None:
        self.text, self.is_open = stated, is_open or goes_on(stated)

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.text)

    @cached_property
    def entries(self) -> dict[str, str]:
        """By their squeezed forms."""
        pieces = (piece.strip(" .") for piece in _BETWEEN_ENTRIES.split(LABEL.sub(",", self.text)))
        names = (name for piece in pieces for name in (_ROUND_A_NAME.sub("", piece), piece))
        return {key: name for name in names if len(key := Passage(name).squeezed) > 1}


class Statements:
    """Each is worked out when it is first needed: most rows are settled by a short field."""

    def __init__(self, match: Match) -> None:
        self.match = match
        self.text = f"{match.product};\n{match.item_text};\n{match.brands};\n{match.models};\n{match.articles}"

    @cached_property
    def own_brands(self) -> str:
        return _own_field(self.match.brands)

    @cached_property
    def own_models(self) -> str:
        return _own_field(self.match.models)

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.text)

    @cached_property
    def own_words(self) -> Passage:
        """The text without what it says of other goods."""
        return Passage(";\n".join(self._own))

    def excepts(self, code: str) -> bool:
        return self._excepted.find(Passage(code))[0] is Likeness.SAME

    @cached_property
    def _excepted(self) -> Passage:
        return Passage("; ".join(_EXCEPTED.findall(self.text)))

    @cached_property
    def _own(self) -> tuple[str, str, str]:
        match = self.match
        prose = _NOT_ITS_OWN.sub(";", f"{match.product};\n{match.item_text};\n{match.articles}")
        return prose, self.own_brands, self.own_models

    def _labelled(self, label: re.Pattern[str], *hints: str) -> str:
        """The hints are far quicker to look for."""
        hinted = any(map(self.text.lower().__contains__, hints))
        return "; ".join(said for each in self._own for said in label.findall(each)).strip(";\n ") if hinted else ""

    @cached_property
    def is_open(self) -> bool:
        return goes_on(f"{self.match.product} {self.match.item_text}")

    @cached_property
    def brands(self) -> Listed:
        field = _said(self.own_brands)
        is_prose = len(_SMALL_WORD.findall(LABEL.sub("", field[:1000]))) > max(5, len(field[:1000].split()) / 2)
        stated = field if field and not is_prose else self._labelled(_BRAND_NAMED, "мар", "знак", "бренд", "тм")
        return Listed(stated, is_open=self.is_open)

    @cached_property
    def models(self) -> Listed:
        articles = _said(_own_field(self.match.articles))
        fields = filter(None, (_said(self.own_models), articles if _CODE_FIRST.match(articles) else ""))
        stated = "; ".join(fields) or self._labelled(_MODEL_NAMED, "мод", "арт", "model")
        return Listed(stated, is_open=self.is_open or goes_on(articles) or bool(_FAMILY.search(stated.lower())))

    def around(self, words: str) -> str:
        """To show why they prove nothing."""
        found = re.search(rf"(?:[^\s;]+ +){{0,3}}[^\s;]*{re.escape(words)}[^\s;]*(?: +[^\s;]+)?", self.passage.text)
        return found[0] if found else words


statements_of = lru_cache(1 << 10)(Statements)


def goes_on(text: str) -> bool:
    """Whether it refers to an annex, or ends a list with «и др.»."""
    return bool(_GOES_ON.search(text.lower()))


def _own_field(field: str) -> str:
    return _EXCEPTED.sub("", field) if " " in field else field


def _said(field: str) -> str:
    return field and "; ".join(entry for entry in field.split("; ") if meant(entry) and not NOTHING.fullmatch(entry))
