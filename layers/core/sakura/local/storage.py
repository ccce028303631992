"""State in SQLite and blobs in a folder, under SAKURA_HOME. Any number of processes may share them."""

import asyncio
import logging
import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock
from platformdirs import user_cache_path, user_state_path

from sakura.errors import InputError
from sakura.local.holders import Holders
from sakura.ports.storage import Item
from sakura.storage.store import DAY, LEASES, Store

KEEP_BLOB_SECONDS = 14 * DAY

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS items (
        scope TEXT, key TEXT, value TEXT NOT NULL, revision TEXT NOT NULL, expires REAL, PRIMARY KEY (scope, key)
    );
    DELETE FROM items WHERE expires <= strftime('%s') - 1;
"""
_LIVE = "scope = :scope AND (expires IS NULL OR expires > :now)"
_ELSEWHERE = "put that right, or set SAKURA_HOME to another folder"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the system refused the write, as it does when a disk, a quota or a file size limit is full",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "there is no permission to open it, or it is not a file",
    sqlite3.SQLITE_BUSY: "another process keeps it locked",
}

log = logging.getLogger(__name__)


def state_folder() -> Path:
    return _home() or user_state_path("sakura")


def cache_folder() -> Path:
    return _home() or user_cache_path("sakura")


def _home() -> Path | None:
    home = os.environ.get("SAKURA_HOME")
    return Path(home).expanduser().absolute() if home else None


@contextmanager
def open_store(scope: str) -> Iterator[Store]:
    with naming_refusals(state_folder()):
        # What is kept here quotes private code.
        state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        state = SqliteState(state_folder() / "state.sqlite")
    blobs = FolderBlobs(cache_folder() / "blobs")
    with suppress(OSError):  # the first write says what is wrong
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        blobs.prune()
    with closing(state):
        yield Store(scope, state, blobs)


@contextmanager
def naming_refusals(folder: Path) -> Iterator[None]:
    """Turn a failure to write state into an InputError that names the cause. Only damage calls for deleting it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {error.filename or folder}: {error.strerror}; {_ELSEWHERE}") from None
    except sqlite3.OperationalError as error:
        cause = _CAUSES.get(error.sqlite_errorcode & 0xFF, "it cannot be used")
        raise InputError(f"cannot write to {folder / 'state.sqlite'}: {cause} ({error}); {_ELSEWHERE}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot use {folder / 'state.sqlite'}: {error}; delete it to start afresh") from None


class SqliteState:
    """The State port in SQLite. Each operation is a single statement, which SQLite makes atomic.

    A lease's revision starts with the name of the process that wrote it, and the lease ends if that is killed.
    """

    def __init__(self, file: Path) -> None:
        self._folder = file.parent
        self._holders = Holders(file.parent / "locks" / "holders")
        # Switching a new database to WAL fails, without waiting, if another process is doing the same.
        with FileLock(f"{file}.lock"):
            self._database = sqlite3.connect(file, timeout=60, autocommit=True, check_same_thread=False)
            self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()
        self._holders.leave()

    async def get(self, scope: str, key: str) -> Item | None:
        items = self._run(f"SELECT key, value, revision FROM items WHERE key = :key AND {_LIVE}", scope, key=key)
        item = Item(*items[0]) if items else None
        return None if item and self._free_if_orphaned(item) else item

    def _free_if_orphaned(self, item: Item) -> bool:
        holder, is_lease, _ = item.revision.partition("/")
        with naming_refusals(self._folder):
            if not is_lease or not self._holders.has_died(holder):
                return False
            self._database.execute("DELETE FROM items WHERE revision LIKE ?", [f"{holder}/%"])
            self._holders.forget(holder)
        return True

    async def put(
        self, scope: str, key: str, value: str, *, over: str | None, keep_seconds: float | None = None
    ) -> bool:
        change = "SET value = :value, revision = :revision, expires = :now + :keep"
        statement = (
            f"UPDATE items {change} WHERE key = :key AND revision = :over AND {_LIVE}"
            if over is not None
            else "INSERT INTO items VALUES (:scope, :key, :value, :revision, :now + :keep)"
            f" ON CONFLICT (scope, key) DO UPDATE {change} WHERE expires <= :now"
        )
        with naming_refusals(self._folder):
            revision = (f"{self._holders.enlist()}/" if key.startswith(LEASES) else "") + uuid.uuid4().hex
        values = {"key": key, "value": value, "revision": revision, "over": over, "keep": keep_seconds}
        return bool(self._run(f"{statement} RETURNING key", scope, **values))

    async def delete(self, scope: str, key: str, *, over: str | None = None) -> bool:
        statement = f"DELETE FROM items WHERE key = :key AND revision = coalesce(:over, revision) AND {_LIVE}"
        return bool(self._run(f"{statement} RETURNING key", scope, key=key, over=over))

    async def scan(self, scope: str, prefix: str = "") -> list[Item]:
        within = "key >= :prefix AND key < :prefix || char(0x10FFFF)"
        statement = f"SELECT key, value, revision FROM items WHERE {within} AND {_LIVE} ORDER BY key"
        return [Item(*row) for row in self._run(statement, scope, prefix=prefix)]

    async def between(self, scope: str, low: str, high: str, limit: int) -> list[Item]:
        within = "key >= :low AND key < :high"
        statement = f"SELECT key, value, revision FROM items WHERE {within} AND {_LIVE} ORDER BY key DESC LIMIT :limit"
        return [Item(*row) for row in self._run(statement, scope, low=low, high=high, limit=limit)]

    def _run(self, statement: str, scope: str, **values: object) -> list[Any]:
        # In no thread: a statement takes microseconds, and tasks that never interleave never redo an update.
        with naming_refusals(self._folder):
            return self._database.execute(statement, {"scope": scope, "now": time.time(), **values}).fetchall()


