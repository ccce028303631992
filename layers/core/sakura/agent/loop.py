"""The one tool loop: ask, run the tools that were called, and ask again until the model is done."""

from collections.abc import Sequence
from typing import Any, overload

from pydantic import BaseModel

from sakura.agent.compression import compression_prompt
from sakura.agent.history import Dialog
from sakura.agent.journal import Journal
from sakura.agent.patience import Patience
from sakura.agent.session import Session
from sakura.agent.tools import Finish, Malformed, Tool, ToolError, declare, read_arguments, salvage
from sakura.errors import ModelFailed
from sakura.model.failures import TooLarge
from sakura.model.leaks import looks_like_call
from sakura.model.limits import limits
from sakura.model.messages import Agent, Call, ModelAnswer, Request, Turn
from sakura.model.tokens import head
from sakura.settings import Settings
from sakura.text.prompts import instructions

__all__ = ["Agent", "PartlyGood", "TooLarge", "converse", "room"]

COMPRESSOR = Agent("compress")
_SHARED_PARTS = 2


class PartlyGood(ModelFailed):
    """Asking again failed, but an earlier closing call holds something that the caller may care to keep."""

    def __init__(self, reason: str, answer: Any, dropped: int) -> None:
        super().__init__(reason)
        self.answer = answer
        """Valid arguments of the Finish, which its check may have refused or never seen."""
        self.dropped = dropped
        """How many malformed list items were taken out to make them valid."""


@overload
async def converse(
    session: Session,
    agent: Agent,
    system: str,
    prompt: str | Sequence[str],
    tools: Sequence[Tool] = (),
    finish: None = None,
    label: str = "",
) -> str: ...
@overload
async def converse[T: BaseModel](
    session: Session,
    agent: Agent,
    system: str,
    prompt: str | Sequence[str],
    tools: Sequence[Tool] = (),
    finish: Finish[T] = ...,
    label: str = "",
) -> T: ...
async def converse(
    session: Session,
    agent: Agent,
    system: str,
    prompt: str | Sequence[str],
    tools: Sequence[Tool] = (),
    finish: Finish[Any] | None = None,
    label: str = "",
) -> object:
    """Run a conversation, and return the arguments of `finish`, or without one the model's last text.

    Of a prompt in parts, the first two (but never the last) are cached for other conversations to share.
    The same call again in the same run replays the stored answers and runs the tools anew, at no cost.
    Raises TooLarge if the prompt leaves no room, so that the caller can split it.
    """
    opening = _opening(agent, system, [prompt] if isinstance(prompt, str) else prompt, tools, finish)
    journal = await Journal.open(session, opening, label)
    conversation = _Conversation(session, journal.dated(opening), journal, tools, finish)
    try:
        return await conversation.run()
    except ModelFailed as failure:
        if conversation.salvaged:
            raise PartlyGood(str(failure), *conversation.salvaged) from failure
        raise


