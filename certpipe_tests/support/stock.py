"""Puts made-up documents straight into a store, for tests of what reads it."""

import csv
import time
from datetime import UTC, date, datetime, timedelta

from certpipe.ingest.documents import frame_of
from certpipe.model.claim import DOCUMENT
from certpipe.model.document import Document, Party, Status

SEEN = datetime(2026, 10, 7, 8, 30, tzinfo=UTC)
FAR = date(2099, 1, 31)
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>\"'&{{7*7}}\u202e"


def today(hours=3):
    """The views read the store's own clock. The default is Moscow's day."""
    return (datetime.now(UTC) + timedelta(hours=hours)).date()


def number(serial, series="ЕАЭС", year=24):
    return f"{series} N RU Д-CN.РА01.В.{serial:05}/{year}"


def link(source_id):
    return f"https://pub.fsa.gov.ru/rds/declaration/view/{source_id}/common"


def record(serial, /, *, seen=SEEN, collected=None, **changes):
    """A valid Russian declaration, unless `changes` say otherwise. `collected` overrides facts of its collection."""
    place = serial if isinstance(serial, int) else 0
    usual = {
        "number": number(place),
        "country": "RU",
        "status": Status.ACTIVE,
        "registered_on": date(2024, 3, 1),
        "valid_until": FAR,
        "applicant": Party(name=f"ООО «Фирма {serial}»", tax_id=f"01{place:08}", country="RU"),
        "url": link(serial),
    }
    facts = {"source_id": str(serial), "partition_key": "2024-03-01"}
    facts |= dict.fromkeys(("first_seen", "last_seen", "status_since", "fetched_at"), seen)
    return Document(**usual | changes), facts | (collected or {})


def stock(app, *made, source="ru", kind="declaration"):
    rows = frame_of([document for document, _ in made]).select(*DOCUMENT).to_dicts()
    of = app.source(source)
    shared = {"source": source, "kind": kind, "rank": of.rank, "versioned": of.versioned, "revision": of.revision}
    shared |= {"written": time.time_ns() // 1000, "folded": True}
    app.database.insert("record_versions", (shared | row | facts for row, (_, facts) in zip(rows, made, strict=True)))


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=";"))
