"""What is known of a model: its own settings, else the general ones, else what the generated table lists."""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Literal

from sakura.records import Record
from sakura.records.review import Usage
from sakura.settings import ModelSettings, Settings

Thinking = Literal["effort", "adaptive", "budget", "switch"]
"""How a model is asked to think: by OpenAI's effort, in Claude's newer or older way, or by Qwen's switch."""

_GENERAL = {"context_window_tokens", "max_output_tokens", "reasoning_effort", "temperature", "extra_body"}
_USUAL_MAX_OUTPUT = 65_536
"""Providers count the cap against their rate limits, so the largest that they allow is not the best to start with."""
_CACHE_WRITE_SURCHARGE = 0.25


class Listing(Record):
    """A row of `catalogue.json`."""

    window: int | None = None
    max_output: int | None = None
    input_price: float | None = None
    cached_price: float | None = None
    output_price: float | None = None
    thinking: Thinking | None = None
    responses_only: bool = False
    breakpoints: bool = False


@cache
def _table() -> dict[str, object]:
    return dict(json.loads(files("sakura.model").joinpath("catalogue.json").read_bytes())["models"])


def listing(model: str) -> Listing | None:
    """The model's row. A gateway may put the vendor first (`openai/gpt-6-luna`), and a date may follow."""
    name = model.lower()
    bare = re.sub(r"^.*/|(\w+\.)?(anthropic|openai)\.", "", name)
    undated = re.sub(r"[-@]\d{4}-?\d\d-?\d\d.*", "", bare)
    spellings = (name, bare, undated, undated.replace(".", "-"))
    return next((Listing.model_validate(_table()[each]) for each in spellings if each in _table()), None)


def named(model: str, pattern: str) -> bool:
    """Whether a model's name matches. A vendor may come first, and a date or variant after."""
    return re.search(rf"(^|[/.])({pattern})\b", model, re.IGNORECASE) is not None


def chosen(settings: Settings, model: str) -> ModelSettings:
    """What people set for this model, and nothing that was assumed."""
    general = settings.model_dump(include=_GENERAL, exclude_none=True)
    own = settings.models.get(model, ModelSettings()).model_dump(exclude_none=True)
    return ModelSettings.model_validate(general | own)


def profile(settings: Settings, model: str) -> ModelSettings:
    """What people set for this model, and where they set nothing, what is listed."""
    listed = listing(model) or Listing()
    assumed = listed.model_dump(include={"input_price", "cached_price", "output_price"}) | {
        "context_window_tokens": listed.window,
        "max_output_tokens": listed.max_output and min(listed.max_output, _USUAL_MAX_OUTPUT),
        # From gpt-5.4 on, Chat Completions refuses tools to a model that reasons.
        "api": "responses" if listed.responses_only or named(model, r"gpt-(5\.[4-9]|[6-9])") else None,
    }
    own = chosen(settings, model)
    return own.model_copy(update={key: value for key, value in assumed.items() if getattr(own, key) is None})


def priced(usage: Usage, prices: ModelSettings, cache_writes: int = 0) -> Usage:
    """The usage with its cost, which stays unknown unless both the prices and the counts are known."""
    if not usage.tokens or prices.input_price is None or (usage.output_tokens and prices.output_price is None):
        return usage
    fresh = usage.input_tokens - usage.cached_tokens + cache_writes * _CACHE_WRITE_SURCHARGE
    cached_price = prices.input_price if prices.cached_price is None else prices.cached_price
    cost = fresh * prices.input_price + usage.cached_tokens * cached_price
    cost += usage.output_tokens * (prices.output_price or 0)
    return usage.model_copy(update={"cost_usd": round(cost / 1_000_000, 8)})
