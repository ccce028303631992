"""Which files are source code, and their outlines: parsed once, then kept by blob."""

import json
import zlib
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice
from typing import cast

from sakura.graph.manifests import is_installed
from sakura.graph.outline import Language, Outline
from sakura.graph.stoppable import Overruns
from sakura.graph.syntax import language_of
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import CHUNK_BYTES
from sakura.storage.store import Store
from sakura.text.encoding import decode
from sakura.text.packing import pack

CACHE_VERSION = 1
"""Raise it whenever a language's `outline` would give another answer for the same text."""
SPARE_OUTLINES = 5_000
"""How many outlines the cache keeps for other branches, beside those of the files in hand."""
MAX_PARSED_BYTES = 1_000_000
MAX_FILE_BYTES = 20_000_000

_COMPONENTS = (".vue", ".svelte")
_MODULES = {
    "c": "c",
    "component": "javascript",
    "cpp": "c",
    "csharp": "csharp",
    "go": "go",
    "java": "jvm",
    "javascript": "javascript",
    "kotlin": "jvm",
    "php": "php",
    "python": "python",
    "ruby": "ruby",
    "rust": "rust",
    "swift": "swift",
    "tsx": "javascript",
    "typescript": "javascript",
}


@lru_cache(maxsize=100_000)
def grammar_of(path: str) -> str | None:
    """The grammar to parse a file with, or None if its imports are not read."""
    grammar = "component" if path.endswith(_COMPONENTS) else language_of(path)
    return grammar if grammar in _MODULES and not is_installed(path) else None


def module_of(grammar: str) -> str:
    """Return the name of the module in `languages` that reads a grammar's imports."""
    return _MODULES[grammar]


@cache
def language_for(grammar: str) -> Language:
    return cast(Language, import_module(f"sakura.graph.languages.{module_of(grammar)}"))


def source_files(snapshot: Snapshot) -> dict[str, str]:
    """The grammar of each source file."""
    regular = (path for path, file in snapshot.files.items() if file.mode in ("file", "executable"))
    return {path: grammar for path in regular if (grammar := grammar_of(path))}


class Outlines:
    """One repository's cache of outlines. Keys name content, so racing writers can lose one but never spoil it."""

    def __init__(self, store: Store) -> None:
        self._blobs = store.blobs
        self._key = f"{store.scope}/graph/outlines-{CACHE_VERSION}"
        self._known: dict[str, Outline] | None = None
        self._used: dict[str, Outline] = {}
        self._grown = False
        self._tried: set[str] = set()
        self.overruns = Overruns()

    async def of(self, snapshot: Snapshot, sources: Mapping[str, str], read: Collection[str]) -> dict[str, Outline]:
        """The outlines of the `sources` that are cached or among `read`."""
        if self._known is None:
            loaded = await self._load()
            self._known = loaded if self._known is None else self._known  # another call may have been quicker
        keys = {path: f"{grammar} {snapshot.files[path].blob}" for path, grammar in sources.items()}
        unknown = {
            key: path
            for path, key in keys.items()
            if path in read
            and key not in self._known
            and key not in self._tried
            and snapshot.files[path].size <= MAX_FILE_BYTES
        }
        parsed = await self._parse(snapshot, {path: sources[path] for path in unknown.values()})
        self._known |= {keys[path]: outline for path, outline in parsed.items()}
        self._tried.update(unknown)
        self._grown |= bool(parsed)
        self._used |= {key: self._known[key] for key in keys.values() if key in self._known}
        return {path: self._known[key] for path, key in keys.items() if key in self._known}

    async def _parse(self, snapshot: Snapshot, grammars: Mapping[str, str]) -> dict[str, Outline]:
        outlines: dict[str, Outline] = {}
        for paths in pack(grammars, lambda path: snapshot.files[path].size, CHUNK_BYTES):
            contents = await snapshot.read(paths)
            for grammar in {grammars[path] for path in contents}:
                jobs = {
                    path: (_start_of(data), grammar) for path, data in contents.items() if grammars[path] == grammar
                }
                outlines |= await self.overruns.run(language_for(grammar).outline, jobs)
        return outlines

    async def save(self) -> None:
        if not self._grown:
            return
        # Read again, since another run may have written while this one was parsing.
        others = ((key, outline) for key, outline in (await self._load()).items() if key not in self._used)
        kept = self._used | dict(islice(others, SPARE_OUTLINES))
        await self._blobs.put(self._key, zlib.compress(json.dumps(kept).encode(), level=1))

    async def _load(self) -> dict[str, Outline]:
        data = await self._blobs.get(self._key)
        if data is None:
            return {}
        try:
            return {key: Outline(*fields) for key, fields in json.loads(zlib.decompress(data)).items()}
        except zlib.error:
            return {}


def _start_of(data: bytes) -> str:
    """Decode as much of a file as is parsed. Imports stand at the top, so a large file loses little by the cut."""
    text = decode(data)
    return text if len(text) <= MAX_PARSED_BYTES else text[: text.rfind("\n", 0, MAX_PARSED_BYTES) + 1]
