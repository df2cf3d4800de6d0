"""Each figure on the market's pages and in the report, against what the simulator knows."""

import io
from collections import Counter
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import dagster as dg
import openpyxl
import pytest
from selectolax.lexbor import LexborHTMLParser

from certpipe.defs.build import build_definitions
from certpipe.defs.resources import Wiring
from certpipe.language.formats import country_name
from certpipe.model.dates import add_months
from certpipe.model.document import LabTest, Party
from certpipe.model.errors import UsageError
from certpipe.operations import watchlists
from certpipe.query.market.documents import Counted
from certpipe.query.market.selection import Selection, read_month
from certpipe.simulator import Belgiss, Market, Synergy
from certpipe_tests.panel.conftest import browsing, serving
from certpipe_tests.support.harness import Harness
from certpipe_tests.support.pages import send, text_of
from certpipe_tests.support.stock import HOSTILE, record, stock, today

THIS_MONTH = datetime.now(UTC).date().replace(day=1)
LAST, FIRST = add_months(THIS_MONTH, -1), add_months(THIS_MONTH, -3)
PERIOD = {"from": f"{FIRST:%Y-%m}", "to": f"{LAST:%Y-%m}"}


class Scene:
    """Belarus is whole. Kazakhstan has a gap: of its bodies, only two were collected."""

    def __init__(self, app, panel):
        self.app, self.panel = app, panel
        by, kz = app.serve(Belgiss(now=app.clock)), app.serve(Synergy(now=app.clock))
        app.configure("kz", token=kz.token)
        self.market, kazakh = (
            Market(by, months=14, monthly=30, lively=True),
            Market(kz, months=7, monthly=8, lively=True),
        )
        for source, bodies in (("by", self.market.bodies), ("kz", kazakh.bodies[:2])):
            for key in ("_other", *bodies):
                app.collect(source, "certificate", key)
        app.build_market()
        self.documents = list(by.snapshot().values())
        self.kazakh = [each for each in kz.snapshot().values() if each.body in kazakh.bodies[:2]]

    def firm(self, document):
        return self.market.issued[document.source_id].applicant

    def rows(self, path, table, **query):
        reply = self.panel.get(path, params={"table": table, **query})
        assert reply.status_code == 200, text_of(reply)
        return [[cell_of(cell) for cell in row.css("td")] for row in LexborHTMLParser(reply.text).css("tbody tr")]

    def leads(self, body=None):
        day = self.app.database.value("SELECT today()")

        def goods(document):
            return {(*self.market.issued[document.source_id][:2], code[:4]) for code in document.hs_codes}

        valid = [each for each in self.documents if each.status == "active" and each.valid_until >= today()]
        later = [d for d in valid if (day - d.registered_on).days <= 180 and (d.valid_until - day).days > 90]
        found = {}
        for old in valid:
            renewed = any(new.registered_on > old.registered_on and goods(old) & goods(new) for new in later)
            if (
                (old.valid_until - day).days <= 90
                and old.output == "serial"
                and not renewed
                and body in (None, old.body)
            ):
                found.setdefault(self.firm(old), []).append(old.valid_until)
        return sorted((firm.tax_id, len(ends), str(min(ends))) for firm, ends in found.items())


def cell_of(node):
    """A name gives its code, if it has one."""
    code = node.css_first("small")
    return " ".join((code or node).text().split()) if code or not node.css("a[href*='/companies/']") else ""


def during(documents, first=FIRST, last=LAST):
    return [each for each in documents if first <= each.registered_on.replace(day=1) <= last]


def before(documents):
    return during(documents, add_months(FIRST, -3), add_months(FIRST, -1))


def about(counts):
    return {key: f"≈ {count}" for key, count in counts.items()}


def tally(documents, values):
    return Counter(value for each in documents for value in set(values(each))), sum(map(bool, map(values, documents)))


def body_of(document):
    return [f"BY/112 {document.body}"]


FACETS = {
    "bodies": body_of,
    "labs": lambda each: [lab.accreditation for lab in each.labs],
    "origins": lambda each: [country_name(each.manufacturer.country, "en")],
    "chapters": lambda each: [code[:2] for code in each.hs_codes],
    "regulations": lambda each: each.regulations,
    "production": lambda each: [each.output],
}


