"""Who may talk to the page's server."""

import secrets
from dataclasses import dataclass, field
from hmac import compare_digest
from typing import Any
from urllib.parse import urlsplit

from flask import abort, request
from werkzeug import Response

_LOOPBACK_NAMES = {"127.0.0.1", "localhost", "::1"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    """Tells the person who started the server from all others, who can only label.

    Attributes
    ----------
    link
        The address for colleagues, without its token; None if the page is not shared.
    token
        The owner's secret. Their browser trades it for a cookie, so that no copied address has it.
    """

    link: str | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def check_site(self) -> None:
        """Refuse other sites and, unless the page is shared, other host names."""
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != request.host:
            abort(403, "Requests from other sites are refused.")
        # Another site can point a name of its own at this machine's loopback address.
        if not self.link and urlsplit(f"//{request.host}").hostname not in _LOOPBACK_NAMES:
            abort(403, "Open this page as 127.0.0.1 or localhost, or start it with --share.")

    def is_owner(self) -> bool:
        """A token in the address counts before the cookie, so the owner can try a shared link."""
        return same(request.args.get("token") or request.cookies.get(_cookie(), ""), self.token)

    def remember_owner(self, response: Response) -> None:
        response.set_cookie(_cookie(), self.token, httponly=True, samesite="Lax")


def same(given: str, token: str) -> bool:
    """Whether a token is the right one."""
    return compare_digest(given.encode(), token.encode())


def restrict(response: Any) -> Any:
    """Let a reply load nothing from elsewhere, and be read by no other site."""
    response.headers["Cache-Control"] = _HEADERS["Cache-Control"]
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _cookie() -> str:
    # A host's ports share their cookies, and each may have a server of its own.
    return f"fewlabels-{urlsplit(f'//{request.host}').port}"
