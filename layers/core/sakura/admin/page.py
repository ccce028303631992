"""Serves the page and its files. They hold no data, so they need no sign-in."""

import hashlib
import html
import json
import re
from collections.abc import Callable
from functools import cache
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from string import Template
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

PAGES = ("", "runs", "memory", "config", "audit")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Strict-Transport-Security": "max-age=31536000",
    "X-Content-Type-Options": "nosniff",
}
"""For every answer of the console, unless it says otherwise."""

_STATIC = Path(__file__).parent / "static"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".json": "application/json", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self' {cognito}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types markdown"
)


class SignIn(NamedTuple):
    client_id: str
    cognito_url: str
    admin_url: str

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(*(values[name] for name in cls._fields))


def serve_page(path: str, sign_in: Callable[[], SignIn]) -> dict[str, Any]:
    name = path.removeprefix("/admin").strip("/")
    if name in PAGES:
        return _index(sign_in())
    asked = re.fullmatch(r"static/(?P<version>\w+)/(?P<file>.+)", name)
    if not asked or asked["file"] not in _files():
        return answer(HTTPStatus.NOT_FOUND, "text/plain", "The console has no such page.")
    # The address changes with the content, so a browser may keep a file for good.
    keep = {"Cache-Control": "public, max-age=31536000, immutable"} if asked["version"] == _version() else {}
    return answer(HTTPStatus.OK, _TYPES[PurePosixPath(name).suffix], _files()[asked["file"]], keep)


def answer(status: HTTPStatus, kind: str, body: str, headers: dict[str, str] | None = None) -> dict[str, Any]:
    headers = HEADERS | {"Content-Type": f"{kind}; charset=utf-8"} | (headers or {})
    return {"statusCode": status.value, "headers": headers, "body": body}


def _index(sign_in: SignIn) -> dict[str, Any]:
    values = sign_in._asdict() | {"static": f"{urlsplit(sign_in.admin_url).path}/static/{_version()}"}
    template = Template((_STATIC / "index.html").read_text("utf-8"))
    body = template.substitute({name: html.escape(value) for name, value in values.items()})
    policy = _POLICY.format(cognito=sign_in.cognito_url)
    return answer(HTTPStatus.OK, "text/html", body, {"Content-Security-Policy": policy})


@cache
def _files() -> dict[str, str]:
    """The page's files, by name. A request picks from these, and never names a path on the disk."""
    found = sorted(file for file in _STATIC.rglob("*") if file.suffix in _TYPES)
    return {file.relative_to(_STATIC).as_posix(): file.read_text("utf-8") for file in found}


@cache
def _version() -> str:
    return hashlib.sha256(json.dumps(_files()).encode()).hexdigest()[:12]
