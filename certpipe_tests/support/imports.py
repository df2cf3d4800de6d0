"""Importing files, as the command does."""

from certpipe.operations import importing, maps

MAP = """
source: ru
kind: declaration
columns: {source_id: id, number: Номер, status: Статус, registered_on: Дата, valid_until: До, applicant_tax_id: ИНН}
statuses: {ok: active}
"""


def save(app, name, content):
    app.home.mkdir(parents=True, exist_ok=True)
    (app.home / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return app.home / name


def load(app, content, name="old.csv", *, by=MAP, as_of=None, runtime=None, **options):
    layouts = [maps.read_map(save(app, "map.yaml", by))] if by else maps.KNOWN
    return list(importing.import_file(runtime or app.runtime(), save(app, name, content), layouts, as_of, **options))


def table(*rows):
    return "\n".join(";".join(map(str, row)) for row in [("id", "Номер", "Статус", "Дата", "До", "ИНН"), *rows])
