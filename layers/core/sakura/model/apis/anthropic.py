"""Requests and answers as Anthropic's Messages API spells them."""

from collections.abc import AsyncIterator, Iterator
from itertools import takewhile

from sakura.model.apis import Wishes
from sakura.model.catalogue import priced
from sakura.model.dialect import Dialect
from sakura.model.messages import ModelAnswer, Request, Turn, call_from, distinct_ids, text_from
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import ModelSettings

PATH = "/v1/messages"

_BUDGETS = {"minimal": 1024, "low": 4096, "medium": 16_384, "high": 32_768, "xhigh": 49_152, "max": 63_000}
_LEAST_BUDGET = 1024


def conversation(request: Request, dialect: Dialect, wishes: Wishes) -> Json:
    opening = [passage for passage in request.opening if passage.text]
    blocks = [_text(passage.text) for passage in opening]
    marked = [block for block, passage in zip(blocks, opening, strict=True) if passage.shared]
    system = blocks[:1] if request.system else []
    messages: list[Json] = [{"role": "user", "content": blocks[len(system) :]}]
    taken: set[str] = set()
    for turn in request.turns:
        messages += _messages(turn, distinct_ids(turn.answer.calls, taken), signed="signatures" not in dialect.refused)
    if request.tools:
        # For the next turn to read. The turn before is marked too, since a mark looks back only 20 blocks.
        marked += [message["content"][-1] for message in messages[::2][-2:]]
    if "marks" not in dialect.refused:
        for block in marked:
            block["cache_control"] = {"type": "ephemeral"}
    tools = [
        {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
        for tool in request.shared_tools
    ]
    body = {"max_tokens": wishes.cap, "system": system, "messages": messages, "tools": tools}
    return {name: value for name, value in body.items() if value}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _messages(turn: Turn, ids: list[str], *, signed: bool) -> Iterator[Json]:
    said = turn.answer
    originals = list(said.raw)
    if said.api != "anthropic" or not signed:
        originals = [_text(said.text), *[{"type": "tool_use"}] * len(ids)]
    calls, content = zip(ids, said.calls, strict=True), []
    for block in originals:
        if block["type"] == "tool_use":
            call_id, call = next(calls)
            content.append({"type": "tool_use", "id": call_id, "name": call.name, "input": call.values or {}})
        elif block["type"] != "text":
            content.append(block)
        elif block["text"].strip():
            content.append(_text(block["text"]))
    yield {"role": "assistant", "content": content}
    results = [
        {"type": "tool_result", "tool_use_id": call_id, "content": result}
        for call_id, result in zip(ids, turn.results, strict=True)
    ]
    yield {"role": "user", "content": results + ([_text(turn.remark)] if turn.remark else [])}


def options(request: Request, dialect: Dialect, wishes: Wishes) -> Json:
    if wishes.effort is None:
        return {}
    if wishes.effort == "none":
        return {"thinking": {"type": "disabled"}}
    if dialect.thinking != "budget":
        effort = "low" if wishes.effort == "minimal" else wishes.effort
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    budget = min(_BUDGETS[wishes.effort], wishes.cap * 3 // 4)
    # With a budget, Claude refuses to go on with a run of tool calls that did not begin with its thinking.
    run = list(takewhile(lambda turn: turn.answer.calls, reversed(request.turns)))
    kinds = {block.get("type") for turn in run[-1:] for block in turn.answer.raw}
    unthought = run and ("signatures" in dialect.refused or not kinds & {"thinking", "redacted_thinking"})
    return {} if budget < _LEAST_BUDGET or unthought else {"thinking": {"type": "enabled", "budget_tokens": budget}}


async def assemble(events: AsyncIterator[Json]) -> Json | None:
    reply: Json = {"usage": {}}
    blocks: dict[int, Json] = {}
    async for event in events:
        match event:
            case {"type": "message_start", "message": message}:
                reply["usage"] = message.get("usage") or {}
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index] = block
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    blocks[index][key] = blocks[index].get(key, "") + delta[key]
            case {"type": "message_delta", "delta": delta}:
                reply |= delta
                reply["usage"] |= {key: count for key, count in (event.get("usage") or {}).items() if count}
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            block["input"] = arguments  # as text, since it may be cut off
    return reply | {"content": list(blocks.values())} if reply.get("stop_reason") else None


def answer(reply: Json, prices: ModelSettings) -> ModelAnswer:
    blocks, counts = reply["content"], reply.get("usage") or {}
    cached, written = counts.get("cache_read_input_tokens") or 0, counts.get("cache_creation_input_tokens") or 0
    usage = Usage(
        model_calls=1,
        input_tokens=(counts.get("input_tokens") or 0) + cached + written,
        cached_tokens=cached,
        output_tokens=counts.get("output_tokens") or 0,
    )
    uses = [block for block in blocks if block["type"] == "tool_use"]
    cut_off = reply.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
    calls = [call_from(use.get("id"), {"name": use["name"], "arguments": use.get("input")}) for use in uses]
    return ModelAnswer(
        text=text_from(blocks),
        calls=tuple(calls),
        cut_off=cut_off,
        declined=reply.get("stop_reason") == "refusal",
        usage=priced(usage, prices, written),
        api="anthropic",
        raw=tuple(blocks),
    )
