"""A program that was written against the release keeps working."""

import json
from pathlib import Path

from certpipe_tests.released import surface

RELEASED = json.loads((Path(__file__).parent / "names.json").read_text())


def test_every_released_command_setting_route_column_and_dagster_name_stays(app):
    gone = {what: set(RELEASED[what]) - names for what, names in surface.other_names(app).items()}
    assert gone == {what: set() for what in RELEASED.keys() - {"python"}}
