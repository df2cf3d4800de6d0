"""Requests and replies as plain values, so that a registry can be driven with or without sockets."""

from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

Delivery = Literal["whole", "hang", "drop", "cut", "trickle"]
Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str
    query: list[tuple[str, str]] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    """Keys are lower-case."""
    body: bytes = b""
    via: str | None = None
    """The name of the simulated proxy that the request came through."""

    def param(self, name: str, default: str = "") -> str:
        return next((value for key, value in self.query if key == name), default)

    def params(self, name: str) -> list[str]:
        return [value for key, value in self.query if key == name]


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    """Zero when nothing is sent at all: a hang or a drop."""
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    delivery: Delivery = "whole"
    delay: float = 0.0
    """Seconds before the first byte. Whoever delivers the reply does the waiting."""


def json_reply(value: object, status: int = 200) -> Response:
    return Response(status, {"content-type": "application/json;charset=UTF-8"}, orjson.dumps(value))


def html_reply(page: str, status: int = 200) -> Response:
    return Response(status, {"content-type": "text/html; charset=utf-8"}, page.encode())


def text_reply(text: str, status: int = 200) -> Response:
    return Response(status, {"content-type": "text/plain; charset=utf-8"}, text.encode())


def notice(title: str, status: int = 200) -> Response:
    """The kind of page that a front server shows in place of the application."""
    return html_reply(
        f"<!DOCTYPE html><html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>", status
    )
