"""Every message that the code and the templates mark has its Russian."""

import ast
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from string import Formatter

import jinja2

import certpipe
from certpipe.language import catalogue

PACKAGE = Path(certpipe.__file__).parent
MARKS = {"tr": 1, "trc": 2, "trn": 2}  # and how many of their arguments are words


def calls_in(path):
    text = path.read_text()
    if not re.search(r"\btr[cn]?\(", text):
        return
    if path.suffix == ".py":
        for call in ast.walk(ast.parse(text)):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in MARKS:
                yield call.func.id, [each.value if isinstance(each, ast.Constant) else None for each in call.args]
    else:
        for call in jinja2.Environment().parse(text).find_all(jinja2.nodes.Call):
            if getattr(call.node, "name", "") in MARKS:
                yield call.node.name, [getattr(each, "value", None) for each in call.args]


@cache
def marked():
    """The file of each message, by its context and its gettext id."""
    found = {}
    for path in (*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html")):
        for mark, arguments in calls_in(path) if path != PACKAGE / "language/__init__.py" else ():
            words = tuple(arguments[: MARKS[mark]])
            assert all(isinstance(each, str) for each in words), f"{path}: a message must be a literal"
            found[{"tr": ("", words[0]), "trc": words, "trn": ("", words)}[mark]] = path.relative_to(PACKAGE)
    return found


@cache
def entries():
    return [(path.name, each) for path in catalogue.FOLDER.glob("*.po") for each in catalogue.read(path)]


def forms(words):
    return [words] if isinstance(words, str) else list(words)


def fields(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


def as_entry(context, message):
    one, *many = (each.replace('"', r"\"") for each in forms(message))
    blanks = [f'msgid_plural "{many[0]}"', *(f'msgstr[{n}] ""' for n in range(3))] if many else ['msgstr ""']
    return "\n".join([*[f'msgctxt "{context}"'] * bool(context), f'msgid "{one}"', *blanks])


def test_every_message_has_its_russian():
    held = {(each.context or "", each.id) for _, each in entries() if all(forms(each.string))}
    lacking = [f"# {path}\n{as_entry(*key)}" for key, path in marked().items() if key not in held]
    if lacking:
        raise AssertionError("Add to a file in certpipe/language/ru:\n\n" + "\n\n".join(lacking))


def test_the_catalogue_holds_no_message_that_is_not_used():
    own = [(name, each) for name, each in entries() if each.context not in ("value", "heading")]
    assert [(name, each.id) for name, each in own if (each.context or "", each.id) not in marked()] == []


def test_a_message_has_one_russian():
    found = defaultdict(dict)
    for name, each in entries():
        found[each.context, forms(each.id)[0]][each.string] = name
    assert [each for each in found.values() if len(each) > 1] == []


def test_russian_has_the_values_of_its_english_and_three_plurals():
    for name, each in entries():
        assert len(forms(each.string)) == (3 if each.pluralizable else 1), (name, each.id)
        for form in forms(each.string):
            assert fields(form) | {"count"} == fields(forms(each.id)[-1]) | {"count"}, (name, each.id)
        assert not re.search(r"\{\w*![rs]", str(each.id)), f"{each.id}: write the quotes out"
