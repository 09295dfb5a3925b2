"""Serve the page and its views, to this machine's own browser and to no other page."""

import logging
import secrets
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec

from doceval.core.errors import InputError, describe
from doceval.core.jsontext import encode
from doceval.core.language import phrase, speaking, translate
from doceval.core.units import Object
from doceval.views.library import Library
from doceval.views.shell import PAGE_FILES, shell
from doceval.web.routes import Query, Routes

log = logging.getLogger("doceval")

_MOST_BYTES = 1 << 20
_TEXT = "text/plain; charset=utf-8"
_TYPES = {"css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Viewer(ThreadingHTTPServer):
    """The token is the first part of every path, so the page's relative addresses carry it."""

    def __init__(self, library: Library, port: int, language: str) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port}: {error}") from None
        self.routes, self.token, self.language = Routes(library), secrets.token_urlsafe(18), language
        self.hosts = {f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")}
        self.address = f"http://127.0.0.1:{self.server_port}/{self.token}/"
        self.assets = {one.name: one for one in PAGE_FILES.iterdir()}
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.routes.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Browsers drop connections all the time."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        with speaking(self.server.language):
            self._respond()

    def _respond(self) -> None:
        url = urlsplit(self.path)
        token, slash, name = url.path[1:].partition("/")
        if not (self._is_own_page() and slash and secrets.compare_digest(token.encode(), self.server.token.encode())):
            return self._send(403, phrase("Open the address that doceval view printed.").encode(), _TEXT)
        if name in ("", "index.html"):
            return self._send(200, shell().encode(), "text/html; charset=utf-8")
        if asset := self.server.assets.get(name):
            return self._send(200, asset.read_bytes(), f"{_TYPES[asset.name.rpartition('.')[2]]}; charset=utf-8")
        if not name.startswith("api/"):
            return self._send(404, b"There is nothing here.", _TEXT)
        try:
            view = self._answer(name.removeprefix("api/"), Query(parse_qs(url.query)))
        except TimeoutError:
            return self._send(202, b"{}")
        except (InputError, OSError, msgspec.DecodeError) as error:
            return self._send(400, encode({"problem": translate(str(error))}))
        except Exception as error:
            log.warning("the view %s failed: %s", name, describe(error))
            return self._send(500, encode({"problem": describe(error)}))
        if isinstance(view, bytes):
            return self._send(200, view, "image/jpeg")
        return self._send(200, encode(view))

    def do_POST(self) -> None:
        # A request that is refused leaves its body unread.
        self.close_connection = True
        self.do_GET()

    def _answer(self, name: str, query: Query) -> Object | bytes:
        if self.command == "GET":
            return self.server.routes.answer(name, query)
        length = self.headers["Content-Length"] or ""
        if name != "decide" or not length.isdecimal() or int(length) > _MOST_BYTES:
            raise InputError("only a decision of up to 1 MB can be sent")
        return self.server.routes.decide(query, self.rfile.read(int(length)))

    def _is_own_page(self) -> bool:
        """Another site can make a browser send requests here, under its own host name or ours."""
        host = self.headers["Host"]
        is_own_origin = self.headers["Origin"] in (None, f"http://{host}")
        return (
            host in self.server.hosts
            and is_own_origin
            and self.headers["Sec-Fetch-Site"] in (None, "none", "same-origin")
        )

    def _send(self, status: int, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **_HEADERS}.items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A path holds the token."""
