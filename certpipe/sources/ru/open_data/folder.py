"""A folder of archives: what it holds, and what a name says of a file's time."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Fetcher, Reply, Request, Unrecognised
from certpipe.sources.ru.protocol import MOSCOW

FOLDERS = {Kind.DECLARATION: "/opendata/7736638268-rds/", Kind.CERTIFICATE: "/opendata/7736638268-rss/"}
_ARCHIVE = re.compile(r"data-(\d{8})-structure-(\d{8})")
_LINK = re.compile(r"([^\s<>\"'=]*?)(data-\d{8}-structure-\d{8}\.7z)")
_PERIOD = re.compile(r"r[ds]s_\d{8}[_-](\d{8})")
SNAPSHOT = date(2019, 4, 18)  # the newest registration in the `_od_` files, which later archives carry unchanged


class Archive(NamedTuple):
    ends: date  # the last day of its period
    uploaded: date
    name: str

    @property
    def month(self) -> str:
        return f"{self.ends:%Y-%m}"


def archive_named(name: str) -> Archive | None:
    match = _ARCHIVE.search(name)
    ends, uploaded = (_day(match[1]), _day(match[2])) if match else (None, None)
    return Archive(ends, uploaded, name) if ends and uploaded else None


def speaks_for(member: str, archive: str) -> datetime | None:
    """The end of the period. A later upload is a few microseconds later, so that a corrected file wins."""
    packed, period = archive_named(archive) or archive_named(member), _PERIOD.search(member) or _PERIOD.search(archive)
    if re.search(r"r[ds]s_od_", member):
        return datetime.combine(SNAPSHOT, time(23, 59, 59), MOSCOW)
    ends = (period and _day(period[1])) or (packed and packed.ends)
    if not ends:
        return None
    edition = max((packed.uploaded - ends).days, 0) if packed else 0
    return datetime.combine(ends, time(23, 59, 59), MOSCOW) + timedelta(microseconds=edition)


async def archives(fetcher: Fetcher, kind: Kind, site: str) -> list[Archive]:
    """The last upload of each period, oldest first. The folder's own page stands in for `meta.xml`."""
    folder = FOLDERS[kind]

    def read(reply: Reply) -> list[Archive]:
        reply.expect_ok()
        links = _LINK.findall(reply.body.decode("latin-1"))
        if found := _latest(name for start, name in links if start in ("", "./") or start.endswith(folder)):
            return found
        raise Unrecognised(f"it names no archive ({reply})")

    headers = {"Referer": site + folder}
    try:
        return await fetcher.fetch(Request(label="meta.xml", path=f"{folder}meta.xml", headers=headers), read)
    except RequestFailed:
        with suppress(RequestFailed):
            return await fetcher.fetch(Request(label="the folder's page", path=folder, headers=headers), read)
        raise


def _latest(names: Iterable[str]) -> list[Archive]:
    return list({archive.ends: archive for archive in sorted(filter(None, map(archive_named, names)))}.values())


def _day(digits: str) -> date | None:
    for year, month, day in ((digits[:4], digits[4:6], digits[6:]), (digits[4:], digits[2:4], digits[:2])):
        with suppress(ValueError):
            if 2010 < int(year) < 2100:
                return date(int(year), int(month), int(day))
    return None
