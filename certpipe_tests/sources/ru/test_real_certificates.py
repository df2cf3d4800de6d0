"""Real certificate cards and rows. Whatever looks like a person's data is read from the files, and is not repeated."""

import json
import re
from dataclasses import asdict
from datetime import date

import pytest

from certpipe.clean.tidy import tidied
from certpipe.model.document import Document, Kind, LabTest, Party, Product, Status, StatusChange
from certpipe.model.source import Dictionary
from certpipe.simulator.fsa.cards import card as simulated_card
from certpipe.sources.ru import parser
from certpipe.sources.ru.replies import ListRow
from certpipe_tests.support.harness import DAY

# No reply with these ids was captured, so the entries are made up.
HS_CODES = {65617: "3917211000", 75378: "8703229090", 69253: "6403599100"}
REGULATIONS = {97157: "ТР ТС 018/2011", 97164: "Постановление № 609", 39: "ТР ТС 007/2011"}
ENTRIES = {
    **{("tnved", str(key)): {"code": code} for key, code in HS_CODES.items()},
    **{("validationFormNormDoc", str(key)): {"docNum": code} for key, code in REGULATIONS.items()},
    ("validationScheme2", "3"): {"name": "3с"},
}
STATUSES = {1: Status.ARCHIVED, 6: Status.ACTIVE, 14: Status.TERMINATED, 15: Status.SUSPENDED}


@pytest.fixture
def cards(captures):
    return json.loads((captures / "ru/certificate_cards.json").read_bytes())


@pytest.fixture
def searches(captures):
    return json.loads((captures / "ru/number_searches.json").read_bytes())


def read(card, row=None, kind=Kind.CERTIFICATE):
    data = (json.dumps(each).encode() for each in (row or {}, card))
    return tidied(parser.parse(kind, str(card.get("idCertificate")), *data, Dictionary(ENTRIES)))


def day(text):
    return date.fromisoformat(text[:10]) if text else None


def joined(*parts):
    return " ".join(part.strip() for part in parts if part)


@pytest.mark.parametrize(
    ("index", "name_words", "address_at", "country", "origin", "production", "role"),
    [
        pytest.param(0, 3, None, "", "SE", "single", "", id="a passport and a home address in the name"),
        pytest.param(1, 3, None, "", "JP", "single", "", id="the same with no comma"),
        pytest.param(2, 3, 0, "", "CA", "single", "", id="a passport in the name, and the model apart"),
        pytest.param(3, None, 1, "RU", "JP", "single", "", id="an empty address first, and only an OGRN"),
        pytest.param(4, None, 0, "", "PL", "serial", "", id="the product only in its identification"),
        pytest.param(5, 0, 0, "RU", "JP", "single", "Продавец", id="a dash for a name"),
        pytest.param(6, None, 0, "RU", "CN", "batch", "", id="a sole trader's OGRN"),
        pytest.param(7, None, 0, "RU", "IT", "batch", "Продавец", id="an INN, a laboratory and an annex"),
    ],
)
def test_a_real_certificate_parses_field_for_field(
    cards, index, name_words, address_at, country, origin, production, role
):
    card = cards[index]
    applicant, maker, product, body = (
        card[k] for k in ("applicant", "manufacturer", "product", "certificationAuthority")
    )
    name = applicant["fullName"].strip()
    item = product["identifications"][0]
    codes = [HS_CODES[key] for key in item["idTnveds"] or []]
    changes = [
        StatusChange(
            status=STATUSES[change["idStatus"]],
            changed_on=day(change["beginDate"]),
            basis=joined(change["comment"], change["docNumber"]),
        )
        for change in sorted(card["statusChanges"], key=lambda change: change["beginDate"])
    ]
    expected = Document(
        from_row=[*["applicant_address"] * (address_at is None), *["applicant_role"] * (not role), "product_groups"],
        number=card["number"],
        country="RU",
        status=STATUSES[card["idStatus"]],
        status_raw=str(card["idStatus"]),
        status_changed_on=changes[-1].changed_on,
        status_basis=changes[-1].basis,
        status_changes=changes,
        registered_on=day(card["certRegDate"]),
        valid_until=day(card["certEndDate"]),
        scheme="3с" if card["idCertScheme"] else "",
        production=production,
        blank_number=card["blankNumber"],
        applicant=Party(
            name=name if name_words is None else " ".join(name.split()[:name_words]).rstrip(","),
            tax_id=applicant["inn"] or "",
            tax_id_type="inn" if applicant["inn"] else "",
            ogrn=applicant["ogrn"] or "",
            country=country,
            address="" if address_at is None else applicant["addresses"][address_at]["fullAddress"],
        ),
        applicant_role=role,
        manufacturer=Party(
            name=maker["fullName"].strip(), country=origin, address=maker["addresses"][0]["fullAddress"] or ""
        ),
        product=joined(product["fullName"], product["identification"]),
        products=[Product(hs_codes=codes)] if codes else [],
        item_descriptions=[item["description"].strip()] if item["description"] else [],
        hs_codes=codes,
        regulations=[REGULATIONS[key] for key in card["idTechnicalReglaments"] or []],
        standards=[each["designation"] for each in item["standards"] if each["designation"]],
        body_code=body["attestatRegNumber"],
        body_name=body["fullName"],
        labs=[LabTest(name=t["fullName"], accreditation=t["regNumber"]) for t in card["testingLabs"] if t["fullName"]],
        url=f"https://pub.fsa.gov.ru/rss/certificate/view/{card['idCertificate']}/baseInfo",
    )
    assert asdict(read(card)) == asdict(expected)


