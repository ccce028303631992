"""The three model APIs as a server sees them. Each module reads a request, writes a reply, and streams that reply."""

import json
from dataclasses import dataclass

from tests.fakes.server import Response


@dataclass
class Said:
    """An answer, before it is spelt in one API."""

    number: int
    text: str
    calls: dict
    cut_off: bool
    sent: int
    cached: int
    stored: int
    """Tokens written to the cache."""
    written: int
    thought: int


def error(status, message, code=None, *, param=None, kind="invalid_request_error", headers=None):
    return Response(status, {"error": {"message": message, "type": kind, "code": code, "param": param}}, headers or {})


def require(condition, message):
    if not condition:
        raise error(400, message)


def count_tokens(text):
    wide = len(text) - len(text.encode("ascii", "ignore"))
    return wide + (len(text) - wide + 3) // 4


def pieces(text):
    """The text in three parts or so, cut anywhere."""
    size = len(text) // 3 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def joined(content):
    return content if isinstance(content, str | None) else "".join(part.get("text", "") for part in content)


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")


def check_order(messages):
    """Refuse a conversation, in the form of Chat Completions, whose calls and results do not pair up."""
    require(all(message["role"] != "system" for message in messages[1:]), "the system message must come first, once")
    require(messages[-1]["role"] != "assistant", "the last message must not be the assistant's")
    seen, waiting = set(), set()
    for message in messages:
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "a tool message answers no call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, "a tool call has no result")
        require(message["role"] != "assistant" or message.get("content") or message.get("tool_calls"), "empty message")
        for each in message.get("tool_calls", ()):
            require(each["id"] and each["id"] not in seen, "a call id is used twice")
            try:
                json.loads(each["function"]["arguments"])
            except ValueError:
                raise error(400, "a call's arguments are not JSON") from None
            seen.add(each["id"])
            waiting.add(each["id"])
    require(not waiting, "a tool call has no result")
