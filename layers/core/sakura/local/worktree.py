"""A folder on this machine as a repository. It is only ever read, and needs git only to be compared."""

import asyncio
import hashlib
import os
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Self

from sakura.change.kinds import is_vendored, language_by_name
from sakura.errors import InputError
from sakura.local import commits
from sakura.local.disk import DiskSnapshot, scan_folder, scan_repository
from sakura.local.git import Git, NoGit
from sakura.local.selection import WORKING_TREE, need_paths, select
from sakura.local.staged import STAGED, staged_snapshot, with_pending_index
from sakura.ports.files import Snapshot
from sakura.records.forge import About, Changes
from sakura.records.scope import Scope, ScopedChange
from sakura.text.paths import clean_path, with_slashes


class WorkingTree:
    """A folder as a repository. `.sakura/` is read anew for each snapshot, the rest once and again by `select`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._git = Git(self.root)
        self._lock = asyncio.Lock()
        self._disk: DiskSnapshot | None = None
        self._about: About | None = None
        self._commits: dict[str, Snapshot] = {}

    @classmethod
    async def around(cls, folder: Path) -> Self:
        """The repository that holds the folder, or the folder itself if none does."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        try:
            top = await Git(folder).run("rev-parse", "--show-toplevel")
        except NoGit:
            return cls(folder)
        return cls(Path(os.fsdecode(top).removesuffix("\n")))

    @property
    def name(self) -> str:
        """The name under which state is kept. Two checkouts with the same folder name get different ones."""
        readable = re.sub(r"[^\w.-]", "-", self.root.name.lower())[:40]
        return f"local/{readable}-{hashlib.sha256(bytes(self.root)).hexdigest()[:8]}"

    async def about(self) -> About:
        if self._about is None:
            try:
                branch = await commits.default_branch(self._git) or await commits.likely_default_branch(self._git)
            except NoGit:
                branch = None
            name = branch.name if branch else "main"
            languages = _languages(await self._listed())
            self._about = About(default_branch=name, default_head=WORKING_TREE, languages=languages)
        return self._about

    async def snapshot(self, revision: str, *, whole: bool = False) -> Snapshot:
        if revision == WORKING_TREE:
            return await asyncio.to_thread((await self._listed()).with_memory)
        async with self._lock:
            if revision == STAGED and revision not in self._commits:
                self._commits[revision] = await staged_snapshot(await with_pending_index(self._git))
            elif revision not in self._commits:
                self._commits[revision] = await commits.CommitSnapshot.of(self._git, revision)
            return self._commits[revision]

    async def changes(self, base: str | None = None) -> Changes:
        """The changes since the merge base with `base`, which is by default the default branch."""
        return (await self.select(Scope(base=base))).changes

    async def select(self, scope: Scope) -> ScopedChange:
        """Find the change that the scope means."""
        self._disk = None
        self._commits.pop(STAGED, None)
        selection = await select(self._git, scope)
        if scope.paths:
            files = (await self.snapshot(selection.changes.revision)).files
            need_paths(scope, {*files, *(file.path for file in selection.changes.files)})
        return selection

    async def branch(self) -> str:
        return await commits.checked_out(self._git)

    def from_root(self, typed: str, *folders: Path) -> str:
        """Return a typed path as git spells it. It counts from the first of the folders that has it."""
        meant = [Path(os.path.normpath(folder.resolve() / with_slashes(typed))) for folder in folders]
        path = next(filter(os.path.lexists, meant), meant[0])
        for spelling in (path, path.resolve()):
            if spelling.is_relative_to(self.root):
                return clean_path(spelling.relative_to(self.root).as_posix())
        return clean_path(typed)

    async def _listed(self) -> DiskSnapshot:
        async with self._lock:
            if self._disk is None:
                try:
                    await self._git.run("rev-parse", "--git-dir")
                except NoGit:
                    self._disk = await asyncio.to_thread(scan_folder, self.root)
                else:
                    self._disk = await scan_repository(await self._git.without_filters())
            return self._disk


def _languages(snapshot: Snapshot) -> dict[str, int]:
    sizes: Counter[str] = Counter()
    vendored = cache(is_vendored)
    for path, file in snapshot.files.items():
        if (language := language_by_name(path)) and not vendored(path[: path.rfind("/") + 1]):
            sizes[language] += file.size
    return dict(sizes.most_common())
