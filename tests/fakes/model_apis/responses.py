"""The Responses API. As from gpt-5.6, a prefix is cached only at a breakpoint."""

import itertools

from tests.fakes.model_apis import event, joined, pieces, require

LOOKBACK = 10_000


def messages(body, quirks):
    require(all("name" in tool for tool in body.get("tools", ())), "a tool lacks its name")
    ids = [item["id"] for item in body["input"] if "id" in item]
    require(len(ids) == len(set(ids)), "duplicate item found")
    found = []
    for item, following in itertools.zip_longest(body["input"], body["input"][1:], fillvalue={}):
        match item.get("type"):
            case "reasoning":
                require(item.get("encrypted_content"), "a reasoning item was not stored, and has no content")
                require(
                    following and following.get("type", "message") in ("message", "function_call"),
                    "a reasoning item stands alone",
                )
            case "function_call":
                if found[-1]["role"] != "assistant":
                    found.append({"role": "assistant", "content": None})
                function = {"name": item["name"], "arguments": item["arguments"]}
                found[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": function})
            case "function_call_output":
                found.append({"role": "tool", "tool_call_id": item["call_id"], "content": joined(item["output"])})
            case _ if item["role"] == "assistant" and found[-1].get("tool_calls"):  # text may follow its calls
                found[-1]["content"] = joined(item["content"])
            case _:
                found.append({"role": item["role"], "content": joined(item["content"])})
    return found


def blocks(body):
    """Each part of the prefix, and whether a breakpoint follows it. The last has an implicit one."""
    found = [([body.get("tools"), body.get("reasoning")], False)]
    for item in body["input"]:
        parts = item["content"] if isinstance(item.get("content"), list) else [item]
        found += [(part.get("text", part), "prompt_cache_breakpoint" in part) for part in parts]
    require(sum(marked for _, marked in found) <= 3, "too many breakpoints")
    return [*found[:-1], (found[-1][0], True)]


def reply(said, body, quirks):
    output = [{"type": "reasoning", "id": f"rs_{said.number}", "summary": [], "encrypted_content": "c2VjcmV0"}]
    if said.text:
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        message = {"type": "message", "id": f"msg_{said.number}", "role": "assistant", "status": "completed"}
        output.append(message | {"phase": "commentary" if said.calls else "final_answer", "content": content})
    output += [
        {"type": "function_call", "id": f"fc_{name}", "call_id": name, **vars(c)} for name, c in said.calls.items()
    ]
    return {
        "id": f"resp_{said.number}",
        "object": "response",
        "created_at": 0,
        "model": body["model"],
        "status": "incomplete" if said.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if said.cut_off else None,
        "error": None,
        "output": output,
        "usage": {
            "input_tokens": said.sent,
            "input_tokens_details": {"cached_tokens": said.cached, "cache_write_tokens": said.stored},
            "output_tokens": said.written + said.thought,
            "output_tokens_details": {"reasoning_tokens": said.thought},
            "total_tokens": said.sent + said.written + said.thought,
        },
    }


def stream(reply, body, quirks):
    begun = reply | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(reply["output"]):
        where = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("arguments", "content") if key in item}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
        for piece in pieces(item.get("arguments", "")):
            events.append({"type": "response.function_call_arguments.delta", "delta": piece, **where})
        for part in item.get("content", ()):
            where |= {"content_index": 0}
            events.append({"type": "response.content_part.added", "part": part | {"text": ""}, **where})
            events += [
                {"type": "response.output_text.delta", "delta": piece, **where} for piece in pieces(part["text"])
            ]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": f"response.{reply['status']}", "response": reply})
    return (event(each | {"sequence_number": number}) for number, each in enumerate(events))
