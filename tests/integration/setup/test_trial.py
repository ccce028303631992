"""The tiny review that `sakura doctor` sends, and the remedy that it names for each failure."""

import re

import pytest

from sakura.model.accounts import Endpoints
from sakura.settings import Settings
from sakura.setup.doctor.models import check_main
from tests.fakes.model import CutOff, FakeModel, Slow, call, error, script
from tests.fakes.providers import Anthropic, Gemini, OpenAIChat
from tests.scenarios.reviewer import finding, submit
from tests.scenarios.session import endpoints_of


@pytest.mark.parametrize(
    ("provider", "settings", "words"),
    [
        (Anthropic, {}, "through Messages"),
        (Gemini, {}, "found its bug"),
        (OpenAIChat, {"temperature": 0}, "refuses temp"),
    ],
)
async def test_a_sound_model_reads_a_file_and_hands_in_its_review(provider, settings, words, monkeypatch):
    answers = script(call("read_file", path="prices.py"), submit(finding("cart.py", 5, "return price_of(item) * 2")))
    with provider(answers) as fake:
        for variable, value in fake.environment.items():
            monkeypatch.setenv(variable, value)
        found = await check_main(Endpoints.from_environment(), Settings(model=fake.model, **settings), how="")
    assert found.status == "ok" and words in found.detail and "$" in found.detail
    assert "None for an unknown item" in fake.calls[-1].results[0]


@pytest.mark.parametrize(
    ("answers", "remedy"),
    [
        ([error(401, "No")], "check OPENAI_API_KEY"),
        ([error(404, "No", "model_not_found")], "check the model's name"),
        ([error(429, "Pay", "insufficient_quota")], "balance and billing"),
        ([error(429, "Slow down", headers={"Retry-After": 3600})], "rate limited.*try again"),
        ([error(529, "Overloaded")], "is failing.*try again"),
        ([error(400, "tools param requires --jinja flag")], "switch them on"),
        ([error(400, "prompt is too long")], "context_window_tokens"),
        (["Looks fine."], "did not call submit_review.*tool calling"),
        (["submit_review(findings=[])"], "--tool-call-parser"),
        ([CutOff()], "raise max_output_tokens"),
        ([Slow(60, "Late")], "ai_api_idle_timeout_seconds"),
        ([submit(), error(400, "The template cannot show a tool's result")], "cannot show.*second turn"),
    ],
)
async def test_each_way_to_fail_has_its_remedy(answers, remedy):
    idle = 0.3 if isinstance(answers[0], Slow) else 60
    with FakeModel(script(*answers)) as fake:
        found = await check_main(endpoints_of(fake), Settings(model="m", ai_api_idle_timeout_seconds=idle), how="Or…")
    assert found.status == "failed" and re.search(remedy, f"{found.detail} {found.fix}")
