"""The model client against a server that behaves as each provider does."""

import socket
import time
from dataclasses import replace

import pytest

from sakura.errors import Later, ModelFailed
from sakura.model.addresses import USUAL_URLS
from sakura.model.client import Endpoints, Models
from sakura.model.deadline import Deadline
from sakura.model.failures import TimedOut, TooLarge
from sakura.model.messages import Agent, Request, Turn
from sakura.settings import Account, Settings
from tests.fakes.model import BreaksOff, FakeModel, ToolCall, call, error, script, trickle
from tests.fakes.server import HANG_UP, Response
from tests.scenarios.session import endpoints_of

LOOK = {"name": "look", "description": "Look.", "parameters": {"type": "object", "properties": {}}}
HELLO = Request(Agent("review", "main"), "Be brief.", "Hello", (LOOK,))


@pytest.fixture(autouse=True)
def sleeps(monkeypatch):
    asked, sleep = [], Deadline.sleep

    async def note(deadline, seconds):
        asked.append(seconds)
        await sleep(deadline, seconds if seconds > 60 else 0)
        deadline.give_up_at -= seconds

    monkeypatch.setattr(Deadline, "sleep", note)
    return asked


async def ask(where, request=HELLO, deadline=None, **settings):
    endpoints = where if isinstance(where, Endpoints) else endpoints_of(where)
    async with Models(endpoints, Settings(**{"model": "m"} | settings)) as models:
        return await models.complete(request, deadline)


def paths(fake):
    return [request.path.removeprefix("/v1/") for request in fake.requests]


async def test_a_local_endpoint_needs_no_key_and_is_told_the_task():
    with FakeModel(script("Hi")) as fake:
        assert (await ask(fake)).text == "Hi"
    assert fake.calls[0].task == "review"
    assert fake.calls[0].body.keys() == {"model", "messages", "tools", "max_tokens", "stream", "stream_options"}


async def test_each_role_goes_to_its_own_model_and_account(monkeypatch):
    with FakeModel(key="first") as first, FakeModel() as second:
        monkeypatch.setenv("OPENAI_BASE_URL", first.url)
        monkeypatch.setenv("OPENAI_API_KEY", "first\n")
        monkeypatch.setenv("SAKURA_ACCOUNT_MY_BOX_BASE_URL", second.url)
        for agent in (Agent("verify", "main"), Agent("reflection")):
            settings = {"summary_model": "small", "models": {"small": {"account": "my-box"}}}
            await ask(Endpoints.from_environment(), replace(HELLO, agent=agent), **settings)
    assert [(each.task, each.model) for each in first.calls + second.calls] == [
        ("verify", "m"),
        ("reflection", "small"),
    ]
    assert "first" not in second.requests[0].headers["Authorization"]


@pytest.mark.parametrize(
    ("account", "settings", "cause"),
    [
        (lambda url: Account(), {}, "set OPENAI_API_KEY"),
        (lambda url: Account(base_url=url.removeprefix("http://")), {}, "not a URL"),
        (lambda url: Account(base_url=url, api_key="“key”"), {}, "paste it again"),
        (lambda url: Account(base_url=url), {"model": None}, "SAKURA_MODEL"),
        (lambda url: Account(base_url=url), {"models": {"m": {"account": "other"}}}, "no model account named other"),
    ],
)
async def test_a_wrong_setup_is_named_before_anything_is_sent(account, settings, cause, monkeypatch):
    with FakeModel() as fake, pytest.raises(ModelFailed, match=cause):
        monkeypatch.setitem(USUAL_URLS, "openai", fake.url)
        await ask(Endpoints({"default": account(fake.url)}), **settings)
    assert not fake.requests


@pytest.mark.parametrize("settings", [{"model": "gpt-6.2-sol"}, {"models": {"m": {"api": "responses"}}}])
async def test_responses_is_chosen_by_name_or_setting_and_stores_nothing(settings):
    with FakeModel(script("Hi")) as fake:
        assert (await ask(fake, **settings)).text == "Hi"
    body = fake.calls[0].body
    assert paths(fake) == ["responses"]
    assert body["store"] is False
    assert fake.calls[0].messages[0] == {"role": "system", "content": "Be brief."}


