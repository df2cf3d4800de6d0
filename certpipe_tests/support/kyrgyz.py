"""Starting and collecting simulated Kyrgyz bodies."""

from certpipe.model.operator import Author
from certpipe.operations import bodies
from certpipe.sources.kg import Kyrgyzstan
from certpipe_tests.support.harness import requests_for


def change(app, reason=""):
    return Author(app.clock(), "tester", reason)


def start(app, *numbers):
    for number in numbers:
        bodies.add_body(app.database, Kyrgyzstan, number, change(app))


def views(app):
    return bodies.list_bodies(app.database, Kyrgyzstan)


def collect_all(app, **options):
    return [app.collect("kg", view.partition.kind, view.code, **options) for view in views(app)]


def queries(swis):
    return [entry.request.param("RegisterNumber") for entry in requests_for(swis, "search")]
