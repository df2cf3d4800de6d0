import asyncio
from dataclasses import fields

import pytest

from certpipe.model.finding import Outcome
from certpipe.monitor import masked_replies
from certpipe.operations.doctor import examine
from certpipe.simulator import Belgiss, Eaeu, Eokno, Fsa, HtmlPage, Swis, Synergy
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.tls import certified

BODY, OTHER_BODY = "KZ.O.01.9101", "KZ.O.02.E9102"


def build(app, name):
    if name == "ru":
        registry = Fsa(now=app.clock)
        registry.add_day("declaration", DAY, 230)
        registry.add_day("certificate", DAY, 40)
    elif name == "kg":
        registry = Swis(now=app.clock)
        registry.populate(3, declarations=9, certificates=9, irregular=False)
    elif name == "kz":
        registry = Synergy(now=app.clock)
        registry.populate(4, documents=200)
        app.configure("kz", token=registry.token, page_size=50)
    elif name == "kz_eokno":
        registry = Eokno(now=app.clock)
        for body in (BODY, OTHER_BODY):
            registry.add(body, "declaration", 30)
            registry.add(body, "certificate", 25)
    elif name == "by":
        registry = Belgiss(now=app.clock)
        registry.populate(4, documents=130)
    else:
        registry = Eaeu(now=app.clock)
        app.configure("eaeu", page_size=20)
        for country in ("KG", "KZ"):
            registry.add_day(country, "declaration", DAY, 12)
            registry.add_day(country, "certificate", DAY, 11)
    return registry


@pytest.fixture
def clinic(app):
    yield app
    assert app.sql("SELECT 1 FROM record_versions UNION ALL SELECT 1 FROM verdicts") == []


def visit(app, name, number=None):
    return asyncio.run(examine(app.runtime(), app.source(name), number))


def told(exam, outcome):
    return "\n".join(f"{f.assumption}: {f.seen}. {f.advice}" for f in exam.findings if f.outcome is outcome)


