"""Who may talk to the page's server."""

from hmac import compare_digest
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_LOOPBACK_NAMES = {"127.0.0.1", "localhost", "::1"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, token: str | None) -> None:
    """Refuse other sites; and other host names, or, if there is a token, requests without it."""

    @app.before_request
    def check() -> None:
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != request.host:
            abort(403, "Requests from other sites are refused.")
        if token is None:
            # Another site can point a name of its own at this machine's loopback address.
            if urlsplit(f"//{request.host}").hostname not in _LOOPBACK_NAMES:
                abort(403, "Open this page as 127.0.0.1 or localhost, or start it with --share.")
        elif request.endpoint != "static":
            given = request.args.get("token", "")
            if not compare_digest(given.encode(), token.encode()):
                abort(403, "This link lacks the right token. Ask for the whole link.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
