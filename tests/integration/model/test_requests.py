"""What a request holds, where it goes, and what becomes of it when a server turns part of it down."""

import subprocess
import sys
from dataclasses import replace

import pytest

from sakura.errors import InputError, ModelFailed
from sakura.model.accounts import Endpoints
from sakura.model.client import Models
from sakura.model.messages import Agent, Request, Turn
from sakura.settings import Account, Settings
from tests.fakes.model import FakeModel, Thinks, call, error, script
from tests.fakes.providers import KEY, Anthropic, Azure, Gemini, OlderAnthropic
from tests.fakes.server import Response
from tests.fakes.socks import socks_proxy
from tests.scenarios.session import endpoints_of

LOOK = {"name": "look", "description": "Look.", "parameters": {"type": "object", "properties": {}}}
REVIEW = Request(Agent("review", "main", reasons=True), "Be brief.", "Hello", (LOOK,))
SUMMARY = replace(REVIEW, agent=Agent("summary"))
MESSAGES = {"models": {"m": {"api": "anthropic"}}}


async def ask(where, request=REVIEW, **settings):
    endpoints = where if isinstance(where, Endpoints) else endpoints_of(where, where.key)
    async with Models(endpoints, Settings(**{"model": "m"} | settings)) as models:
        return await models.complete(request)


def claude(fake):
    return Endpoints({"anthropic": Account(provider="anthropic", base_url=fake.url, api_key=KEY)})


@pytest.mark.parametrize(
    ("model", "thinking"),
    [
        ("gpt-5.4", {"reasoning": {"effort": "medium"}}),
        ("gpt-5-mini", {"reasoning_effort": "medium"}),
        ("qwen-plus", {"enable_thinking": True}),
        ("claude-opus-5-5", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "medium"}}),
        ("claude-haiku-4-5", {"thinking": {"type": "enabled", "budget_tokens": 16_384}}),
        ("gpt-4o", {}),
    ],
)
async def test_a_model_that_can_reason_is_asked_to_for_a_review_alone(model, thinking):
    names = {"reasoning", "reasoning_effort", "enable_thinking", "thinking", "output_config"}
    with FakeModel() as fake:
        for request in (REVIEW, SUMMARY):
            await ask(claude(fake) if "claude" in model else fake, request, model=model)
    assert [{name: each.body[name] for name in names & each.body.keys()} for each in fake.calls] == [thinking, {}]