def ranked(table, now, earlier):
    (counts, stated), (old, old_stated) = tally(now, FACETS[table]), tally(earlier, FACETS[table])
    if table in ("bodies", "labs"):
        return {
            v: (counts[v], counts[v] / stated, 100 * (counts[v] / stated - old[v] / old_stated)) for v in counts | old
        }
    return {v: (count, count / stated, count / old[v] - 1 if old[v] else None) for v, count in counts.items()}


def shown(table, count, share, change):
    form = "+z.1f" if table in ("bodies", "labs") else "+z.1%"
    return [str(count), f"{share:.1%}", "–" if change is None else format(change, form)]


def sheets_of(reply):
    assert reply.status_code == 200, text_of(reply)
    return openpyxl.load_workbook(io.BytesIO(reply.content))


def body_rows(sheet):
    return [list(row) for row in sheet.iter_rows(min_row=6, values_only=True)]


@pytest.fixture(scope="module")
def scene(databases, tmp_path_factory):
    database = databases.take()
    with Harness(tmp_path_factory.mktemp("market"), databases.url(database), database) as app:
        app.clock.at = datetime.now(UTC)
        with serving(app) as panel:
            yield Scene(app, panel)
    databases.give_back(database)


@pytest.mark.parametrize(("digits", "production"), [(0, ""), (1, "serial"), (2, ""), (4, ""), (4, "serial")])
def test_each_ranking_equals_the_truth_and_says_how_many_have_its_field(scene, digits, production):
    ((hs, _),) = tally(during(scene.documents), lambda each: [code[:digits] for code in each.hs_codes])[0].most_common(
        1
    )
    narrowed = {name: value for name, value in {"hs": hs, "production": production}.items() if value}
    kept = [
        each
        for each in scene.documents
        if production in ("", each.output) and (not hs or any(code.startswith(hs) for code in each.hs_codes))
    ]
    query = {**PERIOD, **narrowed, "country": "BY"}
    for table in FACETS:
        expected = {value: shown(table, *row) for value, row in ranked(table, during(kept), before(kept)).items()}
        assert {row[0]: row[1:] for row in scene.rows("/market", table, **query)} == expected != {}, table
    share = tally(during(kept), FACETS["labs"])[1] / len(during(kept))
    assert f"{share:.0%} of the documents name a laboratory" in scene.panel.get("/market", params=query).text


def test_the_first_figures_are_the_size_the_gainer_its_new_clients_and_whom_to_call(scene):
    page = LexborHTMLParser(scene.panel.get("/market", params={**PERIOD, "country": "BY"}).text)
    size, gainer, took, leads = (" ".join(tile.text().split()) for tile in page.css(".tiles section p:first-of-type"))
    now, earlier = during(scene.documents), before(scene.documents)
    code, (_, _, points) = max(ranked("bodies", now, earlier).items(), key=lambda pair: pair[1][2])
    assert size == f"{len(now)} {len(now) / len(earlier) - 1:+z.1%}"
    assert gainer.endswith(f'{code[7:]}" {points:+.1f} points')
    moved = sum(move.to_body == code[7:] and FIRST <= move.month <= LAST for move in scene.market.moves)
    assert (took, leads) == (f"≈ {moved}", f"≈ {len(scene.leads())}")  # a client may have used a Kazakh body
    assert scene.leads()
    listed = scene.rows("/market", "leads", country="BY")
    assert sorted((row[0], int(row[1]), row[2]) for row in listed) == scene.leads()
    flows = Counter((f"BY/112 {move.to_body}", f"BY/112 {move.from_body}") for move in scene.market.moves)
    assert {
        tuple(row[:2]): row[2] for row in scene.rows("/market", "flows", country="BY", **{"from": "2020-01"})
    } == about(flows)


