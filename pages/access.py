"""Who may use the dashboard."""

import hmac
import ipaddress
import os
from urllib.parse import urlsplit

from flask import Flask, Response, request

from esn_core.errors import UserError


def guard(server: Flask, host: str) -> None:
    password = os.environ.get("ESN_PASSWORD", "")
    if not password and not _is_loopback(host):
        raise UserError(f"listening on {host} lets other machines in, so set ESN_PASSWORD first")

    def check() -> Response | None:
        # Another site's page can reach loopback through the user's browser: by posting to it, or by DNS rebinding.
        origin = request.headers.get("Origin")
        if origin is not None and urlsplit(origin).netloc != request.host:
            return Response("Requests from other sites are refused.", 403, mimetype="text/plain")
        if not password:
            local = _is_loopback(urlsplit(f"//{request.host}").hostname or "")
            return None if local else Response("Open this dashboard as localhost.", 403, mimetype="text/plain")
        given = (request.authorization and request.authorization.password) or ""
        if hmac.compare_digest(given.encode(), password.encode()):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="ESN Evolve", charset="UTF-8"'}
        return Response("Give the password, with any user name.", 401, challenge, mimetype="text/plain")

    server.before_request_funcs.setdefault(None, []).insert(0, check)  # ahead of Dash's own

    @server.after_request
    def forbid_framing(response: Response) -> Response:
        response.headers["X-Frame-Options"] = "DENY"
        return response


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
