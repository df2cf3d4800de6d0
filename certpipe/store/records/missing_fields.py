"""Which of the main fields the stored cards lack."""

from datetime import datetime

from certpipe.model.partition import Partition
from certpipe.store.engine.database import Database

NEARLY_ALL = 0.95
SAMPLE = 2000
_DEMANDED = ("product = ''", "empty(hs_codes) AND NOT unresolved", "applicant_name = '' AND applicant_tax_id = ''")
_BLANK = (
    *(*_DEMANDED, "status = 'unknown' AND status_raw = ''", "manufacturer_name = ''", "manufacturer_address = ''"),
    *("empty(regulations) AND NOT unresolved", "applicant_tax_id = ''", "applicant_address = ''", "empty(labs)"),
    "body_name = ''",
)
_LACKS = f"[{', '.join(f'toUInt8({blank})' for blank in _BLANK)}]"
_CARDS = """FROM record_versions FINAL WHERE source = {source:String} AND kind = {kind:String} AND depth = 'card'
    AND NOT retired AND missing_since IS NULL"""


def thin(database: Database, partition: Partition, full_numbers: str, before: datetime) -> list[str]:
    """Ids whose only card came `before`, and lacks what nearly all of its register have, or its number demands."""
    values = {"source": partition.source, "kind": partition.kind.value, "key": partition.key, "before": before}
    cards = database.rows(
        f"SELECT source_id, {_LACKS} AS lacks, {{full:String}} != '' AND match(number, {{full:String}}) {_CARDS} "
        "AND partition_key = {key:String} AND cards = 1 AND fetched_at < {before:DateTime64(6)} AND has(lacks, 1)",
        full=full_numbers,
        **values,
    )
    if not cards:
        return []
    shares = database.value(
        f"SELECT avgForEach(lacks) FROM (SELECT {_LACKS} AS lacks {_CARDS} LIMIT {SAMPLE})", **values
    )
    usual = [n for n, share in enumerate(shares) if 1 - share >= NEARLY_ALL]
    return [i for i, lacks, full in cards if any(lacks[n] for n in usual) or (full and any(lacks[: len(_DEMANDED)]))]


def controls(database: Database, source: str, kind: str, limit: int) -> list[str]:
    """Ids whose cards were sound and full when last fetched, the fullest first."""
    sql = f"""
        SELECT source_id FROM (
            SELECT source_id, arraySum({_LACKS}) AS gaps, last_seen {_CARDS} AND NOT (card_owed OR accepted)
            LIMIT {SAMPLE}
        ) ORDER BY gaps, last_seen DESC, source_id LIMIT {{limit:UInt32}}"""
    return [row[0] for row in database.rows(sql, source=source, kind=kind, limit=limit)]
