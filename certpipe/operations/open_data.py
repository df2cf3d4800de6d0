"""Downloads and loads FSA's monthly files, and tests what is assumed of them."""

import asyncio
import lzma
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path

import py7zr
from py7zr.exceptions import ArchiveError, PasswordRequired

from certpipe.clean.number import match_key
from certpipe.collect.download import download
from certpipe.collect.link import connect, routed
from certpipe.collect.runtime import Runtime
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model import dates
from certpipe.model.document import Document, Kind
from certpipe.model.errors import CertpipeError, RegistryError, SettingsError
from certpipe.model.fetch import Fetcher, Request
from certpipe.model.file_layout import FileLayout
from certpipe.model.finding import Exam
from certpipe.model.record import Raw, Via
from certpipe.model.text import counted
from certpipe.operations.importing import import_file
from certpipe.sources.ru import Russia
from certpipe.sources.ru.open_data import OpenData
from certpipe.sources.ru.open_data.folder import FOLDERS, Archive, archives
from certpipe.sources.ru.open_data.layouts import LAYOUTS
from certpipe.store.facts import loaded_files
from certpipe.store.facts.loaded_files import Month
from certpipe.tabular.table import TableError
from certpipe.tabular.unpack import SEVEN_ZIP

LOADED, NEVER_PUBLISHED, NOT_YET, FAILED = "loaded", "never published", "not published yet", "failed"


def months_between(first: str, last: str) -> list[str]:
    start, end = (date.fromisoformat(f"{month[:7]}-01") for month in (first, last))
    return [f"{month:%Y-%m}" for month in dates.months_between(start, end)]


def published(runtime: Runtime, kind: Kind) -> list[Archive]:
    async def ask() -> list[Archive]:
        async with routed(runtime, feed) as fetcher:
            return await archives(fetcher, kind, feed.settings.base_url)

    feed = runtime.settings.source(OpenData)
    try:
        return asyncio.run(ask())
    except RegistryError as error:
        raise CertpipeError(f"{error}. {error.cause.advice(feed.name)}") from None


def collect_months(
    runtime: Runtime, kind: Kind, first: str = "", last: str = "", *, force: bool = False
) -> Iterator[tuple[Month, str]]:
    """Each month, oldest first, with what went wrong. One that is still loaded waits until it is uploaded anew."""
    database, found = runtime.database, published(runtime, kind)
    known, undone, newest = loaded_files.months(database), loaded_files.undone(database), found[-1].month
    first = first or max(found[0].month, f"{runtime.settings.first_day(OpenData):%Y-%m}")
    for month in months_between(first, last or max(newest, first)):
        own, before, problem = [each for each in found if each.month == month], known.get((kind, month)), ""
        names = [each.name for each in own]
        same = before and before.archives == names and undone.isdisjoint(names) and not force
        if before and before.state == LOADED and (same or not own):
            yield before, ""
            continue
        result = Month(kind=kind, month=month, state=NEVER_PUBLISHED if month < newest else NOT_YET)
        try:
            result = _load(runtime, kind, month, own, force=force) if own else result
        except (RegistryError, TableError) as error:
            advice = f". {error.cause.advice(OpenData.name)}" if isinstance(error, RegistryError) else ""
            result, problem = Month(kind=kind, month=month, state=FAILED), f"{error}{advice}"
        if before and result.state == before.state == LOADED and not result.rows:  # its tables had not changed
            result = replace(before, archives=names)
        if result != before:
            loaded_files.save_month(database, result)
        yield result, problem


