"""Kinds of file that people bring. Each folder's `case.toml` has the commands to run in it, and the right result."""

import shlex
import shutil
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from certpipe.cli import build_app
from certpipe_tests.support.stock import csv_rows


@pytest.mark.parametrize("folder", sorted((Path(__file__).parent / "files").iterdir()), ids=lambda path: path.name)
def test_a_file_is_read_rightly(app, folder, monkeypatch):
    app.clock.at = datetime.now(UTC)  # the commands have the real clock, and so must their store
    monkeypatch.chdir(shutil.copytree(folder, app.home))
    case, today = tomllib.loads((folder / "case.toml").read_text()), datetime.now(UTC).date()
    for line in case["run"]:
        words = shlex.split(line.replace("YESTERDAY", str(today - timedelta(1))).replace("TODAY", str(today)))
        done = CliRunner().invoke(build_app(), words, env=app.values, catch_exceptions=False)
        assert done.exit_code in (0, 3), done.output
    if words[0] == "check":
        headings, *rows = csv_rows(app.home / "out.csv")
        assert [row[headings.index("verdict")] for row in rows] == case["expect"]
    else:
        assert done.stdout.splitlines() == case["expect"]
