"""The panel as somebody sees it whose browser asks for Russian."""

import html
import re
from collections import Counter
from datetime import timedelta

import openpyxl
from starlette.routing import compile_path

from certpipe.model.document import Production
from certpipe.monitor.alerts import incidents
from certpipe.monitor.health import examine
from certpipe.panel.app import PAGES
from certpipe.simulator import Status, Swis
from certpipe.sources.ru import Russia
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.pages import send, text_of
from certpipe_tests.support.russian import english_in, texts_of
from certpipe_tests.support.stock import number, record, stock

RUSSIAN = {"Accept-Language": "ru-RU,ru;q=0.9,en;q=0.8"}
WRONG = (
    *("/nothing", "/sources/xx/1", "/sources/ru/2030-01-01", "/bodies/kg/999", "/bodies?source=ru", "/?day=скоро"),
    *("/documents/ru/declaration/0", "/documents?hs=чай", "/documents?registered_from=вчера", "/documents?kind=нет"),
    *("/documents/export?format=нет", "/check/0", "/watchlists/нет", "/sources/kg/first-day", "/sources/ru/switch"),
)


def fill(app, fsa):
    """Something for every page to show: each verdict of a day, a body, an incident and a proxy that is no use."""
    fsa.set_status(fsa.add_day("declaration", DAY, 5, numberless=1)[1], "terminated")
    fsa.add_day("certificate", DAY, 2)
    app.collect()
    app.collect("ru", "certificate", DAY, rows_only=True)
    fsa.faults.append(Status(503))
    app.collect(key=DAY - timedelta(1))
    swis = app.serve(Swis(now=app.clock))
    swis.add_body("046")
    swis.skip("046", "declaration", 3)
    swis.issue("046", "declaration", 2)
    swis.issue("046", "declaration", 1, junk=True)
    kyrgyz.start(app, *swis.first_numbers())
    kyrgyz.collect_all(app)
    incidents.update(app.database, {"ru": examine(app.database, Russia, app.clock())}, app.clock(), "")
    app.build_market()
    return [each.number for each in (*fsa.truth(), *swis.truth()) if each.number]


def is_page(reply):
    return "html" in reply.headers.get("content-type", "")


def crawl(panel, *addresses):
    """Follows the links, to two pages of each form of address. Gives each reply by its address."""
    routes = {page.path: compile_path(page.path)[0] for page in PAGES if page.method == "GET"}
    replies, visits, waiting = {}, Counter(), list(addresses)
    for address in waiting:
        path, _, query = address.partition("?")
        route = next((name for name, pattern in routes.items() if pattern.match(path)), path)
        form = (route, *re.findall(r"/(ru|kg)\b|(\w+)=", f"{path}?{query}")[:2])
        if address not in replies and (address in addresses or visits[form] < 2):
            visits[form] += 1
            replies[address] = reply = panel.get(address)
            links = re.findall(r'<a [^>]*href="([/?][^"#]*)', reply.text) if is_page(reply) else ()
            links = [reply.headers["location"]] if reply.is_redirect else links
            waiting += [path * link.startswith("?") + html.unescape(link) for link in links if "lang=" not in link]
    assert routes.keys() - {route for route, *_ in visits} == set(), "no link leads to these pages"
    return replies


