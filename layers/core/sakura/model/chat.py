"""Requests and answers as Chat Completions spells them."""

from collections.abc import Iterator

from sakura.model.catalogue import priced
from sakura.model.messages import ModelAnswer, Request, Turn, call_from, distinct_ids, text_from
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import ModelSettings


def body(request: Request) -> Json:
    messages: list[Json] = [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}]
    taken: set[str] = set()
    for turn in request.turns:
        messages += _messages(turn, distinct_ids(turn.answer.calls, taken))
    tools = [{"type": "function", "function": tool} for tool in request.tools]
    return {"messages": messages} | ({"tools": tools} if tools else {})


def _messages(turn: Turn, ids: list[str]) -> Iterator[Json]:
    said = turn.answer
    original: Json = said.raw[0] if said.api == "chat" else {"content": said.text}
    message = {key: value for key, value in original.items() if key != "tool_calls"} | {"role": "assistant"}
    if said.calls:
        originals = original.get("tool_calls") or [{}] * len(ids)
        message["tool_calls"] = [
            old | {"id": new_id, "type": "function", "function": {"name": call.name, "arguments": call.replayable}}
            for old, new_id, call in zip(originals, ids, said.calls, strict=True)
        ]
    yield message
    for call_id, result in zip(ids, turn.results, strict=True):
        yield {"role": "tool", "tool_call_id": call_id, "content": result}
    if turn.remark:
        yield {"role": "user", "content": turn.remark}


def answer(reply: Json, prices: ModelSettings) -> ModelAnswer:
    choice = reply["choices"][0]
    message = choice["message"]
    counts = reply.get("usage") or {}
    details = counts.get("prompt_tokens_details") or {}
    usage = Usage(
        model_calls=1,
        input_tokens=counts.get("prompt_tokens") or 0,
        cached_tokens=details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0,
        output_tokens=counts.get("completion_tokens") or 0,
    )
    return ModelAnswer(
        text=text_from(message.get("content")),
        calls=tuple(call_from(call.get("id"), call["function"]) for call in message.get("tool_calls") or ()),
        cut_off=choice.get("finish_reason") in ("length", "content_filter"),
        usage=priced(usage, prices, details.get("cache_write_tokens") or 0),
        api="chat",
        raw=(message,),
    )
