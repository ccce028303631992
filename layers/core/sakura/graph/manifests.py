"""Build files (tsconfig.json, go.mod, Cargo.toml…), read as data. One that is broken is noted and passed over."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from sakura.graph.paths import name_of
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import stream
from sakura.text.encoding import decode

MAX_BYTES = 1_000_000
MAX_REMOTE_FILES = 200
"""How many build files of one kind are read when reading costs requests."""

type Table = dict[str, Any]

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//.*|/\*[\s\S]*?(?:\*/|\Z)")
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


def is_installed(path: str) -> bool:
    """Whether a package manager put the file there, which makes it third-party code even if it is committed."""
    return "node_modules/" in path or "site-packages/" in path


class Manifests:
    def __init__(self, snapshot: Snapshot) -> None:
        self.files = snapshot.files
        self.broken: set[str] = set()
        self.consulted: set[str] = set()
        self._snapshot = snapshot
        self._by_name: dict[str, list[str]] = {}
        for path in self.files:
            if not is_installed(path):
                self._by_name.setdefault(name_of(path), []).append(path)

    def named(self, pattern: str) -> list[str]:
        """The files whose whole name matches a regular expression, the shallowest first."""
        matches = re.compile(pattern).fullmatch
        paths = [path for name in filter(matches, self._by_name) for path in self._by_name[name]]
        paths.sort(key=lambda path: (path.count("/"), path))
        self.consulted.update(paths)
        return paths if self._snapshot.whole else paths[:MAX_REMOTE_FILES]

    async def texts(self, paths: Iterable[str]) -> dict[str, str]:
        wanted = [path for path in paths if path in self.files and self.files[path].mode != "symlink"]
        self.consulted.update(wanted)
        self.broken.update(path for path in wanted if self.files[path].size > MAX_BYTES)
        wanted = [path for path in wanted if path not in self.broken]
        texts = {path: decode(data) async for path, data in stream(self._snapshot, wanted)} if wanted else {}
        return {path: texts[path] for path in wanted if path in texts}

    async def tables(self, paths: Iterable[str]) -> dict[str, Table]:
        """Parse each file as TOML, or as JSON with comments and trailing commas. A broken file reads as empty."""
        tables: dict[str, Table] = {}
        for path, text in (await self.texts(paths)).items():
            try:
                tables[path] = table(tomllib.loads(text) if path.endswith(".toml") else _lenient_json(text))
            except (ValueError, RecursionError):
                self.broken.add(path)
                tables[path] = {}
        return tables


def _lenient_json(text: str) -> object:
    return json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)).strip() or "{}")


def at(value: object, *keys: str) -> object:
    """What nested tables hold under `keys`. Build files are typed by hand, so any value may have any shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> Table:
    found = at(value, *keys)
    return found if isinstance(found, dict) else {}


def items(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return found if isinstance(found, list) else [] if found is None else [found]


def strings(value: object, *keys: str) -> list[str]:
    return [item for item in items(value, *keys) if isinstance(item, str)]


def string(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""
