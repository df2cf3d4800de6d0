"""The tables that were loaded from files, and the months of open data."""

from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from enum import StrEnum

from certpipe.store.engine.database import Database


class Loading(StrEnum):
    STARTED = "started"
    LOADED = "loaded"
    WITHDRAWING = "withdrawing"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True, kw_only=True)
class LoadedFile:
    file_id: str  # a hash of the content and of how it was read
    content: str  # a hash of the content alone
    name: str
    origin: str
    loaded_at: datetime  # a row's observation is named by this, plus a microsecond for each line
    lines: int = 0
    state: str = Loading.STARTED
    sequence: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Month:
    kind: str
    month: str
    state: str
    archives: list[str] = field(default_factory=list)
    rows: int = 0
    rejected: int = 0


def save(database: Database, file: LoadedFile) -> LoadedFile:
    saved = replace(file, sequence=file.sequence + 1)
    database.insert("loaded_files", [asdict(saved)])
    return saved


def with_content(database: Database, content: str) -> list[LoadedFile]:
    sql = "SELECT * FROM loaded_files FINAL WHERE content = {content:String} ORDER BY loaded_at"
    return [LoadedFile(**row) for row in database.dicts(sql, content=content)]


def in_state(database: Database, *states: Loading) -> list[LoadedFile]:
    sql = "SELECT * FROM loaded_files FINAL WHERE state IN {states:Array(String)} ORDER BY loaded_at"
    return [LoadedFile(**row) for row in database.dicts(sql, states=[state.value for state in states])]


def cut_off(database: Database) -> list[LoadedFile]:
    """Those whose last line has not been reached. One may still be loading."""
    return [each for each in in_state(database, Loading.STARTED) if not each.lines]


def to_back_up(database: Database) -> str:
    """Their rows, to be read when the archive has been copied. A file that changes until then counts as half done."""
    settled = [mark for (mark,) in database.rows("SELECT cityHash64(file_id, sequence) FROM loaded_files FINAL")]
    return f"""(WITH cityHash64(file_id, sequence) IN {[0, *settled]} AS same, startsWith(was.state, 'withdraw') AS gone
        SELECT * REPLACE (multiIf(same, was.state, gone, 'withdrawing', 'started') AS state,
            if(same OR gone, was.lines, 0) AS lines) FROM loaded_files AS was FINAL)"""


def undone(database: Database) -> set[str]:
    """The archives with a table that had rows, and is not loaded any more under any name."""
    sql = """SELECT DISTINCT splitByChar('/', name)[1] FROM loaded_files
        WHERE lines > 1 AND content NOT IN (SELECT content FROM loaded_files FINAL WHERE state = 'loaded')"""
    return {name for (name,) in database.rows(sql)}


def first_free_moment(database: Database) -> datetime:
    """After the names of all observations that files have made."""
    moment: datetime = database.value("SELECT max(loaded_at + toIntervalMicrosecond(lines + 1)) FROM loaded_files")
    return moment


def clear_rejected(database: Database, file_id: str) -> None:
    database.execute(
        "INSERT INTO set_aside SELECT * REPLACE ('cleared' AS state, "
        "fetched_at + toIntervalMicrosecond(1) AS fetched_at) "
        "FROM (SELECT * FROM set_aside FINAL WHERE state = 'rejected' AND startsWith(source_id, {file:String}))",
        file=file_id,
    )


def save_month(database: Database, month: Month) -> None:
    database.insert("open_data_months", [asdict(month)])


def months(database: Database) -> dict[tuple[str, str], Month]:
    """By kind and month, oldest first."""
    sql = f"SELECT {', '.join(f.name for f in fields(Month))} FROM open_data_months FINAL ORDER BY month, kind"
    return {(row["kind"], row["month"]): Month(**row) for row in database.dicts(sql)}
