"""ClickHouse's own HTTP server on loopback, with the settings and the users of docker/, for `make test-server`.

It is a build of chdb that can listen, so its limits, logins, profiles and grants are a server's.
"""

import ctypes
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from certpipe_tests.support.running import eventually

DOCKER = Path(__file__).parents[2] / "docker"
PASSWORD = "simulated-password"
_CONFIG = """<clickhouse>
<users_config>{folder}/users.xml</users_config>
<timezone>UTC</timezone>
<access_control_improvements>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
</access_control_improvements>
</clickhouse>"""
# The image makes `certpipe` from its environment. `modest` has the least that docs/production.md asks for.
_USERS = f"""<clickhouse>
<profiles><default/></profiles>
<users>
    <default><password/><networks><ip>127.0.0.1</ip></networks></default>
    <certpipe><password>{PASSWORD}</password><networks><ip>127.0.0.1</ip></networks></certpipe>
    <modest>
        <password>{PASSWORD}</password><networks><ip>127.0.0.1</ip></networks>
        <grants><query>GRANT ALL ON certpipe.*</query></grants>
    </modest>
</users>
</clickhouse>"""


class RealServer:
    def __init__(self, library, folder):
        self._library, self._folder = library, Path(folder)
        for file, place in (("server.xml", "config.d"), ("analyst.xml", "users.d")):
            (self._folder / place).mkdir(parents=True)
            shutil.copy(DOCKER / file, self._folder / place)
        (self._folder / "config.xml").write_text(_CONFIG.format(folder=folder))
        (self._folder / "users.xml").write_text(_USERS)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]

    def url(self, user="certpipe"):
        return f"http://{user}:{PASSWORD}@127.0.0.1:{self._port}"

    def __enter__(self):
        command = [sys.executable, "-m", __name__, self._library, str(self._port)]
        self._process = subprocess.Popen(command, cwd=self._folder, env=os.environ | {"ANALYST_PASSWORD": PASSWORD})
        eventually(lambda: self._process.poll() is not None or self._answers(), "ClickHouse")
        assert self._process.poll() is None, "ClickHouse did not start"
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        with suppress(OSError), urlopen(f"http://127.0.0.1:{self._port}/ping", timeout=5):
            return True


def main(library, port):
    wait = "SELECT sleep(1) FROM numbers(7200) SETTINGS max_block_size = 1 FORMAT Null"
    arguments = ["clickhouse", f"--path={Path.cwd()}/data", "--config-file=config.xml", "--listen_host=127.0.0.1"]
    arguments += [f"--http_port={port}", f"--query=SYSTEM START LISTEN HTTP; {wait}"]
    array = (ctypes.c_char_p * len(arguments))(*map(str.encode, arguments))
    ctypes.CDLL(library).query_stable_v2(len(arguments), array)


if __name__ == "__main__":
    main(*sys.argv[1:])
