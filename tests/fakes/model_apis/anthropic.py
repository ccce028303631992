"""Anthropic's Messages API. Only marked prefixes are cached, and thinking is signed for the history before it."""

import hashlib
import json
import re

from tests.fakes.model_apis import event, joined, pieces, require

LOOKBACK = 20


def messages(body, quirks):
    require("max_tokens" in body, "max_tokens: Field required")
    _check_thinking(body)
    found = [{"role": "system", "content": joined(body["system"])}] if "system" in body else []
    for position, message in enumerate(body["messages"]):
        require(message["role"] == ("user", "assistant")[position % 2], "roles must alternate, from the user")
        content = _content(message)
        require(content, "all messages must have non-empty content")
        for block in content:
            require(block["type"] != "text" or block["text"].strip(), "text content blocks must be non-empty")
            require(block["type"] != "tool_use" or re.fullmatch(r"[\w-]+", block["id"]), "tool_use.id: wrong pattern")
            if block["type"] == "thinking":
                signed = block["signature"] == _signature(body, position)
                require(signed, f"messages.{position}: Invalid `signature` in `thinking` block")
        found += [
            {"role": "tool", "tool_call_id": block["tool_use_id"], "content": joined(block["content"])}
            for block in content
            if block["type"] == "tool_result"
        ]
        calls = [
            {"id": block["id"], "function": {"name": block["name"], "arguments": json.dumps(block["input"])}}
            for block in content
            if block["type"] == "tool_use"
        ]
        if (text := joined(content)) or calls:
            found.append({"role": message["role"], "content": text} | ({"tool_calls": calls} if calls else {}))
    return found


def _check_thinking(body):
    kind = body.get("thinking", {}).get("type", "disabled")
    if kind == "disabled":
        return
    require(body.get("temperature", 1) == 1, "`temperature` may only be set to 1 when thinking is enabled.")
    if "4-5" not in body["model"]:
        require(kind == "adaptive", '"thinking.type.enabled" is not supported. Use "thinking.type.adaptive".')
        return
    require(kind == "enabled", "adaptive thinking is not supported on this model")
    require(1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"], "max_tokens must exceed budget_tokens")
    for last in body["messages"][-2:-1]:
        kinds = [block["type"] for block in _content(last)]
        require("tool_use" not in kinds or kinds[0] == "thinking", "Expected `thinking`, but found `tool_use`.")


def _content(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _signature(body, position):
    before = [
        block
        for block, _ in blocks(
            body | {"messages": body["messages"][:position], "thinking": None, "output_config": None}
        )
    ]
    return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()


def blocks(body):
    """Each part of the prefix, and whether it is marked. A change of thinking spoils all that follows the system's."""
    system = _content({"content": body.get("system", [])})
    thinking = {"thinking": body.get("thinking"), "output_config": body.get("output_config")}
    every = [*body.get("tools", ()), *system, thinking, *(b for message in body["messages"] for b in _content(message))]
    require(sum("cache_control" in block for block in every) <= 4, "A maximum of 4 blocks with cache_control")
    return [({k: v for k, v in block.items() if k != "cache_control"}, "cache_control" in block) for block in every]


def reply(said, body, quirks):
    content = [{"type": "text", "text": said.text}] if said.text else []
    content += [
        {"type": "tool_use", "id": name, "name": c.name, "input": c.arguments} for name, c in said.calls.items()
    ]
    if not body.get("stream"):
        content = [block | {"input": json.loads(block["input"])} if "input" in block else block for block in content]
    if body.get("thinking", {}).get("type", "disabled") != "disabled":
        signature = _signature(body, len(body["messages"]))
        content.insert(0, {"type": "thinking", "thinking": "Let me think.", "signature": signature})
    return {
        "id": f"msg_{said.number}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": "max_tokens" if said.cut_off else "tool_use" if said.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": said.sent - said.cached - said.stored,
            "cache_read_input_tokens": said.cached,
            "cache_creation_input_tokens": said.stored,
            "output_tokens": said.written + said.thought,
        },
    }


_DELTAS = {
    "text": ("text_delta", "text"),
    "thinking": ("thinking_delta", "thinking"),
    "signature": ("signature_delta", "signature"),
    "input": ("input_json_delta", "partial_json"),
}


def stream(reply, body, quirks):
    begun = reply | {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    yield event({"type": "message_start", "message": begun})
    yield event({"type": "ping"})
    for index, block in enumerate(reply["content"]):
        keys = [key for key in block if key in _DELTAS]
        empty = block | {key: {} if key == "input" else "" for key in keys}
        yield event({"type": "content_block_start", "index": index, "content_block": empty})
        for key in keys:
            kind, field = _DELTAS[key]
            for piece in [block[key]] if key == "signature" else pieces(block[key]):
                yield event({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}})
        yield event({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield event({"type": "message_delta", "delta": ending, "usage": {"output_tokens": reply["usage"]["output_tokens"]}})
    yield event({"type": "message_stop"})
