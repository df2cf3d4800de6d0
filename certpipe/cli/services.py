"""What `certpipe up` runs: a code server, Dagster's daemon and UI, and the panel."""

import socket
import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from ipaddress import IPv4Address
from pathlib import Path

import yaml

from certpipe.cli.output import say
from certpipe.cli.supervisor import Service, Supervisor, alone
from certpipe.defs.instance import dagster_environment, dagster_home, open_instance, prepare_for_daemon
from certpipe.defs.internals import LOCATION
from certpipe.guard import Access
from certpipe.model.clock import system_clock
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.monitor.alerts import channels
from certpipe.operations import storage
from certpipe.operations.runtime import open_runtime
from certpipe.query.collection import enabled_sources
from certpipe.settings import PREFIX, Settings

LOOPBACK = "127.0.0.1"
DAEMON, UI, PANEL = "daemon", "dagster-ui", "panel"


def run_services(
    settings: Settings,
    *,
    dagster_port: int | None = None,
    panel_port: int | None = None,
    host: str = LOOPBACK,
    names: Sequence[str] = (),
    only: Collection[str] = (),
    workspace: Path | None = None,
) -> None:
    """Returns when it is told to stop. With `only`, something else supervises the rest, and collects the output."""
    wanted = set(only or (DAEMON, UI, PANEL))
    channels.require_valid(channels.channels(settings))
    reached_at = _reached_at(host)
    if workspace:
        _require_workspace(workspace)
    if wanted & {UI, PANEL}:
        Access.of(settings, host, names)  # so that a missing password is reported here, and not in a service's log
    with ExitStack() as stack:
        if DAEMON in wanted:
            refusal = f"`certpipe up` is already running for {settings.home}. Stop that one first."
            stack.enter_context(alone(settings.home / "up.lock", refusal))
        ui = reached_at, _reserve_port(stack, host, dagster_port, 3000) if UI in wanted else 0
        panel = reached_at, _reserve_port(stack, host, panel_port, 8700, taken=ui[1]) if PANEL in wanted else 0
        if not only:
            stack.callback(storage.stop, settings)
        say("Starting...")
        enabled = _prepare(settings, for_daemon=DAEMON in wanted)
        environment = settings.environment() | dagster_environment(settings)
        if UI in wanted:
            environment.setdefault(f"{PREFIX}DAGSTER_URL", _url(ui))
        if PANEL in wanted:
            environment.setdefault(f"{PREFIX}PANEL_URL", _url(panel))
        code, ours = _code_server(settings, "-".join(sorted(only)) or "all", _reserve_port(stack, LOOPBACK, None, 0))
        workspaces = [f"--workspace={file}" for file in (ours, workspace) if file]
        allowed = [f"--allow-host={name}" for name in names]
        services = [
            Service(DAEMON, ["dagster._daemon", "run", *workspaces]),
            Service(UI, ["certpipe.defs.webserver", *workspaces, *_listen(host, ui[1]), *allowed], ui),
            Service(PANEL, ["certpipe.cli", "panel", *_listen(host, panel[1]), *allowed], panel),
        ]
        logs = settings.home / "logs"
        logs.mkdir(exist_ok=True)
        supervisor = stack.enter_context(Supervisor(environment, logs, log_to_files=not only))
        chosen = [service for service in services if service.name in wanted]
        if supervisor.start([code] if wanted != {PANEL} else []) and supervisor.start(chosen):
            lines = {
                f"Panel:   {_url(panel)}": PANEL in wanted,
                f"Dagster: {_url(ui)}": UI in wanted,
                f"Logs:    {logs}": not only,
                "Runs go to the farm: start `certpipe worker` on each machine.": bool(settings.broker_url),
            }
            for line in filter(lines.get, lines):
                say(line)
            say(f"Collecting: {', '.join(enabled) or 'nothing yet; see `certpipe sources enable -h`'}. Ctrl-C stops.")
            supervisor.keep_running()
    with suppress(OSError):  # the terminal may be gone
        say("Stopped.")


def _prepare(settings: Settings, *, for_daemon: bool) -> list[str]:
    """Reaches every server once, so that a wrong setting is reported here. Returns the sources that are on."""
    with open_instance(settings) as instance:
        if for_daemon:
            prepare_for_daemon(settings, instance, system_clock())
    if settings.broker_url:
        from certpipe.defs.farm.broker import require_broker

        require_broker(settings.broker_url.get_secret_value())
    return enabled_sources(open_runtime(settings).database)


def _require_workspace(file: Path) -> None:
    """Dagster would report a wrong file only in a service's log."""
    try:
        entries = yaml.safe_load(file.read_bytes())["load_from"]
        targets = [target for entry in entries for target in entry.values()]
    except (OSError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{file} is no Dagster workspace file. It needs a list `load_from`.") from None
    if any(isinstance(target, dict) and target.get("location_name") == LOCATION for target in targets):
        raise UsageError(f"{file} names the location {LOCATION!r}, which `up` loads by itself. Take that entry out.")


def _code_server(settings: Settings, name: str, port: int) -> tuple[Service, str]:
    """One for both the daemon and the UI, which saves a process and a start-up. Also returns its workspace file."""
    workspace = dagster_home(settings) / f"workspace-{name}.yaml"
    location = {"host": LOOPBACK, "port": port, "location_name": LOCATION}
    workspace.write_text(yaml.safe_dump({"load_from": [{"grpc_server": location}]}))
    # A working directory would become part of each run, and a worker on another machine has no such folder.
    target = ["-m", "certpipe.definitions", "--empty-working-directory"]
    command = ["dagster", "api", "grpc", *_listen(LOOPBACK, port), *target]
    return Service("code", command, (LOOPBACK, port)), str(workspace)


def _reached_at(host: str) -> str:
    try:
        return LOOPBACK if IPv4Address(host).is_unspecified else host
    except ValueError:
        raise UsageError("Give --host an IPv4 address of this machine, or 0.0.0.0 for all of them.") from None


def _reserve_port(stack: ExitStack, host: str, chosen: int | None, usual: int, taken: int = 0) -> int:
    """A port that is bound, and not listened on, goes to no other connection while its service starts or restarts."""
    reason = "it is given twice"
    for port in (usual, 0) if chosen is None else (chosen,):
        holder = stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            holder.bind((host, port))
            found: int = holder.getsockname()[1]
            if sys.platform != "linux":  # where the service could not bind it too
                holder.close()
            if found != taken:
                return found
        except OSError as error:
            reason = str(error.strerror).lower()
    raise CertpipeError(f"Cannot listen on {host}, port {chosen or usual}: {reason}. Choose another, or free it.")


def _listen(host: str, port: int) -> list[str]:
    return ["--host", host, "--port", str(port)]


def _url(address: tuple[str, int]) -> str:
    return f"http://{address[0]}:{address[1]}"
