"""Downloads a large file in pieces, and goes on from where an earlier try stopped."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher, Reply, Request, Unrecognised

PIECE = 16 << 20
RESTARTS = 3  # for a server that cannot go on from the middle
_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")


class _Piece(NamedTuple):
    start: int
    total: int | None
    data: bytes


async def download(fetcher: Fetcher, request: Request, target: Path, signature: bytes) -> Path:
    """`target` appears only when it is whole. A reply that does not begin with `signature` is not the file."""
    part, restarts = target.with_name(f"{target.name}.part"), 0
    target.parent.mkdir(parents=True, exist_ok=True)
    whole = target.exists()  # noqa: ASYNC240 - nothing else waits on this loop
    while not whole:
        offset = part.stat().st_size if part.exists() else 0
        piece = await _piece(fetcher, request, offset, signature)
        restarts += piece.start < offset
        if restarts > RESTARTS:
            raise RequestFailed(
                Cause.UNREACHABLE, f"{request.label}: the download keeps breaking, and cannot be resumed"
            )
        with part.open("ab" if piece.start else "wb") as file:
            file.write(piece.data)
        if whole := piece.total is None or piece.start + len(piece.data) >= piece.total:
            part.replace(target)
    return target


async def _piece(fetcher: Fetcher, request: Request, offset: int, signature: bytes) -> _Piece:
    def read(reply: Reply) -> _Piece:
        if reply.status == 416 and offset:
            return _Piece(0, 1, b"")  # what we hold is no part of this file
        if reply.status == 206:
            span = _RANGE.fullmatch(reply.headers.get("content-range", ""))
            if not span or int(span[1]) != offset or not reply.body:
                raise Unrecognised(f"it is not the piece that was asked for ({reply})")
            piece = _Piece(offset, int(span[2]), reply.body)
        else:
            reply.expect_ok()
            length = reply.headers.get("content-length", "")
            piece = _Piece(0, int(length) if length.isdecimal() else None, reply.body)
        if not piece.start and not (piece.data and signature.startswith(piece.data[: len(signature)])):
            raise Unrecognised(f"it is no archive; a block page looks like this ({reply})")
        return piece

    headers = {**request.headers, "Range": f"bytes={offset}-{offset + PIECE - 1}", "Accept-Encoding": "identity"}
    return await fetcher.fetch(replace(request, headers=headers, resumable=True), read)
