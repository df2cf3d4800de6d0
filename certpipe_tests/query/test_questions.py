"""The examples in docs/analysts.md, run as they are written."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from certpipe.model.document import LabTest, Party, Production, Status
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.stock import FAR, SEEN, number, record, stock, today

EXAMPLES = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/analysts.md").read_text(), re.DOTALL)
KYRGYZ = "ЕАЭС KG417/046.Д.0000012"


def test_each_example_answers_its_question(app, fsa):
    month = today().replace(day=1)
    before = (month - timedelta(1)).replace(day=1)
    first = Party(name="Луч", tax_id="0100000001", country="RU")
    tea = {"hs_codes": ["0902100001", "0902300001"], "manufacturer": Party(name="Tea Ltd", country="CN")}
    food = ["ТР ТС 021/2011", "ТР ТС 022/2011"]
    soon = {"valid_until": today(0) + timedelta(30), "production": Production.SERIAL, "registered_on": before}
    changed = {"previous_status": "active", "status_since": datetime.now(UTC)}
    old = SEEN.replace(year=2024)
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
    *answers, _ = [list(map(tuple, app.database.rows(example))) for example in EXAMPLES]
    validity, changes, expiring, shares, flows, clients, risk, suppliers, holdings, origins, regulations, labs = answers

    assert validity == [
        (KYRGYZ, "valid", "no public source", FAR, old),
        (number(1), "valid", "valid", soon["valid_until"], old),
    ]
    assert changes == [(number(2), "status", "active", "suspended", "")]
    assert [row[:2] for row in expiring] == [("ООО «Фирма 3»", number(3))]
    assert abs(expiring[0][2] - 30) <= 1  # the store's day may not be UTC's
    assert shares[0] == (month, "B", 1, 1, 0.5)
    assert sorted(shares[1:]) == [(before, "A", 1, 0.5, 0.5), (before, "B", 1, 0.5, 0.5)]
    assert flows == [(before, "RU", 2), (month, "KG", 1), (month, "RU", 1)]
    assert clients == [("Луч", "0100000001", 1)]
    assert risk[0] == ("RU", "B", 1, 2)
    assert suppliers == [("Луч", "Tea Ltd", 2)]
    assert holdings == [("RU", "A", 1, 1, before, before), ("KG", "046", 1, 1, month, month)]
    assert origins == [(before, "CN", 1), (month, "CN", 1)]
    assert regulations == [(food[0], 2), (food[1], 1)]
    assert labs == [("A", "Лаб", 1)]

    fsa.add_day("declaration", DAY, 4, numberless=1)
    app.collect()
    assert list(map(tuple, app.database.rows(EXAMPLES[-1]))) == [(DAY, "declaration", "complete", 4, 3, 0, 1, 0)]
