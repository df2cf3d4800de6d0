"""The latest checked lists, kept in memory so that each can be downloaded, asked about or watched."""

import logging
import secrets
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from certpipe.language import tr
from certpipe.model.errors import CertpipeError
from certpipe.model.plan import Progress
from certpipe.operations.checking import check_list
from certpipe.operations.runtime import Runtime
from certpipe.query.check import Checked, Layout
from certpipe.query.check.answers import REASONS, Answer
from certpipe.query.check.rows import SheetLayout

MOST_KEPT = 30
MOST_ROWS = 600_000  # of all of them


@dataclass
class Check:
    layout: Layout
    name: str  # of its file
    made_at: datetime
    erasures: object
    key: str = field(default_factory=secrets.token_urlsafe)
    checked: Checked | None = None  # None while the registries are being asked
    progress: Progress = field(default_factory=lambda: Progress(0, 0, 0))
    failure: Exception | None = None
    download: str = ""  # the format that was asked for with the check, until its page has started that
    watched: dict[str, str] = field(default_factory=dict)  # by the name that was typed, the address of the outcome
    lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def worst_first(self) -> list[tuple[SheetLayout, int, Answer]]:
        assert self.checked
        rows = [(*at, found) for at, found in zip(self.layout.places(), self.checked.answers, strict=True) if found]
        return sorted(rows, key=lambda row: REASONS.index(row[2].reason))

    @property
    def tabs(self) -> dict[str, int]:
        """A valid document that does not fit its row stands apart from those that need no action."""
        return Counter(found.reason for _, _, found in self.worst_first)

    @cached_property
    def download_notes(self) -> list[str]:
        """What a download will lose. It is known only by writing one, and has to be said before it is asked for."""
        assert self.checked
        notes: list[str] = []
        with tempfile.TemporaryDirectory(prefix="certpipe-") as folder:
            for name, ending in (("Excel", self.checked.excel_format), ("CSV", "csv")):
                try:
                    found = self.checked.write(Path(folder, f"checked.{ending}"), "en")
                except CertpipeError as error:
                    found = [error.args[0]]
                notes += [tr("The {format} download: {note}", format=name, note=note) for note in found]
        return notes

    def ask_registries(self, runtime: Runtime) -> None:
        def work() -> None:
            try:
                self.checked = check_list(replace(runtime, progress=self._note), self.layout, live=True)
            except Exception as error:
                if not isinstance(error, CertpipeError):
                    logging.getLogger("certpipe").exception("A live check failed.")
                self.failure = error

        threading.Thread(target=work, daemon=True).start()

    def _note(self, progress: Progress) -> None:
        self.progress = progress


class Checks:
    def __init__(self) -> None:
        self._kept: dict[str, Check] = {}
        self._lock = threading.Lock()

    def keep(self, check: Check) -> Check:
        with self._lock:
            while (
                len(self._kept) >= MOST_KEPT
                or sum(len(sheet.table.rows) for each in self._kept.values() for sheet in each.layout.sheets)
                > MOST_ROWS
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[check.key] = check
        return check

    def get(self, key: str) -> Check | None:
        return self._kept.get(key)