def test_no_english_is_left_on_a_russian_page_or_in_its_workbooks(app, fsa, start_panel, tmp_path):
    numbers = fill(app, fsa)
    panel = start_panel()
    panel.headers.update(RUSSIAN)
    listed = "\n".join([*numbers, number(1), "нет", "12 34", f"{numbers[0]}; {numbers[2]}"])
    check = send(panel, "/check", text=listed).url.path
    forms = [
        send(panel, f"{check}/watch"),
        send(panel, "/check", text=""),
        send(panel, f"/sources/ru/{DAY}/collect", kind="declaration"),
        send(panel, "/sources/ru/switch", state="on", since=str(DAY - timedelta(9))),
        send(panel, "/bodies/kg/046/options", kind="declaration", look_ahead="7", sloppy="on"),
        send(panel, "/bodies/kg/046/start", number="чепуха", from_page="/bodies/kg/046"),
        panel.post("/check"),
    ]
    app.write_proxies(["127.0.0.1:9", "нет адреса"])
    with_proxies = start_panel().get("/proxies", headers=RUSSIAN)
    period = f"registered_from={DAY - timedelta(9)}&registered_to={DAY}"
    replies = crawl(panel, "/", check, f"/documents?{period}&made_in=CN", f"/documents/export?{period}", *WRONG)
    replies |= {f"POST {n}": reply for n, reply in enumerate([*forms, with_proxies])}
    assert {address for address, reply in replies.items() if reply.status_code >= 500} == set()
    own = app.sql("SELECT * EXCEPT (warnings, kind, status, production, origin, depth, partition_key) FROM records")
    data = set(english_in(repr([list(row.values()) for row in own]).replace("'", " "))) | {"tester"}
    english = {}
    for address, reply in replies.items():
        texts = texts_of(reply.text) if is_page(reply) else []
        if reply.content.startswith(b"PK"):
            (tmp_path / "book.xlsx").write_bytes(reply.content)
            book = openpyxl.load_workbook(tmp_path / "book.xlsx")
            texts = [*book.sheetnames, *(cell for sheet in book for row in sheet.values for cell in row)]
        english |= {text.strip(): address for text in texts if isinstance(text, str) and english_in(text, data)}
    if english:
        raise AssertionError("\n".join(f"{address}: {text}" for text, address in english.items()))
    for_buyers = [reply for at, reply in replies.items() if at.startswith(("/market", "/doc", "/check", "/watch"))]
    assert not any(b"CERTPIPE_" in reply.content for reply in for_buyers)
    assert len(english_in(text_of(panel.get("/?lang=en")), data)) > 50


def test_the_language_is_the_switch_s_then_the_browser_s_then_the_operator_s(app, start_panel):
    def language(panel, path="/check", wish=""):
        return re.search('<html lang="(..)"', panel.get(path, headers={"Accept-Language": wish}).text)[1]

    panel = start_panel()
    assert [language(panel, wish=wish) for wish in ("", "ru", "kk-KZ, ru;q=0.8", "en-US,ru", "de")] == [
        *("en", "ru", "ru", "en", "en")
    ]
    assert 'href="/documents?hs=09&amp;lang=ru"' in panel.get("/documents?hs=09").text
    assert [language(panel, "/nothing?lang=ru", "en"), language(panel, wish="en")] == ["ru", "ru"]
    assert panel.get("/api/v1/documents?hs=tea").json()["error"].startswith("'tea' is not an HS code")
    app.configure(headings="ru")
    assert language(start_panel(), wish="de") == "ru"


def test_a_search_is_kept_and_says_what_was_not_collected(app, fsa, panel):
    fsa.add_day("declaration", DAY, 1)
    app.collect()
    stock(app, record(1, registered_on=DAY, production=Production.BATCH))
    search = f"company=%D0%A4%D0%B8%D1%80%D0%BC%D0%B0+1&kind=declaration&source=ru&registered_to={DAY}"
    whole = panel.get(f"/documents?{search}&registered_from={DAY}", headers=RUSSIAN)
    assert ("1 документ " in text_of(whole), "не полностью" in whole.text) == (True, False)
    assert "декларация · Россия партия" in text_of(whole)
    search += f"&registered_from={DAY - timedelta(3)}"
    found = panel.get(f"/documents?{search}", headers=RUSSIAN)
    assert "Россия (Росаккредитация), декларации, с 03.10.2026 по 05.10.2026: не собрано" in text_of(found)
    document = panel.get(html.unescape(re.search('href="(/documents/ru/[^"]*)"', found.text)[1]))
    assert html.unescape(re.search('href="([^"]*)">← ', document.text)[1]) == f"/documents?{search}"
