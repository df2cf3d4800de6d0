"""The `find` endpoint, whose filters are written for the Mongo shell."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

from certpipe.language import tr
from certpipe.model.errors import Cause, SourcePaused
from certpipe.model.fetch import Fetcher, Reply, Request, Unrecognised
from certpipe.sources.eaeu.protocol import EaeuSettings, record_id

Condition = dict[str, Any]


def object_id(value: str) -> orjson.Fragment:
    return orjson.Fragment(b"ObjectId(%s)" % orjson.dumps(value))


def iso_date(moment: datetime) -> orjson.Fragment:
    return orjson.Fragment(f'ISODate("{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")')


@dataclass(frozen=True, slots=True)
class Found:
    records: list[Any]
    matched: int | None  # None unless it was asked for, and is believable


class Api:
    def __init__(self, fetcher: Fetcher, settings: EaeuSettings) -> None:
        self._fetcher, self.settings = fetcher, settings

    async def find(
        self,
        label: str,
        conditions: Sequence[Condition],
        *,
        limit: int,
        skip: int = 0,
        descending: bool = False,
        count: bool = False,
    ) -> Found:
        """The records that meet every condition, in the order of their ids."""
        assert limit > 0, "a limit of zero asks for the whole register"
        params = [
            ("collection", self.settings.collection),
            ("limit", str(limit)),
            ("skip", str(skip)),
            ("sort", f'{{"_id":{-1 if descending else 1}}}'),
        ]
        request = Request(
            label=label,
            method="POST",
            path=self.settings.path,
            params=params if count else [*params, ("skipCount", "true")],
            headers={"Content-Type": "text/plain"},  # a JSON content type gets a 415
            body=orjson.dumps({"$and": conditions} if len(conditions) > 1 else conditions[0] if conditions else {}),
        )
        return await self._fetcher.fetch(request, _read)


def _read(reply: Reply) -> Found:
    if reply.status == 500 and _denies_rights(reply.body):
        raise SourcePaused(
            Cause.LIST_CLOSED,
            tr("the collection is unknown or no longer public; its name is CERTPIPE_EAEU__COLLECTION"),
        )
    envelope = reply.json()
    records = envelope.get("result") if isinstance(envelope, dict) else None
    if not isinstance(records, list):
        raise Unrecognised(tr("the reply has no list named result"))
    if records and not any(map(record_id, records)):
        raise Unrecognised(tr("no record has an _id"))
    matched = envelope.get("matchedDocuments")
    return Found(records, matched if isinstance(matched, int) and matched >= len(records) else None)


def _denies_rights(body: bytes) -> bool:
    phrase = "Недостаточно прав"
    escaped = phrase.encode("unicode_escape")
    return phrase.encode() in body or escaped in body.lower()
