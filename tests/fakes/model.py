"""A model server (Chat Completions, Responses, Messages, embeddings) that refuses what real ones refuse."""

import itertools
import json
import re
import time
import zlib
from dataclasses import dataclass

from tests.fakes.model_apis import Said, anthropic, chat, check_order, count_tokens, error, require, responses
from tests.fakes.model_apis.cache import PromptCache
from tests.fakes.server import FakeServer, Response

QUIRKS = {
    "reasoning_content": "DeepSeek: with tools, every answer must come back with its reasoning_content",
    "thought_signature": "Gemini: calls come back signed, errors are arrays, and thinking counts only in the total",
    "responses_only": "OpenAI: tools need /v1/responses",
    "reasoning_off": "OpenAI: tools on Chat Completions need reasoning_effort none",
    "chat_only": "most gateways: there is no /v1/responses",
    "repeated_ids": "Bedrock: call ids start again in each answer",
    "truncates": "Ollama: a prompt over the window is cut without a word",
    "whole_calls": "Gemini and Ollama: a stream has each call in one piece, and numbers them all 0",
    "never_streams": "some gateways: the answer comes whole, whatever was asked",
}
_APIS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": anthropic}


@dataclass
class ToolCall:
    name: str
    arguments: str


@dataclass
class CutOff:
    """An answer that ran into the output cap."""

    answer: object = ""


@dataclass
class Thinks:
    """An answer after so many tokens of thinking, which count against the cap."""

    tokens: int
    answer: object


@dataclass
class Slow:
    """A streamed answer that pauses after its first event, with a keep-alive every `every` seconds."""

    seconds: float
    answer: object
    every: float | None = None


@dataclass
class BreaksOff:
    """A stream that ends halfway, with this event or none."""

    answer: object
    last: bytes = b""


def call(name, /, **arguments):
    return ToolCall(name, json.dumps(arguments, ensure_ascii=False))


def trickle(seconds=60):
    """A 200 that sends a line break now and then, and never an answer."""
    return Response(200, (time.sleep(0.05) or b"\n" for _ in range(seconds * 20)))


def script(*answers):
    """Gives these answers in turn, and the last one for ever."""
    coming = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda _: next(coming)


@dataclass
class ModelCall:
    """One request. `messages` has the form of Chat Completions, whichever API was used."""

    api: str
    task: str
    body: dict
    messages: list
    cached: int = 0
    """The tokens that it read from the cache."""

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        return "\n".join(message.get("content") or "" for message in self.messages)

    @property
    def tools(self):
        """The schema of each tool's arguments, by its name."""
        functions = [tool.get("function", tool) for tool in self.body.get("tools", ())]
        return {function["name"]: function.get("parameters") or function["input_schema"] for function in functions}

    @property
    def results(self):
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    @property
    def max_output(self):
        caps = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        return next((self.body[name] for name in caps if name in self.body), 0)

    @property
    def tokens(self):
        arguments = [c["function"]["arguments"] for message in self.messages for c in message.get("tool_calls", ())]
        tools = json.dumps(self.body.get("tools", ""), ensure_ascii=False)
        return count_tokens(self.prompt + "".join(arguments) + tools) + 4 * len(self.messages)


