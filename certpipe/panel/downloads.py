"""Files that are made for one visitor."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from certpipe.language import LANGUAGES, tr
from certpipe.model.errors import UsageError
from certpipe.panel.visit import Visit
from certpipe.query.result_files import FORMATS


def download(
    visit: Visit, stem: str, write: Callable[[Path, str], object], formats: Sequence[str] = FORMATS
) -> Response:
    """`write` is given a path with the ending that was asked for, and the language of the headings."""
    ending = visit.field("format") or "xlsx"
    if ending not in formats:
        raise UsageError(
            tr("There is no format '{given}'. Give one of: {formats}.", given=ending[:20], formats=", ".join(formats))
        )
    if visit.headings not in LANGUAGES:
        raise UsageError(tr("There are no headings in '{language}'. Give en or ru.", language=visit.headings[:20]))
    folder = tempfile.TemporaryDirectory(prefix="certpipe-")  # also removes itself if the visitor leaves early
    path = Path(folder.name, f"{stem}-{visit.now:%Y-%m-%d}.{ending}")
    write(path, visit.headings)
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))
