"""The manual's command lines, links and tables are held against the code. No command is run."""

import fnmatch
import re
import shlex
from pathlib import Path

import pytest
import typer

from certpipe.cli import build_app
from certpipe.model.verdict import Verdict
from certpipe.query import catalogue
from certpipe.query.check.answers import COLUMNS
from certpipe.query.check.fit.goods import FIELDS
from certpipe.settings import Settings
from certpipe.sources import SOURCES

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


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall("^#+ (.*)", _FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_s_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", _FENCED.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page_and_the_code_names_only_real_ones():
    linked = {ROOT / path for path in re.findall(r"\]\(([\w/-]+\.md)", PAGES[0].read_text())}
    assert linked == set(PAGES[1:])
    code = "".join(path.read_text() for ending in ("py", "sql") for path in (ROOT / "certpipe").rglob(f"*.{ending}"))
    assert {ROOT / path for path in re.findall(r"docs/[\w/-]+\.md", code)} <= linked


def tabled(page, heading):
    """What stands between backticks in the first column of the table that begins with `heading`."""
    table = (ROOT / "docs" / page).read_text().partition(heading)[2].partition("\n\n")[0]
    cells = re.findall(r"^\| (.+?) (?<!\\)\|", table, re.MULTILINE)
    return [name for cell in cells for span in re.findall("`([^`]+)`", cell) for name in span.split(", ")]


def test_the_tables_have_every_command_and_filter():
    assert {span.split()[0] for span in tabled("commands.md", "| `certpipe` +")} - {"--force"} == {*CERTPIPE.commands}
    flags = {each.opts[0] for each in CERTPIPE.commands["export"].params}
    assert {*tabled("analysts.md", "| Filter")} == flags - {"--out", "--headings"}


def test_the_tables_have_every_setting():
    assert {name.lower() for name in tabled("settings.md", "| `CERTPIPE_` +")} == {*Settings.model_fields}
    common = {name.lower() for name in tabled("settings.md", "| `CERTPIPE_<SOURCE>__` +")}
    for source in SOURCES:
        own = {name.lower() for name in tabled(f"registries/{source.name}.md", "| `CERTPIPE_")}
        assert common | own == {*source.settings_type.model_fields}, source.name


def test_the_tables_have_every_column_and_verdict(app):
    held = {view: [name for name, _ in each] for view, each in catalogue.columns(app.database).items()}
    assert {*tabled("data.md", "| View"), *tabled("market.md", "| View")} <= {*held}
    for view, heading in (("records", "Codes are strings.\n\n"), ("completeness", "## `completeness`\n\n")):
        described = tabled("data.md", heading)
        assert [each for each in described if not fnmatch.filter(held[view], each)] == []
        assert [name for name in held[view] if not any(fnmatch.fnmatch(name, each) for each in described)] == []
    assert {*tabled("concepts.md", "| Verdict")} == {*Verdict}
    page = " ".join((ROOT / "docs/analysts.md").read_text().split())
    assert f"`{', '.join(COLUMNS)}`" in page and f"`{', '.join(FIELDS)}`" in page