@dataclass(frozen=True)
class FolderBlobs:
    """The Blobs port in a folder. It is a cache, so what cannot be written is held until the process ends."""

    folder: Path
    _unwritten: dict[str, bytes] = field(default_factory=dict)

    async def get(self, key: str) -> bytes | None:
        if key in self._unwritten:
            return self._unwritten[key]
        try:
            return await asyncio.to_thread(self._file(key).read_bytes)
        except OSError:
            return None

    async def put(self, key: str, data: bytes) -> None:
        try:
            await asyncio.to_thread(self._write, key, lambda scratch: scratch.write_bytes(data))
        except OSError as error:
            if not self._unwritten:
                log.warning("warning: cannot write to %s: %s; going on without the cache", self.folder, error.strerror)
            self._unwritten[key] = data
        else:
            self._unwritten.pop(key, None)

    async def put_file(self, key: str, file: Path) -> None:
        with suppress(OSError):  # whoever finds no file does without
            await asyncio.to_thread(self._write, key, lambda scratch: shutil.copyfile(file, scratch))

    async def get_file(self, key: str) -> Path | None:
        file = self._file(key)
        try:
            os.utime(file)  # or another process might prune it while it is being read
        except OSError:
            return None
        return file

    async def clear(self, prefix: str) -> None:
        for key in [key for key in self._unwritten if key.startswith(prefix)]:
            del self._unwritten[key]
        start = self._file(prefix)
        for path in list(start.parent.glob(start.name.removesuffix("@") + "*")):
            if path.is_dir():
                await asyncio.to_thread(shutil.rmtree, path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def prune(self) -> None:
        """Delete what has not been written for a while. It looks at most once a day."""
        stamp = self.folder / ".pruned"
        if stamp.exists() and stamp.stat().st_mtime > time.time() - DAY:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp.touch()
        oldest = time.time() - KEEP_BLOB_SECONDS
        stale = [
            path
            for folder, folders, files in self.folder.walk(top_down=False)
            for name in (*files, *folders)
            if _written_before(path := folder / name, oldest)
        ]
        for path in stale:
            with suppress(OSError):  # a folder that still holds something, or a file that another process pruned
                path.rmdir() if path.is_dir() else path.unlink()

    def _file(self, key: str) -> Path:
        """The file for a key. None leads out of the folder, and the closing @ lets `a/b` stand beside `a/b/c`."""
        *folders, name = (quote(part, safe="").replace("..", "%2E%2E") for part in key.split("/"))
        return self.folder.joinpath(*folders, f"{name}@")

    def _write(self, key: str, fill: Callable[[Path], object]) -> None:
        """Write a blob atomically: a reader sees the old content or the new, never a part."""
        file = self._file(key)
        file.parent.mkdir(parents=True, exist_ok=True)
        scratch = file.with_name(f"@{uuid.uuid4().hex}")
        try:
            fill(scratch)
            scratch.replace(file)
        finally:
            scratch.unlink(missing_ok=True)


def _written_before(path: Path, moment: float) -> bool:
    try:
        return path.lstat().st_mtime < moment
    except FileNotFoundError:
        return False
