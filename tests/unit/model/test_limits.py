import pytest

from sakura.model.catalogue import priced, profile
from sakura.model.limits import limits
from sakura.records.review import Usage
from sakura.settings import ModelSettings, Settings


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"model": "unknown"}, (128_000, 32_768)),
        ({"model": "openai/gpt-6-luna"}, (272_000, 65_536)),
        ({"model": "gpt-4o-2024-08-06"}, (128_000, 16_384)),
        ({"model": "anthropic/claude-haiku-4.5"}, (200_000, 64_000)),
        ({"model": "bedrock/anthropic.claude-opus-5-5"}, (1_000_000, 65_536)),
        ({"model": "gpt-6-luna", "context_window_tokens": 200_000}, (200_000, 65_536)),
        ({"model": "m", "max_output_tokens": 500, "models": {"m": {"max_output_tokens": 900}}}, (128_000, 900)),
    ],
)
def test_a_models_own_settings_outrank_the_general_ones_and_those_its_name(settings, expected):
    assert limits(Settings(**settings), "main") == expected


def test_a_cap_that_would_fill_a_small_window_is_lowered():
    assert limits(Settings(context_window_tokens=8192), "main").max_output == 2048
    assert limits(Settings(context_window_tokens=8192, max_output_tokens=8192), "main").max_output == 4096


def test_the_summary_role_falls_back_to_the_main_model():
    assert limits(Settings(model="m", models={"m": {"context_window_tokens": 4000}}), "summary").window == 4000


@pytest.mark.parametrize(
    ("model", "api"),
    [("gpt-5.4", "responses"), ("openai.gpt-6.3-astra", "responses"), ("gpt-5-mini", None), ("gpt-oss-120b", None)],
)
def test_the_name_tells_which_models_need_responses(model, api):
    assert profile(Settings(), model).api == api


def test_writing_to_the_cache_costs_a_quarter_more():
    prices = ModelSettings(input_price=4, output_price=0)
    assert priced(Usage(input_tokens=1_000_000), prices, cache_writes=500_000).cost_usd == 4.5


def test_a_cost_that_is_partly_unknown_is_unknown():
    assert priced(Usage(input_tokens=5, output_tokens=5), ModelSettings(input_price=1)).cost_usd is None
