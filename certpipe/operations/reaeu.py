"""Statuses in Russia: from the user's table, and from the keyed API."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path

from certpipe.collect.link import routed
from certpipe.collect.runtime import Runtime
from certpipe.ingest.russian_statuses import Applied, apply, compare, keys_of, log_changes, missing_since_logged
from certpipe.model.document import Status
from certpipe.model.errors import Cause, CertpipeError, RegistryError, RequestFailed, UsageError
from certpipe.model.file_layout import FileLayout
from certpipe.net.fetcher import PoolFetcher
from certpipe.sources.ru.reaeu import Reaeu, exports
from certpipe.sources.ru.reaeu.exports import Export, Manifest, StatedStatus
from certpipe.store import damage
from certpipe.store.damage import Damage
from certpipe.store.facts import feed_log, russian_statuses
from certpipe.store.tables import Loss
from certpipe.tabular.stream import sheets_of
from certpipe.tabular.table import TableError
from certpipe.tabular.unpack import unpacked

DOWNLOADS_A_DAY = 3  # of full files, and as many of deltas
FULL_EVERY = timedelta(days=7)  # it makes up for whatever the deltas have left out
FEW = 5  # statuses, which the API's checked export may lift all at once
TABLE = FileLayout(
    title="statuses in Russia",
    columns={"number": ["number", "numberDoc", "Номер"], "status": ["id_status_in_rf", "idStatusInRF", "Статус в РФ"]},
    required=("number", "status"),
)
_DAY = timedelta(days=1)


@dataclass
class Updated:
    files: dict[str, Applied] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def import_table(
    runtime: Runtime, path: Path, day: date | None = None, *, dry_run: bool = False, confirmed: bool = False
) -> Updated:
    """It replaces the table before it. A row that cannot be read lifts nothing, and its number is not valid."""
    database, now, result = runtime.database, runtime.clock(), Updated()
    as_of = min(datetime.combine(day, time.max, UTC), now) if day else now
    earlier = [each.detail for each in feed_log.entries(database, Reaeu.name, "applied") if each.subject == "table"]
    if earlier and str(as_of.date()) < earlier[-1] <= str(now.date()):
        raise UsageError(f"A table of {earlier[-1]} is loaded, and {path.name} is older. Nothing was changed.")
    entries, stump = _read_table(runtime, path, result.warnings)
    update = compare(database, "table", entries, whole=True)
    if dry_run:
        result.files[path.name] = update.counts
        return result
    if (update.lifts_most or not update.entries) and not confirmed:
        lifts = f"would lift {update.lifted:,} of the {update.held:,} statuses in Russia that are loaded"
        raise UsageError(
            f"{path.name} {lifts if update.entries else 'has no rows, and would lift every status in Russia'}. "
            "Nothing was changed. If the table is right, add --yes."
        )
    if stump and not confirmed and any(e.number.startswith(stump) for e in update.changed.values() if not e.status):
        raise UsageError(f"{path.name} is cut off in its last row. Nothing was changed. If it is whole, add --yes.")
    result.files[path.name] = apply(database, update, as_of)
    feed_log.add(database, Reaeu.name, "applied", now, "table", str(as_of.date()))
    _note_reloaded(runtime, "table", confirmed=confirmed)
    log_changes(database, now)
    return result


def _note_reloaded(runtime: Runtime, origin: str, *, confirmed: bool) -> None:
    """Nobody knows whose statuses damage has taken, so it is mended once each origin has been loaded whole again."""
    database = runtime.database
    if damages := damage.unmended(database, Loss.STATUSES_IN_RUSSIA):
        feed_log.add(database, Reaeu.name, "reloaded", runtime.clock(), origin, _name_of(damages))
        applied = feed_log.entries(database, Reaeu.name, "applied")
        used = russian_statuses.origins(database) | {"table" if each.subject == "table" else "api" for each in applied}
        if not confirmed and any(_awaits_reload(runtime, each) for each in used):
            return
        missing, logged = missing_since_logged(database)
        if 2 * missing > logged and not confirmed:
            raise CertpipeError(
                f"It is loaded, but {missing:,} of the {logged:,} documents that had a status in Russia before the "
                "damage have none. No foreign document is valid until they are back. If they were lifted, add --yes."
            )
        damage.mark_mended(database, damages)


def _awaits_reload(runtime: Runtime, origin: str) -> bool:
    damages = damage.unmended(runtime.database, Loss.STATUSES_IN_RUSSIA)
    done = feed_log.entries(runtime.database, Reaeu.name, "reloaded")
    return bool(damages) and (origin, _name_of(damages)) not in {(each.subject, each.detail) for each in done}


def _name_of(damages: list[Damage]) -> str:
    return ", ".join(each.key for each in damages)


def _read_table(runtime: Runtime, path: Path, warnings: list[str]) -> tuple[list[StatedStatus], str]:
    """Also gives the cell for the number in its last row, if that row has no status."""
    entries, found, stump = [], False, ""
    with unpacked(path, runtime.settings.home / "downloads") as members:
        for sheet in (sheet for member in members for sheet in sheets_of(member.path, member.name)):
            places = next(filter(None, (TABLE.places(line.cells) for line in islice(sheet.lines, 50))), None)
            found = found or bool(places)
            for line in sheet.lines if places else ():
                assert places
                cells = [*line.cells, *[""] * (max(chain(*places.values())) + 1)]
                number, code = (cells[places[name][0]].strip() for name in TABLE.required)
                stump = "" if code else number or stump
                if not keys_of(number):  # a shifted row has it in another cell
                    number, code = next((cell for cell in line.cells if len(cell) > 12 and keys_of(cell)), ""), ""
                if number:
                    entries.append(StatedStatus("", number, exports.status_of(code)))
                if (line.fault or any(map(str.strip, line.cells))) and (
                    not number or entries[-1].status == Status.UNKNOWN
                ):
                    what = "its status is unknown, so its document is ambiguous" if number else "it has no number"
                    warnings.append(f"{path.name}, line {line.number}: {what}.")
    if not found:
        raise TableError(f"{path.name} needs the headings `number` and `id_status_in_rf`. Nothing was changed.")
    if warnings and not entries:
        raise TableError(f"{warnings[0]} No row can be read, so nothing was changed.")
    return entries, stump


def collect(runtime: Runtime, *, confirmed: bool = False) -> Updated:
    """With `confirmed`, the full export is loaded anew, whatever it lifts."""
    feed = runtime.settings.source(Reaeu)
    feed.require_settings()
    once = runtime.settings.model_copy(update={"attempts": 1})  # a retry would use up the quota
    try:
        return asyncio.run(_collect(replace(runtime, settings=once), feed, confirmed))
    except RegistryError as error:
        advice = "Run it again tomorrow." if error.cause is Cause.THROTTLED else error.cause.advice(feed.name)
        raise CertpipeError(f"{error}. {advice}") from None
    finally:
        log_changes(runtime.database, runtime.clock())


async def _collect(runtime: Runtime, feed: Reaeu, confirmed: bool) -> Updated:
    database, result, refusal = runtime.database, Updated(), ""
    async with routed(runtime, feed) as fetcher:
        manifest = await exports.manifest(fetcher, feed.key)
        due, gap = _plan(_applied(runtime), manifest, anew=confirmed or _awaits_reload(runtime, "api"))
        for export in due:
            data, now, whole = await _download(runtime, fetcher, feed, export), runtime.clock(), export.method == "full"
            update = await asyncio.to_thread(compare, database, "api", exports.entries(export, data), whole=whole)
            if not whole and any(export.day < day for day, _ in _applied(runtime)[1:]):
                update = update.unheard_of(russian_statuses.last_written(database))  # later days may undo the rest
            if update.lifts_most and (update.held > FEW or (whole and export.records == 0)) and not confirmed:
                refusal = refusal or (
                    f"{export.name} would lift {update.lifted:,} of the {update.held:,} statuses in Russia. "
                    "Only its new statuses were taken. If it is right, run `certpipe collect reaeu --yes`."
                )
                update = update.lifting_nothing()
            result.files[export.name] = apply(database, update, now)
            if not refusal:  # or else the next run meets the same file, and says so again
                feed_log.add(database, feed.name, "applied", now, export.method, f"{export.day} {export.sha256}")
    if refusal:
        raise CertpipeError(refusal)
    if due and due[0].method == "full" and not gap:
        _note_reloaded(runtime, "api", confirmed=confirmed)
    if gap:
        raise CertpipeError(
            f"The delta of {gap} is missing, and no newer full file covers it yet. Run it again tomorrow."
        )
    return result


def _applied(runtime: Runtime) -> list[tuple[date, str]]:
    """The day and the checksum of the last full file, and of each delta since."""
    log = [each for each in feed_log.entries(runtime.database, Reaeu.name, "applied") if each.subject != "table"]
    starts = [place for place, each in enumerate(log) if each.subject == "full"]
    return [(date.fromisoformat(each.detail[:10]), each.detail[11:]) for each in log[starts[-1] :]] if starts else []


def _plan(done: list[tuple[date, str]], manifest: Manifest, *, anew: bool) -> tuple[list[Export], date | None]:
    """The files to apply, and the first day that none of them covers."""
    full = manifest.full
    if done and not anew:
        pending = [d for d in manifest.deltas if (d.day, d.sha256) not in done and d.day >= done[0][0] - _DAY]
        covered = [*(day for day, _ in done[1:]), *(each.day for each in pending)]
        is_new = full is not None and full.sha256 != done[0][1]
        # A full file holds the days before its own. Whether a delta of its own day follows is not known.
        first = done[0][0] if is_new else done[0][0] + _DAY
        gap = _first_gap(first, max([*covered, *([full.day - _DAY] if full else [])], default=first - _DAY), covered)
        in_turn = bool(covered) and covered == sorted(set(covered)) and not gap and len(pending) <= DOWNLOADS_A_DAY
        if not full or not is_new or (in_turn and full.day - done[0][0] < FULL_EVERY):
            return pending, gap
    if full is None:
        raise CertpipeError("The manifest has no full file of reaeu yet. Run `certpipe doctor reaeu`.")
    days = {each.day for each in manifest.deltas}
    return [full, *manifest.deltas], _first_gap(full.day + _DAY, max(days, default=full.day), days)


def _first_gap(first: date, last: date, covered: Collection[date]) -> date | None:
    days = (first + n * _DAY for n in range((last - first).days + 1))
    return next((day for day in days if day not in covered), None)


async def _download(runtime: Runtime, fetcher: PoolFetcher, feed: Reaeu, export: Export) -> bytes:
    """It is counted before it is made, so that a killed run has used up its share too."""
    database, now = runtime.database, runtime.clock()
    made = feed_log.entries(database, feed.name, "download")
    recent = [each for each in made if each.subject == export.method and abs(now - each.at) < _DAY]
    if len(recent) >= DOWNLOADS_A_DAY:
        raise RequestFailed(Cause.THROTTLED, f"{export.name}: the quota of {DOWNLOADS_A_DAY} downloads a day is spent")
    feed_log.add(database, feed.name, "download", now, export.method)
    before = fetcher.tally.requests
    try:
        return await exports.download(fetcher, feed.key, export)
    finally:
        for _ in range(fetcher.tally.requests - before - 1):  # other routes that were tried
            feed_log.add(database, feed.name, "download", runtime.clock(), export.method)
