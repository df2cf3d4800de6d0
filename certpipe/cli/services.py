"""Starts the long-running processes, keeps them running, and stops them."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from certpipe.cli.output import say, warn
from certpipe.defs.instance import dagster_home, open_instance
from certpipe.model.errors import CertpipeError
from certpipe.reports.alerts import channels
from certpipe.settings import PREFIX, Settings
from certpipe.store import switches
from certpipe.store.embedded import launcher
from certpipe.store.migrate import open_store

LOOPBACK = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 20
LARGEST_LOG = 50 << 20


@dataclass
class Service:
    name: str
    arguments: list[str]  # of the Python interpreter
    port: int | None = None
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0

    def start(self, environment: dict[str, str], logs: Path) -> None:
        log = logs / f"{self.name}.log"
        if log.exists() and log.stat().st_size > LARGEST_LOG:
            log.replace(log.with_suffix(".old"))
        with log.open("ab") as file:
            self.process = subprocess.Popen(
                [sys.executable, *self.arguments],
                cwd=logs,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,  # so that its own children can be ended with it
            )
        self.started_at = time.monotonic()

    def has_ended(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def signal(self, number: int) -> None:
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)


def run_services(settings: Settings, *, dagster_port: int | None = None, panel_port: int | None = None) -> None:
    """Returns when it is told to stop."""
    channels.require_valid(channels.channels(settings))
    dagster_port, panel_port = _free_port(dagster_port, 3000), _free_port(panel_port, 8700)
    enabled = [name for name, switch in switches.sources(open_store(settings)).items() if switch.enabled]
    open_instance(settings).dispose()
    logs = settings.home / "logs"
    logs.mkdir(exist_ok=True)
    environment = settings.environment() | {"DAGSTER_HOME": str(dagster_home(settings))}
    environment.setdefault(f"{PREFIX}DAGSTER_URL", f"http://{LOOPBACK}:{dagster_port}")
    code_port = _free_port(None, 0)
    workspace = dagster_home(settings) / "workspace.yaml"
    workspace.write_text(
        f"load_from:\n  - grpc_server: {{host: {LOOPBACK}, port: {code_port}, location_name: certpipe}}\n"
    )
    # One code server for both, which saves a process and a start-up.
    code = Service(
        "code", ["-m", "dagster", "api", "grpc", *_listen(code_port), "-m", "certpipe.definitions"], code_port
    )
    rest = [
        Service("daemon", ["-m", "dagster.daemon", "run", "-w", str(workspace)]),
        Service("dagster-ui", ["-m", "dagster_webserver", *_listen(dagster_port), "-w", str(workspace)], dagster_port),
        Service("panel", ["-m", "certpipe.cli", "panel", "--port", str(panel_port)], panel_port),
    ]
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    try:
        say("Starting...")
        for stage in ([code], rest):
            for service in stage:
                service.start(environment, logs)
            _await_ports(stage, logs, stopping)
        if not stopping.is_set():
            say(f"Panel:   http://{LOOPBACK}:{panel_port}\nDagster: http://{LOOPBACK}:{dagster_port}\nLogs:    {logs}")
            say(
                f"Collecting: "
                f"{', '.join(enabled) or 'nothing yet; see `certpipe sources enable --help`'}. Ctrl-C stops."
            )
        while not stopping.wait(1):
            for service in (code, *rest):
                if service.has_ended() and time.monotonic() - service.started_at > 15:
                    warn(f"{service.name} has ended, and is started again. See {logs / service.name}.log.")
                    service.start(environment, logs)
    finally:
        _stop([*rest, code])
        launcher.stop(settings)
        say("Stopped.")


def _listen(port: int) -> list[str]:
    return ["--host", LOOPBACK, "--port", str(port)]


def _free_port(chosen: int | None, usual: int) -> int:
    for port in (usual, 0) if chosen is None else (chosen,):
        with suppress(OSError, OverflowError), socket.create_server((LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    raise CertpipeError(f"Port {chosen} is taken. Stop what uses it, or choose another.")


def _await_ports(services: list[Service], logs: Path, stopping: threading.Event) -> None:
    for service in services:
        while service.port and not stopping.is_set():
            with suppress(OSError), socket.create_connection((LOOPBACK, service.port), 1):
                break
            if service.has_ended() or time.monotonic() - service.started_at > START_SECONDS:
                raise CertpipeError(f"{service.name} did not start. See {logs / service.name}.log.")
            stopping.wait(0.2)


def _stop(services: list[Service]) -> None:
    """A run that is cut off leaves its partition unverified, and the next start resumes it."""
    for service in services:
        service.signal(signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    for service in services:
        if service.process:
            with suppress(subprocess.TimeoutExpired):
                service.process.wait(max(0, deadline - time.monotonic()))
        service.signal(signal.SIGKILL)
