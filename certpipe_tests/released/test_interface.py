"""What the manual has promised stays. Each page's example is run by a test beside the code that it shows."""

import ast
import importlib
import inspect
import re
from collections import defaultdict
from functools import reduce
from pathlib import Path

import pytest
import typer
from fastapi.routing import iter_route_contexts

from certpipe.cli import build_app
from certpipe.definitions import defs
from certpipe.guard import Access
from certpipe.panel import app as panel
from certpipe.settings import Settings
from certpipe.sources import FEEDS, SOURCES
from certpipe_tests.released.promised import PROMISED
from certpipe_tests.support.harness import DAY

DOCS = Path(__file__).parents[2] / "docs"


def grouped(pairs):
    groups = defaultdict(list)
    for group, name in pairs:
        groups[group] += [name] if name else []
    return groups


def commands(command=None, path="certpipe"):
    command = command or typer.main.get_command(build_app())
    yield path, ""
    for parameter in command.params:
        yield from ((path, flag) for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-"))
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def settings():
    yield from (("CERTPIPE", name) for name in Settings.model_fields)
    for feed in (*SOURCES, *(feed for feed in FEEDS if not feed.part_of)):
        yield from ((feed.name, name) for name in feed.settings_type.model_fields)


def routes(app):
    served = panel.build_app(app.settings, Access.of(app.settings, "127.0.0.1", []))
    for route in iter_route_contexts(served.routes):
        yield from ((method, route.path.replace("{name:path}", "{name}")) for method in route.methods or ())


def dagster():
    repository = defs.get_repository_def()
    graph = repository.asset_graph
    yield from (("jobs", job.name) for job in repository.get_all_jobs())
    yield from (("schedules", schedule.name) for schedule in repository.schedule_defs)
    yield from (("sensors", sensor.name) for sensor in repository.sensor_defs)
    yield from (("assets", key.to_user_string()) for key in graph.get_all_asset_keys())
    yield from ((f"check {key.name}", key.asset_key.to_user_string()) for key in graph.asset_check_keys)


def views(app):
    return app.database.rows(
        "SELECT table, name FROM system.columns WHERE database = currentDatabase() ORDER BY table, position"
    )


def test_every_command_setting_route_view_and_dagster_name_stays(app):
    present = {
        "commands": commands(),
        "settings": settings(),
        "routes": routes(app),
        "dagster": dagster(),
        "views": views(app),
    }
    gone = []
    for what, pairs in present.items():
        groups = grouped(pairs)
        for group, names in PROMISED[what].items():
            lacking = [name for name in names if name not in groups[group]] if group in groups else ["all of it"]
            gone += [(what, group, name) for name in lacking]
    assert gone == []


@pytest.mark.parametrize("path", PROMISED["python"])
def test_the_python_names_stay_and_take_the_calls_that_the_manual_shows(path):
    module = importlib.import_module(path)
    for shown in PROMISED["python"][path]:
        *owners, name = shown.partition("(")[0].split(".")
        owner = reduce(getattr, owners, module)
        fields = {field for each in getattr(owner, "__mro__", ()) for field in inspect.get_annotations(each)}
        assert hasattr(owner, name) or name in fields, shown
        if isinstance(call := ast.parse(shown, mode="eval").body, ast.Call):
            inspect.signature(getattr(owner, name)).bind(*call.args, **{each.arg: None for each in call.keywords})


def test_the_python_example_runs(app, fsa, monkeypatch, capsys):
    fsa.add_day("declaration", DAY, 3)
    app.collect()
    for name, value in app.values.items():
        monkeypatch.setenv(name, value)
    exec(re.search(r"```python\n(.*?)```", (DOCS / "integrations.md").read_text(), re.DOTALL)[1], {})
    shown = capsys.readouterr().out
    assert all(word in shown for word in ("not in our copy", "new", "complete", "count()"))
