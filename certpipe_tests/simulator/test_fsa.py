import json
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
from stdnum.ru import inn

from certpipe.simulator import INCIDENTS, EmptyBody, Fsa, GeoBlock, NewShape, Proxy, Request, Status

DAY = date(2024, 3, 12)
PATHS = {"declaration": "/api/v1/rds/common/declarations", "certificate": "/api/v1/rss/common/certificates"}


class Visitor:
    def __init__(self, fsa, via=None):
        self.fsa, self.via, self.token = fsa, via, fsa.issue_token()

    def send(self, path, body=None):
        method, data = ("GET", b"") if body is None else ("POST", json.dumps(body).encode())
        return self.fsa.handle(Request(method, path, [], {"authorization": self.token}, data, self.via))

    def listing(self, page=0, kind="declaration", day=DAY, sort=("declDate", "DESC"), size=100, **filters):
        filters = {"regDate": {"minDate": str(day), "maxDate": str(day)}} | filters
        body = {"page": page, "size": size, "filter": filters, "columnsSort": [{"column": sort[0], "sort": sort[1]}]}
        return self.send(f"{PATHS[kind]}/get", body)

    def rows(self, page=0, **options):
        return json.loads(self.listing(page, **options).body)["items"]

    def walk(self, **options):
        ids = []
        for page in range(20):
            rows = self.rows(page, **options)
            ids += [str(row["id"]) for row in rows]
            if len(rows) < 100:
                break
        return ids

    def card(self, source_id, kind="declaration"):
        return json.loads(self.send(f"{PATHS[kind]}/{source_id}").body)

    def lookup(self, name, ids, field):
        reply = json.loads(self.send("/nsi/api/multi", {"items": {name: [{"id": ids}]}}).body)
        return tuple(record[field] for record in reply[name])


def day_of(count=350, **options):
    fsa = Fsa(seed=1)
    return fsa, Visitor(fsa), fsa.add_day("declaration", DAY, count, **options)


def test_a_seed_fixes_the_documents():
    assert day_of(20)[0].truth() == day_of(20)[0].truth()
    other = Fsa(seed=2)
    other.add_day("declaration", DAY, 20)
    assert other.truth() != day_of(20)[0].truth()


def test_login_gives_a_token_for_eight_hours():
    clock = [datetime(2024, 3, 12, tzinfo=UTC)]
    fsa = Fsa(now=lambda: clock[0])
    visitor = Visitor(fsa)
    assert visitor.send("/login", {"username": "anonymous", "password": "wrong"}).status == 401
    visitor.token = visitor.send("/login", {"username": "anonymous", "password": fsa.password}).headers["authorization"]
    assert visitor.token == f"Bearer {fsa.tokens[-1]}"
    clock[0] += timedelta(hours=7, minutes=59)
    assert visitor.listing().status == 200
    clock[0] += timedelta(minutes=1)
    fsa.switches.bad_token_status = 403
    assert visitor.listing().status == 403


def test_a_day_has_realistic_shares():
    fsa, visitor, ids = day_of(1900)
    truths = fsa.truth()
    assert len({truth.number for truth in truths}) == len(set(ids)) == 1900
    assert 0.38 < Counter(truth.manufacturer_country for truth in truths)["RU"] / 1900 < 0.46
    assert 30 < sum(truth.valid_until is None for truth in truths) < 90
    assert all(inn.is_valid(truth.applicant_tax_id) for truth in truths)
    assert any(code.startswith("0") for truth in truths for code in truth.hs_codes)
    assert sorted(visitor.walk()) == sorted(ids)


@pytest.mark.parametrize("kind", PATHS)
def test_cards_and_dictionaries_give_the_truth(kind):
    fsa = Fsa()
    fsa.add_day(kind, DAY, 60)
    visitor = Visitor(fsa)
    for truth in fsa.truth():
        card = visitor.card(truth.source_id, kind)
        hs_ids = [each for item in card["product"]["identifications"] for each in item["idTnveds"]]
        assert (card["number"], card["applicant"]["inn"]) == (truth.number, truth.applicant_tax_id)
        assert visitor.lookup("tnved", hs_ids, "code") == truth.hs_codes
        assert visitor.lookup("validationFormNormDoc", card["idTechnicalReglaments"], "docNum") == truth.regulations
        assert visitor.lookup("oksm", [card["product"]["idProductOrigin"]], "alpha2") == (truth.manufacturer_country,)
        assert card["statusChanges"][-1]["idStatus"] == card["idStatus"]


def test_slices_miss_only_the_rows_that_they_cannot_reach():
    _, visitor, ids = day_of(numberless=2, untyped=3)
    groups = json.loads(visitor.send("/api/v1/rds/common/identifiers").body)

    def sliced(key, group):
        return sorted(each for code in groups[group].values() for each in visitor.walk(**{key: [code["id"]]}))

    assert sliced("idApplicantType", "applicantTypes") == sorted(ids[:-3])
    assert sliced("idCertObjectType", "declObjectTypes") == sliced("idDeclType", "declType") == sorted(ids)
    by_digit = [visitor.walk(columnsSearch=[{"name": "number", "search": f"{digit}/"}]) for digit in range(10)]
    assert sorted(each for found in by_digit for each in found) == sorted(ids[2:])
    assert visitor.listing(columnsSearch=[{"column": "number", "search": "1"}]).status == 500


