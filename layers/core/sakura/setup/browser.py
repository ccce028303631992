"""The browser's part in the manifest flow: it posts the manifest to GitHub, and comes back with a code."""

import asyncio
import base64
import hmac
import json
import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jinja2 import Template

from sakura.errors import InputError
from sakura.setup.dialogue import Dialogue
from sakura.setup.manifest import manifest
from sakura.setup.stack import Stack

WAIT_MINUTES = 30
NOBODY_LISTENS = "http://127.0.0.1:8765"
"""Where GitHub sends a browser on another machine. The page fails to load, and its address holds the code."""

_PAGE: Template = Template(
    files("sakura.setup").joinpath("page.html").read_text("utf-8"), autoescape=True, trim_blocks=True
)


@dataclass(frozen=True)
class Registration:
    stack: Stack
    name: str
    organisation: str
    """Empty for the person's own account."""
    state: str

    def page(self, origin: str) -> str:
        """The page that posts the manifest. GitHub takes one only as a form from the person's own browser."""
        owner = f"/organizations/{self.organisation}" if self.organisation else ""
        urls = {"homepage": self.stack.admin_url, "webhook_url": self.stack.webhook_url}
        return _PAGE.render(
            message=f"GitHub will ask you to confirm a new App for {self.organisation or 'your account'}.",
            action=f"{web_url(self.stack.github_api_url)}{owner}/settings/apps/new?state={self.state}",
            manifest=json.dumps(manifest(self.name, **urls, redirect_url=f"{origin}/created"), separators=(",", ":")),
        )

    def code_in(self, address: str) -> str:
        query = dict(parse_qsl(address.strip().partition("?")[2]))
        if "code" not in query:
            raise InputError("that address holds no code; it should end in /created?code=…&state=…")
        # Otherwise another site could send the browser here with the code of an App of its own.
        if not hmac.compare_digest(query.get("state", "").encode(), self.state.encode()):
            raise InputError("that address comes from another set-up than this one: its state differs")
        return query["code"]


def web_url(api_url: str) -> str:
    """GitHub's web address for an API's. Enterprise Server has its API under a path, GitHub's clouds on a host."""
    if api_url.endswith("/api/v3"):
        return api_url.removesuffix("/api/v3")
    return api_url.replace("://api.", "://", 1)


def has_browser() -> bool:
    """Whether a graphical browser can open. Otherwise `webbrowser` would start a text one in our terminal."""
    desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    return desktop or any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))


def code_by_hand(registration: Registration, dialogue: Dialogue) -> str:
    """Get the code by copy and paste, for a remote shell. The page is inside its address, so needs no tunnel."""
    page = base64.b64encode(registration.page(NOBODY_LISTENS).encode()).decode()
    dialogue.tell("1. Paste this long address into a browser where you are signed in to GitHub:")
    dialogue.tell(f"\ndata:text/html;base64,{page}\n")
    dialogue.tell("2. Create the App there. GitHub then sends you to a page on 127.0.0.1 that does not load.")
    return dialogue.ask("3. Paste that page's address here", None, check=registration.code_in)


async def code_by_loopback(registration: Registration, dialogue: Dialogue, port: int) -> str:
    codes, loop = asyncio.Queue[str](), asyncio.get_running_loop()

    def deliver(code: str) -> None:
        loop.call_soon_threadsafe(codes.put_nowait, code)

    with _serving(port, partial(_Handler, registration, deliver)) as origin:
        address = f"{origin}/{registration.state}"
        dialogue.tell(f"Create the App in your browser: {address}")
        dialogue.tell("Waiting for GitHub. If the browser is on another machine, start again with --no-browser.")
        if has_browser():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        try:
            return await asyncio.wait_for(codes.get(), WAIT_MINUTES * 60)
        except TimeoutError:
            raise InputError(f"no App was created in {WAIT_MINUTES} minutes; run `sakura setup` again") from None


@contextmanager
def _serving(port: int, handler: Callable[..., BaseHTTPRequestHandler]) -> Iterator[str]:
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: ThreadingHTTPServer

    def __init__(self, registration: Registration, deliver: Callable[[str], object], *connection: Any) -> None:
        self._registration, self._deliver = registration, deliver
        super().__init__(*connection)

    def do_GET(self) -> None:
        # The page holds the state, so only someone who knows the state may read it.
        if urlsplit(self.path).path == f"/{self._registration.state}":
            self._answer(HTTPStatus.OK, self._registration.page(f"http://127.0.0.1:{self.server.server_port}"))
            return
        try:
            code = self._registration.code_in(self.path)
        except InputError:
            self._answer(HTTPStatus.BAD_REQUEST, _PAGE.render(message="Open the address that `sakura setup` shows."))
            return
        try:
            self._answer(HTTPStatus.OK, _PAGE.render(message="Thank you. Close this tab, and go on in the terminal."))
        finally:
            self._deliver(code)

    def log_message(self, *_: object) -> None:
        """Log nothing: a request's address holds the code, which buys the App's key."""

    def _answer(self, status: HTTPStatus, page: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(page.encode())
