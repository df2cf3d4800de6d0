"""Every market view, against what the simulator knows to be behind the spellings."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from certpipe.query.market.selection import Selection
from certpipe.simulator import Belgiss, Fsa, Market
from certpipe.store.market.counts import counts
from certpipe_tests.support.harness import Harness
from certpipe_tests.support.stock import today


class Scene:
    def __init__(self, app, source):
        self.app, app.clock.at = app, datetime.now(UTC)
        registry = app.serve({"by": Belgiss, "ru": Fsa}[source](now=app.clock))
        self.market = Market(registry, months=14, monthly=30)
        self.documents = list(registry.snapshot().values())
        if source == "by":
            app.collect_bodies("by")
        for day in sorted({each.registered_on for each in self.documents if source == "ru"}):
            app.collect(kind="certificate", key=day)
        app.build_market()
        self.true = self.market.issued
        self.ids = {
            row["source_id"]: row for row in app.sql("SELECT source_id, company_id, maker_id FROM market_documents")
        }
        self.id_of = {self.true[key].applicant: row["company_id"] for key, row in self.ids.items()}
        self.id_of |= {self.true[key].manufacturer: row["maker_id"] for key, row in self.ids.items()}

    def rows(self, query):
        return Counter(map(tuple, self.app.database.rows(query)))

    def counted(self, query):
        return {row[:-1]: row[-1] for row in self.rows(query)}

    def firm(self, document):
        return self.id_of[self.true[document.source_id].applicant]

    def body(self, document):
        return "BY/112 " * (self.market.country == "BY") + self.true[document.source_id].body

    @property
    def valid(self):
        return [each for each in self.documents if each.status == "active" and each.valid_until >= today()]


def month(document):
    return document.registered_on.replace(day=1)


@pytest.fixture(scope="module", params=["by", pytest.param("ru", marks=pytest.mark.slow)])
def scene(databases, tmp_path_factory, request):
    database = databases.take()
    with Harness(tmp_path_factory.mktemp("market"), databases.url(database), database) as app:
        yield Scene(app, request.param)
    databases.give_back(database)


def test_each_company_has_one_id_and_no_two_share_one(scene):
    pairs = {(scene.true[key].applicant, row["company_id"]) for key, row in scene.ids.items()}
    pairs |= {(scene.true[key].manufacturer, row["maker_id"]) for key, row in scene.ids.items()}
    assert len(scene.ids) == len(scene.documents)
    assert len(pairs) == len({firm for firm, _ in pairs}) == len({company_id for _, company_id in pairs})
    assert len({firm.name for firm, _ in pairs}) < len(pairs) < len({each.applicant.name for each in scene.documents})


def test_companies_and_their_holdings(scene):
    def held(documents):
        firms = (firm for each in documents for firm in set(scene.true[each.source_id][:2]))
        return Counter(firms)

    every, valid = held(scene.documents), held(scene.valid)
    assert scene.rows(
        "SELECT company_id, country, tax_id, ogrn, document_count, valid_count FROM companies"
    ) == Counter(
        (scene.id_of[firm], firm.country, firm.tax_id, firm.registration_id, count, valid[firm])
        for firm, count in every.items()
    )
    assert scene.counted("SELECT company_id, applicant_tax_id, body_code, document_count FROM company_holdings") == (
        Counter((scene.firm(d), scene.true[d.source_id].applicant.tax_id, scene.body(d)) for d in scene.documents)
    )
    assert scene.counted("SELECT company_id, body_code, valid_count FROM body_clients") == Counter(
        (scene.firm(each), scene.body(each)) for each in scene.valid
    )
    assert scene.rows("SELECT source_id, hs_code, company_id FROM product_suppliers") == Counter(
        (each.source_id, code, scene.firm(each)) for each in scene.documents for code in each.hs_codes
    )


def test_the_planted_moves_are_found_and_no_others(scene):
    prefix = "BY/112 " * (scene.market.country == "BY")
    assert len(scene.market.moves) > 5
    assert scene.rows("SELECT month, company_id, kind, from_body, to_body FROM client_moves") == Counter(
        (move.month, scene.id_of[move.firm], move.kind, prefix + move.from_body, prefix + move.to_body)
        for move in scene.market.moves
    )


@pytest.mark.parametrize("side", ["body", "lab"])
def test_shares_and_gains(scene, side):
    issued, sizes = defaultdict(Counter), Counter((month(each), each.kind) for each in scene.documents)
    for each in scene.documents:
        codes = [scene.body(each)] if side == "body" else [lab.accreditation for lab in each.labs]
        issued[month(each), each.kind].update(codes)
    expected = {}
    for (at, kind), now in issued.items():
        before = issued.get(((at - timedelta(1)).replace(day=1), kind), Counter())
        for code in now | before if now else ():
            share = now[code] / now.total()
            gain = share - before[code] / before.total() if before else None
            expected[at, kind, code] = pytest.approx((now[code], share, gain, now.total() / sizes[at, kind]))
    columns = f"month, kind, {side}_code, (document_count, share, share_gain, {side}_stated_share)"
    assert scene.counted(f"SELECT {columns} FROM {side}_market_share") == expected
    assert scene.rows(f"SELECT count() > 0 FROM {side}_market_share WHERE document_count = 0") == {(1,): 1}


def test_sizes_flows_origins_regulations_and_labs(scene):
    documents = scene.documents
    assert scene.counted("SELECT month, kind, production, document_count FROM market_size") == Counter(
        (month(each), each.kind, each.output) for each in documents
    )
    assert scene.counted(
        "SELECT month, production, body_code, sum(document_count) AS n FROM body_production_share "
        "GROUP BY ALL HAVING n > 0"
    ) == Counter((month(each), each.output, scene.body(each)) for each in documents)
    assert scene.counted("SELECT month, kind, applicant_count FROM issuing_flows") == Counter(
        key[:2] for key in {(month(each), each.kind, scene.firm(each)) for each in documents}
    )
    assert scene.counted(
        "SELECT month, manufacturer_country, hs_chapter, document_count FROM origin_trends"
    ) == Counter(
        (month(each), each.manufacturer.country, chapter)
        for each in documents
        for chapter in {code[:2] for code in each.hs_codes}
    )
    assert scene.counted(
        "SELECT month, regulation, sum(document_count) FROM regulation_market GROUP BY ALL"
    ) == Counter((month(each), name) for each in documents for name in each.regulations)
    assert scene.rows("SELECT source_id, lab_code FROM lab_tests") == Counter(
        (each.source_id, lab.accreditation) for each in documents for lab in each.labs
    )
    whole = {at for at, complete in scene.rows("SELECT month, month_complete FROM market_size") if complete}
    past = {at for at in scene.market.months if at < today().replace(day=1)}
    assert whole == (past if scene.market.country == "BY" else set())


def test_a_document_counts_once_under_a_code(scene):
    for hs in ("8", "84", "850", "8509", max(scene.documents[0].hs_codes, key=len)[:6]):
        found = counts(scene.app.database, ["body"], (at := Selection(hs=hs)).where, at.rows, hs=hs)["value", "count"]
        under = (d for d in scene.documents if any(code[: len(hs)] in (hs, hs[:4]) for code in d.hs_codes))
        assert dict(found.group_by("value").sum().rows()) == Counter(map(scene.body, under)) != {}


def test_the_blocked_body_is_the_one_at_risk(scene):
    found = scene.counted("SELECT body_code, (document_count, valid_count, suspended_in_12_months) FROM body_risk")
    suspended = Counter(scene.body(each) for each in scene.documents if each.status == "suspended" and each.changes)
    valid = Counter(map(scene.body, scene.valid))
    assert {body: figures[:2] for (body,), figures in found.items()} == {
        body: (count, valid[body]) for body, count in Counter(map(scene.body, scene.documents)).items()
    }
    ((blocked, count),) = suspended.items()
    assert max((figures[2], body) for (body,), figures in found.items()) == (count, blocked)


def test_renewals_and_leads(scene):
    day = scene.app.database.value("SELECT today()")

    def goods(document):
        return {(*scene.true[document.source_id][:2], document.kind, code[:4]) for code in document.hs_codes}

    later = [d for d in scene.valid if (day - d.registered_on).days <= 180 and (d.valid_until - day).days > 90]
    later = [each for each in later if each.output == "serial"]
    ending = [each for each in scene.valid if (each.valid_until - day).days <= 90]
    renewed = {
        old.source_id: any(new.registered_on > old.registered_on and goods(old) & goods(new) for new in later)
        for old in ending
    }
    assert set(renewed.values()) == {True, False}
    assert scene.rows("SELECT source_id, likely_renewed FROM expiring_documents") == Counter(renewed.items())
    leads = defaultdict(list)
    for each in (each for each in ending if each.output == "serial"):
        leads[scene.firm(each)].append(each)
    assert scene.rows("SELECT company_id, expiring_count, first_expiry, likely_renewed FROM renewal_leads") == Counter(
        (firm, len(held), min(d.valid_until for d in held), all(renewed[d.source_id] for d in held))
        for firm, held in leads.items()
    )
