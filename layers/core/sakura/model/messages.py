"""A request and its answer, in a form that belongs to neither API."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sakura.model.tokens import estimate
from sakura.ports import Json
from sakura.records import Record
from sakura.records.review import Usage

Api = Literal["chat", "responses"]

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
    usage: Usage = Usage()
    api: Api | None = None
    raw: tuple[Json, ...] = ()
    """As `api` sent it, to be sent back: providers keep reasoning and signatures in fields of their own."""


class Turn(Record):
    """An answer, and what we said to it."""

    answer: ModelAnswer
    results: tuple[str, ...] = ()
    """One for each call."""
    remark: str = ""

    @property
    def tokens(self) -> int:
        said = json.dumps(self.answer.raw, ensure_ascii=False) if self.answer.raw else self.answer.text
        return sum(estimate(text) + FRAME_TOKENS for text in (said, *self.results, self.remark))


@dataclass(frozen=True)
class Request:
    task: str
    system: str
    prompt: str
    tools: tuple[Json, ...] = ()
    """Each has a `name`, a `description` and `parameters`."""
    turns: tuple[Turn, ...] = ()
    max_output: int | None = None
    """None: the model's usual cap."""

    @property
    def tokens(self) -> int:
        texts = (self.system, self.prompt, *(json.dumps(tool, ensure_ascii=False) for tool in self.tools))
        return sum(estimate(text) + FRAME_TOKENS for text in texts) + sum(turn.tokens for turn in self.turns)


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
    """A message's text, without the thinking that some local models put before it."""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content or () if part.get("type") in ("text", "output_text"))
    return re.sub(r"\A\s*<think>.*?(</think>|\Z)", "", content, flags=re.DOTALL).strip()
