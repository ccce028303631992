"""Requests and answers as the Responses API spells them."""

import hashlib
import json
from collections.abc import AsyncIterator, Iterator

from sakura.model.apis import Wishes
from sakura.model.catalogue import priced
from sakura.model.dialect import Dialect
from sakura.model.messages import ModelAnswer, PromptPart, Request, Turn, call_from, distinct_ids, text_from
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import ModelSettings

PATH = "/responses"


def conversation(request: Request, dialect: Dialect, wishes: Wishes) -> Json:
    # A leading message is cached, which `instructions` is not. OpenAI marks the end of the input itself.
    if "marks" in dialect.refused:
        items = [_message("system", request.system), _message("user", request.whole_prompt)]
    else:
        system, *prompt = request.opening
        items = [_message("system", [_part(system)]), _message("user", [_part(each) for each in prompt if each.text])]
    taken: set[str] = set()
    for turn in request.turns:
        items += _items(turn, distinct_ids(turn.answer.calls, taken))
    # Strict is the default here, and would make every optional argument required.
    tools = [{"type": "function", **tool, "strict": False} for tool in request.shared_tools]
    return {"input": items} | ({"tools": tools} if tools else {})


def _message(role: str, content: str | list[Json]) -> Json:
    return {"type": "message", "role": role, "content": content}


def _part(passage: PromptPart) -> Json:
    mark = {"prompt_cache_breakpoint": {"mode": "explicit"}} if passage.shared else {}
    return {"type": "input_text", "text": passage.text, **mark}


def _items(turn: Turn, ids: list[str]) -> Iterator[Json]:
    said = turn.answer
    originals = list(said.raw)
    if said.api != "responses":
        originals = [_message("assistant", said.text)] if said.text else []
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
        yield _message("user", turn.remark)


def options(request: Request, dialect: Dialect, wishes: Wishes) -> Json:
    # Requests with one key go to the same machines, where their prefix is cached.
    prefix = json.dumps([request.shared_tools, request.system, request.stable[:1]])
    return {
        "max_output_tokens": wishes.cap,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": hashlib.sha256(prefix.encode()).hexdigest()[:32],
        **({"reasoning": {"effort": wishes.effort}} if wishes.effort else {}),
    }


async def assemble(events: AsyncIterator[Json]) -> Json | None:
    reply, items = None, []
    async for event in events:
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            reply = event["response"] | {"output": event["response"].get("output") or items}
    return reply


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
        declined=(reply.get("incomplete_details") or {}).get("reason") == "content_filter",
        usage=priced(usage, prices, details.get("cache_write_tokens") or 0),
        api="responses",
        raw=tuple(items),
    )
