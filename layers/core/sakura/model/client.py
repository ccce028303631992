"""Asks a role's model: in its turn, under the meter, and again while its failures may pass."""

import asyncio
import math
import os
import threading
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Self

from sakura.errors import ModelFailed
from sakura.model import embeddings
from sakura.model.accounts import Endpoints
from sakura.model.catalogue import listing
from sakura.model.deadline import Deadline
from sakura.model.failures import RateLimited, Transient
from sakura.model.limits import limits, model_for
from sakura.model.messages import ModelAnswer, Request
from sakura.model.provider import Attempt, Provider
from sakura.model.tokens import estimate
from sakura.settings import ModelSettings, Settings
from sakura.text.secrets import mask

__all__ = ["Endpoints", "Models", "load_ahead", "slot_in_process"]

type Meter = Callable[[Attempt], AbstractAsyncContextManager[object]]
type Slots = Callable[[Provider, Settings, Deadline], AbstractAsyncContextManager[object]]
"""Waits until the provider's account has room for one more request, and holds that place."""


def load_ahead() -> None:
    """Import the main model's SDK in the background, in the time that a caller spends waiting for GitHub."""
    if model := os.environ.get("SAKURA_MODEL", "").strip():
        api = Endpoints.from_environment().route(Settings(), model).api
        threading.Thread(target=import_module, args=["anthropic" if api == "anthropic" else "openai"]).start()


@asynccontextmanager
async def slot_in_process(provider: Provider, settings: Settings, deadline: Deadline) -> AsyncIterator[None]:
    limit = provider.route.concurrency(settings)
    slots = provider.traffic.slots.setdefault(limit, asyncio.Semaphore(limit))
    with deadline.queueing() if slots.locked() else nullcontext():
        await slots.acquire()
    try:
        yield
    finally:
        slots.release()


@dataclass
class Models:
    """The one place where text leaves for a model."""

    endpoints: Endpoints
    settings: Settings
    meter: Meter = nullcontext
    slots: Slots = slot_in_process
    during: Callable[[str], AbstractContextManager[object]] = nullcontext
    """Shows a person what is being waited for."""
    most_attempts: float = math.inf
    _providers: dict[str, Provider] = field(default_factory=dict)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for provider in self._providers.values():
            await provider.close()

    def provider(self, model: str) -> Provider:
        if model not in self._providers:
            self._providers[model] = Provider(self.endpoints, self.settings, model)
        return self._providers[model]

    async def complete(self, request: Request, deadline: Deadline | None = None) -> ModelAnswer:
        model = model_for(self.settings, request.agent.role)
        if not model:
            raise ModelFailed("no model is set; name one in SAKURA_MODEL")
        provider = self.provider(model)
        request = _masked(request) if self.settings.scan_secrets else request
        cap = request.max_output or limits(self.settings, request.agent.role).max_output

        async def send(attempt: Attempt) -> ModelAnswer:
            with self.during(self.settings.say("the model is thinking")):
                return await provider.send(request, attempt)

        return await self._persist(send, self._attempt(model, deadline, request.tokens, cap))

    async def embed(self, texts: Sequence[str], deadline: Callable[[], Deadline] | None = None) -> list[list[float]]:
        """A vector for each text. Each of the requests that this takes gets a `deadline` of its own."""
        model = self.settings.embedding_model
        if not model:
            raise ModelFailed("no embedding model is set; name one in SAKURA_EMBEDDING_MODEL")
        texts = [mask(text) for text in texts] if self.settings.scan_secrets else texts
        listed = listing(model)
        windows = (
            self.settings.models.get(model, ModelSettings()).context_window_tokens,
            listed.window if listed else None,
        )
        found = []
        for batch in embeddings.batches(texts, min([embeddings.INPUT_TOKENS, *filter(None, windows)])):
            first = self._attempt(model, deadline() if deadline else None, sum(map(estimate, batch)), 0)
            # Search falls back to keywords, so it does not sit out an outage.
            found += await self._persist(partial(self.provider(model).embed, batch), first, embeddings.ATTEMPTS)
        return found

    def _attempt(self, model: str, deadline: Deadline | None, tokens: int, cap: int) -> Attempt:
        deadline = deadline or Deadline(time.monotonic() + self.settings.ai_api_total_timeout_seconds)
        return Attempt(uuid.uuid4().hex, model, deadline, self.settings.ai_api_timeout_seconds, tokens, cap)

    async def _persist[T](self, send: Callable[[Attempt], Awaitable[T]], first: Attempt, most: float = math.inf) -> T:
        deadline = first.deadline

        async def try_once() -> T:
            async with self.slots(self.provider(first.model), self.settings, deadline):
                attempt, deadline.queued_since = replace(first, queued_since=deadline.queued_since), None
                async with self.meter(attempt):
                    return await send(attempt)

        return await deadline.persist(try_once, self._waiting, min(most, self.most_attempts))

    def _waiting(self, failure: Transient) -> AbstractContextManager[object]:
        say = self.settings.say
        limited = isinstance(failure, RateLimited)
        return self.during(say("waiting out a rate limit") if limited else say("the model is failing; waiting"))


def _masked(request: Request) -> Request:
    """Mask the credentials in all that we say. The model's own words go back as they came, since some are signed."""
    turns = tuple(
        turn.model_copy(update={"results": tuple(map(mask, turn.results)), "remark": mask(turn.remark)})
        for turn in request.turns
    )
    stable = tuple(map(mask, request.stable))
    return replace(request, system=mask(request.system), stable=stable, prompt=mask(request.prompt), turns=turns)
