"""A repository's files, to read and (under `.sakura/` alone) to write."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:  # the parsing process imports this module, and starts far sooner without pydantic
    from sakura.records.forge import About

MEMORY_FOLDER = ".sakura/"
MEMORY_BRANCH = "sakura/memory"

Mode = Literal["file", "executable", "symlink", "submodule"]


class TreeFile(NamedTuple):
    blob: str
    """Git's id for the content (for a submodule, its commit)."""
    size: int
    mode: Mode = "file"


class Snapshot(Protocol):
    """The files of one commit, or of the working tree without what git ignores."""

    @property
    def files(self) -> Mapping[str, TreeFile]: ...

    @property
    def whole(self) -> bool:
        """Whether every file is cheap to read. False when reading costs requests."""

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The content of those paths that exist. A symlink reads as its target's name; a submodule is absent."""


class Repository(Protocol):
    async def about(self) -> "About": ...

    async def snapshot(self, revision: str, *, whole: bool = False) -> Snapshot:
        """The files at a revision, cheap to ask for twice. `whole` asks for cheap reading, which may be refused."""


@dataclass(frozen=True)
class MemoryView:
    """The repository as memory work sees it: the default branch, with whatever waits on `sakura/memory`."""

    revision: str
    snapshot: Snapshot
    proposed: bool = False
    """Commits go to a pull request, by choice or because the default branch is protected."""
    proposal_url: str = ""
    frozen: bool = False
    """That pull request is approved or queued, so nothing may be pushed to it."""


class Commit(NamedTuple):
    revision: str
    url: str = ""
    """Where the commit's files are shown, as `{url}/{path}`. Empty for a working tree."""

    @property
    def page(self) -> str:
        """Where the commit itself is shown, with its diff."""
        return "/commit/".join(self.url.rsplit("/blob/", 1))


class MemoryCommits(Protocol):
    async def read(self, *, propose: bool = False) -> MemoryView: ...

    async def commit(self, base: MemoryView, subject: str, files: Mapping[str, str | None]) -> Commit:
        """Write (None: delete) files under `.sakura/`, all or none. Paths count from the repository's root.

        Raises Conflict if one of them is no longer as `base` has it, and Later while the view is frozen.
        Commits that touched other files meanwhile are no conflict, nor is our own whose answer was lost.
        """
