"""Files as they are on the disk. No symbolic link is followed, so nothing outside the folder is ever read."""

import asyncio
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import batched, islice
from pathlib import Path

from sakura.local.commits import MODES, CommitSnapshot, missing_blobs
from sakura.local.git import Git, path_name
from sakura.ports.files import Mode, TreeFile
from sakura.ports.snapshots import blob_id
from sakura.text.encoding import decode
from sakura.text.globs import matcher
from sakura.text.lines import lines_of
from sakura.text.secret_files import is_closed_filter, is_secret_file

MEMORY = b".sakura"
MAX_HASHED_BYTES = 10_000_000
MAX_FOLDER_FILES = 20_000
"""For a folder that is no repository, and so may be a whole home directory."""


@dataclass(frozen=True)
class DiskSnapshot:
    root: Path
    files: Mapping[str, TreeFile]
    undecodable: Mapping[str, bytes]
    """The real names of the files whose names are not UTF-8."""
    absent: CommitSnapshot | None = None
    """The files that a sparse checkout leaves out."""
    whole = True

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = [path for path in paths if path in self.files]
        contents = await asyncio.to_thread(self._read, wanted)
        return (contents | await self.absent.read(wanted)) if self.absent else contents

    def _read(self, paths: list[str]) -> dict[str, bytes]:
        """Paths stay bytes here: a search reads every file, and `pathlib` would take longer than the reading."""
        root = bytes(self.root) + b"/"

        @cache
        def is_real(folder: bytes) -> bool:
            return not folder or (is_real(folder.rpartition(b"/")[0]) and not os.path.islink(root + folder))  # noqa: PTH114

        names = {path: self.undecodable.get(path) or path.encode() for path in paths}
        found = {path: _content(root + raw) for path, raw in names.items() if is_real(raw.rpartition(b"/")[0])}
        return {path: data for path, data in found.items() if data is not None}

    def with_memory(self) -> "DiskSnapshot":
        """This snapshot with `.sakura/` as it is this instant, even where git ignores it."""
        memory = _snapshot(self.root, _described(self.root, _walk(self.root, MEMORY)))
        return DiskSnapshot(
            self.root, {**self.files, **memory.files}, {**self.undecodable, **memory.undecodable}, self.absent
        )


async def untracked_files(git: Git) -> list[bytes]:
    """The untracked files, without nested repositories, which git lists with a closing slash."""
    return [raw for raw in await git.records("ls-files", "-z", "--others", "--exclude-standard") if raw[-1:] != b"/"]


async def filtered_files(git: Git) -> dict[bytes, str]:
    """Return the files whose content a git filter keeps out of the repository, each with the filter's name."""
    listing = "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ".", ":(exclude,attr:!filter)"
    if not (paths := await git.run(*listing)):
        return {}
    fields = (await git.run("check-attr", "-z", "--stdin", "filter", stdin=paths)).split(b"\0")[:-1]
    filters = {raw: path_name(name) for raw, _, name in batched(fields, 3)}
    return {raw: name for raw, name in filters.items() if is_closed_filter(name)}


async def scan_repository(git: Git) -> DiskSnapshot:
    """Snapshot a repository, without `.sakura/` and filtered files. The index gives the ids of untouched files."""
    indexed, touched, untracked, filtered = await asyncio.gather(
        git.records("ls-files", "-z", "--stage", "-t"),
        git.records("diff-files", "-z", "--name-only", "--ignore-submodules"),
        untracked_files(git),
        filtered_files(git),
    )
    indexed = [record for record in indexed if record.partition(b"\t")[2] not in filtered]
    sparse = any(record.startswith(b"S") for record in indexed)
    missing = await missing_blobs(git, "HEAD") if sparse else frozenset()
    return await asyncio.to_thread(_from_listings, git, indexed, {*touched, *untracked} - filtered.keys(), missing)


