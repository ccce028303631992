"""Finds the code that imports the packages which a dependency update moved, and points the model at it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sakura.change.diff import FileDiff, Moved
from sakura.change.kinds import is_generated, is_test, is_vendored
from sakura.change.lock_formats import Ecosystem, lock_format
from sakura.model.tokens import head as first_tokens
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import stream
from sakura.text.encoding import decode
from sakura.text.prompts import render

MOST_PLACES = 6
MAX_FILE_BYTES = 500_000


class _Imports(NamedTuple):
    suffixes: tuple[str, ...]
    pattern: re.Pattern[str]
    """Its last group that matches is what is imported."""
    separator: str = "/"


_IMPORTS: dict[Ecosystem, _Imports] = {
    "npm": _Imports(
        (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro"),
        re.compile(r"""\b(?:from|import|require)[ (]{0,4}["']([^"'\s]{1,200})["']"""),
    ),
    "python": _Imports((".py",), re.compile(r"^[ \t]*(?:import +([\w.]+)|from +([\w.]+ +import +\w*))", re.M), "."),
    "rust": _Imports((".rs",), re.compile(r"(?<![\w:])(\w+)::|\b(?:use|crate) (\w+)")),
    "go": _Imports((".go",), re.compile(r'^(?:import|[ \t])[\w.\t ]{0,60}"([^"\s]{1,200})"', re.M)),
}
_PYTHON_MODULES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest_framework",
    "grpcio": "grpc",
    "opencv-python": "cv2",
    "pillow": "pil",
    "protobuf": "google.protobuf",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}
"""The common distributions whose module cannot be told from their name."""


async def update_prompt(diffs: Sequence[FileDiff], head: Snapshot, tokens: int) -> str:
    """Return what the model is told of the moved packages' uses. Empty if the change moves none."""
    locks = [diff for diff in diffs if diff.moved]
    if not locks:
        return ""
    rows = [row for lock in locks for row in await _rows(lock, head)] if head.whole else []
    shown = first_tokens("\n".join(rows), tokens)
    left_out = len(rows) - len(shown.splitlines())
    return render("sakura.review", "updates.jinja", uses=shown, left_out=left_out, searched=head.whole)


async def _rows(lock: FileDiff, head: Snapshot) -> list[str]:
    rows = []
    for move, places in (await importers(lock, head)).items():
        more = f" and {len(places) - MOST_PLACES} more files" if len(places) > MOST_PLACES else ""
        rows.append(
            f"{move.name} ({move.old or 'none'} -> {move.new or 'none'}): {', '.join(places[:MOST_PLACES])}{more}"
        )
    return rows


async def importers(lock: FileDiff, head: Snapshot) -> dict[Moved, list[str]]:
    """Return where each moved package is first imported in each file under the lock file's folder. Tests come last."""
    form = lock_format(lock.path)
    assert form, "only a lock file has moves"
    imports, folder = _IMPORTS[form.ecosystem], posixpath.join(posixpath.dirname(lock.path), "")
    wanted = {name: move for move in lock.moved for name in _import_names(move.name.lower(), form.ecosystem)}
    paths = [
        path
        for path, file in head.files.items()
        if path.startswith(folder) and path.endswith(imports.suffixes) and file.size <= MAX_FILE_BYTES
        if not is_vendored(path) and not is_generated(path)
    ]
    found: dict[Moved, dict[str, int]] = {move: {} for move in lock.moved}
    async for path, content in stream(head, paths):
        text = decode(content)
        for match in imports.pattern.finditer(text):
            name = next((name for name in _prefixes(match[match.lastindex or 0], imports) if name in wanted), None)
            if name and path not in found[wanted[name]]:
                found[wanted[name]][path] = text.count("\n", 0, match.end()) + 1
    return {
        move: [f"{path}:{lines[path]}" for path in sorted(lines, key=lambda path: (is_test(path), path))]
        for move, lines in found.items()
        if lines
    }


def _prefixes(imported: str, imports: _Imports) -> Iterator[str]:
    """Yield `a/b/c`, `a/b` and `a`."""
    parts = re.sub(" +import +", ".", imported).lower().split(imports.separator)
    return (imports.separator.join(parts[:count]) for count in range(len(parts), 0, -1))


def _import_names(package: str, ecosystem: Ecosystem) -> set[str]:
    if ecosystem == "python":
        bare = re.sub(r"^(python-|py-?)|-(python|py|binary|headless)$", "", package)
        spelt = {name.replace("-", joint) for name in (package, bare) for joint in "_."}
        return spelt | {_PYTHON_MODULES.get(package, package)}
    return {package.replace("-", "_") if ecosystem == "rust" else package}
