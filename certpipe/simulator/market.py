"""Months of a market with real habits, in any registry that names its bodies, and the truth behind its spellings.

Firms and bodies are very uneven in size. Ids go missing, names are spelt in many ways, and namesakes abound. Some
clients move to the third body, which grows; some use two bodies at once; two never come back; and the second
body is blocked.
"""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from certpipe.simulator.belgiss import Belgiss
from certpipe.simulator.companies import LABS, company
from certpipe.simulator.documents import Company, Document, Lab
from certpipe.simulator.fsa import Fsa
from certpipe.simulator.kazakh import body_codes
from certpipe.simulator.maker import Maker, itemise
from certpipe.simulator.synergy import Synergy
from certpipe.simulator.truth import Kind

_BODIES = {
    "RU": [f"RA.RU.11{code}" for code in ("НВ26", "АЖ40", "НА46", "АБ53", "ПБ98", "МЕ77", "АЯ12", "НЕ23")],
    "BY": [f"{index:03}.01" for index in range(2, 10)],
    "KZ": body_codes(8),
}
_FORMS = {
    "RU": ('ОБЩЕСТВО С ОГРАНИЧЕННОЙ ОТВЕТСТВЕННОСТЬЮ "{}"', "ООО «{}»", "{}, ООО", 'OOO "{}"'),
    "BY": ("ООО «{}»", 'Таварыства з абмежаванай адказнасцю "{}"', "{} ООО"),
    "KZ": ('ТОО "{}"', "Товарищество с ограниченной ответственностью «{}»", "«{}» ЖШС"),
    "": ("{} Co., Ltd", '"{} CO.,LTD."', "{} Company Limited", "«{} Co. Ltd»"),
}
_TERMS = (364, 364, 545, 1095, 1825)
_SEASONS = (0.7, 0.9, 1.05, 1.05, 0.9, 1, 1, 0.95, 1.05, 1.1, 1.1, 1.2)
_FIRST_FIRM = 1000  # the registries' own documents name those before it


class Move(NamedTuple):
    month: date
    firm: Company
    kind: Kind
    from_body: str
    to_body: str


class Issued(NamedTuple):
    """Who really stands behind a document, however it writes them."""

    applicant: Company
    manufacturer: Company
    body: str
    labs: tuple[Lab, ...]


@dataclass(eq=False)
class _Client:
    firm: Company
    kind: Kind
    lines: list[Document]  # what it has certified, again and again
    body: str
    second_body: str = ""
    moves_in: int = -1  # the month's place
    last: tuple[str, str, int] | None = None  # its last document's id, body and month


