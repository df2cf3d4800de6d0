"""Lists what a program can be written against."""

import importlib
import inspect
import pkgutil

import typer

import certpipe
from certpipe.cli import build_app
from certpipe.definitions import defs
from certpipe.guard import Access
from certpipe.panel import app as panel
from certpipe.settings import Settings
from certpipe.sources import SOURCES


def describe(app):
    return {"python": python_names()} | {name: sorted(names) for name, names in other_names(app).items()}


def python_names():
    """By module, each public function, class and member, with the names of its parameters."""
    found = {}
    for module in pkgutil.walk_packages(certpipe.__path__, "certpipe."):
        if not module.name.endswith("__main__"):
            found[module.name] = dict(_public(importlib.import_module(module.name)))
    return found


def parameters(value):
    """Those that a caller must give end in `!`."""
    if fields := getattr(value, "__pydantic_fields__", None):
        return " ".join(f"*{name}" + "!" * field.is_required() for name, field in fields.items())
    try:
        given = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""
    return " ".join(
        ("*" * (each.kind is each.KEYWORD_ONLY)) + each.name + "!" * (each.default is each.empty)
        for each in given
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    )


def _public(module):
    for name, value in vars(module).items():
        if name.startswith("_") or not callable(value) or getattr(value, "__module__", "") != module.__name__:
            continue
        yield name, parameters(value)
        for member in vars(value) if inspect.isclass(value) else ():
            if not member.startswith(("_", "model_")):
                yield f"{name}.{member}", parameters(getattr(value, member, None))


def other_names(app):
    repository = defs.get_repository_def()
    named = (*repository.get_all_jobs(), *repository.schedule_defs, *repository.sensor_defs)
    graph = repository.asset_graph
    keys = (*graph.get_all_asset_keys(), *graph.asset_check_keys)
    routes = panel.build_app(app.settings, Access.of(app.settings, "127.0.0.1", [])).routes
    columns = app.database.rows("SELECT table, name FROM system.columns WHERE database = currentDatabase()")
    return {
        "commands": set(_commands(typer.main.get_command(build_app()), "certpipe")),
        "settings": {
            *Settings.model_fields,
            *(f"{source.name}__{name}" for source in SOURCES for name in source.settings_type.model_fields),
        },
        "dagster": {each.name for each in named} | {key.to_user_string() for key in keys},
        "routes": {f"{method} {r.path}" for r in routes for method in getattr(r, "methods", None) or ["GET"]},
        "columns": {f"{table}.{name}" for table, name in columns},
    }


def _commands(command, path):
    yield path
    for parameter in command.params:
        yield from (f"{path} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-"))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")
