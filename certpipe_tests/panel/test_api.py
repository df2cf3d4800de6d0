import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from certpipe.query.check.answers import COLUMNS
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.running import eventually
from certpipe_tests.support.stock import number, record, stock

DOCS = Path(__file__).parents[2] / "docs"
TOKEN = {"Authorization": "Bearer simulated-token"}


def read_all(panel, path, after="", **filters):
    items = []
    while (page := panel.get(f"/api/v1/{path}", params={"limit": 7, "after": after, **filters}).json())["items"]:
        items, after = items + page["items"], page["next"]
    return items, page["next"]


def test_numbers_come_back_in_order_with_the_columns_of_a_checked_list(app, panel):
    stock(app, record(1))
    items = panel.post("/api/v1/check", json={"numbers": [number(2), "", number(1).lower()]}).json()["items"]
    assert [item["verdict"] for item in items] == ["not in our copy", "no document", "valid"]
    assert (list(items[2]), items[2]["valid_until"]) == (["given", *COLUMNS], "2099-01-31")


def test_an_items_goods_are_compared_with_its_document(app, panel):
    stock(app, record(1, product="Чай «Лютик»", hs_codes=["0902100001"]))
    goods = [{"brand": "ЛЮТИК", "hs_code": 902100001}, {"hs_code": "8516"}, {"model": None}]
    items = panel.post("/api/v1/check", json={"items": [{"number": number(1), **each} for each in goods]}).json()[
        "items"
    ]
    assert [item["fit"] for item in items] == ["matches", "differs", ""]
    assert (items[0]["given"], items[0]["document_hs_codes"]) == (number(1), "0902100001")


def test_the_lists_are_paged_and_filtered(app, fsa, panel):
    ids = fsa.add_day("declaration", DAY, 20)
    for source_id in ids:
        fsa.set_status(source_id, "suspended" if source_id == ids[0] else "active")
    app.collect()
    documents, end = read_all(panel, "documents")
    assert ([item["source_id"] for item in documents], end) == (sorted(ids), None)
    assert [item["source_id"] for item in read_all(panel, "documents", status="suspended", **{"from": DAY})[0]] == ids[
        :1
    ]
    assert [(item["partition_key"], item["verdict"]) for item in read_all(panel, "completeness")[0]] == [
        (str(DAY), "complete")
    ]


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "cause"),
    [
        ("GET", "documents?hs=tea", {}, 400, "not an HS code"),
        ("GET", "documents?statsu=valid", {}, 422, "statsu"),
        ("GET", "changes?after=abc", {}, 400, "not a cursor"),
        ("GET", "changes?limit=0", {}, 422, "limit"),
        ("GET", "nothing", {}, 404, "Not Found"),
        ("POST", "check", {"json": {"numbers": ["x"] * 10_001}}, 422, "10000"),
        ("POST", "check", {"json": {"items": [{"number": "x", "brnad": "y"}]}}, 422, "brnad"),
        ("POST", "check", {"json": {}}, 422, "either numbers or items"),
        ("POST", "check", {"content": b" " * (5 << 20)}, 413, "too large"),
        (
            "POST",
            "check",
            {"json": {"numbers": []}, "headers": {"Origin": "http://other.example"}},
            403,
            "another site",
        ),
    ],
    ids=range(10),
)
def test_an_error_is_json_that_names_the_cause(panel, method, path, options, status, cause):
    reply = panel.request(method, f"/api/v1/{path}", **options)
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True)


def test_who_may_call(app, start_panel):
    def statuses(panel, **options):
        return [panel.get(path, **options).status_code for path in ("/api/v1/changes", "/metrics", "/healthz", "/")]

    app.configure(panel_password="simulated")
    assert statuses(start_panel()) == [401, 401, 200, 401]
    assert statuses(start_panel(), auth=("me", "simulated")) == [200] * 4
    assert statuses(start_panel("panel.example"), auth=("me", "simulated")) == [403, 403, 200, 200]
    app.configure(api_token="simulated-token")
    panel = start_panel("panel.example")
    assert statuses(panel, headers=TOKEN) == [200, 200, 200, 401]
    assert statuses(panel, auth=("me", "simulated")) == [401, 401, 200, 200]
    assert statuses(panel, headers=TOKEN | {"Host": "other.example"}) == [400] * 4