def test_over_a_gap_the_counts_are_of_what_is_held_and_no_share_or_trend_is_a_fact(scene):
    by, kz = len(during(scene.documents)), len(during(scene.kazakh))
    assert scene.rows("/market", "countries", **PERIOD) == [
        ["Belarus", str(by), f"≈ {by / (by + kz):.1%}", f"{by / len(before(scene.documents)) - 1:+z.1%}"],
        ["Kazakhstan", f"≈ {kz}", f"≈ {kz / (by + kz):.1%}", "–"],
    ]
    assert all(len(row) == 3 and row[2].startswith("≈") for row in scene.rows("/market", "chapters", **PERIOD))
    assert [(row[0], "≈" in row[3], "≈" in row[4]) for row in scene.rows("/market", "gainers", **PERIOD)] == [
        ("Belarus, certificates", False, False),
        ("Kazakhstan, certificates", True, True),
    ]
    months = [month for month in (*scene.market.months[:-1], LAST, THIS_MONTH) if month <= THIS_MONTH]
    expected = []
    for month in sorted(set(months)):
        by, kz = len(during(scene.documents, month, month)), len(during(scene.kazakh, month, month))
        expected.append([f"{month:%B %Y}", f"≈ {kz}", f"{'≈ ' * (month == THIS_MONTH)}{by}", f"≈ {by + kz}"])
    assert scene.rows("/market", "size", **PERIOD) == expected
    page = scene.panel.get("/market", params=PERIOD)
    bars = LexborHTMLParser(page.text).css(".months a")
    assert {("≈" in bar.text(), bool(bar.css(".hatched"))) for bar in bars} == {(True, True), (False, False)}
    assert "Not in our copy: Russia; Kazakhstan, declarations; Belarus, declarations; Kyrgyzstan; Armenia." in text_of(
        page
    )


def test_the_first_gainer_is_the_one_whose_gain_is_worth_the_most_documents(app, panel):
    app.clock.at = datetime.now(UTC)
    issued = {"BY": ("AAABBB", "AAAABB"), "RU": ("CCCCDDDD", "CCCCDDDD"), "KZ": ("EFFF", "EEEF")}
    rows = [
        {"country": country, "body_code": f"{body}1", "body_name": f"Body {body}", "registered_on": month}
        for country, months in issued.items()
        for month, bodies in zip((add_months(LAST, -1), LAST), months, strict=True)
        for body in bodies
    ]
    stock(app, *(record(n, **row) for n, row in enumerate(rows)), kind="certificate")
    app.build_market()
    page = panel.get("/market", params={"from": f"{LAST:%Y-%m}", "to": f"{LAST:%Y-%m}"})
    assert text_of(page, '<p class="winner">(.*?)</a>') == "Body E"
    book = sheets_of(panel.get("/market/report", params={"month": f"{LAST:%Y-%m}", "body": "B1"}))
    assert (book["Main figures"]["B5"].value, body_rows(book["Bodies"])[0][0]) == ("Body A", "Body A")


@pytest.mark.slow
def test_a_browser_goes_through_the_market_s_pages_on_a_laptop_and_a_phone(scene):
    with browsing(scene.panel) as browse:
        page = browse("/market")
        page.set_extra_http_headers({"Accept-Language": "ru"})  # whose words are the longer
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            for link in ("", "/market/bodies/", "/market/labs/", "/market/companies/"):
                page.goto("/market?country=BY")
                if link:
                    page.locator(f"td a[href*='{link}']").first.click()
                assert link in page.url and page.locator("main tbody tr").count() > 0
                boxes = page.locator("html, main section, form.fields")
                spilling = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText)"
                assert boxes.evaluate_all(spilling) == [], (link, width)


def test_a_body_s_page(scene):
    market, ever = scene.market, {"from": f"{scene.market.months[0]:%Y-%m}"}
    for body, table, side, rival in ((market.gaining, "won", 4, 3), (market.blocked, "lost", 3, 4)):
        moves = [move for move in market.moves if move[side] == body]
        assert sorted(scene.rows(f"/market/bodies/BY/BY/112 {body}", table, **ever)) == sorted(
            [move.firm.tax_id, f"{move.month:%B %Y}", f"BY/112 {move[rival]}", str(len(
                [d for d in during(scene.documents, move.month, move.month) if (scene.firm(d), d.body) == move[1::3]]
            ))]
            for move in moves
        ) != []  # fmt: skip
    path, own = (
        f"/market/bodies/BY/BY/112 {market.bodies[0]}",
        [d for d in scene.documents if d.body == market.bodies[0]],
    )
    places = ranked("bodies", during(scene.documents), before(scene.documents))
    (standing,) = scene.rows(path, "share", **PERIOD)
    place = 1 + sum(count > len(during(own)) for count, *_ in places.values())
    assert standing[1:] == [str(place), *shown("bodies", *places[body_of(own[0])[0]])]
    held = Counter(scene.firm(each) for each in own if each.status == "active" and each.valid_until >= today())
    assert sorted((row[0], int(row[1])) for row in scene.rows(path, "clients")) == sorted(
        (f.tax_id, n) for f, n in held.items()
    )
    assert sorted((row[0], int(row[1]), row[2]) for row in scene.rows(path, "leads")) == scene.leads(market.bodies[0])
    assert {row[0]: int(row[1]) for row in scene.rows(path, "labs", **PERIOD) if row[1] != "0"} == tally(
        during(own), FACETS["labs"]
    )[0]
    suspended = {each.number for each in scene.documents if each.body == market.blocked and each.changes}
    assert suspended <= {row[0] for row in scene.rows(f"/market/bodies/BY/BY/112 {market.blocked}", "suspensions")}


