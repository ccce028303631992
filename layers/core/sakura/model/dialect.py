"""How one model wants to be asked: first guessed from its name, then corrected by what it refuses."""

import re
from dataclasses import dataclass, replace

from sakura.errors import ModelFailed
from sakura.model import chat, responses
from sakura.model.catalogue import named
from sakura.model.failures import Rejected, TooLarge
from sakura.model.messages import Api, ModelAnswer, Request
from sakura.ports import Json
from sakura.settings import ModelSettings

_CAPS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Dialect:
    model: str
    api: Api
    settled: bool
    """The API was set by a person, or the other one has been tried."""
    refused: frozenset[str] = frozenset()
    """Optional parameters to leave out."""
    max_output: int | None = None
    reasoning_off: bool = False

    @property
    def path(self) -> str:
        return "/chat/completions" if self.api == "chat" else "/responses"

    def body(self, request: Request, cap: int) -> Json:
        spell = chat.body if self.api == "chat" else responses.body
        return {"model": self.model} | spell(request) | self._options(cap)

    def answer(self, reply: Json, prices: ModelSettings) -> ModelAnswer:
        return chat.answer(reply, prices) if self.api == "chat" else responses.answer(reply, prices)

    def _options(self, cap: int) -> Json:
        cap = min(cap, self.max_output or cap)
        options: Json
        if self.api == "responses":
            options = {"max_output_tokens": cap, "store": False, "include": ["reasoning.encrypted_content"]}
        else:
            # DeepSeek and Ollama ignore the newer name without a word, while OpenAI refuses the older one aloud.
            names = reversed(_CAPS) if named(self.model, r"gpt-[5-9]|o\d") else _CAPS
            options = dict.fromkeys([name for name in names if name not in self.refused][:1], cap)
            options |= {"reasoning_effort": "none"} if self.reasoning_off else {}
        return {name: value for name, value in options.items() if name not in self.refused}

    def corrected(self, failure: ModelFailed, request: Request, cap: int) -> "Dialect":
        """A way to ask that this failure leaves open, or this same one if there is none."""
        if isinstance(failure, TooLarge):
            # vLLM counts the cap against the window, so a large cap overflows however little is sent.
            stated = re.search(r"maximum context length is (\d+)", str(failure))
            window = int(stated[1]) if stated else 0
            return replace(self, max_output=window // 4) if request.tokens < window < cap * 4 else self
        if not isinstance(failure, Rejected) or "model_not_found" in failure.reason:
            return self
        if self.api == "chat" and "/v1/responses" in failure.reason:
            return replace(self, reasoning_off=True) if self.settled else replace(self, api="responses")
        if self.api == "responses" and not self.settled and failure.status in (404, 405):
            return replace(self, api="chat", settled=True)
        sent = self._options(cap).keys() - {"reasoning_effort"}
        if failure.status not in (400, 422) or not sent:
            return self
        if blamed := {name for name in sent if re.search(rf"\b{name}\b", failure.reason)}:
            return replace(self, refused=self.refused | blamed)
        # Nothing is named: try the barest request that still keeps the code out of the provider's store.
        spare = sent - {"store"} if self.api == "responses" else set(_CAPS)
        return replace(self, refused=self.refused | spare)
