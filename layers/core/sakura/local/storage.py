"""State in SQLite and blobs in a folder, under SAKURA_HOME. Any number of processes may share them."""

import asyncio
import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock
from platformdirs import user_cache_path, user_state_path

from sakura.errors import InputError
from sakura.ports.storage import Item
from sakura.storage.store import DAY, Store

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


def state_folder() -> Path:
    return _home() or user_state_path("sakura")


def cache_folder() -> Path:
    return _home() or user_cache_path("sakura")


def _home() -> Path | None:
    home = os.environ.get("SAKURA_HOME")
    return Path(home).expanduser().absolute() if home else None


@contextmanager
def open_store(scope: str) -> Iterator[Store]:
    try:
        # What is kept here quotes private code.
        for folder in (state_folder(), cache_folder()):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        blobs = FolderBlobs(cache_folder() / "blobs")
        blobs.prune()
        state = SqliteState(state_folder() / "state.sqlite")
    except OSError as error:
        raise InputError(
            f"cannot write to {error.filename}: {error.strerror}; set SAKURA_HOME to another folder"
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot use {state_folder() / 'state.sqlite'}: {error}; delete it to start afresh") from None
    with closing(state):
        yield Store(scope, state, blobs)


class SqliteState:
    """The State port in SQLite. Each operation is a single statement, which SQLite makes atomic."""

    def __init__(self, file: Path) -> None:
        # Switching a new database to WAL fails, without waiting, if another process is doing the same.
        with FileLock(f"{file}.lock"):
            self._database = sqlite3.connect(file, timeout=60, autocommit=True, check_same_thread=False)
            self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    async def get(self, scope: str, key: str) -> Item | None:
        items = self._run(f"SELECT key, value, revision FROM items WHERE key = :key AND {_LIVE}", scope, key=key)
        return Item(*items[0]) if items else None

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
        values = {"key": key, "value": value, "revision": uuid.uuid4().hex, "over": over, "keep": keep_seconds}
        return bool(self._run(f"{statement} RETURNING key", scope, **values))

    async def delete(self, scope: str, key: str, *, over: str | None = None) -> bool:
        statement = f"DELETE FROM items WHERE key = :key AND revision = coalesce(:over, revision) AND {_LIVE}"
        return bool(self._run(f"{statement} RETURNING key", scope, key=key, over=over))

    async def scan(self, scope: str, prefix: str = "") -> list[Item]:
        within = "key >= :prefix AND key < :prefix || char(0x10FFFF)"
        statement = f"SELECT key, value, revision FROM items WHERE {within} AND {_LIVE} ORDER BY key"
        return [Item(*row) for row in self._run(statement, scope, prefix=prefix)]

    def _run(self, statement: str, scope: str, **values: object) -> list[Any]:
        # In no thread: a statement takes microseconds, and tasks that never interleave never redo an update.
        return self._database.execute(statement, {"scope": scope, "now": time.time(), **values}).fetchall()


@dataclass(frozen=True)
class FolderBlobs:
    folder: Path

    async def get(self, key: str) -> bytes | None:
        try:
            return await asyncio.to_thread(self._file(key).read_bytes)
        except FileNotFoundError:
            return None

    async def put(self, key: str, data: bytes) -> None:
        await asyncio.to_thread(self._write, key, lambda scratch: scratch.write_bytes(data))

    async def put_file(self, key: str, file: Path) -> None:
        await asyncio.to_thread(self._write, key, lambda scratch: shutil.copyfile(file, scratch))

    async def get_file(self, key: str) -> Path | None:
        file = self._file(key)
        try:
            os.utime(file)  # or another process might prune it while it is being read
        except FileNotFoundError:
            return None
        return file

    async def clear(self, prefix: str) -> None:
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
        fill(scratch)
        scratch.replace(file)


def _written_before(path: Path, moment: float) -> bool:
    try:
        return path.lstat().st_mtime < moment
    except FileNotFoundError:
        return False
