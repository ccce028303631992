"""A conversation's turns, kept within the model's window."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from sakura.model.failures import TooLarge
from sakura.model.limits import limits
from sakura.model.messages import ModelAnswer, Request, Turn
from sakura.model.tokens import estimate, head
from sakura.settings import Settings
from sakura.text.prompts import render

_CUT = "\n[Cut: no room for more in this turn. Ask for the rest in your next turn, a little at a time.]"
_LEAST_HISTORY = 200

type Summarise = Callable[[str, Sequence[Turn], int], Awaitable[str | None]]
"""From the notes so far and the turns since, new notes of at most so many tokens. None if they cannot be had."""


class Dialog:
    """A conversation as it is sent. The opening and the latest turn stay; older turns become notes to save room."""

    def __init__(self, settings: Settings, opening: Request, summarise: Summarise) -> None:
        self._limits = limits(settings, opening.agent.role)
        self._opening = opening
        self._summarise = summarise if settings.enable_context_compression else None
        self._threshold = self._limits.window * settings.context_compression_threshold
        self._turns: list[Turn] = []
        self._notes = ""
        self._max_output = self._limits.max_output
        self.capacity = self._limits.max_input

    @property
    def _room(self) -> int:
        return self.capacity - self._opening.tokens

    def fitted(self, turn: Turn) -> Turn:
        """The turn as it would be sent."""
        return _fitted(turn, self._room * 3 // 4)

    def add(self, turn: Turn) -> None:
        self._turns.append(self.fitted(turn))

    def allow_longer_answers(self) -> None:
        self._max_output *= 2

    def hurry(self) -> None:
        self._opening = replace(self._opening, hurried=True)

    def shrink(self) -> bool:
        """Halve the room for history, after a request was refused as too large. False if nothing is left to cut."""
        history = self._request().tokens - self._opening.tokens
        self.capacity = self._opening.tokens + history // 2
        return history >= 2 * _LEAST_HISTORY

    async def request(self) -> Request:
        if self._turns:
            before = self._notes, len(self._turns)
            await self._make_room()
            if (self._notes, len(self._turns)) != before:
                self._turns = [turn.model_copy(update={"answer": turn.answer.unsigned()}) for turn in self._turns]
        request = self._request()
        if request.tokens > self.capacity:
            raise TooLarge(
                f"the {request.agent.task} prompt needs about {request.tokens:,} tokens, and the model's window "
                f"(context_window_tokens) has room for {self.capacity:,}"
            )
        return replace(request, max_output=min(self._max_output, self._limits.window - request.tokens))

    def _request(self) -> Request:
        notes = f"\n\n{render('sakura.agent', 'notes.md', notes=self._notes)}" if self._notes else ""
        return replace(self._opening, prompt=self._opening.prompt + notes, turns=tuple(self._turns))

    async def _make_room(self) -> None:
        *older, latest = self._turns
        size, notes_room = self._request().tokens, self._room // 6
        worthwhile = size > self.capacity or sum(turn.tokens for turn in older) > min(notes_room, self._threshold / 4)
        if self._summarise and older and size > min(self._threshold, self.capacity) and worthwhile:
            if notes := await self._summarise(self._notes, older, notes_room):
                self._notes, self._turns = notes, [latest]
            else:
                self._summarise = None
        while self._request().tokens > self.capacity and len(self._turns) > 1:
            self._notes = _with_calls_noted(self._notes, self._turns.pop(0), notes_room)
        if self._request().tokens > self.capacity:
            self._notes = head(self._notes, notes_room)
            self._turns = [_fitted(latest, self.capacity - self._request().tokens + latest.tokens)]


def _with_calls_noted(notes: str, turn: Turn, tokens: int) -> str:
    """Add a turn's calls to the notes, so that they say at least that. When they are full, the oldest lines go."""
    lines = [*notes.splitlines(), *(f"Called {call.name} {head(call.arguments, 40)}" for call in turn.answer.calls)]
    while lines and estimate("\n".join(lines)) > tokens:
        del lines[0]
    return "\n".join(lines)


def _fitted(turn: Turn, tokens: int) -> Turn:
    """Cut a turn to `tokens`. Results stay whole while there is room: one page is worth more than several starts."""
    if turn.tokens <= tokens:
        return turn
    least = [min(result, _CUT, key=estimate) for result in turn.results]
    left = tokens - turn.model_copy(update={"results": tuple(least)}).tokens
    if left < 0:
        remark = f"Your last answer was too long to keep. {head(' '.join((turn.remark, *turn.results)), tokens // 2)}"
        return Turn(answer=ModelAnswer(text="…"), remark=remark)
    results = []
    for result, shortest in zip(turn.results, least, strict=True):
        kept = result if estimate(result) <= left + estimate(shortest) else head(result, left) + _CUT
        left -= estimate(kept) - estimate(shortest)
        results.append(kept)
    return turn.model_copy(update={"results": tuple(results)})
