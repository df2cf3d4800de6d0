"""Properties of the pure fold. A case is one number, with claims of a national register, the shared one and files."""

import random
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from certpipe.ingest.fold import fold
from certpipe.model.claim import KEY, completed

CASES = 10_000
START, TODAY = datetime(2026, 9, 1, tzinfo=UTC), date(2026, 10, 1)
ENDS = [date(2026, 9, 20), date(2030, 1, 1), date(2030, 1, 1), date(2030, 1, 1), date(2031, 1, 1)]
STATUSES = ["active"] * 6 + ["suspended", "terminated", "unknown"]
HOLDERS = {"national": ("ru", 0), "shared": ("eaeu", 2), "by number": ("ru", 200), "with no series": ("ru", 200)}


def observation(chance, case, serial, hour):
    """The claims of one reply or line. The fold is told nothing of which are lies."""
    holder = chance.choice(["national"] * 6 + list(HOLDERS))
    (source, rank), core = HOLDERS[holder], f"N{case}"
    key = core if holder == "with no series" else f"ЕАЭС:{core}"
    faces = {"national": ["row", "pair", "pair", "card", "line", "seen", "denied"], "shared": ["card", "card", "seen"]}
    face, at = chance.choice(faces.get(holder, ["line"])), START + timedelta(hours=hour)
    shared = {"case": case, "source": source, "kind": "declaration", "rank": rank, "revision": 1, "as_of": at}
    shared |= {"source_id": f"number:{key}" if rank == 200 else str(case), "fetched_at": at + timedelta(0, 0, serial)}
    if face in ("seen", "denied"):
        return [shared | {"face": face, "status": "unknown", "origin": "registry"}]

    def said(face, **more):
        status, end = chance.choice(STATUSES), chance.choice([*ENDS, *ENDS, None])
        flaws = {"line": ["unreadable", "undated", "unsure"], "card": ["unreadable", "doubted"], "row": ["unreadable"]}
        return shared | {
            "face": face,
            "origin": "import" if face == "line" else "registry",
            "number": key,
            "number_key": key,
            "via": "file" if face == "line" else "list",
            "status": status,
            "status_raw": status,
            "valid_until": end,
            "term": "read" if end else chance.choice(["read", "unreadable"]),
            "flaw": chance.choice(flaws[face]) if chance.random() < 0.1 else "",
            "product": chance.choice(["tea", "tea", "tea", "coffee", ""]),
            "applicant_tax_id": chance.choice(["1", "1", "2", ""]),
            **more,
        }

    if face == "pair":
        row = said("row")
        found = [row, row | {"face": "card"} if chance.random() < 0.7 else said("card")]
    else:
        found = [said(face, via="look_up") if (face, holder) == ("card", "national") else said(face)]
    judgement = {"card": "accepted", "line": "withdrawn"}.get(found[-1]["face"])
    return found + [shared | {"face": judgement, "status": "unknown"}] * bool(judgement and chance.random() < 0.1)


def framed(claims):
    frame = pl.DataFrame(claims, infer_schema_length=None).with_columns(pl.selectors.string().fill_null(""))
    return completed(frame)


@pytest.fixture(scope="module")
def stories():
    chance = random.Random(1)
    return [
        claim
        for case in range(CASES)
        for serial in range(chance.randint(1, 5))
        for claim in observation(chance, case, serial, chance.randrange(8) * 30)
    ]


def records_of(claims):
    records = fold(claims).records
    return records.drop("id", *(name for name in records.columns if records[name].dtype == pl.UInt32), "^[A-Z_]+$")


def with_verdicts(claims):
    """What the view asks of a record, but for its age and the store's health."""
    proved = col("exists") & (col("status") == "active") & col("missing_since").is_null()
    ended = (pl.min_horizontal("valid_until", "earliest_end") < TODAY).fill_null(False)
    folded = fold(claims)
    return folded.records.with_columns(valid=proved & ~ended & ~col("disputed") & ~col("term_unread")), folded.claims


def test_the_order_of_the_claims_does_not_matter(stories):
    claims = framed(stories)
    assert_frame_equal(records_of(claims.sample(fraction=1, shuffle=True, seed=2)), records_of(claims))


def test_a_record_does_not_depend_on_which_other_numbers_are_folded_with_it(stories):
    parts = [framed([claim for claim in stories if claim["case"] % 3 == part]) for part in range(3)]
    assert_frame_equal(pl.concat(map(records_of, parts)).sort(KEY), records_of(pl.concat(parts)))


def test_only_a_newer_believed_card_or_a_newer_line_against_a_line_makes_a_document_valid(stories):
    chance = random.Random(3)
    added = [claim for case in range(CASES) for claim in observation(chance, case, 9, 300)]
    before, _ = with_verdicts(framed(stories))
    after, judged = with_verdicts(framed(stories + added))
    turned = after.filter("valid").join(before.filter("exists", ~col("valid")), on=KEY, how="semi")
    new = judged.filter(col("as_of") == col("as_of").max(), "states", col("status") == "active")
    by_a_card = turned.join(new.filter(col("face") == "card"), on=KEY, how="semi")
    by_a_line = turned.join(new.filter(col("face") == "line"), on=KEY, how="semi")
    # A lesser record is also cleared when what stood against its namesake is answered.
    answering = new.filter(col("face").is_in(["card", "line"])).select(number=col("core"))
    unexplained = turned.join(
        answering, left_on=col("number_key").str.strip_prefix("ЕАЭС:"), right_on="number", how="anti"
    )
    assert unexplained.select(KEY).rows() == []
    assert min(by_a_card.height, by_a_line.height) > 50

    # Whatever turned valid has a believed card after all that a registry said against it.
    against = judged.filter("against", ~col("line"), ~col("void")).group_by(KEY).agg(last=col("as_of").max())
    defied = after.filter("valid").join(against, on=KEY).filter(~(col("card_at") > col("last")).fill_null(False))
    assert defied.select(KEY).rows() == []


