"""Requests and answers as the Responses API spells them."""

from collections.abc import Iterator

from sakura.model.catalogue import priced
from sakura.model.messages import ModelAnswer, Request, Turn, call_from, distinct_ids, text_from
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import ModelSettings


def body(request: Request) -> Json:
    # A leading message is cached, which `instructions` is not.
    items: list[Json] = [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}]
    taken: set[str] = set()
    for turn in request.turns:
        items += _items(turn, distinct_ids(turn.answer.calls, taken))
    # Strict is the default here, and would make every optional argument required.
    tools = [{"type": "function", **tool, "strict": False} for tool in request.tools]
    return {"input": items} | ({"tools": tools} if tools else {})


def _items(turn: Turn, ids: list[str]) -> Iterator[Json]:
    said = turn.answer
    originals = list(said.raw)
    if said.api != "responses":
        originals = [{"role": "assistant", "content": said.text}] if said.text else []
        originals += [{"type": "function_call"}] * len(ids)
    calls = zip(ids, said.calls, strict=True)
    for item in originals:
        if item.get("type") == "function_call":
            call_id, call = next(calls)
            kept = {key: value for key, value in item.items() if key != "id" or call_id == call.id}
            yield kept | {"call_id": call_id, "name": call.name, "arguments": call.replayable}
        else:
            yield item
    for call_id, result in zip(ids, turn.results, strict=True):
        yield {"type": "function_call_output", "call_id": call_id, "output": result}
    if turn.remark:
        yield {"role": "user", "content": turn.remark}


def answer(reply: Json, prices: ModelSettings) -> ModelAnswer:
    items = reply["output"]
    messages = [item for item in items if item["type"] == "message"]
    final = [message for message in messages if message.get("phase") != "commentary"] or messages
    counts = reply.get("usage") or {}
    details = counts.get("input_tokens_details") or {}
    usage = Usage(
        model_calls=1,
        input_tokens=counts.get("input_tokens") or 0,
        cached_tokens=details.get("cached_tokens") or 0,
        output_tokens=counts.get("output_tokens") or 0,
    )
    return ModelAnswer(
        text="\n\n".join(text_from(message.get("content")) for message in final).strip(),
        calls=tuple(call_from(item.get("call_id"), item) for item in items if item["type"] == "function_call"),
        cut_off=reply.get("status") == "incomplete",
        usage=priced(usage, prices, details.get("cache_write_tokens") or 0),
        api="responses",
        raw=tuple(items),
    )