def test_a_document_leads_to_its_company_body_and_lab(scene):
    firm = Counter(map(scene.firm, scene.documents)).most_common(1)[0][0]
    own = [each for each in scene.documents if scene.firm(each) == firm]
    document = next(each for each in own if each.labs)
    page = LexborHTMLParser(scene.panel.get(f"/documents/by/certificate/{document.source_id}").text)
    links = {a.attributes["href"].split("/")[3]: a.attributes["href"] for a in page.css("a[href^='/market/of/']")}
    paths = {role: urlsplit(scene.panel.get(link).headers["location"]).path for role, link in links.items()}
    company = scene.panel.get(paths["applicant"])
    spellings = {each.text() for each in LexborHTMLParser(company.text).css(".filters li")}
    assert spellings == {each.applicant.name for each in own}
    assert f"Documents ≈ {len(own)} Valid today" in text_of(company)
    assert {row[0]: row[1] for row in scene.rows(paths["applicant"], "bodies")} == about(tally(own, body_of)[0])
    makers = Counter(scene.market.issued[each.source_id].manufacturer for each in own)
    assert [int(row[1]) for row in scene.rows(paths["applicant"], "makers")] == sorted(makers.values(), reverse=True)
    assert f"BY/112 {document.body}" in text_of(scene.panel.get(paths["body"]))
    tested = [each for each in during(scene.documents) if document.labs[0] in each.labs]
    bodies = scene.rows(paths["0"], "bodies", **PERIOD, country="BY")
    assert {row[0]: int(row[1]) for row in bodies if row[1] != "0"} == tally(tested, body_of)[0] != {}


def test_every_figure_leads_to_as_many_documents(scene):
    pages, figures = ["/market?hs=8", "/market"], {}
    first = LexborHTMLParser(scene.panel.get("/market").text)
    pages += [
        first.css_first(f"a[href^='/market/{each}/']").attributes["href"] for each in ("bodies", "labs", "companies")
    ]
    for path in pages:
        for link in LexborHTMLParser(scene.panel.get(path).text).css("a[href^='/market/documents']"):
            figures[link.attributes["href"]] = int(link.text().split()[-1])
    assert len(figures) > 150
    for address, figure in figures.items():
        selection = Selection.read(dict(parse_qsl(urlsplit(address).query)))
        assert Counted.of(scene.app.database, selection).count() == figure, address
    address, figure = next(pair for pair in figures.items() if "state=unrenewed" in pair[0])
    assert text_of(scene.panel.get(address), "<h1>(.*?)</h1>").startswith(f"{figure} document")
    assert sheets_of(scene.panel.get(f"{address}&format=xlsx")).worksheets[0].max_row == figure + 1
    for link in first.css("#flows a.counted"):
        assert len(LexborHTMLParser(scene.panel.get(link.attributes["href"]).text).css("tbody tr")) == int(
            link.text().split()[-1]
        )


def test_every_table_downloads_as_it_is_shown(scene):
    page = LexborHTMLParser(scene.panel.get("/market", params={**PERIOD, "hs": "8"}).text)
    links = page.css("a[href$='format=xlsx']")
    assert len(page.css("section[id]")) == len(links) == 12
    for address in (link.attributes["href"] for link in links):
        rows = LexborHTMLParser(scene.panel.get(address.removesuffix("&format=xlsx")).text).css("tbody tr")
        (sheet,) = sheets_of(scene.panel.get(address))
        assert "HS code: 8." in sheet["A2"].value
        assert [
            [cell.value for cell in row if cell.number_format.endswith("#,##0")] for row in sheet.iter_rows(min_row=6)
        ] == [[int(count.text().split()[-1]) for count in row.css("a.counted")] for row in rows]


