"""How one model wants to be asked: first guessed from its name, then corrected by what it refuses."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from sakura.errors import ModelFailed
from sakura.model.catalogue import Thinking, listing, named
from sakura.model.failures import Rejected, TooLarge
from sakura.model.messages import Api

CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_OPTIONAL = {
    "stream_options": "stream_options|include_usage",
    "temperature": "temperature",
    "marks": "prompt_cache_breakpoint|cache_control",
    "prompt_cache_key": "prompt_cache_key",
    "signatures": "signature",
    "output_config": "output_config|effort",
    "include": "include|encrypted.content",
    "store": "store",
    "reasoning_effort": "reasoning_?effort|thinking",
    "reasoning": "reasoning",
    "enable_thinking": "enable_thinking",
    "thinking": "thinking",
    "stream": "stream(ing)?",
    **{name: name for name in CAPS},
}
"""What a request can do without, the least missed first, and the words by which a refusal blames it."""
_CAP = re.compile(r"max_\w*tokens|maxOutputTokens|(output|completion) tokens", re.IGNORECASE)
_TOO_HIGH = re.compile(r"too (large|high)|range|at most|exceed|than|[<>]|maximum|between|limit", re.IGNORECASE)
_WINDOW = re.compile(r"maximum context length (?:is|of) (\d+)|context limit: \d+ \+ \d+ > (\d+)")
_SMALL_CAP = 4096


@dataclass(frozen=True)
class Dialect:
    model: str
    api: Api
    settled: bool
    """The API was set by a person, or the other one has been tried."""
    thinking: Thinking | None = None
    refused: frozenset[str] = frozenset()
    """What to leave out, by the names in `_OPTIONAL`."""
    max_output: int | None = None
    reasoning_off: bool = False
    echoes: bool = False
    """Every earlier answer must come with its reasoning, even one that we wrote."""

    @classmethod
    def guess(cls, model: str, api: Api, *, settled: bool) -> Self:
        listed = listing(model)
        unlisted: dict[Api, Thinking | None] = {
            "anthropic": "adaptive",
            "responses": "effort",
            "chat": "effort" if named(model, r"gpt-[5-9]|o\d") else None,
        }
        # Other models on Chat Completions cache without marks, or not at all.
        marked = api == "anthropic" or named(model, "claude") or (listed.breakpoints if listed else api == "responses")
        return cls(
            model,
            api,
            settled,
            thinking=listed.thinking if listed else unlisted[api],
            refused=frozenset([] if marked else ["marks"]),
            echoes=bool(listed) and model.startswith("deepseek-"),
        )

    def corrected(self, failure: ModelFailed, sent: Collection[str], tokens: int, cap: int) -> "Dialect":
        """A way to ask that this failure leaves open, or this same one if there is none.

        The request had the optional parameters `sent`, about `tokens` of input, and `cap` for its answer.
        """
        if isinstance(failure, TooLarge):
            # vLLM and Anthropic count the cap against the window, so a large cap overflows however little is sent.
            stated = _WINDOW.search(str(failure))
            window = int(stated[1] or stated[2]) if stated else 0
            return replace(self, max_output=min(window // 4, cap)) if tokens < window < tokens + cap else self
        if not isinstance(failure, Rejected) or "model_not_found" in failure.reason:
            return self
        if self.api == "chat" and "v1/responses" in failure.reason:
            if self.settled:
                return replace(self, reasoning_off=True)
            return Dialect.guess(self.model, "responses", settled=False)
        if self.api == "responses" and not self.settled and failure.status in (404, 405):
            return Dialect.guess(self.model, "chat", settled=True)
        return self._after_bad_request(failure.reason, sent, cap) if failure.status in (400, 422) else self

    def _after_bad_request(self, reason: str, sent: Collection[str], cap: int) -> "Dialect":
        if _CAP.search(reason) and _TOO_HIGH.search(reason) and "budget_tokens" not in reason:
            stated = [number for number in map(int, re.findall(r"\b\d{4,7}\b", reason)) if number < cap]
            if stated or cap > _SMALL_CAP:
                return replace(self, max_output=max(stated, default=max(cap // 4, _SMALL_CAP)))
        if "reasoning_content" in reason and not self.echoes:
            return replace(self, echoes=True)
        if "adaptive" in reason and "thinking" in sent and "temperature" not in reason:
            return replace(self, thinking="adaptive" if self.thinking == "budget" else "budget")
        optional = [name for name in _OPTIONAL if name in sent]
        for name in optional:
            if re.search(rf"\b({_OPTIONAL[name]})\b", reason, re.IGNORECASE):
                return replace(self, refused=self.refused | {name})
        # Nothing is named: try the barest request that still keeps the code out of the provider's store.
        if not set(optional) - {"store"}:
            return self
        spare = frozenset(_OPTIONAL.keys() - {"store"})
        return replace(self, refused=self.refused | spare, max_output=min(cap, 2 * _SMALL_CAP))
