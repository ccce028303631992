"""Reads which versions of which packages a lock file holds."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from posixpath import basename
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import yaml

from sakura.ports import Json

type Ecosystem = Literal["npm", "python", "rust", "go"]

MAX_YAML_DEPTH = 50
_USUAL_HOSTS = ("registry.npmjs.org", "registry.yarnpkg.com", "pypi.org", "index.crates.io")
_CRATES_IO = "github.com/rust-lang/crates.io-index"
_PNPM_KEY = re.compile(r"/?((?:@[^/]+/)?[^/@]+)(?:@([^(]+)|/([^_/]+))")
"""`name@1.0.0(peer)` since format 6, and `/name/1.0.0_peer` before."""
_YARN_ENTRY = re.compile(r'^"?(@?[^\s"@#]+)@(.*):\n((?: .*\n?)+)', re.MULTILINE)


class Pin(NamedTuple):
    name: str
    version: str
    """With where it comes from, unless that is the usual registry."""


class LockFormat(NamedTuple):
    ecosystem: Ecosystem
    read: Callable[[str], Iterator[Pin]]


def lock_format(path: str) -> LockFormat | None:
    return _FORMATS.get(basename(path))


def read_pins(form: LockFormat, text: str) -> set[Pin] | None:
    """Return what the lock file holds, or None if it is not of its format."""
    try:
        return set(form.read(text.replace("\r\n", "\n")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, yaml.YAMLError):
        return None


def _pin(name: str, version: str, url: str = "") -> Pin:
    """A swapped source matters as much as a new version. Credentials and the archive's own name are left out."""
    parts = urlsplit(url)
    if not parts.hostname or parts.hostname in _USUAL_HOSTS or _CRATES_IO in url:
        return Pin(str(name), str(version))
    path = parts.path.partition("/-/")[0].removesuffix(f"/{name}")
    commit = f"#{parts.fragment[:10]}" if "git" in parts.scheme + parts.path and parts.fragment else ""
    return Pin(str(name), f"{version} from {parts.hostname}{path}{commit}")


def _npm(text: str) -> Iterator[Pin]:
    def nested(parent: Json) -> Iterator[tuple[str, Json]]:
        for name, package in parent.get("dependencies", {}).items():
            yield name, package
            yield from nested(package)

    lock = json.loads(text)
    installed = (item for item in lock.get("packages", {}).items() if "node_modules/" in item[0])
    for place, package in installed if "packages" in lock else nested(lock):
        if "version" in package:
            yield _pin(place.rpartition("node_modules/")[2], package["version"], package.get("resolved") or "")


def _pnpm(text: str) -> Iterator[Pin]:
    """Read the keys under `packages` from the parser's events, so that no alias is expanded and no tree is built."""
    depth, last, section = 0, "", ""
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            last = event.value
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            section = last if depth == 2 else section
            if depth > MAX_YAML_DEPTH:
                raise ValueError("it is nested too deeply")
            if depth == 3 and section == "packages" and (key := _PNPM_KEY.match(last)):
                yield Pin(key[1], key[2] or key[3])


def _yarn(text: str) -> Iterator[Pin]:
    """Yarn 1 writes `version "1.0.0"`, which is no YAML, and later ones `version: 1.0.0`."""
    for name, wanted, body in _YARN_ENTRY.findall(text):
        fields = dict(re.findall(r'^  (version|resolved|resolution):? "?([^"\n]+)', body, re.MULTILINE))
        if "workspace:" not in wanted:
            source = fields.get("resolved") or fields.get("resolution", "").removeprefix(f"{name}@")
            yield _pin(name, fields["version"], source)


def _toml(text: str) -> Iterator[Pin]:
    """uv, Poetry and Cargo differ only in how they name a source."""
    lock = tomllib.loads(text)
    for package in lock["package"]:
        source = package.get("source", "")
        if isinstance(source, dict):
            if source.keys() & {"editable", "virtual"}:  # the project itself
                continue
            commit = f"#{source['resolved_reference']}" if "resolved_reference" in source else ""
            source = (source.get("registry") or source.get("git") or source.get("url") or "") + commit
        elif not source and "content-hash" not in lock.get("metadata", {}):  # one of the workspace's own crates
            continue
        yield _pin(package["name"], package.get("version", ""), source)


def _go(text: str) -> Iterator[Pin]:
    """A version that is listed only for its `go.mod` is not built."""
    for module, version, _ in map(str.split, filter(str.strip, text.split("\n"))):
        if not version.endswith("/go.mod"):
            yield Pin(module, version)


_FORMATS = {
    "package-lock.json": LockFormat("npm", _npm),
    "npm-shrinkwrap.json": LockFormat("npm", _npm),
    "pnpm-lock.yaml": LockFormat("npm", _pnpm),
    "yarn.lock": LockFormat("npm", _yarn),
    "uv.lock": LockFormat("python", _toml),
    "poetry.lock": LockFormat("python", _toml),
    "Cargo.lock": LockFormat("rust", _toml),
    "go.sum": LockFormat("go", _go),
}
