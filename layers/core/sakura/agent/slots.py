"""Holds `max_concurrent_requests` across all the functions of a deployment, which share only the store."""

import asyncio
import random
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from sakura.errors import Later
from sakura.model.deadline import LONG_WAIT_SECONDS, Deadline
from sakura.model.provider import Provider
from sakura.settings import Settings
from sakura.storage.quota import Budget
from sakura.storage.store import Store

SCOPE = "model-slots"
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class SharedSlots:
    store: Store
    deployment: Settings
    """A repository may lower the limit for its own requests, but not raise it."""

    @asynccontextmanager
    async def __call__(self, provider: Provider, settings: Settings, deadline: Deadline) -> AsyncIterator[None]:
        route, holder = provider.route, uuid.uuid4().hex
        limit = min(route.concurrency(settings), route.concurrency(self.deployment))
        slots = Budget(replace(self.store, scope=SCOPE), route.name, limit, refusal="")
        lapse = min(settings.ai_api_timeout_seconds, deadline.pause_at - time.monotonic()) + 60
        step_aside_at = min(time.monotonic() + LONG_WAIT_SECONDS, deadline.pause_at)
        while await slots.hold(holder, 1, lapse) is None:
            with deadline.queueing():
                if time.monotonic() > step_aside_at:
                    raise Later(f"the model account {route.name} has {limit} requests already", seconds=5)
                await asyncio.sleep(random.uniform(_POLL_SECONDS, 2 * _POLL_SECONDS))
        try:
            yield
        finally:
            await slots.settle(holder, 0)
