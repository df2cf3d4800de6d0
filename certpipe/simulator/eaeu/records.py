"""A document as the register stores it, and as it writes it out."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from certpipe.simulator import eec
from certpipe.simulator.documents import Document
from certpipe.simulator.eaeu.shell import ObjectId
from certpipe.simulator.eaeu.switches import EaeuSwitches
from certpipe.simulator.wire import Json


def _stored(value: Any, shift: timedelta, entities: bool) -> Any:
    if isinstance(value, dict):
        return {key: _stored(each, shift, entities) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_stored(each, shift, entities) for each in value]
    if isinstance(value, date):
        return datetime.combine(value, time(), UTC) - shift
    return value.replace('"', "&quot;") if entities and isinstance(value, str) else value


def stored(document: Document, updated: datetime | None, switches: EaeuSwitches) -> Json:
    if document.hollow:
        return {"_id": ObjectId(document.source_id)}
    # Separate digits of the rank, so that the quirks fall on records independently.
    kind_dice, codes_dice, zone_dice = (document.rank * 100**place % 1 for place in (1, 2, 3))
    record = eec.record(document, codes_on_instances=codes_dice < switches.instance_codes_share)
    if kind_dice < switches.absent_kind_share:
        record["conformityDocKindCode"] = None
    moscow = switches.midnight == "moscow" or (switches.midnight == "mixed" and zone_dice < 0.8)
    return {
        "_id": ObjectId(document.source_id),
        **_stored(record, timedelta(hours=3 if moscow else 0), switches.html_entities),
        "resourceItemStatusDetails": {"updateDateTime": updated, "validityPeriodDetails": {"startDateTime": updated}},
    }


def extended_json(value: object, *, long_dates: bool) -> Json:
    if isinstance(value, ObjectId):
        return {"$oid": value.hex}
    if not isinstance(value, datetime):
        raise TypeError(type(value))
    if long_dates:
        return {"$date": {"$numberLong": str(int(value.timestamp() * 1000))}}
    return {"$date": f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}
