"""The one way to report an error: as JSON to a program, and on a page to a person."""

import logging
from contextlib import suppress
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from certpipe.language import tr
from certpipe.language.stored import recognised
from certpipe.model.errors import CertpipeError, SettingsError, StoreError
from certpipe.panel.visit import Panel, Visit

HANDLED = (HTTPException, RequestValidationError, CertpipeError, Exception)
_UNSAID = {404: tr("There is no such page."), 405: tr("This address only takes a form.")}
_TITLES = {404: tr("Not found"), 500: tr("Internal server error"), 503: tr("Service unavailable")}
_FOR_A_BUYER = tr("certpipe cannot do this now. Try again later, or tell whoever runs it: its log has the cause.")


def is_for_programs(scope: Scope) -> bool:
    return scope["type"] == "http" and (scope["path"] in ("/healthz", "/metrics") or scope["path"].startswith("/api/"))


def report(panel: Panel, request: Request, error: Exception) -> Response:
    found, visit = as_http(error), Visit(panel, request, FormData(), panel.clock())
    status, text = found.status_code, found.detail
    if is_for_programs(request.scope):
        return JSONResponse({"error": text.encode(errors="replace").decode()}, status, found.headers)
    if isinstance(error, StoreError | SettingsError) and not visit.for_operator:
        logging.getLogger("certpipe").warning("%s", error)
        text = _FOR_A_BUYER
    text = _UNSAID.get(status, text) if text == HTTPStatus(status).phrase else text
    text = recognised(text, visit.language).encode(errors="replace").decode()
    if status < 500:
        with suppress(CertpipeError, HTTPException):  # the form's own page may be gone
            if page := panel.show_again(request, text):
                page.status_code = status
                return page
    return visit.render("refusal.html", status, title=_TITLES.get(status, tr("This cannot be done")), detail=text)


def as_http(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        return HTTPException(422, "; ".join(faults))
    if isinstance(error, CertpipeError):
        return HTTPException(
            503 if isinstance(error, StoreError) else 400, error.args[0] if len(error.args) == 1 else str(error)
        )
    return HTTPException(500, tr("This is a fault in certpipe. The panel's log has the details for a bug report."))