@pytest.mark.parametrize(
    ("quirk", "model", "expected"),
    [
        ("responses_only", "m", ["chat/completions", "responses", "responses"]),
        ("chat_only", "gpt-6-luna", ["responses", "chat/completions", "chat/completions"]),
    ],
)
async def test_the_other_api_is_found_and_remembered(quirk, model, expected):
    with FakeModel(quirks=[quirk]) as fake:
        endpoints = endpoints_of(fake)
        await ask(endpoints, model=model)
        await ask(endpoints, model=model)
    assert paths(fake) == expected


async def test_a_model_held_to_chat_gets_its_reasoning_switched_off():
    with FakeModel(quirks=["reasoning_off"]) as fake:
        await ask(fake, model="gpt-5.6", models={"gpt-5.6": {"api": "chat"}})
    assert fake.calls[0].body["reasoning_effort"] == "none"
    assert "max_completion_tokens" in fake.calls[0].body


async def test_a_model_whose_tools_work_on_neither_api_fails():
    with FakeModel(quirks=["responses_only", "chat_only"]) as fake, pytest.raises(ModelFailed, match="/v1/responses"):
        await ask(fake)


@pytest.mark.parametrize(
    ("api", "refused", "kept"),
    [
        ("chat", ["max_tokens"], "max_completion_tokens"),
        ("chat", ["max_tokens", "max_completion_tokens"], "tools"),
        ("responses", ["include"], "store"),
        ("responses", ["store", "max_output_tokens"], "include"),
    ],
)
async def test_a_refused_parameter_is_dropped_and_left_out_afterwards(api, refused, kept):
    with FakeModel(refuses=refused) as fake:
        endpoints = endpoints_of(fake)
        for _ in range(3):
            await ask(endpoints, models={"m": {"api": api}})
    assert [request.status for request in fake.requests] == [400] * len(refused) + [200] * 3
    assert kept in fake.calls[-1].body


async def test_a_refusal_that_names_nothing_gets_one_bare_request():
    with FakeModel(lambda asked: error(400, "Bad request") if asked.max_output else "Hi") as fake:
        assert (await ask(fake)).text == "Hi"
    with FakeModel(script(error(400, "Bad request"))) as fake, pytest.raises(ModelFailed, match="Bad request"):
        await ask(fake)
    assert len(fake.requests) == 2


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("quirk", ["reasoning_content", "thought_signature", "repeated_ids"])
async def test_earlier_answers_go_back_as_each_provider_demands(api, quirk):
    request = HELLO
    with FakeModel(script([call("look"), ToolCall("look", '{"cut": "of')]), quirks=[quirk]) as fake:
        for _ in range(3):
            answer = await ask(fake, request, models={"m": {"api": api}})
            request = replace(request, turns=(*request.turns, Turn(answer=answer, results=("a", "b"))))
    assert [request.status for request in fake.requests] == [200] * 3
    assert fake.calls[-1].results == ["a", "b", "a", "b"]


@pytest.mark.parametrize(("before", "after"), [("chat", "responses"), ("responses", "chat")])
async def test_a_conversation_survives_a_change_of_api(before, after):
    with FakeModel(script(["Looking.", call("look")])) as fake:
        answer = await ask(fake, models={"m": {"api": before}})
        await ask(fake, replace(HELLO, turns=(Turn(answer=answer, results=("seen",)),)), models={"m": {"api": after}})
    assert fake.calls[-1].prompt.endswith("Looking.\nseen")


