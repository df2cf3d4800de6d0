"""Starts the owner process on demand, and stops it."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec

from certpipe.model.errors import StoreError
from certpipe.settings import PREFIX, Settings
from certpipe.store.engine.embedded.folder import Endpoint, StoreFolder

PATIENCE = 180  # seconds; a large store takes a while to load or to close


def ensure_running(settings: Settings) -> Endpoint:
    folder = StoreFolder(settings.home)
    try:
        folder.create()
        with folder.launch_lock:
            return _await_owner(folder, settings)
    except OSError as error:
        raise StoreError(
            f"Cannot use {settings.home}: {error.strerror}. Free some space there, or set CERTPIPE_HOME to a folder "
            "that this user may write to."
        ) from None


def stop(settings: Settings) -> bool:
    """Whether there was an owner to stop."""
    folder = StoreFolder(settings.home)
    if not folder.path.is_dir():
        return False
    with folder.launch_lock:
        if not folder.is_owned():
            return False
        if endpoint := folder.read_endpoint():
            with suppress(ProcessLookupError):
                os.kill(endpoint.pid, signal.SIGTERM)
        try:
            with folder.owner_lock.acquire(timeout=PATIENCE):
                return True
        except TimeoutError:
            raise StoreError(f"The embedded store did not stop. See {folder.log}.") from None


def _await_owner(folder: StoreFolder, settings: Settings) -> Endpoint:
    child: subprocess.Popen[bytes] | None = None
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if child is None and not folder.is_owned():
            folder.endpoint_file.unlink(missing_ok=True)
            child = _spawn(folder, settings)
        if endpoint := folder.read_endpoint():
            return endpoint
        if child is not None and child.returncode is not None:
            last_words = "".join(folder.log.read_text(errors="replace").strip().splitlines()[-1:])[:300]
            raise StoreError(
                f"The embedded store could not start: {last_words or 'no reason given'}. See {folder.log}."
            )
        time.sleep(0.02)
    raise StoreError(f"The embedded store did not answer in {PATIENCE} s. See {folder.log}.")


def _spawn(folder: StoreFolder, settings: Settings) -> subprocess.Popen[bytes]:
    if find_spec("chdb") is None:
        raise StoreError("The embedded store has no build for this system. Set CERTPIPE_CLICKHOUSE_URL to a server.")
    arguments = [str(settings.home), str(settings.store_idle), str(settings.store_memory_mb)]
    with folder.log.open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "certpipe.store.engine.embedded.owner", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={name: value for name, value in os.environ.items() if not name.startswith(PREFIX)},
            start_new_session=True,  # Ctrl-C in one caller must not end the store under the others
        )
    threading.Thread(target=child.wait, daemon=True).start()
    return child
