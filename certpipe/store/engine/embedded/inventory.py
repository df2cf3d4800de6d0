"""What was on disk when the owner last looked, so that the next owner can tell what happened to it meanwhile.

ClickHouse keeps no list of a table's parts: one that is gone is simply not loaded. And at its start it compares only
the sizes of a part's files.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

_PART = re.compile(r"([0-9a-z-]+)_(\d+)_(\d+)_\d+(_\d+)?")


class Inventory:
    def __init__(self, store: Path) -> None:
        self._file, self._tables = store / "parts.json", store / "data" / "store"
        self._stamps: dict[str, int] = {}  # by the part's folder, as "abc/table's uuid/part"
        with suppress(OSError, ValueError):  # with no inventory, every part is checked
            self._stamps = json.loads(self._file.read_text())

    def mark_lost(self) -> None:
        """Leaves an empty folder for each part that is gone, which ClickHouse then detaches as broken."""
        present = self._parts()
        for part in self._stamps.keys() - present:
            if not any(_covers(other, part) for other in present):
                (self._tables / part).mkdir(parents=True)

    def changed(self) -> set[str]:
        """The parts that are new, or whose files have been written to or copied."""
        changed = {part for part in self._parts() if self._stamps.get(part) != self._stamp(part)}
        self._stamps |= dict.fromkeys(changed, 0)
        return changed

    def save(self) -> None:
        """A part keeps the stamp of its first sighting, so that a later write to it shows at the next start."""
        with suppress(OSError):  # a full disk must not end the owner
            stamps = {part: self._stamps.get(part) or self._stamp(part) for part in self._parts()}
            if stamps != self._stamps:
                draft = self._file.with_suffix(".new")
                draft.write_text(json.dumps(stamps))
                draft.replace(self._file)
                self._stamps = stamps

    def _parts(self) -> set[str]:
        return {name_of(folder) for folder in self._tables.glob("*/*/*") if _PART.fullmatch(folder.name)}

    def _stamp(self, part: str) -> int:
        """The kernel sets a file's change time at each write, and no program can set it back."""
        try:
            return max((file.stat().st_ctime_ns for file in (self._tables / part).rglob("*")), default=0)
        except OSError:
            return 0


def name_of(folder: Path | str) -> str:
    return "/".join(Path(folder).parts[-3:])


def _covers(merged: str, part: str) -> bool:
    """A part is named by the first and the last insert that it holds."""
    (table, _, name), (other_table, _, other_name) = merged.rpartition("/"), part.rpartition("/")
    if table != other_table:
        return False
    wide, narrow = _PART.fullmatch(name), _PART.fullmatch(other_name)
    assert wide and narrow
    return wide[1] == narrow[1] and int(wide[2]) <= int(narrow[2]) and int(narrow[3]) <= int(wide[3])
