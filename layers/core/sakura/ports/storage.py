"""Small records that change (DynamoDB, SQLite) and large ones that do not (S3, a folder)."""

from pathlib import Path
from typing import NamedTuple, Protocol


class Item(NamedTuple):
    key: str
    value: str
    revision: str
    """Opaque, and new at every write."""


class State(Protocol):
    """Consistent reads and conditional writes. An expired item reads as absent."""

    async def get(self, scope: str, key: str) -> Item | None: ...

    async def put(
        self, scope: str, key: str, value: str, *, over: str | None, keep_seconds: float | None = None
    ) -> bool:
        """Write if the item's revision is `over` (None: if there is no item), and say whether it was."""

    async def delete(self, scope: str, key: str, *, over: str | None = None) -> bool:
        """Delete (if `over` is given, that revision alone), and say whether something was."""

    async def scan(self, scope: str, prefix: str = "") -> list[Item]:
        """The items whose keys start with `prefix`, in the order of their keys."""

    async def between(self, scope: str, low: str, high: str, limit: int) -> list[Item]:
        """Up to `limit` items with `low <= key < high`, the highest key first."""


class Blobs(Protocol):
    """Large values, kept for a limited time. Keys start with the repository's name and a slash."""

    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, data: bytes) -> None: ...

    async def put_file(self, key: str, file: Path) -> None: ...

    async def get_file(self, key: str) -> Path | None:
        """A local file with the content, to read and not to change."""

    async def clear(self, prefix: str) -> None: ...