def _from_listings(git: Git, indexed: list[bytes], unknown: set[bytes], missing: frozenset[str]) -> DiskSnapshot:
    files: dict[bytes, TreeFile] = {}
    absent: dict[str, TreeFile] = {}
    root = os.fsencode(git.folder) + b"/"
    for record in indexed:
        facts, _, raw = record.partition(b"\t")
        if raw in unknown or raw.startswith(MEMORY + b"/"):
            continue
        tag, mode, blob, _ = facts.split()
        try:
            size = 0 if MODES.get(mode) == "submodule" else os.lstat(root + raw).st_size
            files[raw] = TreeFile(blob.decode(), size, MODES.get(mode, "file"))
        except OSError:
            if tag == b"S":
                files[raw] = absent[path_name(raw)] = TreeFile(blob.decode(), 0, MODES.get(mode, "file"))
    files |= _described(git.folder, (raw for raw in sorted(unknown) if not raw.startswith(MEMORY + b"/")))
    return _snapshot(git.folder, files, CommitSnapshot(git, absent, missing))


def scan_folder(root: Path) -> DiskSnapshot:
    """Snapshot a plain folder, without `.sakura/`, other hidden files, or what its own .gitignore names."""
    ignored = matcher([".*", "node_modules/", *lines_of(decode(_content(root / ".gitignore") or b""))])
    found = islice(_walk(root, b"", lambda raw: ignored(path_name(raw))), MAX_FOLDER_FILES)
    return _snapshot(root, _described(root, found, hashed_bytes=0))


def scan_settings(root: Path) -> DiskSnapshot:
    """Snapshot only the files directly in `.sakura/`, which is enough to read the settings."""
    return _snapshot(root, _described(root, _walk(root, MEMORY, lambda raw: raw.endswith(b"/")), hashed_bytes=0))


def _snapshot(root: Path, files: Mapping[bytes, TreeFile], absent: CommitSnapshot | None = None) -> DiskSnapshot:
    undecodable = {name: raw for raw in files if not raw.isascii() and (name := path_name(raw)).encode() != raw}
    return DiskSnapshot(root, {path_name(raw): file for raw, file in files.items()}, undecodable, absent)


def _walk(root: Path, start: bytes, ignored: Callable[[bytes], bool] = lambda raw: False) -> Iterator[bytes]:
    """Yield the files under `start`, shallow ones first."""
    folders = [] if (root / os.fsdecode(start)).is_symlink() else [start]
    for folder in folders:
        with suppress(OSError), os.scandir(root / os.fsdecode(folder)) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                raw = (folder + b"/" + os.fsencode(entry.name)).lstrip(b"/")
                if entry.is_dir(follow_symlinks=False):
                    folders += [] if ignored(raw + b"/") else [raw]
                elif not ignored(raw):
                    yield raw


def _described(root: Path, names: Iterable[bytes], hashed_bytes: int = MAX_HASHED_BYTES) -> dict[bytes, TreeFile]:
    files = {}
    is_real = cache(lambda folder: os.path.realpath(folder) == str(folder))
    for raw in names:
        file = root / os.fsdecode(raw)
        with suppress(OSError):
            status = file.lstat()
            if (mode := _mode(status)) and is_real(file.parent):
                hashed = status.st_size <= hashed_bytes and (raw.startswith(MEMORY) or not is_secret_file(file.name))
                data = _content(file) if hashed else None
                # An id has only to change when the content does, which the time of the last change also tells.
                stamp = b"%b %d %d" % (bytes(file), status.st_size, status.st_mtime_ns)
                files[raw] = TreeFile(blob_id(stamp if data is None else data), status.st_size, mode)
    return files


def _mode(status: os.stat_result) -> Mode | None:
    if stat.S_ISLNK(status.st_mode):
        return "symlink"
    if stat.S_ISREG(status.st_mode):
        return "executable" if status.st_mode & stat.S_IXUSR else "file"
    return None


def _content(file: Path | bytes) -> bytes | None:
    with suppress(OSError):
        if (mode := _mode(os.lstat(file))) == "symlink":
            return bytes(Path(os.fsdecode(file)).readlink())
        if mode:
            with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
                return opened.read()
    return None


def replace_file(target: Path, data: bytes | None) -> None:
    """Write or delete a file atomically: a reader sees the old file or the new one, never a part."""
    if data is None:
        target.unlink(missing_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        scratch.write_bytes(data)
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
