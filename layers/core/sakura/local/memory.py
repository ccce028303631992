"""Memory in a working tree, where a commit leaves the files changed for their owner to look over."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from filelock import AsyncFileLock

from sakura.errors import Conflict, InputError
from sakura.local.disk import replace_file
from sakura.local.selection import WORKING_TREE
from sakura.local.storage import naming_refusals, state_folder
from sakura.local.worktree import WorkingTree
from sakura.memory.folder import check_path
from sakura.ports.files import MEMORY_FOLDER, Commit, MemoryView
from sakura.ports.snapshots import blob_id

_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.tmp")


class WorkingMemory:
    def __init__(self, root: Path) -> None:
        self._tree = WorkingTree(root)

    async def read(self, *, propose: bool = False) -> MemoryView:
        """Read memory as it is on the disk. A working tree has no pull requests, so `propose` changes nothing."""
        async with self._lock():
            return MemoryView(WORKING_TREE, await self._tree.snapshot(WORKING_TREE))

    async def commit(self, base: MemoryView, subject: str, files: Mapping[str, str | None]) -> Commit:
        async with self._lock():
            try:
                await asyncio.to_thread(self._write, base, files)
            except OSError as error:
                raise InputError(f"cannot write {error.filename}: {error.strerror}. Nothing was changed") from error
        return Commit(base.revision)

    @asynccontextmanager
    async def _lock(self) -> AsyncIterator[None]:
        """Hold the lock on memory, kept outside the repository. The system frees it when its holder dies."""
        lock = AsyncFileLock(state_folder() / "locks" / f"{self._tree.name}.lock")
        with naming_refusals(state_folder()):
            await lock.acquire()
        try:
            self._remove_scratch_files()
            yield
        finally:
            await lock.release()

    def _remove_scratch_files(self) -> None:
        """Remove what a writer that was killed left behind. Under the lock, no other is at work."""
        for folder, _, names in (self._tree.root / MEMORY_FOLDER).walk():
            for name in filter(_SCRATCH.fullmatch, names):
                with suppress(OSError):
                    (folder / name).unlink()

    def _write(self, base: MemoryView, files: Mapping[str, str | None]) -> None:
        targets = {path: self._target(path) for path in files}
        before = {path: target.read_bytes() if target.exists() else None for path, target in targets.items()}
        for path, data in before.items():
            listed = base.snapshot.files.get(path)
            if (listed.blob if listed else None) != (None if data is None else blob_id(data)):
                raise Conflict(f"{path} was changed while Sakura was working on it; try again")
        with ExitStack() as undo:
            for path, text in files.items():
                replace_file(targets[path], None if text is None else text.encode())
                undo.callback(replace_file, targets[path], before[path])
            undo.pop_all()

    def _target(self, path: str) -> Path:
        target = self._tree.root
        for part in check_path(path).split("/"):
            target /= part
            if target.is_symlink() or target.is_junction():
                raise InputError(
                    f"{target.relative_to(self._tree.root)} is a symbolic link, which Sakura does not write through. "
                    "Replace it with a real file or folder"
                )
        return target
