import time
from contextlib import AsyncExitStack

import pytest

from sakura.errors import Later
from sakura.hosts.turns import turn
from sakura.storage.store import Store
from tests.fakes.storage import held_store


def review(store, step="review"):
    return turn(store, step, "run", at_once=2, seconds=900)


async def test_a_busy_repository_waits_while_other_repositories_and_other_steps_go_on():
    busy = held_store("acme/busy")
    async with review(busy), review(busy):
        with pytest.raises(Later):
            await review(busy).__aenter__()
        async with review(Store("acme/quiet", busy.state, busy.blobs)), review(busy, "publish"):
            assert len(busy.state.items) == 4
    assert not busy.state.items


async def test_the_place_of_an_invocation_that_died_comes_free():
    store = held_store()
    async with AsyncExitStack() as dead:
        await dead.enter_async_context(review(store))
        await dead.enter_async_context(review(store))
        store.state.clock = lambda: time.time() + 901
        async with review(store):
            assert len(await store.state.scan(store.scope)) == 1