@pytest.mark.slow
def test_a_reader_gets_each_change_once_while_two_processes_write(app, fsa, panel):
    days = [DAY - timedelta(back) for back in range(6)]
    ids = [source_id for day in days for source_id in fsa.add_day("declaration", day, 60)]
    span = ("--from", days[-1], "--to", DAY, "--kind", "declaration")
    writers, seen, cursor = [app.start("collect", "ru", *span, *more) for more in ((), ("--rows-only",))], [], ""
    while any(writer.poll() is None for writer in writers):
        items, cursor = read_all(panel, "changes", cursor)
        seen += items
    assert seen, "nothing was read while they wrote"
    seen += read_all(panel, "changes", cursor)[0]
    assert sorted(item["source_id"] for item in seen) == sorted(ids)


def test_an_entry_whose_insert_is_slow_is_not_passed_over(app, panel):
    insert = "INSERT INTO change_log (source_id, logged_at) SELECT '{}', now64(6) FROM numbers(1) WHERE {} = 0"
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(app.database.execute, insert.format("slow", "sleepEachRow(2)"))
        eventually(lambda: app.sql("SELECT 1 FROM system.processes WHERE query LIKE 'INSERT%sleepEachRow%'"), "it")
        app.database.execute(insert.format("quick", "number"))
        early, cursor = read_all(panel, "changes")
        slow.result()
    assert [item["source_id"] for item in early + read_all(panel, "changes", cursor)[0]] == ["quick", "slow"]


def test_the_metrics_and_the_status_agree_with_the_store(app, fsa, panel):
    fsa.add_day("declaration", DAY, 4, numberless=1)
    report = app.collect()
    families = text_string_to_metric_families(panel.get("/metrics").text)
    found = {(sample.name, *sample.labels.values()): sample.value for each in families for sample in each.samples}
    assert all(key[0].startswith("certpipe_") for key in found)
    assert (found["certpipe_partitions", "ru", "complete"], found["certpipe_buffered_records", "ru"]) == (1, 1)
    assert (found["certpipe_requests_total", "ru"], found["certpipe_open_incidents",]) == (report.requests, 0)
    for name in set(re.findall(r"certpipe_\w+", (DOCS / "integrations.md").read_text())):
        assert any(key[0] == name for key in found), name
    ru = json.loads(app.run("status", "--json").stdout)["sources"][0]
    assert (ru["stored"], ru["partitions"]["complete"], ru["not_whole"]) == (3, 1, [])


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(app, panel, tmp_path):
    stock(app, record(1))
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{panel.base_url}/api/v1/openapi.json"]
    options = ["--checks", "not_a_server_error,response_schema_conformance", "--max-examples", "25", "--seed", "1"]
    done = subprocess.run([*command, *options, "--phases", "fuzzing"], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "Tested: 4" in done.stdout, done.stdout[-3000:]


@pytest.mark.slow
def test_the_examples_of_the_docs_run_and_python_needs_no_dagster(app, fsa, panel):
    fsa.add_day("declaration", DAY, 3)
    app.collect()
    page = (DOCS / "integrations.md").read_text()
    app.home.mkdir(exist_ok=True)
    (app.home / "prices.csv").write_text(f"Номер\n{number(1)}")
    environment = app.settings.environment()
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    shell = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace(
        "http://127.0.0.1:8700", str(panel.base_url)
    )
    assert code and shell
    for command in (
        [sys.executable, "-c", f"{code}\nimport sys; assert 'dagster' not in sys.modules"],
        ["sh", "-ec", shell],
    ):
        done = subprocess.run(command, env=environment, cwd=app.home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "not in our copy" in done.stdout
