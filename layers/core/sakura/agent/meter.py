"""Checks a run's limits before each request, and counts its usage after. Parallel steps share it by the store."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

from sakura.errors import BudgetSpent, ModelFailed, Superseded
from sakura.model.failures import Transient
from sakura.model.provider import Attempt
from sakura.records import Stored
from sakura.settings import Settings
from sakura.storage.quota import Budget, daily_budgets, task_budget
from sakura.storage.runs import Runs
from sakura.storage.store import DAY, Store

_SHORTEST_ANSWER = 256
_POLL_SECONDS = 0.25


class Clock(Stored):
    """A run's time with its models. It stands still while a request waits for its turn at an account."""

    started: float
    stood_until: float = 0

    def after_standing(self, since: float) -> "Clock":
        now = time.time()
        return Clock(started=self.started + now - max(since, self.started, self.stood_until), stood_until=now)


class ModelOutage(Stored):
    """The requests that a model has failed since it last answered."""

    since: float
    requests: frozenset[str]
    reason: str


@dataclass(frozen=True)
class RunMeter:
    store: Store
    settings: Settings
    run_id: str
    quotas: bool
    share: float = 1
    """How much of the run's tokens and time this step may use up. The rest is kept for a later one."""

    @asynccontextmanager
    async def __call__(self, attempt: Attempt) -> AsyncIterator[None]:
        runs = Runs(self.store)
        run = await runs.get(self.run_id)
        if run is None:
            raise Superseded(f"run {self.run_id} is not in the log; was the App uninstalled?")
        if run.status == "superseded":
            raise Superseded("a newer run has taken this one's place")
        whole = task_budget(self.store, self.settings, self.run_id)
        budgets = [replace(whole, limit=int(whole.limit * self.share))]
        budgets += daily_budgets(self.store, self.settings, run.outsider) if self.quotas else []
        async with AsyncExitStack() as stack:
            for budget in budgets:
                await stack.enter_async_context(self._tokens(budget, attempt))
            try:
                async with self._time(attempt), self._outage(attempt):
                    yield
            finally:
                if attempt.usage:
                    await runs.spend(self.run_id, attempt.usage)

    @asynccontextmanager
    async def _tokens(self, budget: Budget, attempt: Attempt) -> AsyncIterator[None]:
        holder, wanted = uuid.uuid4().hex, attempt.input_tokens + attempt.max_output
        while (held := await budget.hold(holder, wanted, attempt.seconds + 60)) is None:
            if attempt.deadline.left <= _POLL_SECONDS:
                raise BudgetSpent(budget.refusal)
            await attempt.deadline.sleep(_POLL_SECONDS)
        try:
            if held < attempt.input_tokens + min(attempt.max_output, _SHORTEST_ANSWER):
                raise BudgetSpent(budget.refusal)
            attempt.max_output = held - attempt.input_tokens
            yield
        finally:
            # A server that reports no usage must not be a way around the budget.
            await budget.settle(holder, (attempt.usage.tokens or attempt.input_tokens) if attempt.usage else 0)

    @asynccontextmanager
    async def _time(self, attempt: Attempt) -> AsyncIterator[None]:
        say, limit, key = self.settings.say, self.settings.task_timeout_seconds, f"clock/{self.run_id}"
        clock = await self.store.get(key, Clock) or await self.store.update(
            key, Clock, lambda old: old or Clock(started=time.time()), keep_seconds=DAY
        )
        if since := attempt.queued_since:
            clock = await self.store.update(
                key, Clock, lambda old: (old or clock).after_standing(since), keep_seconds=DAY
            )
        spent = BudgetSpent(say("This run has used up its {limit:g} seconds (task_timeout_seconds).", limit=limit))
        left = clock.started + limit * self.share - time.time()
        if left <= 0:
            raise spent
        try:
            async with asyncio.timeout(left):
                yield
        except TimeoutError:
            raise spent from None

    @asynccontextmanager
    async def _outage(self, attempt: Attempt) -> AsyncIterator[None]:
        """Track a model's failures, so that while it is down a run's requests share one total timeout."""
        key, began = f"outage/{self.run_id}/{attempt.model}", time.time()
        outage = await self.store.get(key, ModelOutage)
        # One request that always fails says more about the request than about the model.
        if outage and len(outage.requests) > 1:
            left = outage.since + self.settings.ai_api_total_timeout_seconds - began
            if left <= 0:
                raise ModelFailed(outage.reason)
            attempt.seconds = min(attempt.seconds, left)
        try:
            yield
        except Transient as failure:
            ours = ModelOutage(since=began, requests=frozenset([attempt.request]), reason=str(failure))

            def join(old: ModelOutage | None) -> ModelOutage:
                return old.model_copy(update={"requests": old.requests | ours.requests}) if old else ours

            await self.store.update(key, ModelOutage, join, keep_seconds=DAY)
            raise
        await self.store.delete(key)
