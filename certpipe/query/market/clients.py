"""Companies: who holds documents, who has changed body, and whose documents end soon."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

import polars as pl

from certpipe.language import term, tr
from certpipe.model.claim import TEXT
from certpipe.query.market.names import company
from certpipe.query.market.once import once
from certpipe.query.market.selection import Selection
from certpipe.query.market.shares import BODY, COMPANY, DOCUMENTS, Shares
from certpipe.query.market.table import Cell, Column, Figure, Name, Table
from certpipe.store.engine import frames

_BODY = "if(body_code = '', '', concat(country, '/', body_code))"
_FROM, _TO = "concat(from_country, '/', from_body)", "concat(to_country, '/', to_body)"
_FLOWS = dict.fromkeys(("kind", "won", "lost"), TEXT) | {"count": pl.Int64()}
_LEFT, _WENT = Column(tr("Came from"), tr("Former body's code")), Column(tr("Went to"), tr("New body's code"))
_MOVE = tr("A move is a client's next document from another body. A reissue is none, nor is using two bodies at once.")
_UNRENEWED = {True: tr("none seen"), False: tr("cannot be known")}
_PARTY_STATED = {
    "applicant": tr("{share:.0%} of the documents name an applicant."),
    "maker": tr("{share:.0%} of the documents name a manufacturer."),
}


@dataclass(frozen=True)
class Clients:
    shares: Shares

    def holders(self, role: str, selection: Selection, title: str, limit: int, note: str = "") -> Table:
        """The applicants or the makers of these documents."""
        key, party = ("company_id", "applicant") if role == "applicant" else ("maker_id", "manufacturer")
        rows, total = self._first(
            f"{key} AS id, count() AS held, max(registered_on), sum(held) OVER (), sum(held * (id != '')) OVER (), "
            f"{_named(party)} {selection.rows} GROUP BY id ORDER BY id = '', held DESC, id",
            limit,
            **selection.given(),
        )
        stated = rows[0][4] / rows[0][3] if rows else 0
        return Table(
            title,
            [COMPANY, DOCUMENTS, Column(tr("Newest"))],
            [
                [company(id_, name, code), Figure(n, selection.but(**{role: id_}).address()), day]
                for id_, n, day, _, _, name, code in rows
                if id_
            ],
            [note, _PARTY_STATED[role].format(share=stated) if rows else ""],
            self.shares.doubts(selection),
            total=total - (0 < stated < 1) if stated else 0,
        )

    @once
    def leads(self, selection: Selection, title: str, limit: int) -> Table:
        """As of today, whatever the period."""
        ending = selection.but(first=None, last=None, state="unrenewed")
        rows, total = self._first(
            f"company_id, count() AS held, min(valid_until) AS day, argMin({_BODY}, urgency), "
            f"count(likely_renewed) > 0 {ending.rows} "
            "GROUP BY company_id ORDER BY day > today() + 30, held DESC, day, company_id",
            limit,
            **ending.given(),
        )
        # Names are slow to pick, so that is done only for the companies that are shown.
        named = self._applicants(ending, [row[0] for row in rows])
        named |= self._applicants(Selection(), [id_ for id_, (name, _) in named.items() if not name])
        bodies = self.shares.names("body", [row[3] for row in rows], selection)
        note = tr(
            "As of today: serial documents that are valid, end within 90 days, and have no renewal that we can see. "
            "Companies with one that ends within 30 days come first."
        )
        return Table(
            title,
            [COMPANY, Column(tr("Ending")), Column(tr("The first ends")), BODY, Column(tr("Renewal"))],
            [
                [
                    company(id_, *named.get(id_, [id_])),
                    Figure(n, ending.but(applicant=id_).address()),
                    day,
                    bodies[body],
                    _UNRENEWED[known],
                ]
                for id_, n, day, body, known in rows
            ],
            [note],
            self._doubts_anywhere(ending),
            total=total,
        ).without(selection.body and BODY)

    def flows(self, selection: Selection, title: str, limit: int, to: str = "") -> Table:
        """How many moves there were between each two bodies."""
        asked = (pl.col(name) == value for name, value in {"kind": selection.kind, "won": to}.items() if value)
        moved = self._flows(selection.but(kind="")).filter(True, *asked).group_by("won", "lost").agg(pl.sum("count"))
        rows = moved.sort("count", "won", "lost", descending=[True, False, False]).head(limit).rows()
        named = self.shares.names("body", [body for row in rows for body in row[:2]], selection)
        doubts, address = self._doubts_anywhere(selection), partial(selection.address, "", table="moves")
        listed: list[list[Cell]] = [
            [named[won], named[lost], Figure(n, address(winner=won, loser=lost), sure=not doubts)]
            for won, lost, n in rows
        ]
        columns = [_WENT, _LEFT, Column(tr("Moves"))]
        return Table(title, columns, listed, _move_notes(selection), doubts, total=len(moved))

    @once
    def _flows(self, selection: Selection) -> pl.DataFrame:
        """A page shows them all, and those of one body in one kind."""
        where, values = _moves(selection)
        sql = f"SELECT toString(kind), {_TO}, {_FROM}, count() FROM client_moves WHERE {where} GROUP BY ALL"
        return frames.read(self.shares.coverage.database, sql, _FLOWS, **values)

    def moves(self, selection: Selection, title: str, limit: int, to: str = "", left: str = "") -> Table:
        """Each one, with the documents that the company got from its new body in that month."""
        where, values = _moves(selection, to, left)
        rows, total = self._first(
            f"company_id, month, toString(kind), {_TO}, {_FROM}, company_name FROM client_moves WHERE {where} "
            "ORDER BY month DESC, company_name, company_id, kind, to_body, from_body",
            limit,
            **values,
        )
        bodies = self.shares.names("body", [body for row in rows for body in row[3:5]], selection)
        counted = self.shares.coverage.database.rows(
            f"SELECT company_id, month, toString(kind), {_BODY}, count(), {_named('applicant')} FROM market_documents "
            "WHERE company_id IN {ids:Array(String)} AND month IN {months:Array(Date)} "
            "AND body_code IN {bodies:Array(String)} GROUP BY ALL",
            bodies=sorted({row[3][3:] for row in rows}),
            ids=sorted({row[0] for row in rows}),
            months=sorted({row[1] for row in rows}),
        )
        held = {tuple(row[:4]): row[4:] for row in counted}
        listed: list[list[Cell]] = []
        for id_, month, kind, won, lost, name in rows:
            there = Selection(applicant=id_, first=month, last=month, kind=kind, body=won)
            count, *named = held.get((id_, month, kind, won), (0, name))
            when = self.shares.coverage.period(month, month)
            listed.append([company(id_, *named), when, bodies[lost], bodies[won], Figure(count, there.address())])
        columns = [COMPANY, Column(tr("Month")), _LEFT, _WENT, DOCUMENTS]
        doubts = self._doubts_anywhere(selection)
        table = Table(title, columns, listed, _move_notes(selection), doubts, total=total)
        return table.without(selection.company and COMPANY, left and _LEFT, to and _WENT)

    @once
    def documents(self, selection: Selection, title: str, limit: int, day: str, heading: str) -> Table:
        """One by one. Those that end come soonest first, and any others latest first."""
        ending = selection.state == "expiring"
        rows, total = self._first(
            f"source, kind, source_id, number, {day}, {'likely_renewed' if ending else 'verdict'}, {_BODY}, "
            f"company_id, applicant_name, applicant_tax_id {selection.rows} "
            f"ORDER BY {day} {'' if ending else 'DESC'}, number",
            limit,
            **selection.given(),
        )
        bodies = self.shares.names("body", [row[6] for row in rows], selection)
        renewal = {True: tr("likely renewed"), False: _UNRENEWED[True], None: _UNRENEWED[False]}
        column = COMPANY if selection.body else BODY
        return Table(
            title,
            [Column(tr("Number")), Column(heading), column, Column(tr("Renewal") if ending else tr("Status"))],
            [
                [
                    Name(row[3] or tr("no number"), "/documents/" + "/".join(quote(each, safe="") for each in row[:3])),
                    row[4],
                    company(*row[7:]) if selection.body else bodies[row[6]],
                    renewal[row[5]] if ending else term(row[5]),
                ]
                for row in rows
            ],
            doubts=self.shares.doubts(selection),
            total=total,
        )

    def _applicants(self, among: Selection, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The name and the tax id that these documents give each."""
        sql = f"SELECT company_id, {_named('applicant')} {among.rows} AND company_id IN {{ids:Array(String)}}"
        rows = self.shares.coverage.database.rows(f"{sql} GROUP BY 1", ids=ids, **among.given()) if ids else ()
        return {id_: (name, code) for id_, name, code in rows}

    def _doubts_anywhere(self, selection: Selection) -> list[str]:
        """A client can move, or renew, in any country."""
        return self.shares.doubts(selection.but(body="", country="")) or self.shares.doubts(selection)

    def _first(self, select: str, limit: int, /, **values: Any) -> tuple[Sequence[Any], int]:
        """The first rows, and how many there are in all."""
        rows = self.shares.coverage.database.rows(f"SELECT count() OVER (), {select} LIMIT {limit:d}", **values)
        return [row[1:] for row in rows], rows[0][0] if rows else 0


