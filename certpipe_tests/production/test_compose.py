"""What can be known of the Compose stack with no Docker engine."""

import re
from pathlib import Path

import typer
import yaml
from dotenv import dotenv_values

from certpipe.cli import build_app
from certpipe.settings import Settings
from certpipe.simulator import Fsa, Synergy
from certpipe.sources import SOURCES

DOCKER = Path(__file__).parents[2] / "docker"
TEXT = (DOCKER / "compose.yaml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_each_service_is_pinned_checked_and_published_only_on_loopback():
    for name, service in SERVICES.items():
        assert re.fullmatch(r"certpipe:local|\S+:\d+\.\d+\S*", service["image"]), name
        assert service["healthcheck"]["test"], name
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", [])), name


def test_every_password_is_required_and_has_no_default():
    uses = re.findall(r"\$\{(\w+PASSWORD)(.{2})", TEXT)
    assert {how for _, how in uses} == {":?"}
    example = dotenv_values(DOCKER / ".env.example")
    assert {name: value for name, value in example.items() if "PASSWORD" in name} == {name: "" for name, _ in uses}


def test_each_service_for_people_is_given_the_password():
    assert all("CERTPIPE_PANEL_PASSWORD" in SERVICES[name]["environment"] for name in ("dagster-ui", "panel"))


def test_the_command_line_accepts_each_service_s_command():
    commands = typer.main.get_command(build_app()).commands
    ours = [service["command"][1:] for service in SERVICES.values() if service.get("command", [""])[0] == "certpipe"]
    assert [commands[name].make_context(name, rest).args for name, *rest in ours] == [[]] * 4


def test_the_simulator_profile_points_every_source_at_the_simulator():
    values = dotenv_values(DOCKER / "simulator.env")
    settings = Settings.of({name: value for name, value in values.items() if name.startswith("CERTPIPE_")})
    ports = dict(re.findall(r"--port (\w+)=(\d+)", SERVICES["simulator"]["command"]))
    for source in SOURCES:
        assert settings.source(source).settings.base_url == f"http://simulator:{ports[source.name]}"
    assert (values["CERTPIPE_RU__PASSWORD"], values["CERTPIPE_KZ__TOKEN"]) == (Fsa().password, Synergy().token)
