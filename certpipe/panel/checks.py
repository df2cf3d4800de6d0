"""The latest checked lists, kept in memory so that each can be downloaded, asked about or watched."""

import logging
import secrets
import threading
from dataclasses import dataclass, field, replace

from certpipe.model.errors import CertpipeError
from certpipe.model.plan import Progress
from certpipe.operations.checking import check_list
from certpipe.operations.runtime import Runtime
from certpipe.query.check import Checked, Layout

MOST_KEPT = 30
MOST_ROWS = 600_000  # of all of them


@dataclass
class Check:
    layout: Layout
    key: str = field(default_factory=secrets.token_urlsafe)
    checked: Checked | None = None  # None while the registries are being asked
    progress: Progress = field(default_factory=lambda: Progress(0, 0, 0))
    problem: str = ""

    def ask_registries(self, runtime: Runtime) -> None:
        def work() -> None:
            try:
                self.checked = check_list(replace(runtime, progress=self._note), self.layout, live=True)
            except CertpipeError as error:
                self.problem = str(error)
            except Exception:
                logging.getLogger("certpipe").exception("A live check failed.")
                self.problem = "This is a fault in certpipe. The panel's log has the details for a bug report."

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
                or sum(len(each.layout.table.rows) for each in self._kept.values()) > MOST_ROWS
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[check.key] = check
        return check

    def get(self, key: str) -> Check | None:
        return self._kept.get(key)
