"""The embedded store's files."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

USER = "certpipe"


@dataclass(frozen=True)
class Endpoint:
    pid: int
    port: int
    password: str = field(repr=False)


class StoreFolder:
    def __init__(self, home: Path) -> None:
        self.path = home / "store"
        self.log = home / "logs" / "store.log"
        self.endpoint_file = self.path / "endpoint.json"
        self.owner_lock = FileLock(self.path / "owner.lock")
        self.launch_lock = FileLock(self.path / "launch.lock")

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.log.parent.mkdir(exist_ok=True)

    def is_owned(self) -> bool:
        """The kernel frees the lock of a killed owner, so this cannot be fooled by a reused pid or port."""
        try:
            with self.owner_lock.acquire(blocking=False):
                return False
        except Timeout:
            return True

    def read_endpoint(self) -> Endpoint | None:
        try:
            return Endpoint(**json.loads(self.endpoint_file.read_text()))
        except FileNotFoundError:
            return None

    def write_endpoint(self, endpoint: Endpoint) -> None:
        # SQL can read local files, so the password is for this user's eyes only.
        draft = self.endpoint_file.with_suffix(".new")
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump(asdict(endpoint), file)
        draft.replace(self.endpoint_file)