def _load(runtime: Runtime, kind: Kind, month: str, own: Sequence[Archive], *, force: bool) -> Month:
    async def fetch(archive: Archive) -> Path:
        async with routed(runtime, runtime.settings.source(OpenData)) as fetcher:
            return await _download(runtime, fetcher, kind, archive)

    rows, rejected, repeated = 0, 0, False
    for archive in own:
        if force:
            _copy_of(runtime, kind, archive).unlink(missing_ok=True)
        path = asyncio.run(fetch(archive))
        try:
            for result in import_file(runtime, path, _layouts(kind)):
                if result.rejected > result.rows:
                    raise TableError(f"Most rows of {result.name} cannot be read, such as {result.faults[0]}.")
                rows, rejected = rows + result.rows, rejected + result.rejected
                repeated |= result.repeated
            if not (rows or repeated):
                path.unlink()
                raise TableError(f"{archive.name} has no rows.")
        except TableError:
            if not _is_intact(path):  # a sound one is kept for the next try, since it can be gigabytes
                path.unlink(missing_ok=True)
            raise
        path.unlink(missing_ok=True)
    return Month(kind=kind, month=month, state=LOADED, archives=[a.name for a in own], rows=rows, rejected=rejected)


def _is_intact(path: Path) -> bool:
    with (
        suppress(ArchiveError, PasswordRequired, lzma.LZMAError, EOFError, OSError),
        py7zr.SevenZipFile(path) as archive,
    ):
        return archive.testzip() is None
    return False


def _copy_of(runtime: Runtime, kind: Kind, archive: Archive) -> Path:
    return runtime.settings.home / "downloads" / kind / archive.name


def _layouts(kind: Kind) -> list[FileLayout]:
    return [layout for layout in LAYOUTS if layout.kind is kind]


async def _download(runtime: Runtime, fetcher: Fetcher, kind: Kind, archive: Archive) -> Path:
    referer = runtime.settings.source(OpenData).settings.base_url + FOLDERS[kind]
    request = Request(label=f"archive {archive.name}", path=FOLDERS[kind] + archive.name, headers={"Referer": referer})
    return await download(fetcher, request, _copy_of(runtime, kind, archive), SEVEN_ZIP)


async def examine(runtime: Runtime, exam: Exam) -> None:
    """Reads the newest file of each set, and asks the registry for the cards of a few of its rows."""
    site = runtime.settings.source(OpenData).settings.base_url
    for kind in FOLDERS:
        found = await archives(exam, kind, site)
        exam.passed(f"{kind} files", f"{counted(len(found), 'archive')}, from {found[0].month} to {found[-1].month}")
        if gaps := sorted(set(months_between(found[0].month, found[-1].month)) - {each.month for each in found}):
            exam.note(f"{kind} months", f"never published: {', '.join(gaps[-12:])}")
        with exam.step(f"{kind} layout") as name:
            path = await _download(runtime, exam.fetcher, kind, found[-1])
            try:
                (read,) = islice(import_file(runtime, path, _layouts(kind), dry_run=True), 1)
            except TableError as error:
                exam.failed(name, str(error))
                continue
            finally:
                path.unlink(missing_ok=True)
            seen = f"{counted(read.rows, 'row is', 'rows are')} read, and {counted(read.rejected, 'is', 'are')} not"
            seen = ": ".join([seen, *read.faults[:1]])
            exam.judge(name, read.rejected * 100 <= read.rows and not read.unknown_statuses, seen, seen)
            await _compare_ids(runtime, exam, kind, read.sample)


async def _compare_ids(runtime: Runtime, exam: Exam, kind: Kind, sample: Sequence[tuple[str, Document]]) -> None:
    name, same = f"{kind} ids", 0
    try:
        source = runtime.settings.source(Russia)
        async with connect(runtime, source) as link:
            for source_id, row in sample:
                card = await link.client.card(kind, source_id) or b""
                at = runtime.clock()
                raw = Raw(
                    source_id=source_id,
                    partition_key="",
                    fetched_at=at,
                    fingerprint=0,
                    handle="",
                    row=b"",
                    card=card,
                    via=Via.LOOK_UP,
                )
                read = parse(source, kind, raw, {})
                same += isinstance(read, Parsed) and match_key(read.document.number) == match_key(row.number)
    except (SettingsError, RegistryError) as error:
        exam.skip(name, f"the registry itself cannot be asked: {error}")
        return
    seen = f"{same} of {counted(len(sample), 'id leads', 'ids lead')} to a card with the file's number"
    advice = "A file's row is never merged with a card of another number. Send this finding with a bug report."
    exam.judge(name, same == len(sample), seen, seen, advice)
