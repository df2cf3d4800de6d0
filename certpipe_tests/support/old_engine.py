"""Serves the oldest ClickHouse that certpipe supports, from an old build of chdb, for `make test-oldest`.

That build cannot take an insert as a stream, and never ends `DROP ... SYNC`, so this engine goes round both.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager

from certpipe.store.embedded.folder import USER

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
    from certpipe.store.embedded import engine, server

    class OldEngine(engine.Engine):
        def run(self, body, *arguments):
            return super().run(body.removesuffix(b" SYNC") if body.startswith(b"DROP") else body, *arguments)

        def _insert(self, insert, database, settings):
            with tempfile.NamedTemporaryFile(dir=".") as file, self._session(database, settings, reusable=True) as link:
                file.write(insert.string[insert.end() :])
                file.flush()
                link.query(f"{insert[1].decode()} FROM INFILE '{file.name}' FORMAT {insert[2].decode()}")
            yield b""

    engine._STREAMED.clear()
    listener = server.Server(OldEngine(4096), PASSWORD)
    print(listener.server_port, flush=True)
    listener.serve_forever()


if __name__ == "__main__":
    main()
