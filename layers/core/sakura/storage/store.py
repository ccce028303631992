"""Typed records, counters and leases on top of the State and Blobs ports."""

import asyncio
import json
import random
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pydantic import BaseModel

from sakura.errors import Later
from sakura.ports.storage import Blobs, State
from sakura.records import Stored
from sakura.settings import Settings
from sakura.text.secrets import mask

DAY = 86_400
LAST = "~"
"""Sorts after every id and every time, and so ends a range of keys."""
DEPLOYMENT = "deployment"
"""The scope of what belongs to no repository. A repository's name always holds a slash."""
LEASES = "lease/"


class Lease(Stored):
    holder: str


@dataclass(frozen=True)
class Store:
    """What is kept for one repository (or for the deployment)."""

    scope: str
    state: State
    blobs: Blobs

    async def get[R: Stored](self, key: str, kind: type[R]) -> R | None:
        item = await self.state.get(self.scope, key)
        return None if item is None else kind.model_validate_json(item.value)

    async def scan[R: Stored](self, prefix: str, kind: type[R]) -> dict[str, R]:
        items = await self.state.scan(self.scope, prefix)
        return {item.key: kind.model_validate_json(item.value) for item in items}

    async def descending[R: Stored](self, low: str, high: str, kind: type[R], page: int) -> AsyncIterator[R]:
        """Yield the records with `low <= key < high`, the highest key first. They are read `page` at a time."""
        while True:
            items = await self.state.between(self.scope, low, high, page)
            for item in items:
                yield kind.model_validate_json(item.value)
            if len(items) < page:
                return
            high = items[-1].key

    async def update[R: Stored](
        self, key: str, kind: type[R], change: Callable[[R | None], R], *, keep_seconds: float | None = None
    ) -> R:
        """Apply `change` atomically. It runs again whenever another writer was first, and may raise to stop."""
        pause = 0.005
        while True:
            item = await self.state.get(self.scope, key)
            record = change(None if item is None else kind.model_validate_json(item.value))
            value, over = self._dump(record), None if item is None else item.revision
            if await self.state.put(self.scope, key, value, over=over, keep_seconds=keep_seconds):
                return record
            await asyncio.sleep(random.uniform(0, pause))
            pause = min(pause * 2, 0.5)

    async def put(self, key: str, record: Stored, *, keep_seconds: float | None = None) -> None:
        await self.update(key, type(record), lambda _: record, keep_seconds=keep_seconds)

    async def create(self, key: str, record: Stored, *, keep_seconds: float | None = None) -> bool:
        """Store a record unless the key is taken. Returns True for exactly one caller."""
        value = self._dump(record)
        return await self.state.put(self.scope, key, value, over=None, keep_seconds=keep_seconds)

    async def delete(self, key: str) -> None:
        await self.state.delete(self.scope, key)

    async def load[R: BaseModel](self, key: str, kind: type[R]) -> R | None:
        """Read a large record from the blobs."""
        data = await self.blobs.get(f"{self.scope}/{key}")
        return None if data is None else kind.model_validate_json(data)

    async def save(self, key: str, record: BaseModel, *, masked: bool = True) -> None:
        text = self._dump(record) if masked else record.model_dump_json()
        await self.blobs.put(f"{self.scope}/{key}", text.encode())

    def _dump(self, record: BaseModel) -> str:
        """Return a record's JSON with credentials masked. Settings are kept as they are, since they must work."""
        text = record.model_dump_json()
        if self.scope == DEPLOYMENT or isinstance(record, Settings) or (masked := mask(text)) == text:
            return text
        settings = {name for name, value in record if isinstance(value, Settings)}
        return json.dumps(json.loads(masked) | record.model_dump(mode="json", include=settings), ensure_ascii=False)

    async def erase(self) -> None:
        for item in await self.state.scan(self.scope):
            await self.delete(item.key)
        await self.blobs.clear(f"{self.scope}/")

    async def acquire(self, name: str, holder: str, seconds: float) -> None:
        """Take or renew a lease, or raise Later. A dead holder's lease ends by itself after `seconds`."""

        def take(lease: Lease | None) -> Lease:
            if lease and lease.holder != holder:
                raise Later(f"another run holds the lock on {name}", seconds=2)
            return Lease(holder=holder)

        await self.update(LEASES + name, Lease, take, keep_seconds=seconds)

    async def release(self, name: str, holder: str) -> None:
        item = await self.state.get(self.scope, LEASES + name)
        if item and Lease.model_validate_json(item.value).holder == holder:
            await self.state.delete(self.scope, item.key, over=item.revision)

    @asynccontextmanager
    async def lease(self, name: str, holder: str, seconds: float) -> AsyncIterator[None]:
        await self.acquire(name, holder, seconds)
        try:
            yield
        finally:
            await self.release(name, holder)
