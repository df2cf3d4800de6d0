"""Finds the data parts whose bytes are no longer what ClickHouse wrote, and takes them out of their tables."""

from collections.abc import Callable

# Runs a statement, and gives its result as tab-separated text.
Ask = Callable[[str], str]


def detach_broken(ask: Ask, condition: str, wanted: Callable[[str], bool] = lambda folder: True) -> set[str]:
    """Reads the parts that meet a condition on `system.parts`. Returns the tables that had a broken one.

    One broken part fails every query of its table. Detached, it stays on disk, and `system.detached_parts` shows it.
    """
    tables = set()
    for line in ask(f"SELECT database, table, name, path FROM system.parts WHERE active AND {condition}").splitlines():
        database, table, part, folder = line.split("\t")
        if not wanted(folder):
            continue
        name = f"`{database}`.`{table}`"
        try:
            if ask(f"CHECK TABLE {name} PART '{part}' SETTINGS check_query_single_value_result = 1").strip() == "0":
                ask(f"ALTER TABLE {name} DETACH PART '{part}'")
                tables.add(table)
        except Exception as error:
            if "NO_SUCH_DATA_PART" not in str(error):  # a merge has read it meanwhile, or another process detached it
                raise
    return tables
