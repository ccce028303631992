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
from sakura.local.differences import differences
from sakura.local.disk import DiskSnapshot, scan_folder, scan_repository
from sakura.local.git import Git, NoGit
from sakura.ports.files import MEMORY_FOLDER, Snapshot
from sakura.records.forge import About, Changes

WORKING_TREE = "working-tree"
"""The revision that names the files as they are on the disk."""


class WorkingTree:
    """A folder as a repository. `.sakura/` is read anew for each snapshot, the rest once and again by `changes`."""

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
                branch = await commits.default_branch(self._git)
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
            if revision not in self._commits:
                self._commits[revision] = await commits.CommitSnapshot.of(self._git, revision)
            return self._commits[revision]

    async def changes(self, base: str | None = None) -> Changes:
        """The changes since the merge base with `base`.

        By default that is the default branch or, if nothing differs, the commit before the last.
        """
        self._disk = None
        git, head = await self._git.without_filters(), await commits.commit_named(self._git, "HEAD")
        if head is None:
            if base:
                raise InputError(f"--base {base}: this branch has no commit yet; leave --base out to review every file")
            empty = await commits.empty_tree(git)
            return await _compare(git, empty, empty)
        if base:
            return await _compare(git, await commits.merge_base(git, base, head), head)
        branch = await commits.default_branch(git)
        changes = await _compare(git, await commits.merge_base(git, branch.ref, head) if branch else head, head)
        # Memory that waits to be committed is not what anyone wants reviewed.
        only_memory = changes.base == head and all(file.path.startswith(MEMORY_FOLDER) for file in changes.files)
        return (
            changes if changes.files and not only_memory else await _compare(git, await commits.before(git, head), head)
        )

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


async def _compare(git: Git, base: str, head: str) -> Changes:
    files, messages = await differences(git, base), await commits.messages(git, base, head)
    return Changes(base=base, head=head, revision=WORKING_TREE, files=tuple(files), messages=messages)


def _languages(snapshot: Snapshot) -> dict[str, int]:
    sizes: Counter[str] = Counter()
    vendored = cache(is_vendored)
    for path, file in snapshot.files.items():
        if (language := language_by_name(path)) and not vendored(path[: path.rfind("/") + 1]):
            sizes[language] += file.size
    return dict(sizes.most_common())
