"""The files that a model's tools may see, and which of them a model means by the path that it typed."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from sakura.agent.tools import ToolError
from sakura.ports.files import Snapshot
from sakura.text.lines import shorten
from sakura.text.paths import clean_path

COSTLY_SEARCH_FILES = 100


def tidy_path(path: str) -> str:
    """Turn a path as a model wrote it into the path as git spells it. The root is the empty string."""
    tidy = clean_path(path)
    if tidy.partition("/")[0] == "..":
        raise ToolError(f"{path} is outside the repository. Give a path from its root.")
    return tidy


def likely_paths(typed: str, paths: Sequence[str]) -> list[str]:
    """The paths with the typed file's name, or else with its name but for the suffix, that end most like it."""
    wanted = typed.lower().split("/")[::-1]
    stem = wanted[0].partition(".")[0] or wanted[0]
    named = [path for path in paths if posixpath.basename(path).lower() == wanted[0]]
    if not named:
        place = f"/{posixpath.join(posixpath.dirname(typed.lower()), stem)}"
        named = [path for path in paths if f"/{path.lower()}".rpartition(".")[0].endswith(place)]

    def shared(path: str) -> int:
        return len(posixpath.commonprefix([wanted[1:], path.lower().split("/")[-2::-1]]))

    best = max(map(shared, named), default=0)
    return [path for path in named if shared(path) == best]


@dataclass(frozen=True)
class VisibleFiles:
    snapshot: Snapshot
    hidden: Callable[[str], bool]

    def has(self, path: str) -> bool:
        return path in self.snapshot.files and not self.hidden(path)

    def under(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        return sorted(path for path in self.snapshot.files if path.startswith(prefix) and not self.hidden(path))

    def find(self, typed: str) -> str:
        """The file that is meant: a wrong path will do if it has one obvious match. Raises ToolError."""
        path = typed if self.has(typed) else tidy_path(typed)
        if self.has(path):
            return path
        if self.under(path):
            raise ToolError(f"{path or '.'} is a folder. Use list_directory.")
        # A file that is there but closed must not be answered with its namesake.
        alike = [] if self.hidden(path) else likely_paths(path, self.under(""))
        if len(alike) == 1:
            return alike[0]
        alike = alike[:5] or get_close_matches(path[:200], self.under(posixpath.dirname(path))[:2000], cutoff=0.8)
        advice = f"Did you mean {' or '.join(alike)}?" if alike else "Use list_directory or search_in_files."
        raise ToolError(f"File not found: {shorten(path, 200)}. {advice}")

    def affordable(self, paths: list[str], hints: Sequence[str] = ()) -> tuple[list[str], list[str]]:
        """As many paths as may be searched, and a note if that is not all. Those that hold a hint come first."""
        if self.snapshot.whole or len(paths) <= COSTLY_SEARCH_FILES:
            return paths, []
        note = (
            f"[Only {COSTLY_SEARCH_FILES} of {len(paths):,} files were searched, since the repository is too "
            "large to fetch whole. Give search_in_files a narrow glob to search others.]"
        )
        ordered = sorted(paths, key=lambda path: not any(hint.lower() in path.lower() for hint in hints))
        return ordered[:COSTLY_SEARCH_FILES], [note]
