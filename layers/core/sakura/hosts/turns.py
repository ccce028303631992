"""Keeps one busy repository from using all of the account's Lambda concurrency."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sakura.errors import Later
from sakura.storage.store import Lease, Store


@asynccontextmanager
async def turn(store: Store, step: str, holder: str, *, at_once: int, seconds: float) -> AsyncIterator[None]:
    """Hold one of the repository's `at_once` places for this step, or raise Later. It is free after `seconds`."""
    for place in random.sample(range(at_once), at_once):
        key = f"turn/{step}/{place}"
        if await store.create(key, Lease(holder=holder), keep_seconds=seconds):
            break
    else:
        raise Later(f"{store.scope} is running `{step}` {at_once} times already", seconds=2)
    try:
        yield
    finally:
        await store.delete(key)
