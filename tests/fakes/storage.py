"""State and blobs in memory, for tests of what is built on them."""

import asyncio
import tempfile
import time
import uuid
from pathlib import Path

from sakura.ports.storage import Item
from sakura.storage.store import Store


class HeldState:
    def __init__(self):
        self.items = {}
        self.clock = time.time
        self.items_read = 0
        """By scans and ranges."""

    def _live(self, scope, key):
        item, expires = self.items.get((scope, key), (None, None))
        return item if expires is None or expires > self.clock() else None

    async def get(self, scope, key):
        item = self._live(scope, key)
        await asyncio.sleep(0)  # lets concurrent writers interleave
        return item

    async def put(self, scope, key, value, *, over, keep_seconds=None):
        assert len(value.encode()) < 400_000, "DynamoDB refuses an item of this size"
        item = self._live(scope, key)
        if (item and item.revision) != over:
            return False
        expires = None if keep_seconds is None else self.clock() + keep_seconds
        self.items[scope, key] = Item(key, value, uuid.uuid4().hex), expires
        return True

    async def delete(self, scope, key, *, over=None):
        item = self._live(scope, key)
        return bool(item and over in (None, item.revision) and self.items.pop((scope, key)))

    async def scan(self, scope, prefix=""):
        keys = sorted(key for owner, key in self.items if owner == scope and key.startswith(prefix))
        return self._counted([item for key in keys if (item := self._live(scope, key))])

    async def between(self, scope, low, high, limit):
        keys = sorted((key for owner, key in self.items if owner == scope and low <= key < high), reverse=True)
        return self._counted([item for key in keys if (item := self._live(scope, key))][:limit])

    def _counted(self, items):
        self.items_read += len(items)
        return items


class HeldBlobs:
    def __init__(self):
        self.data = {}
        self._folder = tempfile.TemporaryDirectory()

    async def get(self, key):
        return self.data.get(key)

    async def put(self, key, data):
        self.data[key] = data

    async def put_file(self, key, file):
        self.data[key] = file.read_bytes()

    async def get_file(self, key):
        if key not in self.data:
            return None
        file = Path(self._folder.name, uuid.uuid4().hex)
        file.write_bytes(self.data[key])
        return file

    async def clear(self, prefix):
        self.data = {key: data for key, data in self.data.items() if not key.startswith(prefix)}


def held_store(scope="acme/shop"):
    return Store(scope, HeldState(), HeldBlobs())
