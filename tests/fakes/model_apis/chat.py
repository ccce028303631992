"""Chat Completions, with the quirks of the servers that speak it."""

from tests.fakes.model_apis import error, event, joined, pieces, require

LOOKBACK = 0


def messages(body, quirks):
    reasoning = "reasoning_off" in quirks and body.get("reasoning_effort") != "none"
    if body.get("tools") and (reasoning or "responses_only" in quirks):
        message = "Function tools with reasoning_effort are not supported here. Please use /v1/responses instead."
        raise error(400, message, param="reasoning_effort")
    require(all("function" in tool for tool in body.get("tools", ())), "a tool lacks its function")
    require(body.get("stream") or "stream_options" not in body, "stream_options is only allowed when streaming")
    for message in body["messages"]:
        if "reasoning_content" in quirks and body.get("tools") and message["role"] == "assistant":
            require(message.get("reasoning_content"), "The `reasoning_content` must be passed back to the API.")
        for each in message.get("tool_calls", ())[:1]:
            require("thought_signature" not in quirks or each.get("extra_content"), "no thought_signature")
    return [message | {"content": joined(message.get("content"))} for message in body["messages"]]


def blocks(body):
    return []


def reply(said, body, quirks):
    message = {"role": "assistant", "content": said.text or None, "refusal": None}
    calls = [{"id": name, "type": "function", "function": vars(each)} for name, each in said.calls.items()]
    if calls:
        signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}} if "thought_signature" in quirks else {}
        message["tool_calls"] = [calls[0] | signed, *calls[1:]]
    if "reasoning_content" in quirks or body.get("enable_thinking"):
        message["reasoning_content"] = "Let me think."
    reason = "length" if said.cut_off else "tool_calls" if calls else "stop"
    usage = {
        "prompt_tokens": said.sent,
        "completion_tokens": said.written + (0 if "thought_signature" in quirks else said.thought),
        "total_tokens": said.sent + said.written + said.thought,
        "prompt_tokens_details": {"cached_tokens": said.cached} if said.cached else None,
    }
    return {
        "id": f"chatcmpl-{said.number}",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "system_fingerprint": "fp_ollama" if "whole_calls" in quirks and "truncates" in quirks else None,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": usage,
    }


def stream(reply, body, quirks):
    head = reply | {"object": "chat.completion.chunk", "usage": None}
    [choice] = reply["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{key: piece} for key in ("reasoning_content", "content") for piece in pieces(message.get(key) or "")]
    for index, call in enumerate(message.get("tool_calls", ())):
        if "whole_calls" in quirks:
            deltas.append({"tool_calls": [call | {"index": 0}]})
            continue
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]})
        for piece in pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    for delta in [*deltas, {}]:
        reason = None if delta else choice["finish_reason"]
        yield event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})
    if body.get("stream_options", {}).get("include_usage"):
        yield event(head | {"choices": [], "usage": reply["usage"]})
    yield b"data: [DONE]\n\n"