class Market:
    def __init__(
        self,
        registry: Fsa | Belgiss | Synergy,
        *,
        months: int = 24,
        monthly: int = 60,
        seed: int = 0,
        lively: bool = False,
    ):
        """Fills the registry up to yesterday, with about `monthly` documents a month.

        A `lively` market is for show: it has only certificates, it grows, and it has seasons.
        """
        self._lively = lively
        self.registry, self.country = registry, registry.source.upper()
        self.bodies = _BODIES[self.country]
        self.blocked, self.gaining = self.bodies[1:3]
        self.issued: dict[str, Issued] = {}  # by id in the registry
        self.moves: list[Move] = []
        self._rng = Random(f"market:{self.country}:{seed}")
        self._maker = Maker(self._rng)
        last = registry.today() - timedelta(1)
        counts = range(last.year * 12 + last.month - months, last.year * 12 + last.month)
        self.months = [date(count // 12, count % 12 + 1, 1) for count in counts]
        self.blocked_in = self.months[months * 5 // 6]
        clients = [self._client(place) for place in range(max(30, months * monthly // 8))]
        weights = [1 / place**0.8 for place in range(2, len(clients) + 2)]
        for place, month in enumerate(self.months):
            length = ((month + timedelta(31)).replace(day=1) - month).days
            size = round(monthly * (0.7 + 0.6 * place / months) * _SEASONS[month.month - 1]) if lively else monthly
            days = [month + timedelta(self._rng.randrange(length)) for _ in range(size)]
            for day in sorted(day for day in days if day <= last):
                self._order(self._rng.choices(clients, weights)[0], day, place)
            if month == self.blocked_in:
                self._block()
        for place, body in enumerate((self.bodies[0], self.gaining) if months > 11 else ()):
            self._lapse(self._client(60 * (len(clients) + place)), body, last - timedelta(320))

    def _lapse(self, client: _Client, body: str, day: date) -> None:
        """It comes once, for a serial document of a year."""
        for line in client.lines:
            line.output = "serial"
        self.registry.amend(self._issue(client, body, day), valid_until=day + timedelta(364))

    def _client(self, place: int) -> _Client:
        rng, firm = self._rng, company(self.country, _FIRST_FIRM + place)
        if place % 10 == 9 and not firm.sole_trader:  # a namesake of a larger firm
            firm = replace(firm, name=company(self.country, _FIRST_FIRM + place - 9).name)
        elif place % 10 in (2, 6) and not firm.sole_trader:
            firm = replace(firm, tax_id="", registration_id="")
        # Russia's declarations have no body.
        kind: Kind = "declaration" if self.country != "RU" and place % 3 and not self._lively else "certificate"
        lines = [self._maker.document(kind, self.country, self.months[0], line_breaks=False) for _ in range(2)]
        for line in lines:
            line.manufacturer = firm if line.manufacturer.country == self.country else line.manufacturer
        client = _Client(firm, kind, lines, rng.choices(self.bodies, [1 / n for n in range(1, 9)])[0])
        if place % 12 == 4:
            client.body, client.second_body = self.bodies[0], self.bodies[3]
        elif place % 4 == 1:
            client.moves_in = rng.randrange(len(self.months))
        return client

    def _order(self, client: _Client, day: date, place: int) -> None:
        """A client that changes its body does so with its first order in a month."""
        before = client.last
        if not (before and before[2] == place):
            if 0 <= client.moves_in <= place:
                client.body = self.gaining
            elif client.body == self.blocked and self.months[place] >= self.blocked_in:
                client.body = self._rng.choice((self.gaining, self.gaining, self.bodies[0]))
        if before and before[1] != client.body:
            self.moves.append(Move(self.months[place], client.firm, client.kind, before[1], client.body))
        client.last = (self._issue(client, client.body, day), client.body, place)
        if client.second_body:
            self._issue(client, client.second_body, day)
        elif before and isinstance(self.registry, Fsa) and self._rng.random() < 0.03:
            self._issue(client, self.bodies[-1], day, replaces=self.registry.snapshot()[before[0]].number)

    def _issue(self, client: _Client, body: str, day: date, replaces: str = "") -> str:
        rng, registry = self._rng, self.registry
        line = replace(rng.choice(client.lines))
        labs = tuple(rng.choices(LABS, [1 / n for n in range(1, len(LABS) + 1)])) if rng.random() < 0.7 else ()
        fields: dict[str, object] = {"replaces": replaces, "labs": labs, "output": line.output}
        if isinstance(registry, Fsa):
            (source_id,) = registry.add_day(client.kind, day, 1)
            # Half of the bodies were accredited anew half-way.
            earlier = self.bodies.index(body) % 2 == 0 and day < self.months[len(self.months) // 2]
            number = f"ЕАЭС RU С-{line.manufacturer.country}.{body[-4:]}.В.{len(self.issued) + 50_000}/{day:%y}"
            fields |= {"number": number, "real_number": number}
            fields["body"] = body.replace("RA.RU.", "РОСС RU.0001.") if earlier else body
        else:
            (source_id,), line = registry.add(body, client.kind, 1, day=day), itemise(line)
        applicant = self._as_written(client.firm, first=not client.last)
        own_make = line.manufacturer is client.firm
        registry.amend(
            source_id,
            applicant=applicant,
            manufacturer=applicant if own_make else self._as_written(line.manufacturer, first=True),
            product=line.product,
            items=line.items,
            regulations=line.regulations,
            valid_until=day + timedelta(rng.choice(_TERMS)),
            **fields,
        )
        self.issued[source_id] = Issued(client.firm, line.manufacturer, body, labs)
        return source_id

    def _as_written(self, firm: Company, *, first: bool) -> Company:
        rng = self._rng
        if not firm.sole_trader:
            quoted = re.search('"(.+)"', firm.name)
            bare = quoted[1] if quoted else " ".join(firm.name.split()[:2])
            bare = rng.choice((bare, bare, bare.upper(), bare.replace("-", " – "), bare.replace("Ё", "Е")))
            firm = replace(firm, name=rng.choice(_FORMS.get(firm.country, _FORMS[""])).format(bare))
        if first or not firm.registration_id:
            return firm
        mistyped = firm.tax_id[:-1] + str((int(firm.tax_id[-1]) + 1) % 10)
        tax_id = self._maker.pick({firm.tax_id: 50, "": 44, mistyped: 3, "1111111111": 3})
        lacks_ogrn = tax_id == firm.tax_id and rng.random() < 0.4
        return replace(firm, tax_id=tax_id, registration_id="" if lacks_ogrn else firm.registration_id)

    def _block(self) -> None:
        for source_id, issued in self.issued.items():
            if issued.body == self.blocked:
                self.registry.set_status(source_id, "suspended")
        if isinstance(self.registry, Fsa):
            self.registry.accredited.set(self.blocked, "suspended")
