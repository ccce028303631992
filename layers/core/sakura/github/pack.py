"""A commit's archive, repacked so that any file can be read without the rest: an SQLite table of blobs by id."""

import sqlite3
import tarfile
import weakref
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from sakura.ports.snapshots import blob_id
from sakura.text.secrets import mask_file

LARGEST_FILE = 10_000_000
"""A larger one stays out of the pack, and is fetched if someone reads it."""
DAMAGED = (tarfile.TarError, zlib.error, EOFError)
"""What reading a broken archive raises."""


class Pack:
    def __init__(self, file: Path) -> None:
        # The connection stays open, so the pack can still be read if a cache drops the file.
        self._table = sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False)
        weakref.finalize(self, self._table.close)

    def get(self, blob: str) -> bytes | None:
        row = self._table.execute("SELECT data FROM blobs WHERE id = ?", (blob,)).fetchone()
        return zlib.decompress(row[0]) if row and row[0] else None

    def withholds(self, blob: str) -> bool:
        return bool(self._table.execute("SELECT 1 FROM blobs WHERE id = ? AND data IS NULL", (blob,)).fetchone())


def may_be_cached(data: bytes) -> bool:
    """Say whether a file holds no credential. One that does is fetched from GitHub each time that it is read."""
    return mask_file(data) == data


def add_to_pack(file: Path, blobs: Iterable[tuple[str, bytes]]) -> set[str]:
    """Add blobs to the pack, and return the ids that it now knows. Of one with a credential it keeps only that."""
    with closing(sqlite3.connect(file)) as table, table:
        table.execute("PRAGMA journal_mode = OFF")
        table.execute("PRAGMA synchronous = OFF")
        table.execute("CREATE TABLE IF NOT EXISTS blobs (id TEXT PRIMARY KEY, data BLOB)")
        rows = ((blob, zlib.compress(data, 1) if may_be_cached(data) else None) for blob, data in blobs)
        table.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", rows)
        return {blob for (blob,) in table.execute("SELECT id FROM blobs")}


def verified_blobs(archive: Path, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """The archive's files that hash to a wanted id. A commit's `.gitattributes` can alter or hide any of them."""
    for data in _contents(archive):
        if (blob := blob_id(data)) not in wanted:
            data = data.replace(b"\r\n", b"\n")  # undoes `eol=crlf`, which may cover a whole repository
            blob = blob_id(data)
        if blob in wanted:
            yield blob, data


def _contents(archive: Path) -> Iterator[bytes]:
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            if member.issym():
                yield member.linkname.encode(errors="surrogateescape")
            elif member.isfile() and member.size <= LARGEST_FILE and (content := tar.extractfile(member)):
                yield content.read()