def test_the_report_equals_the_truth_and_says_what_it_lacks(scene):
    month, body = (
        max(move.month for move in scene.market.moves if move.to_body == scene.market.gaining),
        scene.market.gaining,
    )
    book = sheets_of(scene.panel.get("/market/report", params={"month": f"{month:%Y-%m}", "body": body}))
    now, earlier = (during(scene.documents, each, each) for each in (month, add_months(month, -1)))
    both = now + during(scene.kazakh, month, month)
    front = book.worksheets[0]
    assert (front.title, front["B4"].value, "≈" in front["B4"].number_format) == ("Main figures", len(both), True)
    assert len(front._charts) == 6
    assert body_rows(book["By month"])[-1][0] == f"{month:%b %Y}"
    assert "Not valid in Russia" not in [cell.value for cell in front["A"]]
    found = {row[1]: row[2:5] for row in body_rows(book["Bodies"]) if row[5].startswith("Belarus")}
    assert found == {code: pytest.approx(row) for code, row in ranked("bodies", now, earlier).items()}
    assert {row[1]: row[2] for row in body_rows(book["Goods"])} == tally(both, FACETS["chapters"])[0]
    won = [
        (move.firm.tax_id, move.from_body) for move in scene.market.moves if (move.month, move.to_body) == (month, body)
    ]
    assert sorted((row[1] or "", row[4][7:]) for row in body_rows(book["Clients won"])) == sorted(won)
    leads = [(row[1] or "", row[2], str(row[3].date())) for row in body_rows(book["Whom to call"]) if row[2]]
    assert sorted(leads) == scene.leads(body)
    lacking = body_rows(book["What is not covered"])
    assert ["Not whole in this month", f"Kazakhstan, certificates: {month:%B %Y}"] in (row[:2] for row in lacking)
    texts = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    assert not any(each.applicant.address in texts for each in scene.documents)


def test_the_command_and_the_asset_write_the_report(scene, tmp_path):
    done = scene.app.run("report", "--month", f"{LAST:%m.%Y}", "--out", tmp_path / "r.xlsx", "--headings", "ru")
    count = len(during(scene.documents + scene.kazakh, LAST, LAST))
    assert (done.returncode, f"has {count} documents" in done.stdout, "Kazakhstan" in done.stderr) == (0, True, True)
    assert openpyxl.load_workbook(tmp_path / "r.xlsx").sheetnames[:2] == ["Главное", "По месяцам"]
    job = build_definitions(Wiring(load_settings=lambda: scene.app.settings)).resolve_job_def("make_market_report")
    (made,) = job.execute_in_process(
        partition_key=str(FIRST), instance=dg.DagsterInstance.ephemeral()
    ).get_asset_materialization_events()
    metadata = {name: each.value for name, each in made.materialization.metadata.items()}
    count = len(during(scene.documents + scene.kazakh, FIRST, FIRST))
    assert (metadata["documents"], metadata["whole"]) == (count, False)
    assert openpyxl.load_workbook(metadata["path"]).worksheets[0]["B4"].value == count


def test_a_wrong_address_is_told_why(scene):
    for address, (status, words) in {
        "/market?from=2026-13": (400, "is not a month"),
        "/market?from=2026-05&to=2026-01": (400, "Swap its months"),
        "/market?hs=чай": (400, "not an HS code"),
        "/market?table=x": (404, "no such table"),
        "/market/documents?state=x": (400, "names no documents"),
        "/market/companies/x": (404, "no document that names it"),
        "/market/bodies/RU/x'": (404, "no document that names it"),
        "/market/report?month=2099-01": (400, "has not begun"),
        "/market/report?month=2025-01&body=x": (400, "no document of a body 'x'"),
        "/market?from=1990-01&to=2099-12&country=AM": (200, "Our copy holds none"),
    }.items():
        reply = scene.panel.get(address)
        assert (reply.status_code, words in text_of(reply)) == (status, True), address


@pytest.mark.parametrize("text", ["", "2026", "2026-00", "1899-01", "13.2026", "2026-01-01"])
def test_what_is_no_month_is_refused(text):
    with pytest.raises(UsageError, match="Write it as 2026-09"):
        read_month(text)


