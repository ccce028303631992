import asyncio

import pytest

from sakura.errors import Later
from sakura.records import Stored
from sakura.records.review import Usage
from sakura.records.runs import Job
from tests.fakes.storage import held_store


class Count(Stored):
    value: int = 0


async def test_concurrent_updates_lose_nothing():
    store = held_store()
    await asyncio.gather(
        *(store.update("n", Count, lambda c: Count(value=(c or Count()).value + 1)) for _ in range(30))
    )
    assert await store.get("n", Count) == Count(value=30)


async def test_a_lease_has_one_holder_until_it_is_released_or_expires():
    store = held_store()
    await store.acquire("memory", "first", 60)
    await store.release("memory", "second")
    with pytest.raises(Later):
        await store.acquire("memory", "second", 60)
    later = store.state.clock() + 61
    store.state.clock = lambda: later
    async with store.lease("memory", "second", 60):
        with pytest.raises(Later):
            await store.acquire("memory", "first", 60)
    await store.acquire("memory", "first", 60)


def test_a_cost_is_unknown_once_any_call_has_no_price():
    priced, unpriced = Usage(model_calls=1, cost_usd=0.25), Usage(model_calls=1)
    assert (Usage() + priced + priced).cost_usd == 0.5
    assert (priced + unpriced + priced).cost_usd is None


def test_a_following_job_has_an_id_that_step_functions_accepts():
    job = Job(id="x" * 80, kind="review", repository="acme/shop", number=3).then("reflect")
    assert (len(job.id), job.number, job.after) == (80, 3, "x" * 80)