SOURCES = ("ru", "kg", "kz", "kz_eokno", "by", "eaeu")
FAILS, NOTED = Outcome.FAILS, Outcome.NOTED
NAMED = [
    ("ru", "max_pages", 7, FAILS, "CERTPIPE_RU__MAX_PAGES=7"),
    ("ru", "cap", "empty", FAILS, "page cap: the cap is silent: page 21 is empty"),
    ("ru", "cap", "repeat", FAILS, "page 21 repeats"),
    ("ru", "max_page_size", 30, FAILS, "silently cut to 30"),
    ("ru", "declaration_total", 10_000_000, NOTED, "it claims 10000000"),
    ("ru", "certificate_total", 1000, FAILS, "certificate count: no believable"),
    ("ru", "certificate_total", 77, FAILS, "does not end at its count of 77"),
    ("ru", "certificate_date_keys", ("startDate", "endDate"), FAILS, "CERTIFICATE_DATE_KEYS=startDate"),
    ("ru", "id_sort", "ignored", FAILS, "sort by id: the sort is ignored"),
    ("ru", "id_sort", "error", FAILS, "sort by id: unreachable"),
    *(("ru", "ignored_filters", {key}, FAILS, f"filter {key}: the filter is ignored") for key in ("number", "endDate")),
    ("ru", "ignored_filters", {"idApplicantType"}, FAILS, "filter idApplicantType: the filter is ignored"),
    ("ru", "ignored_filters", {"regDate"}, FAILS, "date filter: the filter is ignored"),
    ("ru", "unsliced_every", 5, FAILS, "filter idApplicantType: it leaves out"),
    ("ru", "unstable_order", True, FAILS, "declaration paging"),
    ("ru", "short_page", (1, 3), FAILS, "declaration paging"),
    ("ru", "path_prefix", "/v2", FAILS, "CERTPIPE_RU__PATH_PREFIX"),
    ("ru", "challenge", True, FAILS, "at login"),
    ("kg", "matching", "exact", FAILS, "partial matching: only whole numbers match"),
    ("kg", "min_fragment", 8, FAILS, "partial matching: long parts match"),
    ("kg", "ignores_spaces", True, NOTED, "spaces: they are ignored"),
    ("kg", "page_size", 12, Outcome.HOLDS, "pages hold 12 rows"),
    ("kg", "pager", False, FAILS, "PageNumber is ignored"),
    ("kg", "not_found_status", 404, Outcome.HOLDS, "no table (HTTP 404)"),
    ("kg", "missing_card_status", 200, Outcome.HOLDS, "absent (HTTP 200)"),
    ("kg", "ignored_filters", {"Agency"}, FAILS, "Agency is ignored"),
    ("kg", "outage", True, FAILS, "no search form"),
    ("kg", "silent", True, FAILS, "is not found"),
    ("kz", "max_page_size", 15, FAILS, "CERTPIPE_KZ__PAGE_SIZE to 15"),
    ("kz", "only_in_force", True, FAILS, "only documents in force"),
    ("kz", "renamed_fields", {"listbox_status": "q1"}, FAILS, "no mapped id holds status (read by its label)"),
    ("kz", "renamed_fields", {"textbox_accr_numb": "q1", "textbox_number_att": "q2"}, FAILS, "no row names its body"),
    ("kz", "closed_registers", {"Act_of_product_identification"}, FAILS, "identification_act register"),
    ("kz", "bare_cards", True, NOTED, "without their outer braces"),
    ("kz", "token_lasts", 0, FAILS, "login: token rejected"),
    ("kz", "token_lasts", 9, FAILS, "login: token rejected"),
    ("kz", "ignored_filter", True, FAILS, "declaration body filter"),
    ("kz", "unstable_order", True, FAILS, "paging: two small pages"),
    ("kz", "repeat_every", 6, FAILS, "listed twice"),
    ("kz_eokno", "language", "ru", NOTED, "Регистрационный номер = number"),
    ("kz_eokno", "columns", ("status", "number"), FAILS, "no heading stands for kind, registered_on, valid_until"),
    ("kz_eokno", "max_rows", 5, FAILS, "CERTPIPE_KZ_EOKNO__PAGE_SIZE to 5"),
    ("kz_eokno", "row_count", False, FAILS, "no believable count"),
    ("kz_eokno", "view_lasts", 3, FAILS, "session: the site dropped it"),
    ("kz_eokno", "ignored_filter", True, FAILS, "body filter"),
    ("kz_eokno", "closed", True, FAILS, "the old site may have closed"),
    ("by", "max_page_size", 50, FAILS, "CERTPIPE_BY__PAGE_SIZE to 50"),
    ("by", "past_the_end", "empty", NOTED, "the page is empty"),
    ("by", "kind_codes", "shifted", NOTED, "10 certificate, 15 declaration"),
    ("by", "ascending_sort", False, FAILS, "sort: one direction"),
    ("by", "inclusive_dates", False, NOTED, "date bounds: left out"),
    ("by", "ignored_filters", {"DocId"}, FAILS, "number filter"),
    ("by", "ignored_filters", {"DocStartDate"}, FAILS, "CERTPIPE_BY__SPLIT_AT"),
    ("by", "blocked", True, FAILS, "a block can look like this"),
    ("eaeu", "max_limit", 10, FAILS, "CERTPIPE_EAEU__PAGE_SIZE to 10"),
    ("eaeu", "short_pages", 7, FAILS, "silently cut to 7"),
    ("eaeu", "sorts", False, FAILS, "the sort by _id is ignored"),
    ("eaeu", "midnight", "utc", NOTED, "days begin at 00:00 UTC"),
    *(
        ("eaeu", "ignored_filters", {key}, FAILS, f"filter {key}: the filter is ignored")
        for key in ("docStartDate", "_id", "conformityDocKindCode", "unifiedCountryCode.value")
    ),
    *((name, "silent", True, FAILS, "shows nothing") for name in SOURCES if name != "kg"),
]
# The collector takes these either way without having to know, so there is no assumption to test.
NOT_ASSUMED = {
    "ru": "bad_token_status omit_nulls modern_rows ties_reverse arrivals",
    "kg": "newest_first not_found_text hs_separator card_dates",
    "kz": "newest_first bad_token_status date_keys",
    "kz_eokno": "first_filter_id",
    "by": "full_list authority_list needs_referer absent",
    "eaeu": "extended_json date_encoding absent_kind_share instance_codes_share html_entities",
}


