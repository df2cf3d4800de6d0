"""Writes this folder's data files. Copy `released/` into a checkout of 75bf94d, and run there:

python -m certpipe_tests.released.format_2.write OUT
"""

import asyncio
import sys
from pathlib import Path

from certpipe.collect.upkeep.refresh import refresh
from certpipe.operations import accredited, erase, importing, reaeu, watchlists
from certpipe.query.check.mentions import mentions_in
from certpipe_tests.released.format_1.write import collect, write
from certpipe_tests.released.format_2.scene import ERASED_TAX_ID, KEPT_FILE, MAP, WATCHED, WITHDRAWN_FILE, Scene
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.imports import load, save
from certpipe_tests.support.webhook import webhook


def watch(app, scene):
    hook = app.enter_context(webhook())
    app.configure(watchlist_urls=hook.url)
    mentions = [mention for source_id in scene.watched for mention in mentions_in(scene.numbers[source_id])]
    watchlists.add(app.runtime(), "ours", mentions, tax_ids=[ERASED_TAX_ID])

    app.clock.advance(minutes=5)
    scene.ru.set_status(scene.sent, "suspended")
    assert asyncio.run(refresh(app.runtime(), app.source("ru"), 100)).days_swept
    watchlists.run(app.runtime())
    assert len(hook.messages) == 1

    hook.status = 500
    app.clock.advance(minutes=5)
    scene.ru.set_status(scene.unsent, "suspended")
    app.collect(key=WATCHED)
    assert watchlists.run(app.runtime()).failed

    app.clock.advance(minutes=5)
    scene.ru.set_status(scene.untold, "suspended")
    app.collect(key=WATCHED)


def fill(app):
    scene = Scene(app)
    app.collect(key=WATCHED)
    app.collect(kind="certificate", key=WATCHED, rows_only=True)
    app.collect("eaeu", "declaration", WATCHED)
    assert load(app, KEPT_FILE, "kept.csv", by=MAP)[0].rejected
    load(app, WITHDRAWN_FILE, "withdrawn.csv", by=MAP)
    importing.withdraw_file(app.runtime(), app.home / "withdrawn.csv")
    watch(app, scene)
    erase.carry_out(app.runtime(), erase.prepare(app.runtime(), ERASED_TAX_ID), kyrgyz.change(app))

    collect(app, scene)
    scene.ru.heal()
    accredited.collect(app.runtime())
    first, second = (document.number for document in scene.kg.truth()[:2])
    reaeu.import_table(app.runtime(), save(app, "in_russia.csv", f"number;id_status_in_rf\n{first};15\n{second};14"))


if __name__ == "__main__":
    write(Path(sys.argv[1]), fill)