async def test_loose_shapes_of_an_answer_are_read():
    content = [{"type": "text", "text": "<think>hm</think> Hi \ud83d"}]
    message = {"content": content, "tool_calls": [{"function": {"name": "look", "arguments": {"at": 1}}}]}
    with FakeModel(script(Response(200, {"choices": [{"message": message}], "usage": None}))) as fake:
        answer = await ask(fake)
    assert (answer.text, answer.calls[0].values, answer.usage.cost_usd) == ("Hi ?", {"at": 1}, None)


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_usage_is_priced_with_cached_tokens_as_part_of_the_input(api):
    with FakeModel() as fake:
        fake.usage = (1000, 400, 100)
        usage = (await ask(fake, model="gpt-6.2-sol", models={"gpt-6.2-sol": {"api": api}})).usage
    assert (usage.model_calls, usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1, 1000, 400, 100)
    assert usage.cost_usd == pytest.approx((600 * 2 + 400 * 0.1 + 100 * 10) / 1e6)


async def test_deepseek_reports_its_cache_under_another_name():
    usage = {"prompt_tokens": 50, "completion_tokens": 1, "prompt_cache_hit_tokens": 30}
    with FakeModel(script(Response(200, {"choices": [{"message": {"content": "Hi"}}], "usage": usage}))) as fake:
        assert (await ask(fake)).usage.cached_tokens == 30


OUTAGES = [
    Response(502, b"<html>Bad gateway</html>"),
    error(529, "Overloaded", kind="overloaded_error"),
    error(429, "Slow down", "rate_limit_exceeded"),
    error(429, "See https://help.aliyun.com/zh/model-studio/error-code#token-limit", "insufficient_quota"),
    Response(503, [{"error": {"code": 503, "message": "Overloaded"}}]),
    Response(200, {"error": {"message": "Upstream failed", "code": 502}}),
    BreaksOff("Hi", b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error"}}\n\n'),
]


@pytest.mark.parametrize("failure", OUTAGES)
async def test_an_outage_or_a_rate_limit_is_retried_until_the_total_timeout(failure, sleeps):
    with FakeModel(script(failure)) as fake, pytest.raises(ModelFailed, match=r"the model m at 127\.0\.0\.1"):
        await ask(fake, ai_api_total_timeout_seconds=120)
    assert 90 < sum(sleeps) < 120
    with FakeModel(script(*[failure] * 9, "Hi")) as fake:
        assert (await ask(fake)).text == "Hi"


@pytest.mark.parametrize(
    "failure", [HANG_UP, Response(200, {"choices": None}), Response(200, b"not JSON"), BreaksOff("Half of it")]
)
async def test_a_broken_answer_is_retried_a_few_times(failure):
    with FakeModel(script(failure, "Hi")) as fake:
        assert (await ask(fake)).text == "Hi"
    with FakeModel(script(failure)) as fake, pytest.raises(ModelFailed, match=r"the model m at 127\.0\.0\.1"):
        await ask(fake)
    assert 3 <= len(fake.requests) <= 5


async def test_a_server_that_is_not_there_fails_within_seconds(sleeps):
    with socket.socket() as dead, pytest.raises(ModelFailed, match="could not be reached"):
        dead.bind(("127.0.0.1", 0))
        await ask(Endpoints({"default": Account(base_url=f"http://127.0.0.1:{dead.getsockname()[1]}/v1")}))
    assert sum(sleeps) < 5


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (error(429, "You exceeded your current quota", "insufficient_quota"), "no quota or credit"),
        (error(429, "Pay up", kind="insufficient_quota"), "no quota or credit"),
        (error(429, "Pay up", "credit_balance_exhausted"), "no quota or credit"),
        (error(429, "Pay up", "project_spend_limit_exceeded"), "no quota or credit"),
        (Response(200, {"error": {"message": "Pay up", "code": 402}}), "no quota or credit"),
        (Response(200, {"error": {"message": "Who?", "code": "invalid_api_key"}}), "refused the API key"),
        (Response(403, [{"error": {"message": "Not yours"}}]), "denied access.*Not yours"),
        (error(404, "No such model", "model_not_found"), "check the model's name"),
        (error(400, "Filtered", "content_filter"), "content filter"),
        (error(400, '"auto" tool choice requires --enable-auto-tool-choice'), "cannot call tools"),
        (error(500, "tools param requires --jinja flag"), "cannot call tools"),
    ],
)
async def test_a_lasting_failure_is_named_and_not_retried(failure, cause):
    with FakeModel(script(failure)) as fake, pytest.raises(ModelFailed, match=cause):
        await ask(fake)
    assert len(fake.requests) == 1