def test_no_claim_of_any_time_makes_a_document_valid_unless_a_card_or_a_line_answers(stories):
    chance = random.Random(4)
    added = [claim for case in range(CASES) for claim in observation(chance, case, 9, chance.randrange(8) * 30 + 7)]
    told = [claim for claim in stories + added if claim.get("flaw", "unreadable") != "unreadable"]
    records, _ = with_verdicts(framed(stories + added))
    withdrawn = {(claim["source_id"], claim["fetched_at"]) for claim in stories + added if claim["face"] == "withdrawn"}
    by_case = {}
    for claim in told:
        if (claim["source_id"], claim["fetched_at"]) not in withdrawn:
            by_case.setdefault(claim["case"], []).append(claim)
    valid = records.filter("valid", col("rank") == 0)["source_id"].cast(int)
    assert len(valid) > CASES / 10
    for case in valid:
        answers = [claim for claim in by_case[case] if claim["status"] == "active" and claim["face"] != "row"]
        for claim in by_case[case]:
            if claim["status"] != "active" or (claim["valid_until"] or TODAY) < TODAY:
                newer = [each["face"] for each in answers if each["as_of"] > claim["as_of"]]
                assert "card" in newer or claim["face"] in newer, (case, claim)


def pair(day, **card):
    """A row and its card, of one document."""
    at = START + timedelta(days=day)
    row = {"source": "ru", "kind": "declaration", "source_id": "1", "as_of": at, "fetched_at": at, "via": "list"}
    row |= {"face": "row", "number": "N1", "number_key": "N1", "status": "active", "valid_until": ENDS[1]}
    return [row, row | {"face": "card"} | card, row | {"face": "accepted"}]


def test_an_accepted_card_with_no_date_of_its_status_wipes_none():
    records = fold(framed([*pair(0, status_changed_on=TODAY)[:2], *pair(1, flaw="doubted")])).records
    assert records.select("accepted", "status_changed_on").row(0) == (True, TODAY)


@pytest.mark.parametrize("numberless", [{"number": "", "number_key": ""}, {"from_row": ["number"]}])
def test_an_accepted_card_with_no_number_and_another_term_gives_nothing(numberless):
    records = fold(framed(pair(0, **numberless, valid_until=ENDS[-1], product="coffee"))).records
    assert records.select("number", "valid_until", "product").row(0) == ("N1", ENDS[1], "")


@pytest.mark.parametrize(("before", "valid"), [([], False), (["status"], True), (["*"], True)])
def test_a_card_that_has_lost_its_own_status_does_not_revive_a_document_by_its_row(before, valid):
    ended = [each | {"status": "terminated", "from_row": before} for each in pair(0)[:2]]
    claims = [each | {"term": "read"} for each in ended + pair(1, from_row=["status"])[:2]]
    assert with_verdicts(framed(claims))[0]["valid"].to_list() == [valid]


@pytest.mark.parametrize(("from_row", "believed"), [(["product_groups"], True), ([], False)])
def test_a_card_is_not_blamed_for_a_detail_that_only_its_row_has_lost(from_row, believed):
    full = [each | {"product_groups": ["tea"], "from_row": from_row} for each in pair(0)[:2]]
    folded = fold(framed(full + [each | {"product_groups": [], "from_row": from_row} for each in pair(1)[:2]]))
    assert (folded.claims["believed"][-1], folded.records["product_groups"].to_list()) == (believed, [["tea"]])


@pytest.mark.parametrize(("history", "valid"), [(["active"], False), (["active", "suspended", "active"], True)])
def test_a_card_answers_a_suspended_row_only_if_its_history_knows_of_a_suspension(history, valid):
    changes = [{"status": status, "changed_on": TODAY, "basis": ""} for status in history]
    suspended = pair(0)[0] | {"status": "suspended"}
    claims = [each | {"term": "read", "status_changes": []} for each in (suspended, *pair(1)[:2])]
    claims[-1]["status_changes"] = changes
    assert with_verdicts(framed(claims))[0]["valid"].to_list() == [valid]


@pytest.mark.parametrize(("ended", "resumed", "valid"), [(0, 0, False), (1, 1, True), (0, 1, True)])
def test_a_card_that_is_in_force_since_before_it_was_last_seen_ended_revives_nothing(ended, resumed, valid):
    first, second = ({"status_changed_on": (START + timedelta(days=day)).date()} for day in (ended, resumed))
    claims = [each | {"status": "suspended"} for each in pair(1, **first)[:2]] + pair(2, **second)[:2]
    assert with_verdicts(framed([each | {"term": "read"} for each in claims]))[0]["valid"].to_list() == [valid]
