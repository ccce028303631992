"""Which part of a checkout is reviewed: what was asked for, and what that turned out to be."""

from typing import Literal

from sakura.records import Record
from sakura.records.forge import Changes


class Scope(Record):
    """What was asked for. By default, the working tree against the default branch."""

    paths: tuple[str, ...] = ()
    """Files and folders, from the repository's root. None: all."""
    base: str | None = None
    """A branch or commit, or a range `A..B`."""
    staged: bool = False
    commit: str | None = None

    def covers(self, path: str) -> bool:
        return not self.paths or any(not own or f"{path}/".startswith(f"{own}/") for own in self.paths)


class ScopedChange(Record):
    scope: Scope
    changes: Changes
    """Only the files that the scope covers."""
    branch: str
    """The one that is checked out, or else the commit."""
    guessed_base: str | None = None
    """Set if git names no default branch: the branch that was taken for it, or "" if there is none to take."""
    instead: Literal["staged", "last_commit"] | None = None
    """What was chosen because the working files have not changed."""
    passed_over: tuple[str, ...] = ()
    """The files whose staged content is not what the working file holds, and is not in `changes`."""
