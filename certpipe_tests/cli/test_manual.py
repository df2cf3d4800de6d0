"""Each command line that the manual shows is one that certpipe takes. None is run."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from certpipe.cli import build_app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
CERTPIPE = typer.main.get_command(build_app())
_START = r"(?:\$ |[A-Z_]+=\S+ )*(?:\S*bin/)?certpipe "
_FENCED = re.compile("```.*?```", re.DOTALL)


def whole_lines(text):
    """Those that are there to be copied."""
    blocks = "\n".join([*_FENCED.findall(text), *re.findall("^    .*", _FENCED.sub("", text), re.MULTILINE)])
    for line in re.findall(rf"""^ *{_START}((?:"[^"]*"|\\\n|.)*)""", blocks, re.MULTILINE):
        words = shlex.split(line.replace("\\\n", " "), comments=True)
        yield words[: next((place for place, word in enumerate(words) if word in ("|", ">", "&&")), None)]


def mentions(text):
    """Those in prose and tables, which may leave out `certpipe`, and have placeholders and alternatives."""
    for span in re.findall("`([^`]+)`", _FENCED.sub("", text)):
        words = re.sub(r"[\[\]]", "", re.sub(f"^{_START}", "", span)).split()
        if re.match(_START, span) or (words[0] in CERTPIPE.commands and " --" in span.replace("[", "")):
            yield words


def named(words):
    """The commands that the first words name, and the words that are left."""
    found, words = [CERTPIPE], list(words)
    while words and hasattr(found[-1], "commands") and not words[0].startswith("-"):
        names = words.pop(0).split("\\|")
        assert set(names) <= found[-1].commands.keys(), names
        found += [found[-1].commands[name] for name in names]
    return found, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_s_command_lines_are_taken(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    for words in mentions(text):
        commands, rest = named(words)
        flags = {flag for command in commands for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert {word for word in rest if word.startswith("--")} <= {*flags, "--help"}, words
    for words in whole_lines(text):
        commands, rest = named(words)
        for name in filter(re.compile(r"[\w-]+\.\w+").fullmatch, rest):
            Path(name).touch()
        commands[-1].make_context("certpipe", rest)


def test_the_lines_are_found():
    pages = {page.name: page.read_text() for page in PAGES}
    assert ["up", "--workspace", "workspace.yaml"] in mentions(pages["dagster.md"])
    assert ["db", "backup", "certpipe.zip"] in whole_lines(pages["operations.md"])
