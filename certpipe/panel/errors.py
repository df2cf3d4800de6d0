"""The one way to report an error: as JSON to a program, and on a page to a person."""

from contextlib import suppress
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from certpipe.model.errors import CertpipeError, StoreError
from certpipe.panel.visit import Panel, Visit

HANDLED = (HTTPException, RequestValidationError, CertpipeError, Exception)
_UNSAID = {404: "There is no such page.", 405: "This address only takes a form."}


def is_for_programs(scope: Scope) -> bool:
    return scope["type"] == "http" and (scope["path"] in ("/healthz", "/metrics") or scope["path"].startswith("/api/"))


def report(panel: Panel, request: Request, error: Exception) -> Response:
    found = _as_http(error)
    status, text = found.status_code, found.detail.encode(errors="replace").decode()
    if is_for_programs(request.scope):
        return JSONResponse({"error": text}, status, found.headers)
    title = HTTPStatus(status).phrase
    text = _UNSAID.get(status, text) if text == title else text
    if status < 500:
        with suppress(CertpipeError, HTTPException):  # the form's own page may be gone
            if page := panel.show_again(request, text):
                page.status_code = status
                return page
    visit = Visit(panel, request, FormData(), panel.clock())
    return visit.render("refusal.html", status, title=title.capitalize(), detail=text)


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        return HTTPException(422, "; ".join(faults))
    if isinstance(error, CertpipeError):
        return HTTPException(503 if isinstance(error, StoreError) else 400, str(error))
    return HTTPException(500, "This is a fault in certpipe. The panel's log has the details for a bug report.")
