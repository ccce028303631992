"""Keeps each answer as it comes, so that a step which runs again pays for none twice. It is the transcript too."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime
from typing import Self

from pydantic import Field

from sakura.agent.session import Session
from sakura.errors import Later
from sakura.model.failures import TimedOut
from sakura.model.messages import ModelAnswer, Request
from sakura.records import Record, Stored, now
from sakura.storage.runs import KEEP_SECONDS
from sakura.storage.store import Store


class Exchange(Record):
    told: tuple[str, ...]
    """The tools' results and our remark, as the model had them for this answer. Empty for the first."""
    answer: ModelAnswer
    capacity: int
    """The most tokens that the request could hold."""


class Transcript(Stored):
    task: str
    label: str
    system: str
    prompt: str
    started_at: datetime = Field(default_factory=now)
    exchanges: tuple[Exchange, ...] = ()
    paused_after: float | None = None
    """The seconds that the next answer had been waited for when the step had to pause."""
    queued_since: float | None = None
    """Set if it paused to wait for a turn at the account."""


class Journal:
    def __init__(self, session: Session, key: str, transcript: Transcript) -> None:
        self._session = session
        self._key = key
        self._transcript = transcript
        self._position = 0
        self._waited = 0.0

    @classmethod
    async def open(cls, session: Session, opening: Request, label: str) -> Self:
        identity = json.dumps([label, opening.system, opening.whole_prompt, opening.tools])
        task = opening.agent.task
        key = f"runs/{session.run_id}/journal/{task}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        transcript = await session.store.load(key, Transcript)
        if transcript is None:
            system, prompt = _storable(opening.system), _storable(opening.whole_prompt)
            transcript = Transcript(task=task, label=label, system=system, prompt=prompt)
            # Blobs cannot be listed, so the state says which journals a run has.
            await session.store.create(key, Stored(), keep_seconds=KEEP_SECONDS)
        return cls(session, key, transcript)

    def dated(self, opening: Request) -> Request:
        """The opening with today's date, which stays the same for the whole conversation and its replays."""
        today = f"Today's date is {self._transcript.started_at:%Y-%m-%d} (UTC)."
        return replace(opening, prompt=f"{opening.prompt}\n\n{today}")

    @property
    def upcoming(self) -> Exchange | None:
        """The exchange that will be replayed next, if one is left."""
        exchanges = self._transcript.exchanges
        return exchanges[self._position] if self._position < len(exchanges) else None

    def progressed(self) -> None:
        """Reset the time waited. Until then, asking again draws on the same total timeout."""
        self._waited = 0

    async def ask(self, request: Request, capacity: int) -> ModelAnswer:
        if (exchange := self.upcoming) is None:
            told = [text for turn in request.turns[-1:] for text in (*turn.results, turn.remark) if text]
            exchange = Exchange(told=tuple(map(_storable, told)), answer=await self._live(request), capacity=capacity)
            await self._save(exchanges=(*self._transcript.exchanges, exchange), paused_after=None, queued_since=None)
        self._position += 1
        return exchange.answer

    async def _live(self, request: Request) -> ModelAnswer:
        """Ask the model. The first timeout in a row gives a `late` answer, and the second is raised."""
        transcript, total = self._transcript, self._session.settings.ai_api_total_timeout_seconds
        deadline = self._session.deadline(
            max(self._waited, transcript.paused_after or 0),
            resumed=transcript.paused_after is not None,
            queued_since=transcript.queued_since,
        )
        try:
            return await self._session.models.complete(request, deadline)
        except TimedOut:
            if deadline.left <= 0 or any(exchange.answer.late for exchange in transcript.exchanges[-1:]):
                raise
            return ModelAnswer(late=True)
        except Later as later:
            pause = 0 if deadline.queued_since else later.seconds
            await self._save(paused_after=total - deadline.left + pause, queued_since=deadline.queued_since)
            raise
        finally:
            self._waited = total - deadline.left

    async def _save(self, **changes: object) -> None:
        self._transcript = self._transcript.model_copy(update=changes)
        await self._session.store.save(self._key, self._transcript)


async def transcripts(store: Store, run_id: str) -> list[Transcript]:
    """Every conversation of a run that is still kept, the earliest first."""
    found = [await store.load(key, Transcript) for key in await store.scan(f"runs/{run_id}/journal/", Stored)]
    return sorted((each for each in found if each), key=lambda each: each.started_at)


def _storable(text: str) -> str:
    """Replace lone surrogates, with which a file name that is not UTF-8 reaches us."""
    return text.encode(errors="replace").decode()