class FakeModel(FakeServer):
    """`respond(call)` gives text, a `call(...)`, a list of those, one of the classes above, or a whole `Response`.

    `calls` holds the requests that reached `respond`; `requests` holds the refused ones too.
    """

    def __init__(self, respond=lambda _: "OK", window=None, delay=0, *, key=None, quirks=(), refuses=(), port=0):
        super().__init__(port=port, delay=delay)
        assert set(quirks) <= QUIRKS.keys()
        self.url = f"{self.root}/v1"
        self.respond, self.window, self.key = respond, window, key
        self.quirks, self.refuses = set(quirks), set(refuses)
        self.calls = []
        self.embedded = []
        self.usage = None
        """Set it to (input, cached, output) to report those in place of the true counts."""
        self._ids = itertools.count()
        self._cache = PromptCache()

    def answer(self, request):
        try:
            return self._route(request)
        except Response as refusal:
            if "thought_signature" in self.quirks:
                return Response(refusal.status, [refusal.body], refusal.headers)
            raise

    def serve(self, request):
        response = super().serve(request)
        # A 500 would be retried for a quarter of an hour.
        return error(403, "the fake crashed") if self.crashes else response

    def operation(self, request):
        """The request's path, as OpenAI or Anthropic would have it."""
        return request.path

    def authorise(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        offered = request.headers.get("X-Api-Key", "") if request.path.endswith("/messages") else bearer
        if self.key and offered != self.key:
            raise error(401, f"Incorrect API key provided: {offered}.", "invalid_api_key")

    def check(self, asked):
        """Refuse what only this provider refuses."""

    def _route(self, request):
        self.authorise(request)
        body, path = request.json, self.operation(request)
        require(request.headers.get("Content-Type") == "application/json", "the body must be JSON")
        require(body and body.get("model"), "you must provide a model parameter")
        for name in sorted(self.refuses & body.keys()):
            raise error(400, f"Unsupported parameter: '{name}'.", "unsupported_parameter", param=name)
        if path == "/v1/embeddings":
            return self._embeddings(body)
        api = _APIS.get(path)
        if api is None or (api is not chat and "chat_only" in self.quirks):
            raise Response(404, b"404 page not found")
        require(api is not anthropic or request.headers.get("anthropic-version"), "anthropic-version is required")
        name, task = api.__name__.rpartition(".")[2], request.headers.get("X-Sakura-Task")
        return self._complete(ModelCall(name, task, body, api.messages(body, self.quirks)), api)

    def _complete(self, asked, api):
        require(asked.body.get("tools") != [], "tools must not be empty")
        check_order(asked.messages)
        self.check(asked)
        tokens = asked.tokens
        if self.window and "truncates" in self.quirks:
            tokens = min(tokens, self.window)
        elif self.window and tokens + asked.max_output > self.window:
            message = f"This model's maximum context length is {self.window} tokens. You sent {tokens}."
            raise error(400, message, "context_length_exceeded")
        cached, stored, prefixes = self._cache.look_up(asked.model, api.blocks(asked.body), api.LOOKBACK)
        asked.cached = min(cached, tokens)
        self.calls.append(asked)
        answer = self.respond(asked)
        if isinstance(answer, Response):
            return answer
        self._cache.keep(prefixes)
        manner, answer = (answer, answer.answer) if isinstance(answer, Slow | BreaksOff) else (None, answer)
        said = self._said(asked, answer, tokens, min(stored, tokens - asked.cached))
        reply = api.reply(said, asked.body, self.quirks)
        if not asked.body.get("stream") or "never_streams" in self.quirks:
            time.sleep(manner.seconds if isinstance(manner, Slow) else 0)
            return Response(200, reply)
        events = list(api.stream(reply, asked.body, self.quirks))
        return Response(200, _delivered(events, manner), {"Content-Type": "text/event-stream; charset=utf-8"})

    def _said(self, asked, answer, tokens, stored):
        thought, answer = (answer.tokens, answer.answer) if isinstance(answer, Thinks) else (0, answer)
        if thought > asked.max_output > 0:
            thought, answer = asked.max_output, CutOff()
        cut_off = isinstance(answer, CutOff)
        parts = answer.answer if cut_off else answer
        parts = parts if isinstance(parts, list) else [parts or ""]
        text = "".join(part for part in parts if isinstance(part, str))
        ids = itertools.count() if "repeated_ids" in self.quirks else self._ids
        calls = {f"call_{next(ids)}": part for part in parts if not isinstance(part, str)}
        written = count_tokens(text + "".join(each.arguments for each in calls.values()))
        sent, cached, written = self.usage or (tokens, asked.cached, written)
        return Said(next(self._ids), text, calls, cut_off, sent, cached, 0 if self.usage else stored, written, thought)

    def _embeddings(self, body):
        texts = body["input"]
        sizes = [count_tokens(text) for text in texts]
        require(body.get("encoding_format") == "float", "this server gives floats alone")
        require(0 < len(texts) <= 2048 and all(texts), "input must be 1 to 2048 strings, none of them empty")
        require(max(sizes) <= 8192 and sum(sizes) <= 300_000, "too many tokens to embed")
        self.embedded += texts
        data = [{"index": index, "embedding": self.vector(text)} for index, text in enumerate(texts)]
        return Response(200, {"data": data, "usage": {"prompt_tokens": sum(sizes), "total_tokens": sum(sizes)}})

    def vector(self, text):
        """Texts that share words point the same way. Replace it to give them a meaning."""
        counts = [0.0] * 64
        for word in re.findall(r"\w+", text.lower()) or [text]:
            counts[zlib.crc32(word.encode()) % 64] += 1
        length = sum(count**2 for count in counts) ** 0.5
        return [count / length for count in counts]


def _delivered(events, manner):
    if isinstance(manner, BreaksOff):
        return b"".join(events[: len(events) // 2]) + manner.last
    return _paused(events, manner) if manner else b"".join(events)


def _paused(events, slow):
    yield events[0]
    for _ in range(round(slow.seconds / (slow.every or slow.seconds))):
        time.sleep(slow.every or slow.seconds)
        yield b": keep-alive\n\n"
    yield from events[1:]
