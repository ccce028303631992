"""What is known of a model: its own settings, else the general ones, else what its name tells."""

import re

from sakura.records.review import Usage
from sakura.settings import ModelSettings, Settings

# Every row that matches applies, and later rows win. Prices are list prices.
_KNOWN: dict[str, dict[str, object]] = {
    r"gpt-4o": {"context_window_tokens": 128_000, "max_output_tokens": 16_384},
    # Most of these take a million tokens, but at a higher price past 272,000.
    r"gpt-(4\.1|5|6)(?!.*chat)": {"context_window_tokens": 272_000, "max_output_tokens": 32_768},
    r"o[34]": {"context_window_tokens": 200_000, "max_output_tokens": 32_768},
    r"gpt-(5\.[4-9]|6)": {"api": "responses"},
    r"gpt-6\.2-sol": {"input_price": 2, "cached_price": 0.10, "output_price": 10},
    r"gpt-6\.1-terra": {"input_price": 1, "cached_price": 0.05, "output_price": 5},
    r"gpt-6-luna": {"input_price": 0.10, "cached_price": 0.01, "output_price": 0.50},
    r"deepseek-flash": {"input_price": 0.30, "cached_price": 0.006, "output_price": 1.20},
    r"text-embedding-3-small": {"input_price": 0.02},
}
_CACHE_WRITE_SURCHARGE = 0.25


def named(model: str, pattern: str) -> bool:
    """Whether a model's name matches. A vendor may come first (`openai/gpt-6-luna`), and a date or variant after."""
    return re.search(rf"(^|[/.])({pattern})\b", model, re.IGNORECASE) is not None


def chosen(settings: Settings, model: str) -> ModelSettings:
    """What people set for this model, and nothing that was assumed."""
    general = settings.model_dump(include={"context_window_tokens", "max_output_tokens"}, exclude_none=True)
    own = settings.models.get(model, ModelSettings()).model_dump(exclude_none=True)
    return ModelSettings.model_validate(general | own)


def profile(settings: Settings, model: str) -> ModelSettings:
    known = {key: value for pattern, row in _KNOWN.items() if named(model, pattern) for key, value in row.items()}
    return ModelSettings.model_validate(known | chosen(settings, model).model_dump(exclude_none=True))


def priced(usage: Usage, prices: ModelSettings, cache_writes: int = 0) -> Usage:
    """The usage with its cost, which stays unknown unless both the prices and the counts are known."""
    if not usage.tokens or prices.input_price is None or (usage.output_tokens and prices.output_price is None):
        return usage
    fresh = usage.input_tokens - usage.cached_tokens + cache_writes * _CACHE_WRITE_SURCHARGE
    cached_price = prices.input_price if prices.cached_price is None else prices.cached_price
    cost = fresh * prices.input_price + usage.cached_tokens * cached_price
    cost += usage.output_tokens * (prices.output_price or 0)
    return usage.model_copy(update={"cost_usd": round(cost / 1_000_000, 8)})
