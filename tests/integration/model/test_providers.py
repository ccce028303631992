"""A whole review against a strict fake of each provider, set up as the manual says."""

import re
import threading
from dataclasses import replace

import anthropic
import openai
import pytest

from sakura.jobs.reviews import review_pull
from sakura.model.accounts import Endpoints
from sakura.review.render import cache_share
from sakura.settings import Settings
from tests.fakes.model import FakeModel, Thinks, call, count_tokens, script
from tests.fakes.model_apis.sdk_types import faults, request_type
from tests.fakes.providers import PROVIDERS, Anthropic, BedrockClaude, BedrockGpt, OpenAIResponses
from tests.scenarios.reviewer import bugs, reviewer
from tests.scenarios.shop import cart

LIBRARY = {f"lib/{name}.py": f"{name}_value = compute('{name}', 12345678)\n" * 150 for name in "abcdef"}


async def review(shop, pull, fake, monkeypatch, environment=None, **settings):
    for variable, value in (fake.environment | (environment or {})).items():
        monkeypatch.setenv(variable, value)
    shop.settings = {"model": fake.model, **settings}
    async with shop.project() as project:
        return await review_pull(
            replace(project, endpoints=Endpoints.from_environment()), pull.number, post=False, full=False
        )


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_review_with_a_retry_turn_and_a_compression(shop, provider, monkeypatch):
    reads = [call("read_file", path=path) for path in LIBRARY]
    before = iter(["Let me think about it.", reads[:2], "", *(["One more.", read] for read in reads[2:])])

    def respond(asked):
        answer = next(before, None)
        return Thinks(700, bugs(asked)) if answer is None else answer

    pull = shop.github.repo("acme/shop", {"cart.py": cart()["cart.py"], **LIBRARY}).open_pull(cart(line_5="x = BUG"))
    with provider(reviewer(review=respond, compress="Nothing yet.")) as fake:
        receipt = await review(
            shop, pull, fake, monkeypatch, context_window_tokens=40_000, context_compression_threshold=0.4
        )

    assert (receipt.status, [finding.line for finding in receipt.findings]) == ("complete", [5]), receipt
    assert {each.task for each in fake.calls} == {"review", "compress", "verify"}
    assert all(each.body["stream"] for each in fake.calls)
    assert receipt.usage.model_calls == len(fake.calls) and receipt.usage.output_tokens > 700
    # Only Azure, where a name says nothing of its model, has to be learnt from a refusal.
    refusals = [request.status for request in fake.requests if request.status != 200]
    assert refusals == ([400] if fake.model == "reviews" else [])
    assert (receipt.usage.cost_usd is None) == (fake.model in ("reviews", "qwen-plus", "qwen3-coder:30b"))


@pytest.mark.parametrize("provider", [Anthropic, OpenAIResponses])
async def test_after_the_first_wave_every_request_reads_the_shared_prefix_from_the_cache(shop, provider, monkeypatch):
    knowledge = "Money is counted in cents, and every price passes through the till. " * 40
    repo = shop.github.repo("acme/shop", {"cart.py": "x = 1\n", ".sakura/SAKURA.md": knowledge})
    body = "value = compute(1234567890, 1234567890, 1234567890)\n" * 300
    pull = repo.open_pull({f"part{number}/a.py": f"{body}x{number} = BUG\n" for number in range(8)})
    wave, first = threading.Barrier(3), []

    def respond(asked):
        if len(first) < 3:
            first.append(asked)
            wave.wait(60)
        return bugs(asked) if asked.results else call("read_file", path="cart.py")

    with provider(reviewer(review=respond)) as fake:
        receipt = await review(shop, pull, fake, monkeypatch, max_concurrent_requests=3)

    openings = [each for each in fake.calls if each.task == "review" and not each.results]
    assert (receipt.status, len(openings), len(fake.calls)) == ("complete", 8, 17)
    assert [each.cached for each in first] == [0, 0, 0]
    for asked in [each for each in fake.calls if each not in first]:
        shared = asked.prompt[: asked.prompt.index(knowledge.strip()) + len(knowledge.strip())]
        least = count_tokens(shared) + count_tokens(str(asked.tools))
        assert asked.cached >= (asked.tokens * 0.9 if asked.results else least), asked.task
    assert receipt.usage.cached_tokens == sum(each.cached for each in fake.calls)
    assert re.match(r"[4-9]\d% ", cache_share(receipt.usage, Settings().say))


@pytest.mark.parametrize("provider", [BedrockClaude, BedrockGpt])
@pytest.mark.parametrize(
    ("region", "environment", "remedy"),
    [  # a region for each, since Anthropic's SDK keeps the credentials that it first found for one
        ("us-west-1", {"AWS_SECRET_ACCESS_KEY": "another"}, "Bedrock=enabled"),
        ("us-west-2", {"AWS_REGION": "us-east-2"}, "signature"),
        ("eu-west-2", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "sign in to AWS"),
        ("eu-west-3", {"AWS_REGION": "", "AWS_DEFAULT_REGION": ""}, "set AWS_REGION"),
    ],
)
async def test_what_is_wrong_with_an_aws_sign_in_is_named(
    shop, provider, region, environment, remedy, monkeypatch, tmp_path
):
    nowhere = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    with provider(reviewer()) as fake:
        fake.region = region
        receipt = await review(shop, shop.repo.open_pull(cart(line_5="x")), fake, monkeypatch, environment | nowhere)
    assert receipt.status == "failed" and remedy in receipt.files[0].reason and not fake.calls


@pytest.mark.parametrize(
    ("api", "body", "fault"),
    [
        ("chat", {"model": "m", "messages": [], "max_token": 5}, "body.max_token is unknown"),
        ("chat", {"model": "m", "messages": [{"role": "tool", "content": "x"}]}, "body.messages.0"),
        ("responses", {"reasoning": {"effort": "huge"}}, "body.reasoning"),
        ("anthropic", {"model": "m", "messages": []}, "body.max_tokens is missing"),
    ],
)
def test_the_check_against_the_sdks_types_can_fail(api, body, fault):
    assert fault in faults(body, request_type(api))[0]


def test_the_official_sdks_read_the_fakes_streams():
    asked = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    with FakeModel(script(["Looking.", call("look", at=1)])) as fake:
        with anthropic.Anthropic(base_url=fake.root, api_key="k").messages.stream(max_tokens=9, **asked) as stream:
            text, use = stream.get_final_message().content
        client = openai.OpenAI(base_url=fake.url, api_key="k")
        with client.chat.completions.stream(**asked) as stream:
            message = stream.get_final_completion().choices[0].message
        with client.responses.stream(model="m", input=[{"type": "message", **asked["messages"][0]}]) as stream:
            response = stream.get_final_response()
    assert text.text == message.content == response.output_text == "Looking."
    assert use.input == {"at": 1}
    assert message.tool_calls[0].function.arguments == response.output[-1].arguments == '{"at": 1}'