def test_no_passport_and_no_home_address_from_a_name_reaches_a_view(app, fsa, cards):
    for source_id, real in zip(fsa.add_day("certificate", DAY, 3), cards, strict=False):
        fsa.rename_applicant(source_id, real["applicant"]["fullName"])
        entry = fsa._entries[source_id]
        entry.captured_card = simulated_card(entry) | {"applicant": real["applicant"]}
    assert app.collect(kind="certificate").verdict == "complete"

    typed = [card["applicant"]["fullName"] for card in cards[:3]]
    private = [re.search(r"№ (\d{6})", text)[1] for text in typed] + [text.split(";")[1] for text in typed[:2]]
    shown = repr(app.sql("SELECT * EXCEPT (source_id, url) FROM records"))
    assert [text for text in private if text in shown] == []
    assert {row["applicant_name"] for row in app.sql("SELECT applicant_name FROM documents")} == {
        " ".join(text.split()[:3]).rstrip(",") for text in typed
    }


def test_what_the_card_leaves_blank_or_puts_in_text_is_found_elsewhere(cards):
    card = cards[5]
    assert read(card, {"applicantName": "ИП Небылицын Л.С."}).applicant.name == "ИП Небылицын Л.С."
    card["applicant"] |= {"surname": "Небылицын", "firstName": "Лука", "patronymic": "-", "addresses": [], "inn": "-"}
    card["applicant"]["addlRegInfo"] = "ИНН 0000000019"  # with a wrong check digit
    assert read(card, {"applicantName": "-"}).applicant == Party(
        name="Небылицын Лука", tax_id="0000000019", tax_id_type="inn", country="RU"
    )
    card["applicant"]["idLegalSubjectType"] = 3
    assert (read(card).applicant.name, read(card).applicant.country) == ("", "")


@pytest.mark.parametrize(
    ("name", "kind", "ends"),
    [
        ("certificate_row", Kind.CERTIFICATE, date(2026, 10, 5)),
        ("certificate_row_trimmed", Kind.CERTIFICATE, date(2031, 8, 20)),
        ("declaration_row_2026", Kind.DECLARATION, date(2026, 10, 2)),
    ],
)
def test_a_real_row_fills_a_bare_card(searches, name, kind, ends):
    row = searches[name]
    found = read({"idCertificate": row["id"], "product": {}}, row, kind)
    assert (found.number, found.status, found.valid_until) == (row["number"], "active", ends)
    assert (found.registered_on, found.product) == (day(row.get("date") or row["declDate"]), row["productFullName"])
    inn = row.get("applicantInn", "")
    assert found.applicant == Party(
        name=row["applicantName"],
        address=row.get("applicantAddress", ""),
        **({"tax_id": inn, "tax_id_type": "inn", "country": "RU"} if inn else {}),
    )
    assert (found.manufacturer.name, found.applicant_role) == (row["manufacterName"].strip(), row["applicantType"])
    assert found.body_code == row.get("certificationAuthorityAttestatRegNumber", "")
    assert (found.product_groups, found.warnings) == (row["group"].split("; "), [])
    assert ListRow.model_validate(row).unread() == set()


def test_old_numbers_statuses_and_dates_are_read_and_an_impossible_year_is_flagged(searches):
    flagged = []
    for old in searches["old_certificate_numbers"]:
        body = old.pop("attestatRegNumber")
        found = read(old | {"product": {}, "certificationAuthority": {"attestatRegNumber": body}})
        assert (found.number, found.status, found.body_code) == (old["number"], STATUSES[old["idStatus"]], body)
        assert (found.valid_until, found.unread_fields) == (day(old["certEndDate"]), [])
        assert found.registered_on == (None if found.warnings else day(old["certRegDate"]))
        flagged += found.warnings
    assert flagged == ["unreadable date in registration date: '0201-02-27'"]
