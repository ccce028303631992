"""Sends one attempt at a request to one model, in the dialect that it turns out to want."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sakura.errors import ModelFailed
from sakura.model import embeddings
from sakura.model.accounts import Endpoints, Route, Traffic
from sakura.model.apis import Wire, Wishes, anthropic, chat, responses
from sakura.model.catalogue import chosen, listing, priced, profile
from sakura.model.deadline import Deadline
from sakura.model.dialect import Dialect
from sakura.model.failures import Interrupted, Rejected, TimedOut, TooLarge, Transient, truncated
from sakura.model.leaks import mended
from sakura.model.messages import Api, ModelAnswer, Request
from sakura.model.watch import Watch
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import Effort, Settings

_WIRES: dict[Api, Wire] = {"chat": chat, "responses": responses, "anthropic": anthropic}
_TOKENS_A_SECOND = 50
"""What a model is taken to have written for an attempt that was abandoned. Most think in silence."""


@dataclass
class Attempt:
    """One try at a request. A meter may lower `max_output` and `seconds` before it, and reads `usage` after."""

    request: str
    model: str
    deadline: Deadline
    seconds: float
    input_tokens: int
    max_output: int
    queued_since: float | None = None
    """The `time.time()` from which it had to wait for its turn."""
    usage: Usage | None = None


class Provider:
    def __init__(self, endpoints: Endpoints, settings: Settings, model: str) -> None:
        from sakura.model.connection import Connection  # an HTTP client is slow to import

        self.route: Route = endpoints.route(settings, model)
        self.traffic = endpoints.traffic.setdefault(self.route.name, Traffic())
        self._dialects = endpoints.dialects
        self._guess = Dialect.guess(self.route.model, self.route.api, settled=bool(chosen(settings, model).api))
        self._known = profile(settings, model)
        listed = None if chosen(settings, model).max_output_tokens else listing(model)
        self._most_output = listed.max_output if listed else None
        self._idle_seconds = settings.ai_api_idle_timeout_seconds
        self._connection = Connection(self.route)

    @property
    def dialect(self) -> Dialect:
        return self._dialects.get((self.route.name, self._guess), self._guess)

    @property
    def refused(self) -> frozenset[str]:
        """What the server has turned down."""
        return self.dialect.refused - self._guess.refused

    async def close(self) -> None:
        await self._connection.close()

    async def send(self, request: Request, attempt: Attempt) -> ModelAnswer:
        """Return the answer, and set `attempt.usage` to what it cost, or may have cost if it did not come."""
        who, watch = self._connection.who, Watch(self.traffic, attempt.deadline, attempt.seconds)
        try:
            wire, reply = await self._negotiate(request, attempt, watch)
        except (TimedOut, Interrupted, asyncio.CancelledError):
            written = min(max(watch.chunks, math.ceil(watch.elapsed * _TOKENS_A_SECOND)), attempt.max_output)
            usage = Usage(model_calls=1, input_tokens=attempt.input_tokens, output_tokens=written)
            attempt.usage = priced(usage, self._known)
            raise
        with _reading_reply(who):
            answer = wire.answer(reply, self._known)
        attempt.usage = answer.usage
        if truncated(request, answer.usage.input_tokens, ollama=reply.get("system_fingerprint") == "fp_ollama"):
            raise TooLarge(
                f"{who} truncated the prompt to {answer.usage.input_tokens} tokens; raise the "
                "server's context length (OLLAMA_CONTEXT_LENGTH), and set context_window_tokens to match"
            )
        if answer.declined:
            raise ModelFailed(f"the content filter of {who} stopped its answer; another model may give one")
        return mended(answer, request.tools)

    async def embed(self, texts: list[str], attempt: Attempt) -> list[list[float]]:
        who = self._connection.who
        if self.route.account.provider != "openai":
            raise ModelFailed(f"{who} gives no embeddings; give it an account that is compatible with OpenAI's")
        body = {"model": self.route.model, "input": texts, "encoding_format": "float"}
        watch = Watch(self.traffic, attempt.deadline, attempt.seconds)
        reply = await watch.run(self._connection.post("/embeddings", body, "embed", watch), who, self._idle_seconds)
        with _reading_reply(who):
            attempt.usage = embeddings.usage(reply, self._known)
            return embeddings.vectors(reply, len(texts))

    async def _negotiate(self, request: Request, attempt: Attempt, watch: Watch) -> tuple[Wire, Json]:
        """Send the request, in another dialect for as long as a refusal suggests one that has not been tried."""
        dialect, tried = self.dialect, set()
        while True:
            tried.add(dialect)
            wire = _WIRES[dialect.api]
            cap = min(filter(None, (attempt.max_output, dialect.max_output, self._most_output)))
            wishes = Wishes(cap, self._effort(request, dialect))
            options = self._options(wire.options(request, dialect, wishes), dialect)
            body = {"model": dialect.model} | wire.conversation(request, dialect, wishes) | options
            body = _merged(body, self._known.extra_body or {})
            post = self._connection.post(wire.PATH, body, request.agent.task, watch, wire.assemble)
            try:
                reply = await watch.run(
                    post, self._connection.who, self._idle_seconds if body.get("stream") else math.inf
                )
            except (Rejected, TooLarge) as failure:
                inside = {"marks", "signatures"} if dialect.api == "anthropic" else {"marks"}
                dialect = dialect.corrected(failure, {*options, *inside - dialect.refused}, request.tokens, cap)
                if dialect in tried:
                    raise
            else:
                if len(tried) > 1:
                    self._dialects[self.route.name, self._guess] = dialect
                return wire, reply

    def _effort(self, request: Request, dialect: Dialect) -> Effort | None:
        effort = self._known.reasoning_effort or ("medium" if request.agent.reasons and dialect.thinking else None)
        return "low" if request.hurried and effort not in (None, "none", "minimal") else effort

    def _options(self, own: Json, dialect: Dialect) -> Json:
        options = own | {"stream": True, "temperature": self._known.temperature}
        return {name: value for name, value in options.items() if name not in dialect.refused and value is not None}


def _merged(body: Json, extra: Json) -> Json:
    """Lay `extra_body` over a request. Objects are merged, and null takes a field out."""
    merged = body | extra
    for name, value in extra.items():
        if value is None:
            del merged[name]
        elif isinstance(value, dict) and isinstance(old := body.get(name), dict) and "type" not in value:
            merged[name] = _merged(old, value)
    return merged


@contextmanager
def _reading_reply(who: str) -> Iterator[None]:
    """Turn any error in reading a reply into Transient, since a reply can be wrong in any part of its shape."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        message = f"{who} sent something that is not an answer; check its base URL, and models.NAME.api"
        raise Transient(message, attempts=3) from error