@pytest.mark.parametrize(
    ("model", "mark", "marked"),
    [
        ("anthropic/claude-opus-5.5", "cache_control", ["Knowledge\n\n", "seen"]),
        ("gpt-5.6", "prompt_cache_breakpoint", ["Knowledge\n\n"]),
        ("deepseek-flash", "", []),
    ],
)
async def test_on_chat_completions_only_a_model_that_needs_cache_marks_gets_them(model, mark, marked):
    with FakeModel(script(call("look"))) as fake:
        settings = {"model": model, "models": {model: {"api": "chat"}}}
        turn = Turn(answer=await ask(fake, **settings), results=("seen",))
        await ask(fake, replace(REVIEW, stable=("Knowledge",), turns=(turn,)), **settings)
    contents = [message["content"] for message in fake.calls[1].body["messages"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    assert [part["text"] for part in parts if mark in part] == marked and bool(parts) == bool(marked)
    assert "Knowledge\n\nHello" in fake.calls[1].prompt


async def test_effort_temperature_and_extra_fields_are_passed_on():
    own = {"reasoning_effort": "high", "extra_body": {"reasoning": {"summary": "auto"}, "include": None, "top_p": 0.5}}
    with FakeModel() as fake:
        await ask(fake, reasoning_effort="low", temperature=0, models={"m": own | {"api": "responses"}})
        await ask(fake, SUMMARY, reasoning_effort="low", extra_body={"stream": None, "stream_options": None})
    first, second = (each.body for each in fake.calls)
    assert (first["reasoning"], first["temperature"], first["top_p"]) == ({"effort": "high", "summary": "auto"}, 0, 0.5)
    assert "include" not in first and "stream" not in second and second["reasoning_effort"] == "low"


async def test_claude_gives_up_a_temperature_before_its_thinking():
    with Anthropic() as fake:
        fake.check = lambda _: None  # the SDK no longer knows `temperature`
        await ask(claude(fake), model=fake.model, temperature=0.2)
    assert "thinking" in fake.calls[0].body and "temperature" not in fake.calls[0].body


async def test_an_unlisted_claude_that_refuses_adaptive_thinking_gets_a_budget():
    with OlderAnthropic() as fake:
        await ask(claude(fake), model="claude-next-4-5")
    assert fake.calls[0].body["thinking"]["type"] == "enabled"


async def test_thinking_whose_history_has_changed_is_left_out():
    with Anthropic(script(call("look"), "Hi")) as fake:
        turn = Turn(answer=await ask(claude(fake), model=fake.model), results=("seen",))
        answer = await ask(claude(fake), replace(REVIEW, prompt="Changed", turns=(turn,)), model=fake.model)
    assert (answer.text, [request.status for request in fake.requests]) == ("Hi", [200, 400, 200])


@pytest.mark.parametrize("settings", [{}, {"models": {"m": {"api": "responses"}}}, MESSAGES])
@pytest.mark.parametrize("server", [{"refuses": ["stream"]}, {"quirks": ["never_streams"]}])
async def test_a_server_that_will_not_stream_is_answered_whole(server, settings):
    with FakeModel(script(["Hi", call("look", at=1)]), **server) as fake:
        endpoints = endpoints_of(fake)
        answers = [await ask(endpoints, **settings) for _ in range(2)]
    assert [(answer.text, answer.calls[0].values) for answer in answers] == [("Hi", {"at": 1})] * 2
    assert len(fake.requests) == 2 + len(fake.refuses)


@pytest.mark.parametrize(
    "failure",
    [
        error(500, "Cannot use tools with stream"),
        error(400, "Your organization must be verified to stream this model.", param="stream"),
        Response(200, b"data: {not JSON}\n\n", {"Content-Type": "text/event-stream"}),
        Response(200, b"data: {}\n\n", {"Content-Type": "text/plain"}),
    ],
)
async def test_streaming_is_given_up_however_it_fails(failure):
    with FakeModel(lambda asked: failure if asked.body.get("stream") else "Hi") as fake:
        assert (await ask(fake)).text == "Hi"
    assert len(fake.requests) == 2


@pytest.mark.parametrize(
    ("refusal", "cap"),
    [
        ("max_tokens is too large: 32768. This model supports at most 16384 completion tokens.", 16_384),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("max_tokens: 32768 > 8192, which is the maximum allowed number of output tokens for claude-20241022", 8192),
        ("`max_tokens` must be less than or equal to `4096`", 4096),
        ("max_tokens is too large", 8192),
    ],
)
async def test_an_unknown_model_gets_room_to_think_and_less_if_it_refuses(refusal, cap):
    with FakeModel(lambda asked: error(400, refusal) if asked.max_output > cap else "Hi") as fake:
        endpoints = endpoints_of(fake)
        await ask(endpoints)
        await ask(endpoints)
    assert [each.max_output for each in fake.calls] == [32_768, cap, cap]


async def test_thinking_is_paid_for_even_where_only_the_total_counts_it():
    with Gemini(script(Thinks(20_000, "Hi"))) as fake:
        answer = await ask(fake, model=fake.model)
    assert (answer.text, answer.usage.output_tokens) == ("Hi", 20_001) and answer.usage.cost_usd > 0.05


async def test_an_answer_that_a_filter_stopped_is_named():
    stopped = Response(200, {"content": [], "stop_reason": "refusal"})
    with FakeModel(script(stopped)) as fake, pytest.raises(ModelFailed, match="content filter"):
        await ask(fake, **MESSAGES)


async def test_an_accounts_headers_go_to_it_alone_and_into_no_message(monkeypatch):
    with FakeModel(script(error(403, "Who is hunter2?"))) as first, FakeModel() as second:
        monkeypatch.setenv("OPENAI_BASE_URL", first.url)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: hunter2\r\nX-Team: shop")
        monkeypatch.setenv("SAKURA_ACCOUNT_BOX_BASE_URL", second.url)
        with pytest.raises(ModelFailed, match=r"Who is \[key\]"):
            await ask(Endpoints.from_environment())
        await ask(Endpoints.from_environment(), models={"m": {"account": "box"}})
    assert (first.requests[0].headers["X-Gateway-Key"], first.requests[0].headers["X-Team"]) == ("hunter2", "shop")
    assert "hunter2" not in str(second.requests[0].headers)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "hunter2")
    with pytest.raises(InputError, match=r"^OPENAI_CUSTOM_HEADERS: [^2]*$"):
        Endpoints.from_environment()


@pytest.mark.parametrize(
    ("variables", "model", "expected"),
    [
        ("ANTHROPIC_API_KEY", "claude-opus-5-5", ("anthropic", "anthropic")),
        ("ANTHROPIC_API_KEY OPENAI_API_KEY", "gpt-6-luna", ("default", "responses")),
        ("ANTHROPIC_API_KEY OPENAI_BASE_URL", "claude-opus-5-5", ("default", "chat")),
        ("ANTHROPIC_BASE_URL OPENAI_BASE_URL", "claude-opus-5-5", ("anthropic", "anthropic")),
        ("ANTHROPIC_BASE_URL", "kimi-k3", ("anthropic", "anthropic")),
        ("OPENAI_API_KEY", "bedrock/anthropic.claude-opus-5-5", ("bedrock", "anthropic")),
    ],
)
def test_a_model_finds_its_account(variables, model, expected, monkeypatch):
    for variable in variables.split():
        monkeypatch.setenv(variable, "set")
    route = Endpoints.from_environment().route(Settings(), model)
    assert (route.name, route.api) == expected


@pytest.mark.parametrize(
    "path",
    [
        "/openai/deployments/reviews?api-version=2025-04-01-preview",
        "/openai/responses?api-version=2025-04-01-preview",
        "/?api-version=2024-10-21",
        "/openai/v1/",
    ],
)
async def test_each_form_of_an_azure_address_works(path):
    with Azure(script("Hi")) as fake:
        headers = {} if "?" in path else {"api-key": KEY}  # only a real host's name would tell
        account = Account(base_url=fake.root + path, api_key=KEY, headers=headers)
        assert (await ask(Endpoints({"default": account}))).text == "Hi"


async def test_a_socks_proxy_is_used_and_a_wrong_one_is_named(monkeypatch):
    endpoints = Endpoints({"default": Account(base_url="http://models.invalid/v1")})
    for variable in ("HTTP_PROXY", "http_proxy", "all_proxy", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    with FakeModel(script("Hi")) as fake, socks_proxy(fake) as (url, hosts):
        monkeypatch.setenv("ALL_PROXY", url)
        assert (await ask(endpoints)).text == "Hi"
        monkeypatch.setenv("ALL_PROXY", url.replace("socks5", "gopher"))
        with pytest.raises(ModelFailed, match="ALL_PROXY"):
            await ask(endpoints)
    assert hosts == ["models.invalid"]


def test_an_sdk_is_imported_only_for_its_provider():
    program = """
import sys
from sakura.model.client import Endpoints, Models
from sakura.settings import Account, Settings
loaded = lambda: print(*sorted({"openai", "anthropic", "botocore"} & sys.modules.keys()))
loaded()
Models(Endpoints({"default": Account(api_key="k")}), Settings()).provider("m")
loaded()
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "\nopenai\n"
