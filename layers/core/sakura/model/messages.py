"""A request and its answer, in a form that belongs to no API."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sakura.model.tokens import estimate
from sakura.ports import Json
from sakura.records import Record
from sakura.records.review import Usage

Api = Literal["chat", "responses", "anthropic"]
Role = Literal["main", "summary"]

FRAME_TOKENS = 16
"""What a provider's template puts around each message."""


def read_json(text: str) -> object:
    """Parse JSON as models write it: perhaps in a code fence, with raw line breaks in strings. Raises ValueError."""
    fenced = re.fullmatch(r"`{3,}+[a-zA-Z]*+(.*[^`])`{3,}+", text.strip(), re.DOTALL)
    try:
        value = json.loads(fenced[1] if fenced else text, strict=False)
        # Half of a surrogate pair is valid JSON, but can be neither stored nor printed.
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise ValueError("nested too deeply") from None


class Call(Record):
    id: str = ""
    name: str
    arguments: str

    @property
    def values(self) -> Json | None:
        """The arguments, or None if they cannot be read without guessing."""
        try:
            values = read_json(self.arguments.strip() or "{}")
            values = read_json(values) if isinstance(values, str) else values
        except ValueError:
            return None
        return values if isinstance(values, dict) else None

    @property
    def replayable(self) -> str:
        """The arguments as valid JSON. Servers that parse the history refuse anything else, even their own model's."""
        try:
            if isinstance(json.loads(self.arguments), dict):
                return self.arguments
        except (ValueError, RecursionError):
            pass
        return json.dumps(self.values or {}, ensure_ascii=False)


class ModelAnswer(Record):
    text: str = ""
    calls: tuple[Call, ...] = ()
    cut_off: bool = False
    declined: bool = False
    """The provider's safety filter stopped it."""
    late: bool = False
    """It did not come in time, and is empty."""
    usage: Usage = Usage()
    api: Api | None = None
    raw: tuple[Json, ...] = ()
    """As `api` sent it, to be sent back: providers keep reasoning and signatures in fields of their own."""

    def unsigned(self) -> "ModelAnswer":
        """Without Claude's thinking, whose signature holds only after the very history that it followed."""
        return self.model_copy(update={"api": None, "raw": ()}) if self.api == "anthropic" else self


class Turn(Record):
    """An answer, and what we said to it."""

    answer: ModelAnswer
    results: tuple[str, ...] = ()
    """One for each call."""
    remark: str = ""

    @property
    def tokens(self) -> int:
        answer = self.answer
        visible = estimate(answer.text + "".join(call.name + call.arguments for call in answer.calls))
        said = estimate(json.dumps(answer.raw, ensure_ascii=False)) if answer.raw else visible
        if written := answer.usage.output_tokens:  # encrypted thinking looks far longer than it counts
            said = min(said, visible + written + 2 * FRAME_TOKENS * len(answer.calls))
        return said + FRAME_TOKENS + sum(estimate(text) + FRAME_TOKENS for text in (*self.results, self.remark))


@dataclass(frozen=True)
class Agent:
    """A kind of conversation. Define one beside its prompt."""

    task: str
    """Its name in transcripts, and in the header X-Sakura-Task."""
    role: Role = "summary"
    writes: bool = False
    """Its work is in its tool calls, so it may end with nothing to add."""
    reasons: bool = False
    """A model that can think is asked to, unless `reasoning_effort` says otherwise."""


class PromptPart(NamedTuple):
    text: str
    shared: bool
    """Other conversations open with all up to its end, so a provider should cache that much."""


@dataclass(frozen=True)
class Request:
    agent: Agent
    system: str
    prompt: str
    tools: tuple[Json, ...] = ()
    """Each has a `name`, a `description` and `parameters`."""
    turns: tuple[Turn, ...] = ()
    max_output: int | None = None
    """None: the model's usual cap."""
    stable: tuple[str, ...] = ()
    """What stands before `prompt` in other conversations too, the most widely shared part first."""
    siblings: tuple[Json, ...] = ()
    """Tools that only those other conversations may call. A prefix begins with the tools, so they must agree."""
    hurried: bool = False
    """An earlier answer did not come in time."""

    @property
    def whole_prompt(self) -> str:
        return "\n\n".join(part for part in (*self.stable, self.prompt) if part)

    @property
    def shared_tools(self) -> tuple[Json, ...]:
        """The tools as every conversation with this prefix declares them."""
        if not self.siblings:
            return self.tools
        return tuple(sorted((*self.tools, *self.siblings), key=lambda tool: tool["name"]))

    @property
    def opening(self) -> list[PromptPart]:
        """The system prompt, then the prompt in parts. At most two are `shared`, since providers allow few marks."""
        stable = [f"{part}\n\n" for part in self.stable if part]
        shared = {1 if any(self.stable[:1]) else 0, len(stable)}
        texts = [self.system, *stable, self.prompt]
        return [PromptPart(text, index in shared) for index, text in enumerate(texts)]

    @property
    def tokens(self) -> int:
        tools = (json.dumps(tool, ensure_ascii=False) for tool in self.shared_tools)
        opening = sum(estimate(text) + FRAME_TOKENS for text in (self.system, self.whole_prompt, *tools))
        return opening + sum(turn.tokens for turn in self.turns)


def distinct_ids(calls: Iterable[Call], taken: set[str]) -> list[str]:
    """Ids for these calls, added to `taken`. Some servers give none, or count from zero in every answer."""
    ids = []
    for call in calls:
        name, number = call.id, len(taken)
        while not name or name in taken:
            name, number = f"call{number:05}", number + 1
        taken.add(name)
        ids.append(name)
    return ids


def call_from(call_id: object, function: Json) -> Call:
    arguments = function.get("arguments") or ""
    return Call(
        id=str(call_id or ""),
        name=function.get("name") or "",
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False),
    )


def text_from(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") in ("text", "output_text"))
