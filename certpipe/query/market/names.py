"""What to call each body, lab, company, country, chapter and regulation, and where its page is."""

import re
from collections import defaultdict
from collections.abc import Collection

from certpipe.language import term, tr
from certpipe.language.formats import country_name
from certpipe.market.titles import chapter_title, regulation_title
from certpipe.query.market.coverage import Coverage
from certpipe.query.market.selection import Selection
from certpipe.query.market.table import Name
from certpipe.store.engine.database import chunks

_FOLDERS = {"body": "bodies", "lab": "labs"}
_LABS = """
    SELECT lab_code, lab_name, if(match(lab_code, '^n[0-9a-f]+$'), '', lab_code) FROM market_labs
    WHERE lab_code IN {some:Array(String)}"""

# Nearly every name begins so, and a column of them would be half one phrase.
_USUAL_START = re.compile(
    r"(?i:орган по сертификации(?: продукции)?(?: и услуг)?|испытательн(?:ая лаборатория|ый центр)) "
    r"(?=[\"«]|[А-ЯЁ]{2,4} )"
)


def names(cover: Coverage, facet: str, values: Collection[str], at: Selection) -> dict[str, Name]:
    """A body's or a lab's page opens on the period that is being looked `at`."""
    found: dict[str, Name] = defaultdict(lambda: Name(tr("not stated")))
    if facet not in _FOLDERS:
        return found | {value: _plain(facet, value, cover.language) for value in values if value}
    kept = Selection(first=at.first, last=at.last, kind=at.kind, production=at.production, hs=at.hs)
    if facet == "body":
        rows = [(value, *cover.bodies[value]) for value in set(values) if value in cover.bodies]
    else:  # labs with no accreditation are too many to read them all
        rows = [row for some in chunks(set(values) - {""}) for row in cover.database.rows(_LABS, some=some)]
    for value, name, code in rows:
        found[value] = Name(_short(name) or code, kept.address(f"/{_FOLDERS[facet]}/{value}"), code)
    return found


def company(company_id: str, name: str, code: str = "") -> Name:
    if not company_id:
        return Name(tr("not stated"))
    return Name(name or code, Selection().address(f"/companies/{company_id}"), code)


def _short(name: str) -> str:
    return name[start.end() :] if (start := _USUAL_START.match(name)) else name


def _plain(facet: str, value: str, language: str) -> Name:
    if facet in ("country", "made_in"):
        return Name(country_name(value, language))
    if facet in ("kind", "production"):
        return Name(term(value))
    return Name((chapter_title if facet == "chapter" else regulation_title)(value, language) or value, code=value)
