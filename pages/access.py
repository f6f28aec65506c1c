"""Who may use the dashboard."""

import hmac
import ipaddress
import os
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, request
from flask_httpauth import HTTPBasicAuth

from esn_core.errors import UserError

LARGEST_REQUEST = 10_000_000  # but for an upload


def guard(server: Flask, host: str) -> None:
    password, auth = os.environ.get("ESN_PASSWORD", ""), HTTPBasicAuth(realm="ESN Evolve")
    if not password and not _is_loopback(host):
        raise UserError(f"listening on {host} lets other machines in, so set ESN_PASSWORD first")
    auth.verify_password(lambda _, given: hmac.compare_digest((given or "").encode(), password.encode()))
    auth.error_handler(lambda status: _refusal("Give the password, with any user name.", status))
    check_password = auth.login_required(lambda: None)

    def check() -> Any:
        # Another site's page can reach loopback through the user's browser: by posting to it, or by DNS rebinding.
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != request.host:
            return _refusal("Requests from other sites are refused.", 403)
        if request.method == "OPTIONS":  # which the library would let through
            return _refusal("Requests from other sites are refused.", 403)
        if password:
            return check_password()
        local = _is_loopback(urlsplit(f"//{request.host}").hostname or "")
        return None if local else _refusal("Open this dashboard as localhost.", 403)

    server.before_request_funcs.setdefault(None, []).insert(0, check)  # ahead of Dash's own
    server.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST

    @server.after_request
    def forbid_framing(response: Response) -> Response:
        response.headers.update({"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"})
        return response


def _refusal(text: str, status: int) -> Response:
    return Response(text, status, mimetype="text/plain")


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
