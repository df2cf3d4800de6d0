"""A program that was written against the release keeps working."""

import importlib
import json
from enum import EnumType
from functools import reduce
from pathlib import Path

import pytest

from certpipe_tests.released import surface

RELEASED = json.loads((Path(__file__).parent / "names.json").read_text())


def accepts_the_same_calls(released, present):
    """Positional parameters keep their places, named ones stay, and nothing new is demanded."""

    def names(words, prefix=""):
        return [word.strip("*!") for word in words.split() if not (prefix and word.startswith(prefix))]

    def demanded(words):
        return {word.strip("*!") for word in words.split() if word.endswith("!")}

    placed = names(released, "*")
    return (
        names(present, "*")[: len(placed)] == placed
        and set(names(released)) <= set(names(present))
        and demanded(present) <= demanded(released)
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_released_name_imports_and_takes_the_same_arguments():
    broken = []
    for path, names in RELEASED["python"].items():
        module = importlib.import_module(path)
        for name, released in names.items():
            *owners, last = name.split(".")
            owner = reduce(getattr, owners, module)
            if not (hasattr(owner, last) or last in vars(owner)):
                broken.append(f"{path}.{name} is gone")
            elif isinstance(getattr(owner, last, None), EnumType):
                continue  # its signature is Python's own, and differs by version; its members are names like others
            elif not accepts_the_same_calls(released, present := surface.parameters(getattr(owner, last, None))):
                broken.append(f"{path}.{name} took ({released}) and takes ({present})")
    assert broken == []


def test_every_released_command_setting_route_column_and_dagster_name_stays(app):
    gone = {what: set(RELEASED[what]) - names for what, names in surface.other_names(app).items()}
    assert gone == {what: set() for what in RELEASED.keys() - {"python"}}
