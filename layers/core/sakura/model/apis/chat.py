"""Requests and answers as Chat Completions spells them."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from sakura.model.apis import Wishes
from sakura.model.catalogue import named, priced
from sakura.model.dialect import Dialect
from sakura.model.messages import ModelAnswer, Request, Turn, call_from, distinct_ids, text_from
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import ModelSettings

PATH = "/chat/completions"

_SENT_IN_PIECES = {"content", "refusal", "arguments", "reasoning", "reasoning_content", "thinking", "text", "summary"}
_NO_SIGNATURE = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
"""What Gemini takes on a call that it did not sign."""


def conversation(request: Request, dialect: Dialect, wishes: Wishes) -> Json:
    messages: list[Json] = [
        {"role": "system", "content": request.system},
        {"role": "user", "content": request.whole_prompt},
    ]
    taken: set[str] = set()
    for turn in request.turns:
        messages += _messages(turn, distinct_ids(turn.answer.calls, taken), dialect)
    if marked := "marks" not in dialect.refused:
        _mark(messages, request, claude=named(dialect.model, "claude"))
    tools = [{"type": "function", "function": tool} for tool in (request.shared_tools if marked else request.tools)]
    return {"messages": messages} | ({"tools": tools} if tools else {})


def _mark(messages: list[Json], request: Request, *, claude: bool) -> None:
    """Mark the prefixes to cache. Gateways pass Claude's marks on; OpenAI marks the end of the input itself."""
    mark = {"cache_control": {"type": "ephemeral"}} if claude else {"prompt_cache_breakpoint": {"mode": "explicit"}}
    system, *prompt = [{"type": "text", "text": text, **(mark if shared else {})} for text, shared in request.opening]
    messages[0]["content"], messages[1]["content"] = [system], [part for part in prompt if part["text"]]
    if claude and request.tools:
        if request.turns:
            messages[-1]["content"] = [{"type": "text", "text": messages[-1]["content"]}]
        messages[-1]["content"][-1] |= mark


def _messages(turn: Turn, ids: list[str], dialect: Dialect) -> Iterator[Json]:
    said = turn.answer
    original: Json = said.raw[0] if said.api == "chat" else {"content": said.text}
    message = {key: value for key, value in original.items() if key != "tool_calls"} | {"role": "assistant"}
    if dialect.echoes and not message.get("reasoning_content"):
        message["reasoning_content"] = "…"
    if said.calls:
        originals = original.get("tool_calls") or [_NO_SIGNATURE if named(dialect.model, "gemini") else {}] * len(ids)
        message["tool_calls"] = [
            old | {"id": new_id, "type": "function", "function": {"name": call.name, "arguments": call.replayable}}
            for old, new_id, call in zip(originals, ids, said.calls, strict=True)
        ]
    yield message
    for call_id, result in zip(ids, turn.results, strict=True):
        yield {"role": "tool", "tool_call_id": call_id, "content": result}
    if turn.remark:
        yield {"role": "user", "content": turn.remark}


def options(request: Request, dialect: Dialect, wishes: Wishes) -> Json:
    # DeepSeek and Ollama ignore the newer name without a word, while OpenAI refuses the older one aloud.
    caps = ["max_tokens", "max_completion_tokens"][:: -1 if named(dialect.model, r"gpt-[5-9]|o\d") else 1]
    chosen: Json = dict.fromkeys([name for name in caps if name not in dialect.refused][:1], wishes.cap)
    streams = "stream" not in dialect.refused
    if streams:
        chosen["stream_options"] = {"include_usage": True}
    if dialect.reasoning_off:
        chosen["reasoning_effort"] = "none"
    elif dialect.thinking == "switch" and (wishes.effort or not streams):
        chosen["enable_thinking"] = streams and wishes.effort != "none"  # Qwen thinks only in a stream
    elif wishes.effort:
        chosen["reasoning_effort"] = wishes.effort
    return chosen


async def assemble(events: AsyncIterator[Json]) -> Json | None:
    reply: Json = {}
    message: Json = {"role": "assistant", "content": None}
    reason, done = None, False
    async for event in events:
        reply |= {key: event[key] for key in ("usage", "system_fingerprint") if event.get(key)}
        done = done or "done" in event
        for choice in (event.get("choices") or ())[:1]:
            _add(message, choice.get("delta") or choice.get("message") or {})
            reason = choice.get("finish_reason") or reason
    for call in message.get("tool_calls", ()):
        call.pop("index", None)
    return reply | {"choices": [{"message": message, "finish_reason": reason}]} if reason or done else None


def _add(whole: Json, delta: Json) -> None:
    """Add a piece of a message. Fields that we do not know are kept too, since they must be sent back."""
    for key, value in delta.items():
        old = whole.get(key)
        if key == "content" and isinstance(value, list):
            value = text_from(value)
        if isinstance(value, dict):
            whole[key] = old if isinstance(old, dict) else {}
            _add(whole[key], value)
        elif isinstance(value, list) and value:
            whole[key] = old or []
            for item in value:
                _add_item(whole[key], item)
        elif key in _SENT_IN_PIECES and isinstance(old, str) and isinstance(value, str):
            whole[key] = old + value
        elif value or value == 0:
            whole[key] = value


def _add_item(items: list[Any], item: Any) -> None:
    """A piece continues the last item with its index, unless it has an id of its own: Gemini numbers every call 0."""
    if not isinstance(item, dict):
        items.append(item)
        return
    last = next((old for old in reversed(items) if old.get("index") == item.get("index")), None)
    if last is None or last.get("signature") or _differs(last, item, "id") or _differs(last, item, "type"):
        items.append(last := {})
    _add(last, item)


def _differs(one: Json, other: Json, key: str) -> bool:
    return bool(one.get(key) and other.get(key) and one[key] != other[key])


def answer(reply: Json, prices: ModelSettings) -> ModelAnswer:
    choice = reply["choices"][0]
    message = choice["message"]
    counts = reply.get("usage") or {}
    details = counts.get("prompt_tokens_details") or {}
    read = counts.get("prompt_tokens") or 0
    usage = Usage(
        model_calls=1,
        input_tokens=read,
        cached_tokens=details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0,
        # Gemini and Grok count their thinking only in the total.
        output_tokens=max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - read),
    )
    return ModelAnswer(
        text=text_from(message.get("content")),
        calls=tuple(call_from(call.get("id"), call["function"]) for call in message.get("tool_calls") or ()),
        cut_off=choice.get("finish_reason") == "length",
        declined=choice.get("finish_reason") == "content_filter",
        usage=priced(usage, prices, details.get("cache_write_tokens") or 0),
        api="chat",
        raw=(message,),
    )