def test_an_empty_store_and_registry_text(app, panel):
    assert "No document is stored yet" in text_of(panel.get("/market"))
    assert sheets_of(panel.get("/market/report?month=2024-03"))["Main figures"]["B4"].value == 0
    formula, ends = '=HYPERLINK("x")', today() + timedelta(9)
    labs = [LabTest(name="<r>@1</r>")]
    about = {"body_code": "RA.RU.11АБ01", "body_name": HOSTILE, "valid_until": ends, "labs": labs}
    stock(app, record(1, applicant=Party(name=formula, country="RU"), **about), kind="certificate")
    app.build_market()
    for path in ("/market", "/market/bodies/RU/РОСС RU.0001.11АБ01"):
        reply = panel.get(path)
        assert ("<script" in reply.text, "Q1 2024" in reply.text, formula in text_of(reply)) == (False, True, True)
    company = LexborHTMLParser(reply.text).css_first("a[href^='/market/companies/']").attributes["href"]
    assert "may be those of several namesakes" in text_of(panel.get(company))
    book = sheets_of(panel.get("/market/report?month=2024-03&body=RA.RU.11АБ01"))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert {formula, "<r>@1</r>"} <= {cell.value for cell in cells}


def test_a_maker_with_no_id_a_lab_and_a_body_are_each_watched_in_one_click(app, fsa, panel):
    app.clock.at = datetime.now(UTC)
    day = fsa.today() - timedelta(1)
    ids = fsa.add_day("certificate", day, 12)
    app.collect(kind="certificate", key=day)
    app.build_market()
    document = next(d for d in fsa.snapshot().values() if not d.manufacturer.tax_id and d.status == "active")
    for role in ("manufacturer", "0", "body"):
        page = panel.get(f"/market/of/{role}/ru/certificate/{document.source_id}", follow_redirects=True)
        assert send(panel, page.url.path).url == send(panel, page.url.path).url
        assert "Watched" in text_of(panel.get(page.url))
    for source_id in ids:
        fsa.set_status(source_id, "terminated")
    app.clock.advance(minutes=1)
    app.collect(kind="certificate", key=day)
    news = watchlists.run(app.runtime()).news
    ended = [
        d for d in fsa.snapshot().values() if d.number in {item.subject for items in news.values() for item in items}
    ]
    assert sorted(len(items) for items in news.values()) == sorted(
        sum(map(shares, ended))
        for shares in (
            lambda d: d.manufacturer == document.manufacturer,
            lambda d: document.labs[0] in d.labs,
            lambda d: d.body == document.body,
        )
    )
    assert all(document.number in {item.subject for item in items} for items in news.values())


@pytest.mark.slow
def test_one_day_that_was_not_collected_marks_its_month_and_no_other(app, fsa, panel):
    app.clock.at = datetime.now(UTC)
    Market(fsa, months=5, monthly=20)
    skipped = during(fsa.truth(), LAST, LAST)[0].registered_on
    for day in (FIRST + timedelta(count) for count in range((THIS_MONTH - FIRST).days)):
        if day != skipped:
            app.collect(kind="certificate", key=day)
    app.build_market()
    held, middle = [each for each in fsa.truth() if each.registered_on != skipped], add_months(FIRST, 1)
    first, second, third = (len(during(held, month, month)) for month in (FIRST, middle, LAST))

    def size(month):
        page = panel.get("/market", params={"from": f"{month:%Y-%m}", "to": f"{month:%Y-%m}"})
        return text_of(page, '<p class="large">(.*?)</p>')

    assert [size(FIRST), size(middle), size(LAST)] == [str(first), f"{second} {second / first - 1:+z.1%}", f"≈ {third}"]


def test_a_chart_counts_what_it_leaves_out_and_an_old_code_still_finds_its_documents(app, panel):
    firm = Party(name="ООО «Пример»", country="RU")
    stock(
        app,
        record(1, registered_on=today() - timedelta(days=3000), applicant=firm, body_code="РОСС RU.0001.11АБ12"),
        record(2, registered_on=today() - timedelta(days=40), applicant=firm, body_code="RA.RU.11АБ12"),
        record(3, registered_on=None, applicant=firm, body_code=""),
    )
    app.build_market()
    company = app.database.value("SELECT company_id FROM market_documents")
    assert "Documents of other months, or with no date: 2." in text_of(panel.get(f"/market/companies/{company}"))
    page = panel.get("/market/documents", params={"body": "RU/РОСС RU.0001.11АБ12"})
    assert "2 documents" in text_of(page)