def _named(party: str) -> str:
    """A company's name and id come from the rows that are counted: to look up a large one would read all months."""
    name, tax_id = f"{party}_name", f"{party}_tax_id"
    shortest = f"argMinIf({name}, length({name}) + cityHash64({name}) / pow(2, 64), {name} != '')"  # tuples are slow
    return f"{shortest}, max(if({tax_id} = '', {party}_ogrn, {tax_id}))"


def _moves(selection: Selection, to: str = "", left: str = "") -> tuple[str, dict[str, Any]]:
    conditions = {
        Selection(first=selection.first, last=selection.last, kind=selection.kind).where: True,
        "{country:String} IN (from_country, to_country)": selection.country,
        "company_id = {company:String}": selection.company,
        "to_body = substring({to:String}, 4) AND to_country = left({to:String}, 2)": to,
        "from_body = substring({left:String}, 4) AND from_country = left({left:String}, 2)": left,
        f"(company_id, kind) IN (SELECT company_id, kind {selection.but(country='').rows})": (
            selection.hs or selection.production
        ),
    }
    return " AND ".join(filter(conditions.get, conditions)), selection.given() | {"to": to, "left": left}


def _move_notes(selection: Selection) -> list[str]:
    narrowed = tr("Only companies that registered documents of this HS code and production in the period.")
    return [_MOVE, narrowed if selection.hs or selection.production else ""]
