"""Snapshots of a repository's commits: from one archive when whole, and otherwise file by file on demand."""

import asyncio
import errno
import logging
import re
import sqlite3
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from urllib.parse import quote

from sakura.errors import ForgeError
from sakura.github.blobs import batches, fetch_blob, fetch_texts
from sakura.github.pack import DAMAGED, Pack, add_to_pack, may_be_cached, verified_blobs
from sakura.github.remote import Remote
from sakura.github.trees import dump_tree, fetch_tree, load_tree
from sakura.github.waiting import KeyedLocks, both, together
from sakura.ports.files import TreeFile
from sakura.ports.storage import Blobs
from sakura.text.secret_files import is_secret_file

ARCHIVE_BYTES = 500_000_000
"""A commit whose files add up to more is never whole."""
MENDED_FILES = 5_000
"""Nor is one whose archive leaves out or alters more files than this."""
HELD_COMMITS = 8
HELD_BYTES = 16_000_000

log = logging.getLogger(__name__)


class NoArchive(ForgeError):
    """The commit is past a limit, so its files are to be read on demand."""


@dataclass(frozen=True, eq=False)
class GitHubSnapshot:
    source: "Snapshots"
    commit: str
    files: Mapping[str, TreeFile]
    pack: Pack | None = None

    @property
    def whole(self) -> bool:
        return self.pack is not None

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = {path: file for path in paths if (file := self.files.get(path)) and file.mode != "submodule"}
        contents = await self.source.contents(self, wanted)
        return {path: contents[file.blob] for path, file in wanted.items()}


