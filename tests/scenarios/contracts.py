"""What every State and every Blobs must do. Subclass one as `Test…`, with a `state` or a `blobs` fixture."""

import asyncio

from sakura.records import Stored
from sakura.storage.store import Store

SHOP, BLOG = "acme/shop", "acme/blog"


class Count(Stored):
    value: int = 0


class StateContract:
    async def test_what_was_put_is_read_back(self, state):
        assert await state.get(SHOP, "运行/1") is None
        assert await state.put(SHOP, "运行/1", '{"title": "樱花 \' \\" %"}', over=None)
        assert (await state.get(SHOP, "运行/1"))[:2] == ("运行/1", '{"title": "樱花 \' \\" %"}')

    async def test_only_one_of_many_creators_wins(self, state):
        won = await asyncio.gather(*(state.put(SHOP, "key", str(n), over=None) for n in range(6)))
        assert won.count(True) == 1
        assert (await state.get(SHOP, "key")).value == str(won.index(True))

    async def test_a_write_over_an_old_revision_is_refused(self, state):
        await state.put(SHOP, "key", "same", over=None)
        old = await state.get(SHOP, "key")
        assert await state.put(SHOP, "key", "same", over=old.revision)
        assert not await state.put(SHOP, "key", "late", over=old.revision)
        assert (await state.get(SHOP, "key")).value == "same"

    async def test_a_revision_does_not_outlive_its_item(self, state):
        await state.put(SHOP, "key", "first", over=None)
        old = await state.get(SHOP, "key")
        assert await state.delete(SHOP, "key")
        assert not await state.put(SHOP, "key", "late", over=old.revision)
        await state.put(SHOP, "key", "second", over=None)
        assert not await state.put(SHOP, "key", "late", over=old.revision)

    async def test_deleting_says_whether_something_was_deleted(self, state):
        assert not await state.delete(SHOP, "key")
        await state.put(SHOP, "key", "value", over=None)
        assert not await state.delete(SHOP, "key", over="another")
        assert await state.delete(SHOP, "key", over=(await state.get(SHOP, "key")).revision)
        assert await state.get(SHOP, "key") is None

    async def test_a_scan_keeps_to_its_scope_and_prefix_in_the_order_of_keys(self, state):
        for key in ("run/b", "run/樱", "run/A", "run_x", "Run/c", "runs", "lease"):
            await state.put(SHOP, key, key, over=None)
        await state.put(BLOG, "run/z", "other", over=None)
        assert [item.key for item in await state.scan(SHOP, "run/")] == ["run/A", "run/b", "run/樱"]
        assert [item.key for item in await state.scan(SHOP, "run_")] == ["run_x"]
        assert len(await state.scan(SHOP)) == 7

    async def test_a_range_is_read_from_its_highest_key_which_it_leaves_out(self, state):
        for key in "abcdefg":
            await state.put(SHOP, key, key, over=None, keep_seconds=-5 if key in "de" else None)
        await state.put(BLOG, "cc", "other", over=None)
        assert [item.key for item in await state.between(SHOP, "b", "g", 9)] == ["f", "c", "b"]
        assert [item.key for item in await state.between(SHOP, "a", "g", 2)] == ["f", "c"]
        assert await state.between(SHOP, "g", "a", 9) == []

    async def test_an_expired_item_is_absent_and_can_be_created_again(self, state):
        await state.put(SHOP, "kept", "value", over=None, keep_seconds=3600)
        await state.put(SHOP, "lease", "old", over=None, keep_seconds=-5)
        assert await state.get(SHOP, "lease") is None
        assert [item.key for item in await state.scan(SHOP)] == ["kept"]
        assert not await state.delete(SHOP, "lease")
        assert await state.put(SHOP, "lease", "new", over=None)
        assert (await state.get(SHOP, "lease")).value == "new"

    async def test_concurrent_updates_lose_nothing(self, state):
        store = Store(SHOP, state, blobs=None)
        await asyncio.gather(*(store.update("count", Count, add_one) for _ in range(10)))
        assert (await store.get("count", Count)).value == 10


def add_one(count):
    return Count(value=(count.value if count else 0) + 1)


class BlobsContract:
    async def test_the_last_write_is_read_back(self, blobs):
        assert await blobs.get(f"{SHOP}/文档/a b.json") is None
        for data in (b"\0\xff", b""):
            await blobs.put(f"{SHOP}/文档/a b.json", data)
            assert await blobs.get(f"{SHOP}/文档/a b.json") == data

    async def test_a_file_is_kept_after_its_source_is_gone(self, blobs, tmp_path):
        assert await blobs.get_file(f"{SHOP}/archive") is None
        source = tmp_path / "source"
        source.write_bytes(b"archive")
        await blobs.put_file(f"{SHOP}/archive", source)
        source.unlink()
        assert (await blobs.get_file(f"{SHOP}/archive")).read_bytes() == b"archive"
        assert await blobs.get(f"{SHOP}/archive") == b"archive"

    async def test_a_key_may_be_the_start_of_another(self, blobs):
        await blobs.put(f"{SHOP}/run", b"short")
        await blobs.put(f"{SHOP}/run/1", b"long")
        assert [await blobs.get(f"{SHOP}/run"), await blobs.get(f"{SHOP}/run/1")] == [b"short", b"long"]

    async def test_clearing_keeps_to_its_prefix(self, blobs):
        keys = [f"{SHOP}/runs/1/receipt", f"{SHOP}/runs/12", f"{SHOP}/index", f"{SHOP}ping/index"]
        for key in keys:
            await blobs.put(key, b"data")
        await blobs.clear(f"{BLOG}/")
        await blobs.clear(f"{SHOP}/runs/1")
        assert [key for key in keys if await blobs.get(key)] == keys[2:]
        await blobs.clear(f"{SHOP}/")
        assert [key for key in keys if await blobs.get(key)] == keys[3:]
