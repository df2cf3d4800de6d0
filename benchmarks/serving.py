"""The JSON API and the watchlists, on a million records."""

from list_check import FILL, NUMBER
from rig import row, scratch_home, settings_for, spread, timed, wait_for_merges
from starlette.testclient import TestClient

from certpipe.collect.runtime import Runtime
from certpipe.guard import Access
from certpipe.operations import watchlists
from certpipe.panel.app import build_app
from certpipe.query.check.mentions import mentions_in
from certpipe.store.migrate import open_store

STORED = 1_000_000
CHANGES = """
INSERT INTO change_log (source, kind, source_id, change, shown_by, number, old, new, noticed_at)
SELECT source, kind, source_id, 'status', now64(6), number, 'active', 'suspended', now64(6) FROM record_versions
WHERE toUInt32(source_id) % 1000 = 0"""


def main() -> None:
    numbers = [NUMBER.format(*divmod(n, 100_000)) for n in range(0, STORED, 10)]
    with scratch_home() as home:
        settings = settings_for(home)
        database = open_store(settings)
        database.execute(FILL.replace("$STORED", str(STORED)))
        wait_for_merges(database)
        app = build_app(settings, Access.of(settings, "127.0.0.1", ()))
        with TestClient(app, base_url="http://127.0.0.1") as panel:

            def ask() -> None:
                items = panel.post("/api/v1/check", json={"numbers": numbers[::200]}).json()["items"]
                assert [item["number_as_registered"] for item in items] == numbers[::200]

            row("`POST /api/v1/check`, 500 numbers, s", spread(timed(5, ask)))
        runtime = Runtime(settings=settings, database=database)
        for n in range(100):
            watchlists.add(runtime, f"list {n}", [m for number in numbers[n::100] for m in mentions_in(number)])

        def evaluate() -> None:
            database.execute(CHANGES)
            assert sum(map(len, watchlists.run(runtime).news.values())) == 1000

        row("100 watchlists of 1,000 numbers, s", spread(timed(3, evaluate)))


if __name__ == "__main__":
    main()
