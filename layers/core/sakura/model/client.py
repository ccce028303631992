"""Asks a model, in its own dialect and within its time."""

import os
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Self

from pydantic import SecretStr

from sakura.errors import ModelFailed
from sakura.model import embeddings
from sakura.model.catalogue import chosen, profile
from sakura.model.deadline import Deadline
from sakura.model.dialect import Dialect
from sakura.model.failures import Rejected, TooLarge, Transient, truncated
from sakura.model.limits import limits, model_for, role_of
from sakura.model.messages import ModelAnswer, Request
from sakura.model.tokens import estimate
from sakura.ports import Json
from sakura.records.review import Usage
from sakura.settings import Account, ModelSettings, Settings

if TYPE_CHECKING:
    from sakura.model.connection import Connection


def load_ahead() -> None:
    """Import `openai` in the background. It takes half a second, which a caller waiting for GitHub can spare."""
    threading.Thread(target=import_module, args=["sakura.model.connection"]).start()


@dataclass(frozen=True)
class Endpoints:
    accounts: Mapping[str, Account]
    dialects: dict[tuple[str, Dialect], Dialect] = field(default_factory=dict, compare=False, repr=False)
    """By account and first guess, what turned out to work. It lasts as long as this object."""

    @classmethod
    def from_environment(cls) -> Self:
        """Read the accounts: the default from OPENAI_BASE_URL and OPENAI_API_KEY, others from SAKURA_ACCOUNT_*."""
        prefixes = {"default": "OPENAI"}
        for variable in os.environ:
            if found := re.fullmatch(r"(SAKURA_ACCOUNT_(\w+))_(BASE_URL|API_KEY)", variable):
                prefixes[found[2].lower()] = found[1]

        def account(prefix: str) -> Account:
            key = os.environ.get(f"{prefix}_API_KEY")
            url = os.environ.get(f"{prefix}_BASE_URL")
            return Account(base_url=url or None, api_key=SecretStr(key) if key else None)

        return cls({name: account(prefix) for name, prefix in prefixes.items()})


@dataclass
class Attempt:
    """One try at a request. A meter may lower `max_output` and `seconds` before it, and reads `usage` after."""

    request: str
    model: str
    deadline: Deadline
    seconds: float
    input_tokens: int
    max_output: int
    usage: Usage | None = None


type Meter = Callable[[Attempt], AbstractAsyncContextManager[object]]


class Models:
    def __init__(self, endpoints: Endpoints, settings: Settings, meter: Meter = nullcontext) -> None:
        self._endpoints = endpoints
        self._settings = settings
        self._meter = meter
        self._connections: dict[str, Connection] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for connection in self._connections.values():
            await connection.close()

    async def complete(self, request: Request, deadline: Deadline | None = None) -> ModelAnswer:
        role = role_of(request.task)
        model = model_for(self._settings, role)
        if not model:
            raise ModelFailed("no model is set; name one in SAKURA_MODEL")
        known = profile(self._settings, model)
        connection = self._connection(known.account)
        cap = request.max_output or limits(self._settings, role).max_output
        deadline, request_id = deadline or self._deadline(), uuid.uuid4().hex

        async def send() -> ModelAnswer:
            attempt = Attempt(request_id, model, deadline, self._settings.ai_api_timeout_seconds, request.tokens, cap)
            async with self._meter(attempt):
                dialect, reply = await self._negotiate(request, attempt, known)
                with _reading_reply(connection.who(model)):
                    answer = dialect.answer(reply, known)
                attempt.usage = answer.usage
            if truncated(request, answer.usage.input_tokens, ollama=reply.get("system_fingerprint") == "fp_ollama"):
                raise TooLarge(
                    f"{connection.who(model)} truncated the prompt to {answer.usage.input_tokens} tokens; raise the "
                    "server's context length (OLLAMA_CONTEXT_LENGTH), and set context_window_tokens to match"
                )
            return answer

        return await deadline.persist(send)

    async def embed(self, texts: Sequence[str], deadline: Callable[[], Deadline] | None = None) -> list[list[float]]:
        """A vector for each text. Each of the requests that this takes gets a `deadline` of its own."""
        model = self._settings.embedding_model
        if not model:
            raise ModelFailed("no embedding model is set; name one in SAKURA_EMBEDDING_MODEL")
        longest = self._settings.models.get(model, ModelSettings()).context_window_tokens or embeddings.INPUT_TOKENS
        found = []
        for batch in embeddings.batches(texts, min(longest, embeddings.INPUT_TOKENS)):
            found += await self._embed(model, batch, (deadline or self._deadline)())
        return found

    async def _embed(self, model: str, batch: list[str], deadline: Deadline) -> list[list[float]]:
        known = profile(self._settings, model)
        connection = self._connection(known.account)
        body = {"model": model, "input": batch, "encoding_format": "float"}
        request_id, tokens = uuid.uuid4().hex, sum(map(estimate, batch))

        async def send() -> list[list[float]]:
            attempt = Attempt(request_id, model, deadline, self._settings.ai_api_timeout_seconds, tokens, 0)
            async with self._meter(attempt):
                reply = await connection.post("/embeddings", body, "embed", deadline.allow(attempt.seconds))
                with _reading_reply(connection.who(model)):
                    attempt.usage = embeddings.usage(reply, known)
                    return embeddings.vectors(reply, len(batch))

        return await deadline.persist(send)

    async def _negotiate(self, request: Request, attempt: Attempt, known: ModelSettings) -> tuple[Dialect, Json]:
        """Send the request, in another dialect for as long as a refusal suggests one that has not been tried."""
        guess = Dialect(attempt.model, known.api or "chat", settled=bool(chosen(self._settings, attempt.model).api))
        dialect = self._endpoints.dialects.get((known.account, guess), guess)
        tried = set()
        while True:
            tried.add(dialect)
            body, seconds = dialect.body(request, attempt.max_output), attempt.deadline.allow(attempt.seconds)
            try:
                reply = await self._connection(known.account).post(dialect.path, body, request.task, seconds)
            except (Rejected, TooLarge) as failure:
                dialect = dialect.corrected(failure, request, attempt.max_output)
                if dialect in tried:
                    raise
            else:
                self._endpoints.dialects[known.account, guess] = dialect
                return dialect, reply

    def _deadline(self) -> Deadline:
        return Deadline(time.monotonic() + self._settings.ai_api_total_timeout_seconds)

    def _connection(self, name: str) -> "Connection":
        from sakura.model.connection import Connection

        if name not in self._connections:
            accounts = {"default": Account(), **self._endpoints.accounts}
            account = accounts.get(name) or accounts.get(name.lower().replace("-", "_"))
            if account is None:
                raise ModelFailed(f"there is no model account named {name}; there are: {', '.join(accounts)}")
            self._connections[name] = Connection(account)
        return self._connections[name]


@contextmanager
def _reading_reply(who: str) -> Iterator[None]:
    """Turn any error in reading a reply into Transient, since a reply can be wrong in any part of its shape."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise Transient(f"{who} sent something that is not an answer; is its API OpenAI's?", attempts=3) from error
