"""What every request must pass, and every answer carries. It holds on loopback too.

Any site that the user visits can send their browser here, under its own name or under this one.
"""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mailsort import endpoint
from mailsort.config import Web, host_and_port

MOST_FORM_BYTES = 64 * 1024

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none';"
    " base-uri 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, web: Web) -> None:
        self._app, self._base = app, web.base
        address, (host, port) = urlsplit(web.address.lower()), host_and_port("listen", web.listen)
        netloc = address.netloc.removesuffix(":443" if web.is_https else ":80")
        self._hosts = {netloc, address.netloc, web.listen.lower()}  # a proxy may pass on the last
        self._origins = {f"{address.scheme}://{netloc}"}
        if endpoint.is_loopback(host) and not web.is_https:
            self._hosts.add(f"localhost:{port}")
            self._origins |= {f"http://{one}" for one in self._hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        if scope["type"] != "http":
            return
        if f"{scope['path']}/".startswith(f"{self._base}/"):  # unless the proxy has taken it off
            scope = {**scope, "path": scope["path"].removeprefix(self._base) or "/"}
        app = self._refusal(scope["method"], Headers(scope=scope)) or self._app
        await app(scope, receive, with_headers)

    def _refusal(self, method: str, headers: Headers) -> PlainTextResponse | None:
        if headers.get("host", "").lower() not in self._hosts:
            return PlainTextResponse("This page is not served under that name.", 400)
        if method in ("GET", "HEAD"):
            return None
        is_foreign = "origin" in headers and headers["origin"].lower() not in self._origins
        if is_foreign or headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return PlainTextResponse("That request came from another site.", 403)
        length = headers.get("content-length", "")
        if "transfer-encoding" in headers or len(length) > 9 or int(length or 0) > MOST_FORM_BYTES:
            return PlainTextResponse("That form is too large.", 413)
        return None
