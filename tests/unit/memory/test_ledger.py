import asyncio

import pytest

from sakura.memory.ledger import Ledger, Reflection, Tally
from sakura.settings import MemorySettings
from tests.fakes.storage import held_store

EMPTY = Tally.of_files([], MemorySettings())


def reflection(number):
    return Reflection(path=f".sakura/memory/{number}.md", text=f"notes {number}")


async def test_reflections_counted_at_once_and_twice_each_count_once():
    ledger = Ledger(held_store())
    await asyncio.gather(*(ledger.count(f"run{n % 10}", reflection(n % 10), EMPTY) for n in range(20)))
    assert (await ledger.tally([], MemorySettings())).count == 10
    assert len(await ledger.waiting()) == 10


@pytest.mark.parametrize("crash_after", range(1, 5))
async def test_a_crash_after_any_write_leaves_one_count_when_tried_again(crash_after):
    store = held_store()
    ledger, put, writes = Ledger(store), store.state.put, []

    async def crashing(*arguments, **options):
        writes.append(await put(*arguments, **options))
        if len(writes) == crash_after:
            raise ConnectionError
        return writes[-1]

    store.state.put = crashing
    with pytest.raises(ConnectionError):
        await ledger.count("run", reflection(1), EMPTY)
    await ledger.count("run", reflection(2), EMPTY)
    assert (await ledger.tally([], MemorySettings())).count == 1
    assert await ledger.waiting() == {".sakura/memory/1.md": "notes 1"}


async def test_with_no_stored_count_the_files_give_it():
    paths = [reflection(number).path for number in range(23)]
    tally = await Ledger(held_store()).tally(paths, MemorySettings())
    assert (tally.count, tally.since_consolidation, tally.since_extraction) == (23, 3, 8)


async def test_waiting_reflections_and_the_count_never_expire():
    store = held_store()
    await Ledger(store).count("run", reflection(1), EMPTY)
    store.state.clock = lambda: 1e12
    assert await Ledger(store).waiting() == {".sakura/memory/1.md": "notes 1"}
    assert (await Ledger(store).tally([], MemorySettings())).count == 1
