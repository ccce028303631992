"""What can be told about a repository with no model: its languages, its README and its layout."""

from collections import Counter
from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from sakura.memory.folder import FOLDER
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_text
from sakura.records.forge import About
from sakura.text.lines import shorten

README_CHARS = 3000
TREE_FOLDERS = 60
TREE_FILES = 30
SAMPLE_FILES = 60
_README_PLACES = ("", ".github/", "docs/")
_README_NAMES = ("readme.md", "readme.rst", "readme.txt", "readme.adoc", "readme.markdown", "readme")


class Survey(NamedTuple):
    description: str
    languages: str
    readme: str
    tree: list[str]
    sample: list[str]
    """Files from inside the folders, whose names say what the code is for when no README does."""


async def survey(about: About, snapshot: Snapshot) -> Survey:
    paths = [path for path in snapshot.files if not path.startswith(FOLDER)]
    return Survey(about.description, _shares(about.languages), await _readme(snapshot), _tree(paths), _sample(paths))


def _sample(paths: Iterable[str]) -> list[str]:
    inside = sorted(path for path in paths if "/" in path)
    return [shorten(path, 120) for path in inside[:: ceil(len(inside) / SAMPLE_FILES) or 1]]


def _shares(languages: dict[str, int]) -> str:
    total = sum(languages.values())
    return ", ".join(f"{name} {size / total:.0%}" for name, size in Counter(languages).most_common(8) if size)


async def _readme(snapshot: Snapshot) -> str:
    spelled = {path.lower(): path for path, file in snapshot.files.items() if file.mode != "symlink"}
    for candidate in (place + name for place in _README_PLACES for name in _README_NAMES):
        if path := spelled.get(candidate):
            return (await read_text(snapshot, path) or "")[:README_CHARS]
    return ""


def _tree(paths: Iterable[str]) -> list[str]:
    """The fullest folders of the first two levels, each with its number of files, then the files at the root."""
    folders: Counter[str] = Counter()
    files = []
    for path in sorted(paths):
        *parents, name = path.split("/")
        folders.update("/".join(parents[:depth]) for depth in (1, 2) if depth <= len(parents))
        if not parents:
            files.append(name)
    lines = [f"{folder}/ ({count})" for folder, count in sorted(folders.most_common(TREE_FOLDERS))]
    return [shorten(line, 120) for line in lines + files[:TREE_FILES]]
