"""SQL conditions for a company's name or id. The market tables know its spellings; newer records are looked at too."""

import re

from certpipe.clean.alphabets import TO_CYRILLIC
from certpipe.clean.names import fold_name, spellings
from certpipe.market.lookup import companies_with
from certpipe.model.claim import PARTIES
from certpipe.query.words import Condition
from certpipe.store.engine.database import Database

_KEY = "source, kind, source_id"
_NEW_NAMES = """
    SELECT DISTINCT arrayJoin([applicant_name, manufacturer_name]) FROM record_versions
    WHERE written > (SELECT max(written) FROM market_state)"""
MOST_NAMES = 1000  # more than this are in most granules, so an index would only cost time
_ANYWHERE = 5  # letters. A shorter word has to begin one of the name's: «Ост» is not in «Восток»
# Registries hold a firm's full name, and invoices its short one, in which these are their initials.
_SHORTENED = """торговый дом, торговая компания, группа компаний, производственная компания, производственное
    объединение, производственное предприятие, производственно-коммерческая фирма, торгово-производственная компания,
    торгово-производственное предприятие, научно-производственное предприятие, научно-производственное объединение,
    научно-производственная компания, научно-производственная фирма, научно-производственный центр,
    научно-технический центр, научно-исследовательский институт"""


def with_identifier(database: Database, identifier: str, name: str) -> Condition:
    """The documents that show the id, and all others of the company that has it. Its parameters begin with `name`."""
    if not (ids := companies_with(database, identifier)) and (ids := companies_with(database, f"0{identifier}")):
        identifier = f"0{identifier}"  # a spreadsheet drops the zero
    field = {13: "ogrn", 15: "ogrn"}.get(len(identifier), "tax_id")
    fields = (field, "okpo") if len(identifier) == 8 else (field,)
    shown = [f"{party}_{each} = {{{name}:String}}" for party in PARTIES for each in fields]
    theirs = " OR ".join(f"{column} IN {{{name}_ids:Array(String)}}" for column in ("company_id", "maker_id"))
    built = [f"FROM market_documents WHERE {theirs}"] if ids else []
    return Condition(_narrowed(shown, *built), {name: identifier, f"{name}_ids": ids})


def named(database: Database, text: str) -> tuple[Condition, str]:
    """The applicant's or the maker's name has every word. Also the condition that it is that name exactly."""
    typed, twin = spellings(text), text.lower().translate(TO_CYRILLIC)
    typed += spellings(twin) if not re.search("[a-z]", twin) else []  # «1С» is typed with either C
    # Python and ClickHouse read these patterns alike. A folded name has only letters, digits and spaces.
    whole = "|".join(f"(^|/ ){' ?'.join(each.replace(' ', ''))}($| /)" for each in typed) or "^!"
    words = _word_patterns(typed[0], text) if typed else ["^!"]
    new = {name: " / ".join(spellings(name)) for (name,) in database.rows(_NEW_NAMES)}
    exact = [name for name, folded in new.items() if re.search(whole, folded)]
    near = [name for name, folded in new.items() if all(re.search(word, folded) for word in words)]
    patterns = {"whole": whole} | {f"word{n}": word for n, word in enumerate(words)}
    has_words = " AND ".join(f"match(folded, {{word{n}:String}})" for n in range(len(words)))
    is_whole = "match(folded, {whole:String})"
    fitting = f"FROM market_parties WHERE role = 'company' AND ({is_whole} OR {has_words})"
    sql = f"SELECT DISTINCT name, {is_whole} AS exact {fitting} ORDER BY exact DESC LIMIT {MOST_NAMES}"
    built = database.rows(sql, **patterns)
    exact += [name for name, is_exact in built if is_exact]
    parameters = patterns | {"exact": exact, "near": exact + near + [name for name, _ in built]}
    if len(built) < MOST_NAMES:
        condition = _narrowed(_has_name("{near:Array(String)}"))
    else:
        condition = " OR ".join(
            _has_name("(SELECT arrayJoin({near:Array(String)}) UNION ALL SELECT name " + fitting + ")")
        )
    return Condition(f"({condition})", parameters), f"({' OR '.join(_has_name('{exact:Array(String)}'))})"


def _word_patterns(folded: str, text: str) -> list[str]:
    """«ТД» and «торговый дом» find each other. Other capitals, such as «ИК», find any words with those initials."""
    spelt_out = {
        fold_name(capitals): " ".join(rf"{fold_name(letter)}\w+" for letter in capitals)
        for capitals in re.findall(r"\b[А-Я]{2,6}\b", text)
    }
    phrases = {
        fold_name("".join(word[0] for word in re.findall(r"\w+", each))): fold_name(each)
        for each in _SHORTENED.split(",")
    }
    initials = {phrase: short for short, phrase in phrases.items()}
    patterns = []
    for word in re.findall(rf"(?:{'|'.join(initials)})\b|\w+", folded):
        own = r"\b" * (len(word) < _ANYWHERE) + word
        other = phrases.get(word) or initials.get(word) or spelt_out.get(word)
        patterns.append(rf"{own}|\b{other}\b" if other else own)
    return patterns


def _has_name(names: str) -> list[str]:
    return [f"{party}_name IN {names}" for party in PARTIES]


def _narrowed(either: list[str], *more: str) -> str:
    """One of the conditions holds, or the record is among the rows of `more`.

    Reading the versions together costs ten times as much, so that is done only for those that may fit.
    """
    found = [*(f"FROM record_versions WHERE {each}" for each in either), *more]
    fits = [*either, *(f"({_KEY}) IN (SELECT {_KEY} {rows})" for rows in more)]
    return (
        f"source_id IN ({' UNION ALL '.join(f'SELECT source_id {rows}' for rows in found)}) AND ({' OR '.join(fits)})"
    )