async def test_a_wrong_key_is_not_retried_and_appears_in_no_message():
    with FakeModel(key="right") as fake, pytest.raises(ModelFailed, match=r"refused the API key.*401") as failure:
        await ask(endpoints_of(fake, "hunter2-hunter2"))
    assert len(fake.requests) == 1
    assert "hunter2" not in str(failure.value)


@pytest.mark.parametrize(
    "limited",
    [
        error(429, "Slow down", headers={"Retry-After": 34}),
        Response(429, [{"error": {"code": 429, "message": "Quota exceeded", "details": [{"retryDelay": "34s"}]}}]),
    ],
)
async def test_the_wait_that_a_provider_names_is_honoured(limited, sleeps):
    with FakeModel(script(limited, "Hi")) as fake:
        await ask(fake)
    assert sleeps == [34]


async def test_a_long_wait_is_left_to_the_state_machine_and_an_endless_one_fails():
    with FakeModel(script(error(429, "Slow down", headers={"Retry-After": 90}))) as fake:
        with pytest.raises(Later) as later:
            await ask(fake, deadline=Deadline(time.monotonic() + 900, pause_at=time.monotonic() + 800))
        with pytest.raises(ModelFailed, match="rate limited"):
            await ask(fake, ai_api_total_timeout_seconds=60)
    assert later.value.seconds == 90


async def test_an_answer_that_trickles_is_cut_off_and_not_simply_asked_for_again():
    with FakeModel(script(trickle(3600), "Hi")) as fake, pytest.raises(TimedOut, match="ai_api_timeout_seconds"):
        await ask(fake, ai_api_timeout_seconds=0.5)
    assert len(fake.requests) <= 1


async def test_the_total_timeout_cuts_a_request_that_has_time_of_its_own():
    with FakeModel(script(trickle(3600))) as fake, pytest.raises(ModelFailed, match="timed out"):
        await ask(fake, ai_api_timeout_seconds=3600, ai_api_total_timeout_seconds=0.5)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Too much", "context_length_exceeded"),
        Response(400, {"object": "error", "message": "This model's maximum context length is 99999 tokens."}),
        error(400, "the request exceeds the available context size, try increasing it"),
        Response(400, [{"error": {"message": "The count (9) exceeds the maximum number of tokens allowed (8)."}}]),
        error(400, "prompt is too long: 9 tokens > 8 maximum"),
        Response(413, b"Payload Too Large"),
    ],
)
async def test_overflow_is_known_in_every_wording(refusal):
    with FakeModel(script(refusal)) as fake, pytest.raises(TooLarge):
        await ask(fake)
    assert len(fake.requests) == 1


async def test_a_cap_that_fills_the_servers_true_window_is_lowered():
    with FakeModel(window=8192) as fake:
        await ask(fake)
    assert fake.calls[0].max_output == 2048


async def test_a_prompt_that_was_cut_without_a_word_is_an_overflow():
    with FakeModel(window=4096, quirks=["truncates"]) as fake, pytest.raises(TooLarge, match="truncated the prompt"):
        await ask(fake, replace(HELLO, prompt="word " * 6000))


async def test_embeddings_come_in_order_within_the_limits_of_the_api():
    texts = ["", "长" * 20_000, *(f"text {number}" for number in range(2100))]
    with FakeModel() as fake:
        async with Models(endpoints_of(fake), Settings(embedding_model="e")) as models:
            vectors = await models.embed(texts)
            assert await models.embed([]) == []
    assert vectors[2:] == [fake.vector(text) for text in texts[2:]]