def test_the_three_kinds_of_cap():
    fsa, visitor, _ = day_of()
    fsa.switches.max_pages = 2
    assert len(visitor.rows(size=500)) == 100
    assert json.loads(visitor.listing(2).body)["code"] == "RDS-APP-9995"
    fsa.switches.cap = "empty"
    assert visitor.rows(2) == []
    fsa.switches.cap = "repeat"
    assert visitor.rows(5) == visitor.rows(1)


def test_sorting_by_id_can_be_honoured_ignored_or_refused():
    fsa, visitor, ids = day_of()
    assert visitor.walk(sort=("id", "ASC")) == sorted(ids, key=int) != visitor.walk(sort=("declDate", "ASC"))
    fsa.switches.id_sort = "ignored"
    assert visitor.walk(sort=("id", "ASC")) == visitor.walk()
    fsa.switches.id_sort = "error"
    assert visitor.listing(sort=("id", "ASC")).status == 500


def test_certificates_honour_one_pair_of_date_keys():
    fsa = Fsa()
    fsa.add_day("certificate", DAY, 5)
    fsa.add_day("certificate", DAY + timedelta(1), 7)
    visitor = Visitor(fsa)
    assert json.loads(visitor.listing(kind="certificate").body)["total"] == 5
    fsa.switches.certificate_date_keys = ("startDate", "endDate")
    assert json.loads(visitor.listing(kind="certificate").body)["total"] == 12


def test_changes_show_in_the_listing_the_card_and_the_truth():
    fsa, visitor, (waiting, moved, gone) = day_of(3, numberless=1)
    assert visitor.card(waiting)["number"] == ""
    assert len(visitor.rows()) == 3
    fsa.set_number(waiting)
    fsa.set_status(waiting, "suspended")
    fsa.set_date(moved, DAY - timedelta(1))
    fsa.remove(gone)
    assert [(row["number"], row["idStatus"]) for row in visitor.rows()] == [(fsa.truth()[0].number, 15)]
    assert visitor.walk(day=DAY - timedelta(1)) == [moved]
    assert visitor.card(gone)["status"] == 404
    assert [truth.source_id for truth in fsa.truth()] == [waiting, moved]


def test_faults_strike_only_where_they_are_aimed():
    fsa, visitor, ids = day_of(3)
    fsa.faults += [Status(429, retry_after=2, what="listing", after=1, times=2), EmptyBody(ids=[ids[0]])]
    assert [visitor.listing().status for _ in range(4)] == [200, 429, 429, 200]
    assert [bool(visitor.send(f"{PATHS['declaration']}/{each}").body) for each in ids] == [False, True, True]
    fsa.faults[:] = [GeoBlock(allowed={"home"}), NewShape()]
    assert [Visitor(fsa, via).listing().status for via in (None, "abroad", "home")] == [403, 403, 200]
    assert "items" not in json.loads(Visitor(fsa, "home").listing().body)
    assert (fsa.log[-1].what, fsa.log[-1].kind, fsa.log[-1].via) == ("listing", "declaration", "home")


@pytest.mark.parametrize("name", INCIDENTS)
def test_an_incident_bites_until_it_is_healed(name):
    def observe(visitor, ids):
        replies = [visitor.listing(page) for page in range(4)] + [visitor.listing(idApplicantType=[1])]
        return replies + [visitor.send(f"{PATHS['declaration']}/{each}") for each in ids[:30]]

    fsa, _, ids = day_of(300)
    visitor = Visitor(fsa, "abroad")
    healthy = observe(visitor, ids)
    INCIDENTS[name].start(fsa, [Proxy("abroad")])
    assert observe(visitor, ids) != healthy
    fsa.heal()
    assert (fsa.switches, fsa.faults) == (Fsa().switches, [])
    assert sorted(visitor.walk()) == sorted(truth.source_id for truth in fsa.truth())


def test_captured_days_are_served_unchanged(captures):
    fsa = Fsa()
    assert len(fsa.load_captures(captures)) == len(fsa.truth()) == 994
    visitor = Visitor(fsa)
    real = json.loads((captures / "ru/listing_2023-05-15.json").read_text())["items"]
    assert visitor.rows(day=date(2023, 5, 15), sort=("id", "ASC")) == sorted(real, key=lambda row: row["id"])
    assert len(visitor.walk(day=date(2023, 5, 19))) == 894
    assert all(visitor.card(truth.source_id)["number"] == truth.number for truth in fsa.truth())
    assert visitor.card(17695724) == json.loads((captures / "ru/card_17695724.json").read_text())
    assert len(Fsa().load_captures(captures, list_cards=True)) == 997


def test_made_up_declarations_have_the_captured_keys(captures):
    _, visitor, ids = day_of(1)
    real, made = json.loads((captures / "ru/card_17695724.json").read_text()), visitor.card(ids[0])
    assert made.keys() == real.keys()
    for block in ("applicant", "manufacturer", "product", "documents"):
        assert made[block].keys() == real[block].keys()
    for block in ("testingLabs", "statusChanges"):
        assert made[block][0].keys() == real[block][0].keys()
    assert visitor.rows()[0].keys() == json.loads((captures / "ru/listing_one_hit.json").read_text())["items"][0].keys()
