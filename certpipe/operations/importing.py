"""Imports files: FSA's open data and our own exports unaided, and any other table by a map."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from certpipe.collect.judge import recheck_each
from certpipe.collect.probing.starting import start_imported
from certpipe.collect.runtime import Runtime
from certpipe.ingest.files.dating import Dating
from certpipe.ingest.files.loading import Loaded, Loader
from certpipe.ingest.files.reading import TOP, Reading
from certpipe.language import translated
from certpipe.model.errors import UsageError
from certpipe.model.file_layout import FileLayout, heading_key
from certpipe.model.plan import Progress
from certpipe.model.probing import ProbedSource
from certpipe.model.record import Origin
from certpipe.operations.maps import KNOWN, proposed_map
from certpipe.operations.mend import mend
from certpipe.sources import SOURCES
from certpipe.sources.ru.open_data.folder import speaks_for
from certpipe.store.facts import loaded_files
from certpipe.store.facts.loaded_files import LoadedFile, Loading
from certpipe.tabular.stream import sheets_of
from certpipe.tabular.table import TableError
from certpipe.tabular.unpack import Member, unpacked

__all__ = ["Loaded"]


class NeedsMap(UsageError):
    def __init__(self, name: str, proposal: str) -> None:
        super().__init__(
            f"{name} is neither FSA's open data nor an export of certpipe, so it needs a map. Nothing was loaded from "
            "it. Save the proposed map, correct it, and give it with --map."
        )
        self.proposal = proposal


def import_file(
    runtime: Runtime,
    path: Path,
    layouts: Sequence[FileLayout] = KNOWN,
    as_of: date | None = None,
    *,
    dry_run: bool = False,
    passed_over: Callable[[str], None] = lambda _: None,
) -> Iterator[Loaded]:
    """One result for each table in the file."""
    if as_of and as_of > runtime.clock().date() + timedelta(days=1):
        raise UsageError(f"--as-of {as_of} is in the future. Give the day on which the file's statuses were true.")
    if not dry_run:
        mend(runtime, [])  # or a line would not find the records of its number
    loader = _loader(runtime, lambda rows: runtime.progress(Progress(0, rows, 0)))
    with unpacked(path, runtime.settings.home / "downloads") as members:
        for member in members:
            name = member.name if member.path == path else f"{path.name}/{member.name}"
            readings, others = _readings(member, name, layouts)
            for sheet in others:
                passed_over(f"{name}, sheet {sheet}")
            for sheet, reading in readings:
                period = speaks_for(member.name, path.name) if reading.layout.origin is Origin.OPEN_DATA else None
                dating = Dating(day=as_of) if as_of else Dating(moment=period)
                title = f"{name}, sheet {sheet}" if sheet else name
                if dry_run:
                    yield loader.preview(title, reading, dating)
                    continue
                result = loader.load(title, _content(member, sheet), reading, dating)
                recheck_each(runtime.database, result.touched, runtime.clock())  # a file is a witness
                for source in SOURCES:
                    if issubclass(source, ProbedSource) and (result.repeated or source in result.sources):
                        start_imported(runtime.database, source, runtime.clock())
                yield result


def versions_of(runtime: Runtime, path: Path) -> list[LoadedFile]:
    """The tables that are loaded from any file of this name."""
    loads = loaded_files.in_state(runtime.database, Loading.STARTED, Loading.LOADED, Loading.WITHDRAWING)
    return [each for each in loads if f"{each.name}/".startswith((f"{path.name}/", f"{path.name}, sheet "))]


def withdraw_file(runtime: Runtime, path: Path, *, every_version: bool = False) -> int:
    """Takes back all that was loaded from the file. Returns how many tables that was."""
    with unpacked(path, runtime.settings.home / "downloads") as members:
        hashes = [_content(each, sheet.name) for each in members for sheet in sheets_of(each.path, each.name)]
    loads = [each for content in hashes for each in loaded_files.with_content(runtime.database, content)]
    loads += [each for each in versions_of(runtime, path) if every_version and each not in loads]
    standing = [each for each in loads if each.state != Loading.WITHDRAWN]
    if not loads:
        raise UsageError(
            f"{path.name} has not been imported as documents. A file is known by its content, so give it unchanged, "
            "or add --yes for every file of that name. A table of statuses in Russia is replaced by the right one."
        )
    for load in (each for each in loads if each in standing or not each.lines):  # an import may have gone on behind it
        recheck_each(runtime.database, _loader(runtime).withdraw(load), runtime.clock())
    return len(standing)


def _loader(runtime: Runtime, progress: Callable[[int], None] = lambda _: None) -> Loader:
    return Loader(runtime.database, runtime.settings, runtime.clock(), progress)


def _content(member: Member, sheet: str) -> str:
    with member.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() + sheet


def _readings(member: Member, name: str, layouts: Sequence[FileLayout]) -> tuple[list[tuple[str, Reading]], list[str]]:
    """The sheets that have one of the layouts, and the names of the others but an export's notes."""
    sheets = [(sheet, list(islice(sheet.lines, TOP))) for sheet in sheets_of(member.path, name)]
    found = [(sheet.name, reading) for sheet, top in sheets if (reading := Reading.of(top, sheet.lines, layouts, name))]
    if found:
        known = {*dict(found), "About", *translated(["About"], "ru")}
        return found, [sheet.name for sheet, _ in sheets if sheet.name not in known]
    lines = [line.cells for _, top in sheets for line in top]
    headings = max(lines, key=_filled, default=[])
    if layouts is KNOWN:
        raise NeedsMap(name, proposed_map(headings, lines[lines.index(headings) + 1 :] if lines else ()))
    wanted = (layouts[0].columns[column][0] for column in layouts[0].required)
    lacking = [heading for heading in wanted if heading_key(heading) not in map(heading_key, headings)]
    shown = ", ".join(repr(heading[:40]) for heading in headings[:60] if heading.strip())
    raise TableError(f"{name} has no column {' or '.join(map(repr, lacking))}. Its headings are: {shown}.")


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
