import ast
import re

from certpipe.model.text import counted
from certpipe_tests.language.test_catalogue import PACKAGE


def test_one_of_a_thing_has_no_plural():
    assert [counted(n, "proxy is", "proxies are") for n in (1, 2)] == ["1 proxy is", "2 proxies are"]
    assert [counted(n, "row") for n in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]


def test_no_command_puts_a_count_before_a_fixed_plural():
    found = []
    for path in (path for name in ("cli", "operations", "monitor") for path in (PACKAGE / name).rglob("*.py")):
        for text in (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.JoinedStr)):
            count = r"(?<!of the ){(len\([^{}]*\)|[^{}]*(:,|count|rows))} (more )?(?!is\b|was\b|has\b)[a-z]+s\b"
            found += [f"{path.name}:{text.lineno}"] if re.search(count, ast.unparse(text)) else []
    assert found == []