def room(
    settings: Settings, agent: Agent, system: str, tools: Sequence[Tool] = (), finish: Finish[Any] | None = None
) -> int:
    """The tokens that a prompt may take, with enough kept back for tools' results and for asking again."""
    opening = _opening(agent, system, [""], tools, finish)
    free = limits(settings, opening.agent.role).max_input - opening.tokens
    return max(free - max(free // (4 if tools else 16), 200), 0)


def _opening(
    agent: Agent, system: str, parts: Sequence[str], tools: Sequence[Tool], finish: Finish[Any] | None
) -> Request:
    shared = min(len(parts) - 1, _SHARED_PARTS)
    stable, prompt = parts[:shared], "\n\n".join(part for part in parts[shared:] if part)
    declared = (*map(declare, tools), *([declare(finish)] if finish else []))
    siblings = tuple(map(declare, finish.siblings)) if finish else ()
    return Request(agent, system, prompt, declared, stable=tuple(stable), siblings=siblings)


class _Conversation:
    def __init__(
        self, session: Session, opening: Request, journal: Journal, tools: Sequence[Tool], finish: Finish[Any] | None
    ) -> None:
        self._session = session
        self._opening = opening
        self._journal = journal
        self._tools = {tool.name: tool for tool in tools}
        self._finish = finish
        self._ending = f"call {finish.name}" if finish else "give your answer"
        self._history = Dialog(session.settings, opening, self._summarise)
        self._patience = Patience()
        self._may_be_silent = False
        self.salvaged: tuple[BaseModel, int] | None = None

    async def run(self) -> object:
        while True:
            answer = await self._ask()
            if answer.late:
                self._history.hurry()
                self._remark(ModelAnswer(), f"Your answer took too long. Think less, be brief, and {self._ending}.")
            elif answer.cut_off and not (answer.calls and all(call.values for call in answer.calls)):
                self._patience.cut_off()
                self._history.allow_longer_answers()
                self._remark(ModelAnswer(), f"Your answer was cut off. Think less, be brief, and {self._ending}.")
            elif answer.calls:
                if (result := await self._act(answer)) is not None:
                    return result
            elif self._finish is None and (answer.text or self._may_be_silent):
                return answer.text
            elif looks_like_call(answer.text, self._opening.tools):
                self._patience.wrote_call()
                self._remark(answer, f"That was text, not a tool call. Use the tool interface, and {self._ending}.")
            else:
                self._patience.unusable(f"did not {self._ending}" if answer.text else "answered with nothing")
                self._remark(answer, f"That cannot be used. When you are done, {self._ending}.")

    async def _ask(self) -> ModelAnswer:
        while True:
            if replayed := self._journal.upcoming:
                self._history.capacity = replayed.capacity
            request = await self._history.request()
            try:
                answer = await self._journal.ask(request, self._history.capacity)
            except TooLarge:
                if not self._history.shrink():
                    raise
            else:
                for turn in request.turns[-1:]:
                    self._tell_shown(turn)
                return answer

    def _tell_shown(self, turn: Turn) -> None:
        for call, result in zip(turn.answer.calls, turn.results, strict=True):
            if (tool := self._tools.get(call.name)) and tool.shown:
                tool.shown(result)

    def _remark(self, answer: ModelAnswer, remark: str) -> None:
        # Servers refuse an assistant's message that is empty.
        self._history.add(Turn(answer=answer if answer.text else ModelAnswer(text="…"), remark=remark))

    async def _act(self, answer: ModelAnswer) -> BaseModel | None:
        """Run the calls in order, since one may write what the next reads. The closing call comes last."""
        closing = [call for call in answer.calls if self._finish and call.name == self._finish.name]
        outcomes = [None if call in closing else await self._run(call) for call in answer.calls]
        refusal = ""
        if self._finish and closing:
            try:
                return await self._accept(self._finish, closing)
            except ToolError as error:
                self._patience.refused(self._finish.name, refusal := str(error))
        results = tuple(each if isinstance(each, str) else f"Error: {each or refusal}" for each in outcomes)
        if all(isinstance(outcome, Malformed) for outcome in outcomes):
            self._patience.unusable(f"made tool calls that could not be read ({outcomes[0]})")
        elif not closing:
            results = self._judge_progress(Turn(answer=answer, results=results))
        self._history.add(Turn(answer=answer, results=results))
        return None

    def _judge_progress(self, turn: Turn) -> tuple[str, ...]:
        """The turn's results, with a warning first if it brought nothing new."""
        sent = self._history.fitted(turn).results
        # A call whose result found no room has to be made again.
        answered = [
            call for call, whole, kept in zip(turn.answer.calls, turn.results, sent, strict=False) if whole == kept
        ]
        if self._patience.is_new(answered or turn.answer.calls[:1]):
            self._journal.progressed()
            self._may_be_silent = self._opening.agent.writes
            return turn.results
        warning = f"[You have made this call before. Do something new, or {self._ending}.]"
        return (f"{warning}\n{turn.results[0]}", *turn.results[1:])

    async def _run(self, call: Call) -> str | ToolError:
        if (tool := self._tools.get(call.name)) is None:
            names = ", ".join(each["name"] for each in self._opening.tools) or "none"
            return Malformed(f"There is no tool named {head(call.name, 30)!r}. The tools are: {names}.")
        try:
            return await tool.run(read_arguments(tool.arguments, call)) or "(nothing)"
        except ToolError as error:
            return error

    async def _accept(self, finish: Finish[BaseModel], calls: list[Call]) -> BaseModel:
        if any(call.values != calls[0].values for call in calls):
            raise ToolError(f"Call {finish.name} once, with everything in that one call.")
        self.salvaged = salvage(finish.arguments, calls[0]) or self.salvaged
        result = read_arguments(finish.arguments, calls[0])
        if finish.check:
            await finish.check(result)
        return result

    async def _summarise(self, notes: str, turns: Sequence[Turn], tokens: int) -> str | None:
        system = instructions("sakura.agent", "compress.md", self._session.settings.output_language)
        space = room(self._session.settings, COMPRESSOR, system)
        prompt = compression_prompt(self._opening.system, notes, turns, room=space, notes_tokens=tokens)
        try:
            return head(await converse(self._session, COMPRESSOR, system, prompt), tokens)
        except ModelFailed:
            return None
