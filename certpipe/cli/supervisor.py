"""Starts long-running processes, keeps them running, and stops them with all their children."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock

from certpipe.cli.output import warn
from certpipe.model.errors import CertpipeError
from certpipe.model.signals import setting

START_SECONDS = 300
STOP_SECONDS = 15
RESTART_SECONDS = 15  # between the starts of a service that keeps ending
LARGEST_LOG = 50 << 20


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str]  # a module, and its arguments
    address: tuple[str, int] | None = None  # where it listens once it is ready


class Supervisor:
    """While it is entered, SIGINT, SIGTERM and SIGHUP ask it to stop."""

    def __init__(self, environment: dict[str, str], folder: Path, *, log_to_files: bool) -> None:
        self._environment, self._folder, self._log_to_files = environment, folder, log_to_files
        self._running: dict[str, tuple[Service, subprocess.Popen[bytes], float]] = {}
        self._undo = ExitStack()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._undo.callback(signal.signal, number, signal.signal(number, setting(self._stopping)))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def start(self, services: Sequence[Service]) -> bool:
        """Returns once all of them listen; False if told to stop before that. What starts last is stopped first."""
        self._undo.callback(self._stop, services)
        for service in services:
            self._spawn(service)
        deadline = time.monotonic() + START_SECONDS
        while not self._stopping.wait(0.2):
            waiting = [service for service in services if service.address and not _listens(service.address)]
            ended = [service for service in services if self._running[service.name][1].poll() is not None]
            if ended or (waiting and time.monotonic() > deadline):
                failed = (ended or waiting)[0]
                raise CertpipeError(f"{failed.name} did not start. {self._where_to_look(failed)}")
            if not waiting:
                return True
        return False

    def keep_running(self) -> None:
        while not self._stopping.wait(1):
            for service, process, started_at in list(self._running.values()):
                self._trim_log(service)
                if process.poll() is not None and time.monotonic() - started_at > RESTART_SECONDS:
                    warn(f"{service.name} has ended, and is started again. {self._where_to_look(service)}")
                    _reap(process)
                    self._spawn(service)

    def _stop(self, services: Sequence[Service]) -> None:
        """Waits for whole groups, since a run outlives the code server while it records that it was interrupted."""
        processes = [self._running[service.name][1] for service in services if service.name in self._running]
        for process in processes:
            _signal_group(process, signal.SIGTERM)
        deadline = time.monotonic() + STOP_SECONDS
        while time.monotonic() < deadline and any(_signal_group(process, 0) for process in processes):
            time.sleep(0.1)
        for process in processes:
            _reap(process)

    def _spawn(self, service: Service) -> None:
        with ExitStack() as stack:
            log = stack.enter_context(self._log(service).open("ab")) if self._log_to_files else None
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "certpipe.cli.tether", *service.command],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that its own children can be ended with it
            )
        self._running[service.name] = service, process, time.monotonic()

    def _log(self, service: Service) -> Path:
        return self._folder / f"{service.name}.log"

    def _where_to_look(self, service: Service) -> str:
        return f"See {self._log(service)}." if self._log_to_files else "See its output above."

    def _trim_log(self, service: Service) -> None:
        """The service keeps the file open, so it is emptied and not renamed."""
        log = self._log(service)
        with suppress(OSError):
            if log.stat().st_size > LARGEST_LOG:
                log.with_suffix(".old").write_bytes(log.read_bytes())
                os.truncate(log, 0)


def alone(lock: Path, refusal: str) -> AbstractContextManager[object]:
    try:
        return FileLock(lock).acquire(blocking=False)
    except TimeoutError:
        raise CertpipeError(refusal) from None


def _listens(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, 1):
        return True
    return False


def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
    """Whether the group has a member left."""
    process.poll()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
        return True
    return False


def _reap(process: subprocess.Popen[bytes]) -> None:
    _signal_group(process, signal.SIGKILL)
    process.communicate()
