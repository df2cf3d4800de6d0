"""Which figures stand on the market's page, and on that of a body, a lab and a company."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from certpipe.language import joined, tr, trn
from certpipe.market import lookup
from certpipe.model.dates import add_months
from certpipe.model.document import MEMBERS
from certpipe.model.errors import UsageError
from certpipe.query.market import names
from certpipe.query.market.clients import Clients
from certpipe.query.market.coverage import Coverage, Register
from certpipe.query.market.selection import STATES, Selection
from certpipe.query.market.shares import BODY, DOCUMENTS, POINTS, SHARE, Place, Shares
from certpipe.query.market.table import Cell, Column, Figure, Headline, Name, Table
from certpipe.store.engine.database import Database
from certpipe.store.facts import accredited

SHOWN = 8
_CHARTED = 24  # months
_TAX_IDS = {"BY": tr("UNP"), "KZ": tr("BIN")}


@dataclass(frozen=True)
class Page:
    """Nothing is read until it is asked for, so that a download reads only its own table."""

    name: Name
    selection: Selection
    headlines: Callable[[], list[Headline]]
    tables: Mapping[str, Callable[[int], Table]]  # each takes the most rows that are wanted
    facts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    status: str = ""
    apart: Sequence[str] = ()  # the tables that are shown only when they are asked for


class Market:
    def __init__(self, database: Database, language: str, today: date) -> None:
        self.database, self.coverage = database, Coverage(database, language, today.replace(day=1))
        self.shares = Shares(self.coverage)
        self.clients = Clients(self.shares)

    def filtered(self, asked: Selection) -> Selection:
        """With a period, and with only what a page filters by."""
        first, last = asked.first, asked.last
        if first or last:
            first = first or min(self.coverage.months[0], last or date.max)
            last = last or max(self.coverage.this_month, first)
        else:
            first, last = self.coverage.last_quarter()
        kept = {name: getattr(asked, name) for name in ("kind", "country", "production", "hs")}
        return Selection(first=first, last=last, **kept)

    def current(self, at: Selection) -> Selection:
        """A saved address may have the id of a company that has since been merged, or an earlier accreditation."""
        database, (country, _, code) = self.database, at.body.partition("/")
        companies = {name: getattr(at, name) for name in ("company", "applicant", "maker")}
        return at.but(
            body=at.body and f"{country}/{lookup.current_code(database, 'body', code, country)}",
            lab=at.lab and lookup.current_code(database, "lab", at.lab),
            **{name: lookup.current_company(database, each) for name, each in companies.items() if each},
        )

    def overview(self, at: Selection, register: Register | None = None, winner: str = "", loser: str = "") -> Page:
        shares, clients = self.shares, self.clients
        leads = partial(clients.leads, at, tr("Whom to call this month"))

        def within() -> Selection:
            found = shares.registers(at)
            country, kind = register if register in found else found[0] if found else (at.country, at.kind)
            return at.but(country=country, kind=kind)

        def bodies(title: str, by_change: bool, limit: int) -> Table:
            one = within()
            where = self.coverage.name(one.country, [one.kind]) if one.country and one.kind else ""
            return shares.ranking("body", one, joined([title, where], ": "), limit, by_change)

        def headlines() -> list[Headline]:
            one, found = within(), [self._size(at)]
            if best := self._best(one):
                title = tr("Gained most: {register}", register=self.coverage.name(one.country, [one.kind]))
                share = joined([tr("Its share is {share:.1%}.", share=best.share.value), shares.compared(at)])
                name = shares.names("body", [best.value], at)[best.value]
                found += [Headline(title, name, best.change, share), self._took(at.but(kind=one.kind), best.value)]
            return [*found, _to_call(leads(SHOWN), at.address("", table="leads"))]

        tables: dict[str, Callable[[int], Table]] = {
            "size": lambda _: shares.trend(self.charted(at), tr("Documents by month")),
            "countries": partial(shares.ranking, "country", at, tr("Issuing countries")),
            "gainers": lambda _: self._gainers(at),
            "bodies": partial(bodies, tr("Bodies' shares"), False),
            "all_bodies": lambda limit: self._all_bodies(at, within(), limit),
            "changes": partial(bodies, tr("Gaining and losing"), True),
            "flows": partial(clients.flows, at, tr("Who took whose clients")),
            "moves": lambda limit: clients.moves(at, self._between(winner, loser), limit, winner, loser),
            "leads": leads,
            "labs": partial(shares.ranking, "lab", at, tr("Laboratories")),
            "origins": partial(shares.ranking, "made_in", at, tr("Countries of manufacture")),
            "production": partial(shares.ranking, "production", at, tr("Serial, batch and single")),
            **self._goods(at),
        }
        return Page(Name(tr("Market")), at, headlines, tables, apart=("moves", "all_bodies"))

    def body(self, country: str, code: str, asked: Selection) -> Page | None:
        """Any of its accreditation numbers will do."""
        if (key := f"{country}/{code}") not in self.coverage.bodies:
            key = f"{country}/{lookup.current_code(self.database, 'body', code, country)}"
        at, shares, clients = asked.but(country=""), self.shares, self.clients
        if not (name := shares.names("body", [key], at).get(key)):
            return None
        own, ever = at.but(body=key), at.but(body=key, first=None, last=None)
        leads = partial(clients.leads, own, tr("Whom to call this month"))
        blocked = tr("Who would be hit if it were blocked")
        tables: dict[str, Callable[[int], Table]] = {
            "size": lambda _: shares.trend(self.charted(own), tr("Documents by month"), "kind"),
            "share": lambda _: self._standing("body", key, at.but(country=country)),
            "won": lambda limit: clients.moves(at, tr("Clients won"), limit, to=key),
            "lost": lambda limit: clients.moves(at, tr("Clients lost"), limit, left=key),
            "leads": leads,
            "clients": lambda limit: clients.holders(
                "applicant", ever.but(state="valid"), blocked, limit, tr("The holders of its valid documents, today.")
            ),
            "labs": partial(shares.ranking, "lab", own, tr("Laboratories")),
            "suspensions": lambda limit: clients.documents(
                ever.but(state="suspended"), tr("Suspensions in 12 months"), limit, "suspended_on", tr("Suspended on")
            ),
            **self._goods(own),
        }

        def headlines() -> list[Headline]:
            states = {
                "valid": tr("Valid today"),
                "suspended": tr("Suspended in 12 months"),
                "terminated": tr("Terminated in 12 months"),
                "void": tr("Not valid in Russia"),
            }
            *counted, void = self._in_states(ever, states)
            # Statuses in Russia have no public source, so a zero would only say that we have heard of none.
            known = [void] if isinstance(void.value, Figure) and void.value.value else []
            return [self._size(own), *counted, *known, _to_call(leads(SHOWN), "#leads")]

        status = self.database.value(
            "SELECT body_status FROM body_standing WHERE country = {country:String} AND body_key = {key:String}",
            country=country,
            key=accredited.key_of(name.code),
        )
        facts: dict[str, list[str]] = {tr("Country"): [self.coverage.name(country)], tr("Accreditation"): [name.code]}
        return Page(name, own, headlines, tables, facts, status or "")

    def body_named(self, typed: str, at: Selection) -> Page:
        """By its code as people type it. Where two countries have that code, by the country, a slash and the code."""
        country, _, code = typed.strip().partition("/")
        asked = [(each, typed.strip()) for each in MEMBERS] + [(country, code)] * (country in MEMBERS)
        found = {country: page for country, code in asked if (page := self.body(country, code, at))}
        if not found:
            raise UsageError(
                tr(
                    "Our copy has no document of a body '{code}'. The market's tables give each body's code.",
                    code=typed[:60],
                )
            )
        if len(found) > 1:
            raise UsageError(
                tr(
                    "Several countries have that body. Give one of: {codes}.",
                    codes=", ".join(each.selection.body for each in found.values()),
                )
            )
        return found.popitem()[1]

    def lab(self, code: str, at: Selection) -> Page | None:
        if not (name := self.shares.names("lab", [code], at).get(code)):
            current = lookup.current_code(self.database, "lab", code)
            return self.lab(current, at) if current != code else None
        own, shares = at.but(lab=code), self.shares
        tables: dict[str, Callable[[int], Table]] = {
            "size": lambda _: shares.trend(self.charted(own), tr("Documents by month")),
            "share": lambda _: self._standing("lab", code, at),
            "bodies": partial(shares.ranking, "body", own, tr("The bodies that it tests for")),
            "clients": partial(self.clients.holders, "applicant", own, tr("Applicants")),
            **self._goods(own),
        }
        valid = partial(self._in_states, own.but(first=None, last=None), {"valid": tr("Valid today")})
        return Page(name, own, lambda: [self._size(own), *valid()], tables, {tr("Accreditation"): [name.code]})

    def company(self, company_id: str) -> Page | None:
        """All that it has ever held, as the applicant or as the maker."""
        if not (found := self.database.dicts("SELECT * FROM companies WHERE company_id = {id:String}", id=company_id)):
            current = lookup.current_company(self.database, company_id)
            return self.company(current) if current != company_id else None
        own, shares, clients, company = Selection(company=company_id), self.shares, self.clients, found[0]

        def size(_: int) -> Table:
            held = [month for month in shares.months(own) if month in self.coverage.months] or self.coverage.months
            last = self.coverage.this_month if add_months(held[-1], _CHARTED) > self.coverage.this_month else held[-1]
            first = max(min(held[0], add_months(last, -11)), add_months(last, -59))
            table = shares.trend(own.but(first=first, last=last), tr("Documents by month"), among=own)
            charted = sum(int(row[-1].value) for row in table.rows if isinstance(row[-1], Figure))
            if not (count := company["document_count"] - charted):
                return table
            note = tr("Documents of other months, or with no date: {count}.", count=count)
            return replace(table, notes=[*table.notes, note]) if charted else replace(table, empty=note)

        tables: dict[str, Callable[[int], Table]] = {
            "size": size,
            "expiring": lambda limit: clients.documents(
                own.but(state="expiring"), tr("Ending within 90 days"), limit, "valid_until", tr("Valid until")
            ),
            "bodies": partial(shares.ranking, "body", own, tr("Its bodies")),
            "moves": partial(clients.moves, own, tr("Changes of body")),
            "makers": partial(clients.holders, "maker", Selection(applicant=company_id), tr("Its manufacturers")),
            "applicants": partial(
                clients.holders, "applicant", Selection(maker=company_id), tr("Applicants for its goods")
            ),
            **self._goods(own),
        }
        states = {"": tr("Documents"), "valid": tr("Valid today"), "expiring": tr("Ending within 90 days")}
        facts: dict[str, list[str]] = {
            tr("Country"): [self.coverage.name(company["country"]) if company["country"] else ""],
            _TAX_IDS.get(company["country"], tr("Tax id")): [company["tax_id"]],
            tr("OGRN"): [company["ogrn"]],
            tr("Spellings"): company["names"] if company["names"][1:] else [],
        }
        if "-n" in company_id and not (company["tax_id"] or company["ogrn"]):
            facts[tr("Known by")] = [
                tr("its name and place alone, so these documents may be those of several namesakes")
            ]
        name = names.company(company_id, company["name"], company["tax_id"] or company["ogrn"])

        def headlines() -> list[Headline]:
            counts = company["document_count"], company["valid_count"], tables["expiring"](SHOWN).total
            return self._counted(own, states, counts)

        return Page(name, own, headlines, tables, facts)

    def _goods(self, at: Selection) -> dict[str, Callable[[int], Table]]:
        return {
            "chapters": partial(self.shares.ranking, "chapter", at, tr("Goods, by HS chapter")),
            "regulations": partial(self.shares.ranking, "regulation", at, tr("Technical regulations")),
        }

    def charted(self, at: Selection, after: int = 3) -> Selection:
        """The period among the months before it, and a few `after` it."""
        assert at.first and at.last
        last = max(min(self.coverage.this_month, add_months(at.last, after)), at.last)
        return at.but(first=min(at.first, max(add_months(last, -_CHARTED), self.coverage.months[0])), last=last)

    def _size(self, at: Selection) -> Headline:
        assert at.first and at.last
        size, growth = self.shares.size(at), self.shares.growth(at)
        note = self.shares.compared(at) if growth else "" if size.sure else tr("Our copy of this period is not whole.")
        return Headline(tr("Documents: {period}", period=self.coverage.period(at.first, at.last)), size, growth, note)

    def _in_states(self, at: Selection, titles: Mapping[str, str]) -> list[Headline]:
        parts = [at.but(state=state) for state in titles]
        held = [f"countIf({STATES[state][1]})" for state in titles]
        (row,) = self.database.rows(f"SELECT {', '.join(held)} {(at if parts[1:] else parts[0]).rows}", **at.given())
        return self._counted(at, titles, row)

    def _counted(self, at: Selection, titles: Mapping[str, str], counts: Sequence[int]) -> list[Headline]:
        return [
            Headline(title, Figure(count, at.but(state=state).address(), sure=self.coverage.is_whole(at)))
            for (state, title), count in zip(titles.items(), counts, strict=True)
        ]

    def _best(self, register: Selection) -> Place | None:
        gaining = [each for each in self.shares.places("body", register) if each.change and each.change.value > 1e-9]
        return max(gaining, key=lambda each: each.change or (), default=None)

    def _all_bodies(self, at: Selection, first: Selection, limit: int) -> Table:
        """One register after another."""
        rows: list[list[Cell]] = []
        for country, kind in sorted(self.shares.registers(at), key=lambda each: each != (first.country, first.kind)):
            table = self.shares.ranking("body", at.but(country=country, kind=kind), "", limit)
            rows += [[*[*row, None][:4], self.coverage.name(country, [kind])] for row in table.rows]
        notes, doubts = self.shares.by_register("body", at, self.shares.registers(at))
        return Table(
            tr("Bodies' shares"),
            [BODY, DOCUMENTS, SHARE, POINTS, Column(tr("Register"))],
            rows[:limit],
            notes,
            doubts,
            total=len(rows),
        )

    def _gainers(self, at: Selection) -> Table:
        registers = {each: at.but(country=each[0], kind=each[1]) for each in self.shares.registers(at)}
        best = {register: place for register, one in registers.items() if (place := self._best(one))}
        named = self.shares.names("body", [place.value for place in best.values()], at)
        rows: list[list[Cell]] = [
            [self.coverage.name(country, [kind]), named[place.value], *place.cells("body", registers[country, kind])]
            for (country, kind), place in best.items()
        ]
        return Table(
            tr("Who gained most in each register"),
            [Column(tr("Register")), BODY, DOCUMENTS, SHARE, POINTS],
            rows,
            *self.shares.by_register("body", at, best),
            tr("No body is seen to have gained."),
        )

    def _took(self, at: Selection, body: str) -> Headline:
        flows = self.clients.flows(at, "", 1000, to=body)
        moved = [
            (lost.text, int(n.value)) for _, lost, n in flows.rows if isinstance(lost, Name) and isinstance(n, Figure)
        ]
        count = Figure(sum(n for _, n in moved), at.address("", table="moves", winner=body), sure=not flows.doubts)
        rest = [trn("{count} more body", "{count} more bodies", len(moved) - 2)] if moved[2:] else []
        rivals = joined([*(tr("{name} ({count})", name=name, count=n) for name, n in moved[:2]), *rest], ", ")
        return Headline(tr("Clients that it took"), count, None, tr("From: {rivals}", rivals=rivals) if moved else "")

    def _between(self, winner: str, loser: str) -> str:
        named = self.shares.names("body", [winner, loser], Selection())
        parts = [
            tr("from {body}", body=named[loser].text) if loser else "",
            tr("to {body}", body=named[winner].text) if winner else "",
        ]
        return joined([tr("Clients that moved"), *parts], " · ")

    def _standing(self, facet: str, value: str, at: Selection) -> Table:
        rows: dict[Register, list[Cell]] = {}
        for country, kind in self.coverage.registers(at):
            places = self.shares.places(facet, one := at.but(country=country, kind=kind))
            for place in (each for each in places if each.value == value):
                rank = 1 + sum(each.documents.value > place.documents.value for each in places)
                name = self.coverage.name(country, [kind])
                rows[country, kind] = [name, Figure(rank, sure=place.share.sure), *place.cells(facet, one)]
        return Table(
            tr("Its share"),
            [Column(tr("Register")), Column(tr("Place")), DOCUMENTS, SHARE, POINTS],
            list(rows.values()),
            *self.shares.by_register(facet, at, rows),
        )


def _to_call(leads: Table, address: str) -> Headline:
    note = tr("Their documents end within 90 days, and we see no renewal.")
    return Headline(tr("Companies to call"), Figure(leads.total, address, sure=not leads.doubts), None, note)