@pytest.mark.parametrize("name", SOURCES)
def test_all_holds_on_the_default_simulator_and_what_is_saved_names_nobody(clinic, name, tmp_path):
    registry = clinic.serve(build(clinic, name))
    exam, reached = visit(clinic, name)
    assert (reached, told(exam, FAILS), told(exam, Outcome.UNTESTED).count("\n")) == (True, "", 0)
    assert len(registry.log) <= 60
    switches = {switch for source, switch, *_ in NAMED if source == name} | set(NOT_ASSUMED[name].split())
    assert switches == {field.name for field in fields(registry.switches)}

    secrets = clinic.source(name).settings.secrets()
    masked_replies.save(exam, tmp_path, secrets)
    saved = "".join(path.read_text() for path in tmp_path.iterdir() if path.is_file())
    private = [text for each in registry.truth() for text in (each.applicant_name, each.applicant_tax_id) if text]
    private += [*secrets, *getattr(registry, "tokens", ()), "Вымышленная", "ович", "JSESSIONID"]
    assert [text for text in private if text in saved] == []
    assert any(each.number in saved for each in registry.truth() if each.number)


@pytest.mark.parametrize(("name", "switch", "value", "outcome", "words"), NAMED, ids=lambda part: str(part)[:24])
def test_each_departure_is_named(clinic, name, switch, value, outcome, words):
    registry = clinic.serve(build(clinic, name))
    setattr(registry.switches, switch, value)
    if switch == "blocked":
        clinic.configure(name, timeout=0.2)
    exam, _ = visit(clinic, name, registry.first_numbers()[0] if name == "kg" else None)
    assert words in told(exam, outcome)
    assert outcome is FAILS or told(exam, FAILS) == ""


def test_an_unknown_authority_fails_tls_until_its_file_is_named(clinic, tmp_path):
    authority, _ = certified(tmp_path / "ca.pem")
    clinic.serve(build(clinic, "by"), tls=authority)
    exam, reached = visit(clinic, "by")
    assert not reached
    assert "CERTPIPE_BY__CA_FILE" in told(exam, FAILS)
    clinic.configure("by", ca_file=tmp_path / "ca.pem")
    assert "TLS: the certificate is verified" in told(visit(clinic, "by")[0], Outcome.HOLDS)


def test_the_proposed_field_map_makes_all_hold(clinic, tmp_path):
    registry = clinic.serve(build(clinic, "kz"))
    renamed = ("textbox_accr_numb", "textbox_number_att", "date_registration", "textarea_pro_name")
    registry.switches.renamed_fields = {field_id: f"q{place}" for place, field_id in enumerate(renamed)}
    exam, _ = visit(clinic, "kz")
    assert "field map" in told(exam, FAILS)
    (tmp_path / "map.yaml").write_text(exam.proposals["field-map.yaml"])
    clinic.configure("kz", field_map=tmp_path / "map.yaml")
    exam, _ = visit(clinic, "kz")
    assert (told(exam, FAILS), exam.proposals) == ("", {})


@pytest.mark.slow
def test_the_command_says_by_its_exit_status_how_bad_it_is(app, tmp_path):
    registry = app.serve(build(app, "by"))
    done = app.run("doctor", "by", "--save", tmp_path / "saved")
    assert (done.returncode, "assumptions hold" in done.stdout) == (0, True)
    assert len(list((tmp_path / "saved").iterdir())) == len(registry.log) + 1
    assert app.run("doctor", "by", "--save", tmp_path / "saved").returncode == 2
    registry.switches.max_page_size = 50
    done = app.run("doctor", "by")
    assert (done.returncode, "page size: Set CERTPIPE_BY__PAGE_SIZE to 50." in done.stdout) == (3, True)
    registry.faults.append(HtmlPage())
    done = app.run("doctor", "by")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "The registry cannot be read.")
