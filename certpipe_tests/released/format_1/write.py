"""Writes this folder's data files. Copy `released/` into a checkout of b50f52d, and run there:

python -m certpipe_tests.released.format_1.write OUT
"""

import sys
import tarfile
import tempfile
from pathlib import Path

from certpipe.store.embedded import launcher

from certpipe.simulator import Status
from certpipe.sources.ru import Russia
from certpipe.store import backup, switches
from certpipe_tests.released.scene import BUFFERED, HALF_WALKED, QUARANTINED, WHOLE, Garbled, Scene
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.harness import Harness


def collect(app, scene):
    ru = scene.ru
    switches.enable_source(app.database, Russia, HALF_WALKED, kyrgyz.change(app))
    app.collect(key=WHOLE)
    app.collect(kind="certificate", key=WHOLE)
    app.collect(key=BUFFERED)
    ru.faults.append(Garbled(what="card", ids=scene.quarantined[:1]))
    app.collect(key=QUARANTINED)
    ru.heal()
    app.collect("eaeu", "declaration", WHOLE)
    app.collect("eaeu", "certificate", WHOLE)
    kyrgyz.start(app, scene.kg.first_number("049", "declaration"))
    kyrgyz.collect_all(app)

    ru.remove(scene.whole[4])
    ru.set_status(scene.whole[3], "terminated")
    for status in ("suspended", "active"):
        app.clock.advance(hours=2)
        ru.set_status(scene.whole[2], status)
        app.collect(key=WHOLE)
    ru.faults.append(Status(503, what="listing", after=2))
    app.collect(key=HALF_WALKED)


def write(out, fill):
    with tempfile.TemporaryDirectory() as home, Harness(Path(home)) as app:
        try:
            fill(app)
            backup.back_up(app.database, out / "backup.zip", app.clock())
        finally:
            launcher.stop(app.settings)
        for file in ("endpoint.json", "owner.lock", "launch.lock"):
            (app.home / "store" / file).unlink(missing_ok=True)
        with tarfile.open(out / "home.tar.xz", "w:xz") as archive:
            archive.add(app.home / "store", "store")


if __name__ == "__main__":
    write(Path(sys.argv[1]), lambda app: collect(app, Scene(app)))