class Snapshots:
    """Makes one repository's snapshots. They share their content by blob id, so no file is fetched twice."""

    def __init__(self, remote: Remote, blobs: Blobs, archive_bytes: int = ARCHIVE_BYTES) -> None:
        self._remote = remote
        self._blobs = blobs
        self._archive_bytes = archive_bytes
        self._locks = KeyedLocks()
        self._trees: dict[str, dict[str, TreeFile]] = {}
        self._packs: dict[str, Pack | None] = {}
        self._fetched: dict[str, bytes] = {}

    async def get(self, revision: str, *, whole: bool = False) -> GitHubSnapshot:
        commit = await self._commit(revision)
        pack = await self._pack(commit) if whole else self._packs.get(commit)
        return GitHubSnapshot(self, commit, await self._tree(commit), pack)

    async def merge_base(self, base: str, head: str) -> str:
        comparison = await self._remote.client.get(self._remote.path(f"compare/{base}...{head}"), per_page=1)
        return str(comparison["merge_base_commit"]["sha"])

    async def contents(self, snapshot: GitHubSnapshot, files: Mapping[str, TreeFile]) -> dict[str, bytes]:
        """The files' contents, by blob id."""
        paths = {file.blob: path for path, file in files.items()}
        found = self._held(paths, snapshot.pack)
        if len(found) == len(paths):
            return found
        async with self._locks.on("archive"):
            pass  # an archive that is on its way probably holds them
        async with self._locks.on(*paths.keys() - found):
            found |= self._held(paths.keys() - found, None)
            lacking = {path: files[path] for blob, path in paths.items() if blob not in found}
            # A pack already holds everything that GraphQL can give, except what it withholds.
            pack = snapshot.pack
            texts = {path: file for path, file in lacking.items() if not pack or pack.withholds(file.blob)}
            fetched = await fetch_texts(self._remote, snapshot.commit, texts)
            rest = {file.blob: path for path, file in lacking.items() if file.blob not in fetched}
            fetched |= zip(rest, await together(starmap(self._blob, rest.items())), strict=True)
            self._hold(fetched)
        return found | fetched

    def _held(self, blobs: Iterable[str], own: Pack | None) -> dict[str, bytes]:
        sources: list[Pack | dict[str, bytes] | None] = [own, self._fetched, *self._packs.values()]
        found = {}
        for blob in blobs:
            for source in filter(None, sources):
                if (data := source.get(blob)) is not None:
                    found[blob] = data
                    break
        return found

    def _hold(self, fetched: Mapping[str, bytes]) -> None:
        self._fetched |= fetched
        excess = sum(map(len, self._fetched.values())) - HELD_BYTES
        while excess > 0:
            excess -= len(self._fetched.pop(next(iter(self._fetched))))

    async def _blob(self, blob: str, path: str) -> bytes:
        """Fetch one blob. Each costs a request, so it is kept for later steps and later commits."""
        key = self._remote.key(f"blobs/{blob}")
        if (data := await self._blobs.get(key)) is None:
            data = await fetch_blob(self._remote, blob)
            if may_be_cached(data) and not is_secret_file(path):
                await self._blobs.put(key, data)
        return data

    async def _commit(self, revision: str) -> str:
        """Resolve a revision to a commit id, by which everything is kept, since a branch moves."""
        if re.fullmatch(r"[0-9a-f]{40}", revision):
            return revision
        return str((await self._remote.client.get(self._remote.path(f"commits/{quote(revision, safe='')}")))["sha"])

    async def _tree(self, commit: str) -> dict[str, TreeFile]:
        key = self._remote.key(f"snapshots/{commit}.v1.tree")
        async with self._locks.on(key):
            if commit not in self._trees:
                if kept := await self._blobs.get(key):
                    files = load_tree(kept)
                else:
                    files = await fetch_tree(self._remote, commit)
                    await self._blobs.put(key, dump_tree(files))
                _keep(self._trees, commit, files)
            return self._trees[commit]

    async def _pack(self, commit: str) -> Pack | None:
        if pack := self._packs.get(commit):
            return pack
        key = self._remote.key(f"snapshots/{commit}.v2.pack")
        async with self._locks.on("archive"):
            if commit not in self._packs:
                if not (file := await self._blobs.get_file(key)) and await self._build_pack(commit, key):
                    file = await self._blobs.get_file(key)
                _keep(self._packs, commit, Pack(file) if file else None)
            return self._packs[commit]

    async def _build_pack(self, commit: str, key: str) -> bool:
        with tempfile.TemporaryDirectory(prefix="sakura-", ignore_cleanup_errors=True) as folder:
            archive, pack = Path(folder, "archive"), Path(folder, "pack")
            try:
                download = self._remote.client.download
                files, _ = await both(
                    self._tree_within_limit(commit),
                    download(self._remote.path(f"tarball/{commit}"), archive, self._archive_bytes),
                )
                paths = {
                    file.blob: path
                    for path, file in files.items()
                    if file.mode != "submodule" and not is_secret_file(path)
                }
                packed = await asyncio.to_thread(add_to_pack, pack, verified_blobs(archive, paths))
                archive.unlink()
                await self._mend(
                    commit, pack, {path: files[path] for blob, path in paths.items() if blob not in packed}
                )
            except (ForgeError, OSError, sqlite3.OperationalError, *DAMAGED) as error:
                if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise
                log.info("reading %s at %s file by file: %s", self._remote.name, commit, error)
                return False
            await self._blobs.put_file(key, pack)
        return True

    async def _tree_within_limit(self, commit: str) -> dict[str, TreeFile]:
        files = await self._tree(commit)
        if sum(file.size for file in files.values()) > self._archive_bytes:
            raise NoArchive(f"its files add up to more than {self._archive_bytes:,} bytes")
        return files

    async def _mend(self, commit: str, pack: Path, missing: Mapping[str, TreeFile]) -> None:
        """Add the text that the archive left out or altered. Binaries wait until someone reads them."""
        if len(missing) > MENDED_FILES:
            raise NoArchive(f"its archive leaves out or alters {len(missing):,} files")

        async def add(batch: Mapping[str, TreeFile]) -> None:
            add_to_pack(pack, (await fetch_texts(self._remote, commit, batch)).items())

        await together(map(add, batches(missing)))


def _keep[T](held: dict[str, T], commit: str, value: T) -> None:
    held[commit] = value
    if len(held) > HELD_COMMITS:
        del held[next(iter(held))]
