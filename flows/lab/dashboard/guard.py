"""Lets in only requests that have the login, and that the dashboard's own page has made."""

import base64
import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A browser sends the login with any site's request. It sends this header for another site only if the server agrees
# to that first, which this one never does.
OWN_PAGE_HEADER = "X-Benchhouse"
_LOCAL_NAMES = ("127.0.0.1", "localhost")
_RESPONSE_HEADERS = {
    # Vega compiles its expressions, and styles its own elements.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """On loopback it also refuses other host names, since any site can point one of its own at that address."""

    def __init__(self, app: ASGIApp, login: str, *, is_local: bool) -> None:
        self._app, self._is_local = app, is_local
        self._credentials = b"Basic " + base64.b64encode(login.encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if self._is_local and headers.get("Host", "").partition(":")[0] not in _LOCAL_NAMES:
            return PlainTextResponse("This dashboard answers only as 127.0.0.1 or localhost.", 403)
        if not hmac.compare_digest(headers.get("Authorization", "").encode(), self._credentials):
            challenge = {"WWW-Authenticate": 'Basic realm="benchhouse", charset="UTF-8"'}
            return PlainTextResponse("Log in with the name and password that benchhouse printed.", 401, challenge)
        is_foreign = OWN_PAGE_HEADER not in headers or headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        if scope["method"] not in ("GET", "HEAD") and is_foreign:
            return PlainTextResponse("Only the dashboard's own page may ask this.", 403)
        return None
