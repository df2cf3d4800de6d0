import json
from datetime import date
from xml.etree import ElementTree

import pytest

from certpipe.simulator import Eaeu, Request, Swis
from certpipe.simulator.eaeu.registry import DOCUMENTS

DAY = date(2025, 6, 24)


def send(eaeu, body="{}", content_type="text/plain", **query):
    pairs = [(name, str(value)) for name, value in ({"collection": DOCUMENTS} | query).items()]
    return eaeu.handle(Request("POST", "/spd/find", pairs, {"content-type": content_type}, body.encode()))


def find(eaeu, body="{}", **query):
    return json.loads(send(eaeu, body, **query).body)


@pytest.fixture
def eaeu():
    eaeu = Eaeu()
    for country in ("AM", "BY", "KG", "KZ", "RU"):
        eaeu.add_day(country, "declaration", DAY, 8)
        eaeu.add_day(country, "certificate", date(2025, 6, 25), 4)
    return eaeu


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ('{"unifiedCountryCode.value": "KG"}', 12),
        ("{'unifiedCountryCode.value': {$nin: ['KG', 'RU'], $ne: 'AM'}}", 24),
        ('{"docStartDate": {"$gte": ISODate("2025-06-23T21:00:00Z"), "$lt": ISODate("2025-06-24T21:00:00Z")}}', 40),
        ("{docStartDate: {$lte: ISODate('2025-06-24')}}", 40),
        ('{"docStartDate": {"$gte": "2025-06-01"}}', 0),
        (
            '{"$or": [{"docId": {"$regex": "am-008", "$options": "i"}}, {"unifiedCountryCode.value": "BY"}]}',
            24,
        ),
        ('{"$and": [{"formNumberId": {"$exists": true}}, {"unifiedCountryCode.value": {"$in": ["KZ"]}}]}', 4),
        ('{"technicalRegulationObjectDetails.productDetails.productName": {"$regex": "артикул"}}', 60),
    ],
)
def test_filters(eaeu, body, count):
    assert find(eaeu, body)["matchedDocuments"] == count


def test_paging_by_id_survives_short_pages(eaeu):
    eaeu.switches.short_pages = 7
    ids, body = [], "{}"
    while rows := find(eaeu, body, limit=50, sort='{"_id":1}', fields='{"_id":1}', skipCount="true")["result"]:
        assert rows[0].keys() == {"_id"}
        ids += [row["_id"]["$oid"] for row in rows]
        body = f'{{"_id": {{"$gt": ObjectId("{ids[-1]}")}}}}'
    assert ids == sorted(truth.source_id for truth in eaeu.truth())
    assert len(eaeu.log) == 10


def test_dates_come_in_every_form(eaeu):
    eaeu.add_day("BY", "declaration", DAY, 150)
    rows = find(eaeu, "{docStartDate: {$lte: ISODate('2025-06-24')}}", limit=0)["result"]
    assert {json.dumps(row["docStartDate"]["$date"]) for row in rows} == {
        '"2025-06-23T21:00:00Z"',
        '"2025-06-24T00:00:00Z"',
        '{"$numberLong": "1750712400000"}',
        '{"$numberLong": "1750723200000"}',
    }
    assert {row.get("conformityDocKindCode") for row in rows} == {"10", None}


def test_refusals(eaeu):
    assert send(eaeu, content_type="application/json").status == 415
    assert send(eaeu, collection="other").body.decode().startswith("Недостаточно прав")
    assert [send(eaeu, body).status for body in ("{", '{"_id": {"$oid": "00"}}', "[]")] == [400] * 3


def test_a_mirrored_document_can_get_a_newer_version():
    swis, eaeu = Swis(), Eaeu()
    swis.add_body("049")
    swis.issue("049", "declaration", 1)
    swis.issue("049", "declaration", 1, junk=True)
    (source_id,) = eaeu.mirror(swis.truth())
    eaeu.add_version(source_id, "suspended")
    rows = find(eaeu, '{"docId": "ЕАЭС KG417/049.Д.0000001"}', sort='{"resourceItemStatusDetails.updateDateTime":-1}')
    assert [row["docStatusDetails"]["docStatusCode"] for row in rows["result"]] == ["02", "01"]


def test_records_fit_the_registers_own_schema(eaeu, captures):
    types = {
        f"{schema.get('Namespace')}.{each.get('Name')}": {field.get("Name"): field.get("Type") for field in each}
        for schema in ElementTree.parse(captures / "eaeu/odata_metadata.xml").iterfind(".//{*}Schema")
        for each in schema
    }

    def check(value, name):
        if name.startswith("Collection("):
            assert isinstance(value, list), name
            for each in value:
                check(each, name.removeprefix("Collection(")[:-1])
        elif name == "Edm.DateTimeOffset":
            assert value.keys() == {"$date"}
        elif name.startswith("Edm."):
            assert type(value) is {"Edm.String": str, "Edm.Boolean": bool, "Edm.Int32": int}[name]
        else:
            for key, each in value.items():
                check(each, types[name][key])

    root = next(name for name in types if name.endswith(".ConformityDocDetailsType"))
    rows = find(eaeu)["result"]
    assert len(rows) == 60
    for row in rows:
        row["Id"] = row.pop("_id")["$oid"]
        check(row, root)
