"""Removes the personal data that format 2 left behind: in its erasures' own statements, and in the quarantine."""

import re

from certpipe.clean.identity_papers import may_hold_papers
from certpipe.model.errors import StoreError
from certpipe.store.engine.database import Database, NotPermitted, chunks

_CELL = "'.*'|\".*\""
_PAPERS_NUMBER = re.compile(r"\d{6}|\d{3}[ -]\d{3}[ -]\d{3}")


def run(database: Database) -> None:
    try:  # for a finished mutation, this only deletes its entry and its file
        database.execute(
            "KILL MUTATION WHERE database = currentDatabase() AND command LIKE '%multiSearch%' AND is_done"
        )
    except StoreError as error:
        if not isinstance(error, NotPermitted) and "NOTHING_TO_KILL" not in str(error):
            raise
    quoted = database.rows(
        "SELECT DISTINCT source_id, extract(reason, {cell:String}) FROM set_aside WHERE reason LIKE '%, line %'",
        cell=_CELL,
    )
    for ids in chunks(source_id for source_id, cell in quoted if may_hold_papers(cell) or _PAPERS_NUMBER.search(cell)):
        database.execute(
            "ALTER TABLE set_aside UPDATE reason = replaceRegexpOne(reason, {cell:String}, '(not shown)') "
            "WHERE source_id IN {ids:Array(String)} SETTINGS mutations_sync = 2",
            cell=_CELL,
            ids=ids,
        )
