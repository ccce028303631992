"""Joins and compares a repository's paths. The root folder is the empty string."""

import posixpath
from collections.abc import Container, Iterable, Iterator


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, *parts: str) -> str:
    """Join and normalise a path. One that leaves the repository starts with `..` or `/`, so it is never found."""
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path


def within(folder: str) -> str:
    """What the paths in `folder` start with."""
    return f"{folder}/" if folder else ""


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold `path`, from the nearest to the root."""
    while path:
        path = parent(path)
        yield path


def distance(one: str, other: str) -> int:
    """Count the steps up and down from one file's folder to another's."""
    return len(set(ancestors(one)) ^ set(ancestors(other)))


def folders_of(paths: Iterable[str]) -> set[str]:
    return {folder for home in set(map(parent, paths)) for folder in (home, *ancestors(home))}


def enclosing(path: str, folders: Container[str]) -> str | None:
    return first(ancestors(path), folders)


def first(candidates: Iterable[str], present: Container[str]) -> str | None:
    return next((candidate for candidate in candidates if candidate in present), None)


class Nearby:
    """Paths that compete for one name, of which an importer means those that are nearest to it."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._under: dict[str, list[str]] = {}
        for path in sorted(paths, key=lambda path: (path.count("/"), path)):
            for folder in ancestors(path):
                self._under.setdefault(folder, []).append(path)

    def nearest(self, importer: str) -> list[str]:
        """The paths in the deepest folder that holds both some of them and the importer, the shallowest first."""
        folder = enclosing(importer, self._under)
        return [] if folder is None else self._under[folder]


class Endings:
    """Finds files by how their paths end, for a search path that no build file spells out."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        self._found: dict[str, Nearby] = {}
        for path in paths:
            self._by_name.setdefault(name_of(path), []).append(path)

    def nearest(self, ending: str, importer: str) -> list[str]:
        name = name_of(ending)
        if name in self._by_name:
            self._index(self._by_name.pop(name))
        return self._found[ending].nearest(importer) if ending in self._found else []

    def _index(self, paths: list[str]) -> None:
        by_ending: dict[str, list[str]] = {}
        for path in paths:
            for folder in ancestors(path):
                by_ending.setdefault(path.removeprefix(within(folder)), []).append(path)
        self._found |= {ending: Nearby(found) for ending, found in by_ending.items()}
