"""The examples in docs/market.md, run as they are written."""

import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from certpipe.model.document import LabTest, Party, Production, Status
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.stock import FAR, SEEN, number, record, stock, today

EXAMPLES = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/market.md").read_text(), re.DOTALL)
KYRGYZ = "ЕАЭС KG417/046.Д.0000012"


def test_each_example_answers_its_question(app, fsa):
    month = today().replace(day=1)
    before = (month - timedelta(1)).replace(day=1)
    first = Party(name="Луч", tax_id="0100000001", country="RU")
    tea = {"hs_codes": ["0902100001", "0902300001"], "manufacturer": Party(name="Tea Ltd", country="CN")}
    food = ["ТР ТС 021/2011", "ТР ТС 022/2011"]
    soon = {"valid_until": today(0) + timedelta(30), "production": Production.SERIAL, "registered_on": before}
    changed = {"previous_status": "active", "status_since": datetime.now(UTC)}
    old = SEEN - timedelta(days=9)
    stock(
        app,
        record(
            1, seen=old, applicant=first, body_code="A", regulations=food, labs=[LabTest(name="Лаб")], **tea, **soon
        ),
        record(2, registered_on=month, body_code="B", status=Status.SUSPENDED, collected=changed),
        record(3, body_code="B", regulations=food[:1], **soon),
        record(4, number=KYRGYZ, seen=old, country="KG", applicant=first, registered_on=month, body_code="046", **tea),
    )
    stock(app, record(5, registered_on=month, collected={"superseded": True}, **tea), source="eaeu")
    logged = {"source": "ru", "kind": "declaration", "noticed_at": datetime.now(UTC).isoformat()[:26]}
    app.database.insert(
        "change_log",
        [
            logged | {"source_id": "1", "change": "new", "new": "active", "backfilled": True},
            logged | {"source_id": "2", "change": "status", "old": "active", "new": "suspended"},
        ],
    )
    app.build_market()
    *answers, _ = [list(map(tuple, app.database.rows(example))) for example in EXAMPLES]
    validity, changes, expiring, shares, flows, clients, risk, suppliers, holdings, origins, regulations, labs = answers

    assert validity == [
        (KYRGYZ, "valid", "no public source", FAR, old),
        (number(1), "valid", "valid", soon["valid_until"], old),
    ]
    assert changes == [(number(2), "status", "active", "suspended")]
    assert [row[:2] for row in expiring] == [("ООО «Фирма 3»", number(3))]
    assert abs(expiring[0][2] - 30) <= 1  # the store's day may not be UTC's
    assert shares[:2] == [(month, "B", 1, 1, 0.5, False), (month, "A", 0, 0, -0.5, False)]
    assert sorted(shares[2:]) == [(before, "A", 1, 0.5, None, False), (before, "B", 1, 0.5, None, False)]
    assert flows == [(before, "RU", 2, False), (month, "KG", 1, False), (month, "RU", 1, False)]
    assert clients == [("Луч", "0100000001", 1)]
    assert risk[0] == ("RU", "B", "no information", 1, 0, 2)
    assert suppliers == [("Луч", "Tea Ltd", 2)]
    assert holdings == [("RU", "A", 1, 1, before, before), ("KG", "046", 1, 1, month, month)]
    assert origins == [(before, "CN", 1, False), (month, "CN", 1, False)]
    assert regulations == [(food[0], 2, False), (food[1], 1, False)]
    assert labs == [("A", "Лаб", 1)]

    fsa.add_day("declaration", DAY, 4, numberless=1)
    app.collect()
    assert list(map(tuple, app.database.rows(EXAMPLES[-1]))) == [(DAY, "declaration", "complete", 4, 3, 0, 1, 0)]


def test_a_kyrgyz_document_of_unknown_production_is_among_those_that_expire(app):
    stock(app, record(1, number=KYRGYZ, country="KG", valid_until=today() + timedelta(20)), source="kg")
    app.build_market()
    assert [row[1] for row in app.database.rows(EXAMPLES[2])] == [KYRGYZ]


def test_the_views_agree_with_the_truth_and_say_where_the_store_has_a_gap(app, fsa):
    """February is whole, March was never collected, and April has one day."""
    app.clock.at = datetime.now(UTC)
    february, april = date(2026, 2, 1), date(2026, 4, 1)
    for day in (february + timedelta(4), april - timedelta(9), april):
        ids = fsa.add_day("certificate", day, 25)
    app.collect(kind="certificate", key=february + timedelta(4))
    app.collect(kind="certificate", key=april)
    app.database.execute(
        "INSERT INTO verdicts (source, kind, partition_key, checked_at, verdict, basis) "
        "SELECT 'ru', 'certificate', toString(toDate('2026-02-01') + number), now(), 'complete', 'complete' "
        "FROM numbers(28) WHERE number != 4"
    )
    app.build_market()
    assert app.sql("SELECT * FROM latest_changes") == []
    for status in ("active", "suspended", "active"):
        app.clock.advance(minutes=1)
        fsa.set_status(ids[0], status)
        fsa.set_end(ids[1], date(2040, 1, 1))
        app.collect(kind="certificate", key=april)
    app.build_market()
    held = [each for each in fsa.truth() if each.registered_on.month != 3]
    months = Counter(each.registered_on.replace(day=1) for each in held)

    def answer(query):
        return sorted(map(tuple, app.database.rows(query)))

    assert answer("SELECT source_id, change FROM latest_changes") == sorted(
        [(ids[0], "status"), (ids[1], "valid_until")]
    )
    for view in ("body_market_share", "issuing_flows"):
        found = answer(f"SELECT month, sum(document_count), min(month_complete) FROM {view} GROUP BY month")
        assert found == [(february, months[february], True), (april, months[april], False)]
    for view in ("origin_trends", "regulation_market"):
        assert answer(f"SELECT DISTINCT month, month_complete FROM {view}") == [(february, True), (april, False)]
    assert answer("SELECT DISTINCT share_gain, gain_complete FROM body_market_share") == [(None, False)]
    suspended = {each.source_id for each in held if each.status == "suspended"} | {ids[0]}
    assert answer("SELECT sum(suspended_in_12_months), sum(document_count) FROM body_risk") == [(len(suspended), 50)]
    firms = Counter((each.applicant_tax_id, each.body) for each in held if each.applicant_tax_id)
    assert answer("SELECT applicant_tax_id, body_code, document_count FROM company_holdings") == sorted(
        (*firm, count) for firm, count in firms.items()
    )
    assert answer("SELECT number, hs_code FROM product_suppliers") == sorted(
        (each.number.strip(), code) for each in held for code in each.hs_codes or [""]
    )
    cited = Counter(name for each in held for name in each.regulations)
    assert {row[0]: row[1] for row in app.database.rows(EXAMPLES[10])} == cited
    days = answer("SELECT day, verdict FROM daily_statistics WHERE toMonth(day) = 3")
    assert days == [(date(2026, 3, day), "not collected") for day in range(1, 32)]
