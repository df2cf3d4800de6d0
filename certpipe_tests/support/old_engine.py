"""Serves the oldest ClickHouse that certpipe supports, from an old build of chdb, for `make test-oldest`.

That build never ends `DROP ... SYNC`, so this engine goes round it.
"""

import os
import subprocess
import sys
from contextlib import contextmanager

from certpipe.store.engine.embedded.folder import USER

PASSWORD = "simulated-password"


@contextmanager
def served(build, folder):
    """`build` is a folder that holds the chdb package. Gives the server's URL."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([build, os.environ["PYTHONPATH"]])}
    with subprocess.Popen([sys.executable, "-m", __name__], cwd=folder, env=environment, stdout=subprocess.PIPE) as old:
        try:
            yield f"http://{USER}:{PASSWORD}@127.0.0.1:{int(old.stdout.readline())}"
        finally:
            old.kill()


def main():
    from certpipe.store.engine.embedded import engine, server

    class OldEngine(engine.Engine):
        def run(self, body, *arguments):
            return super().run(body.removesuffix(b" SYNC") if body.startswith(b"DROP") else body, *arguments)

    engine._STREAMED.clear()
    listener = server.Server(OldEngine(4096), PASSWORD)
    print(listener.server_port, flush=True)
    listener.serve_forever()


if __name__ == "__main__":
    main()
