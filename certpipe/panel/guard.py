"""What the panel adds to the guard: the API's token, and the headers that confine its pages."""

import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Scope

from certpipe.guard import Guard, host_name, is_loopback
from certpipe.panel.errors import is_for_programs

_CONFINEMENT = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}


class PanelGuard(Guard):
    def _login_refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if not is_for_programs(scope):
            return super()._login_refusal(scope, headers)
        return None if scope["path"] == "/healthz" else self._refusal_of_program(headers)

    def _error(self, scope: Scope, problem: str, status: int) -> Response:
        if is_for_programs(scope):
            return JSONResponse({"error": problem}, status)
        return super()._error(scope, problem, status)

    def _reply_headers(self, scope: Scope) -> dict[str, str]:
        return _CONFINEMENT

    def _refusal_of_program(self, headers: Headers) -> Response | None:
        """With no token set, the API is as open as the pages are, and only on loopback."""
        access, given = self._access, headers.get("authorization", "")
        scheme, _, token = given.partition(" ")
        if access.token:
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                token.strip().encode("latin-1"), access.token.encode()
            ):
                problem = "Send `Authorization: Bearer` with the token in CERTPIPE_API_TOKEN."
                return JSONResponse({"error": problem}, 401, {"WWW-Authenticate": "Bearer"})
        elif access.exposed or not is_loopback(host_name(headers["host"])):
            return JSONResponse({"error": "Beyond loopback the API is off until CERTPIPE_API_TOKEN is set."}, 403)
        elif access.user(given) is None:
            problem = "Give the password in CERTPIPE_PANEL_PASSWORD, or set CERTPIPE_API_TOKEN."
            return JSONResponse({"error": problem}, 401, {"WWW-Authenticate": 'Basic realm="certpipe"'})
        return None
