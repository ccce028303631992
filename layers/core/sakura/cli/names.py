"""Repositories and pull requests, as people type them."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from sakura.errors import InputError

_NAME = r"(?:(?:https?://)?[\w.:-]+/|git@[\w.-]+:)??([A-Za-z0-9][\w.-]*/(?!\.+(?:[#/]|$))[\w.-]+?)"
_REPOSITORY = re.compile(rf"{_NAME}(?:\.git)?/?", re.ASCII)
_PULL = re.compile(rf"{_NAME}(?:#|/pull/)([1-9]\d{{0,8}})(?:[/?#].*)?", re.ASCII)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class PullName(NamedTuple):
    repository: str
    number: int


def pull_named(text: str) -> PullName:
    if not (parts := _PULL.fullmatch(text.strip())):
        raise InputError(f"--pr takes OWNER/REPO#N, as in acme/shop#41, or a pull request's URL, not {text!r}")
    _check_host(text.strip()[: parts.start(1)])
    return PullName(parts[1], int(parts[2]))


def repository_named(text: str) -> str:
    if not (parts := _REPOSITORY.fullmatch(text.strip())):
        raise InputError(f"a repository on GitHub is named OWNER/REPO, as in acme/shop, or by its URL, not {text!r}")
    _check_host(text.strip()[: parts.start(1)])
    return parts[1]


def _check_host(address: str) -> None:
    """Refuse a URL on another server than the one that gets the token, which only GITHUB_API_URL may choose."""
    server = re.sub(r"^(https?://|git@)|[/:]$", "", address).lower()
    host = server.partition(":")[0].removeprefix("www.")
    api = urlsplit(os.environ.get("GITHUB_API_URL") or "https://api.github.com").hostname or ""
    # An API on this machine is a tunnel or a proxy, which may lead anywhere.
    if not host or api in (host, f"api.{host}", *_LOOPBACK):
        return
    url = f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"https://{server}/api/v3"
    raise InputError(
        f"that URL is on {host}, but the token would go to {api}. Set GITHUB_API_URL={url}, with a token for {host}"
    )
