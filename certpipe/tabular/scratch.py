"""Folders for unpacked tables. Those hold people's data, so none may outlive the process that made it for long."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = "tmp"


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    """Its lock is held while it is in use. The kernel frees that of a killed process."""
    folder = parent / f"{_PREFIX}{uuid.uuid4().hex}"
    parent.mkdir(parents=True, exist_ok=True)
    with _lock_of(folder):
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            _remove(folder)


def remove_abandoned(parent: Path) -> list[Path]:
    """Returns the folders that are in use."""
    used = []
    for folder in parent.glob(f"{_PREFIX}*/"):
        try:
            with _lock_of(folder).acquire(blocking=False):
                _remove(folder)
        except Timeout:
            used.append(folder)
    return used


def empty(parent: Path) -> list[Path]:
    """Removes the downloads too. Returns the folders that are in use."""
    for file in parent.glob("*/*.7z*"):
        file.unlink(missing_ok=True)
    return remove_abandoned(parent)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"))


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    Path(_lock_of(folder).lock_file).unlink(missing_ok=True)
