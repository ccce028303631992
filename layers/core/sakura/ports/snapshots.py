"""Ways to read any snapshot, and a snapshot made of values."""

import hashlib
from collections.abc import AsyncIterator, Iterable, Mapping

from sakura.ports.files import Snapshot, TreeFile
from sakura.text.encoding import decode
from sakura.text.packing import pack

CHUNK_BYTES = 4_000_000


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class HeldSnapshot:
    """A few files, held in memory."""

    whole = True

    def __init__(self, contents: Mapping[str, bytes | str]) -> None:
        self._contents = {path: c.encode() if isinstance(c, str) else c for path, c in contents.items()}
        self.files = {path: TreeFile(blob_id(data), len(data)) for path, data in self._contents.items()}

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: self._contents[path] for path in paths if path in self._contents}


async def read_texts(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    return {path: decode(data) for path, data in (await snapshot.read(paths)).items()}


async def read_text(snapshot: Snapshot, path: str) -> str | None:
    return (await read_texts(snapshot, [path])).get(path)


async def stream(snapshot: Snapshot, paths: Iterable[str]) -> AsyncIterator[tuple[str, bytes]]:
    """Read many files while holding only a few megabytes of them."""
    files = snapshot.files
    for chunk in pack((path for path in paths if path in files), lambda path: files[path].size, CHUNK_BYTES):
        for item in (await snapshot.read(chunk)).items():
            yield item
