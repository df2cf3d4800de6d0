"""A stored record must equal a fresh fold of its claims, whatever has happened to the store."""

from polars import col
from polars.testing import assert_frame_equal

from certpipe.ingest.fold import fold
from certpipe.model.claim import DOCUMENT, FLAG, KEY, MOMENT, TEXT
from certpipe.store.engine import frames
from certpipe.store.records import claims

_COMPARED = claims.KEYS | DOCUMENT | dict.fromkeys(("origin", "depth", "partition_key", "previous_status"), TEXT)
_COMPARED |= dict.fromkeys(("first_seen", "last_seen", "as_of", "status_since", "missing_since"), MOMENT)
_COMPARED |= dict.fromkeys(("disputed", "superseded", "term_unread", "card_owed"), FLAG)


def assert_records_are_folds(database):
    stored = frames.read(
        database, f"SELECT {', '.join(_COMPARED)} FROM record_versions FINAL WHERE NOT retired", _COMPARED
    )
    keys = frames.read(database, f"SELECT DISTINCT {', '.join(KEY)} FROM claims", claims.KEYS)
    if keys.height:
        folded = fold(claims.of(database, keys)).records.filter(~col("retired"), ~col("waiting"))
        assert_frame_equal(stored.sort(KEY), folded.select(*_COMPARED).sort(KEY))
