"""Models that think long, fall silent, answer one request at a time, or spell their answers oddly."""

import asyncio
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from sakura.agent.journal import Transcript, transcripts
from sakura.agent.loop import Agent, converse
from sakura.agent.slots import SharedSlots
from sakura.agent.tools import Arguments, Finish
from sakura.errors import Later, ModelFailed
from sakura.model.accounts import Endpoints
from sakura.records import now
from sakura.settings import Account, Settings
from sakura.storage.quota import task_budget
from sakura.storage.runs import Runs
from tests.fakes.model import CutOff, FakeModel, Slow, Thinks, call, script
from tests.fakes.providers import DeepSeek, Ollama
from tests.fakes.storage import held_store
from tests.scenarios.session import session_with

REVIEWER = Agent("review", "main", reasons=True)


class Report(Arguments):
    bugs: list[int]


DONE, FOUND = call("submit", bugs=[12]), Report(bugs=[12])


def review(session, prompt="Review this."):
    return converse(session, REVIEWER, "You review.", prompt, finish=Finish("submit", "Report.", Report))


@pytest.fixture
def store():
    return held_store()


@contextmanager
def counting(seconds):
    """A fake that takes `seconds` to answer. Gives it, and how many requests it held as each came in."""
    lock, inside, counts = threading.Lock(), [], []

    def respond(asked):
        with lock:
            inside.append(asked)
            counts.append(len(inside))
        time.sleep(seconds)
        with lock:
            inside.pop()
        return DONE

    with FakeModel(respond) as fake:
        yield fake, counts


def test_by_default_an_answer_may_take_200_seconds_in_silence():
    assert min(Settings().ai_api_timeout_seconds, Settings().ai_api_idle_timeout_seconds) > 200


async def test_twenty_thousand_tokens_of_thinking_fit_and_count_toward_the_quota(store):
    with FakeModel(script(Thinks(20_000, DONE))) as fake:
        async with session_with(fake, store=store) as session:
            assert await review(session) == FOUND
    assert len(fake.calls) == 1
    assert await task_budget(store, Settings(), "run-1").left() < Settings().max_task_tokens - 20_000


async def test_an_answer_may_outlast_the_idle_limit_while_it_shows_life():
    with FakeModel(script(Slow(2, DONE, every=0.1))) as fake:
        async with session_with(fake, ai_api_idle_timeout_seconds=1) as session:
            assert await review(session) == FOUND
    assert len(fake.calls) == 1


async def test_an_answer_that_is_not_streamed_has_no_idle_limit():
    with FakeModel(script(Slow(1.5, DONE)), refuses=["stream"]) as fake:
        async with session_with(fake, ai_api_idle_timeout_seconds=1) as session:
            assert await review(session) == FOUND
    assert len(fake.calls) == 1


@pytest.mark.parametrize("limit", ["ai_api_idle_timeout_seconds", "ai_api_timeout_seconds"])
async def test_after_a_timeout_less_thinking_is_asked_for_and_both_attempts_are_counted(store, limit):
    with FakeModel(script(Slow(60, DONE), DONE)) as fake:
        for _ in range(2):  # the second is a replay
            async with session_with(fake, store=store, model="gpt-6.2-sol", **{limit: 1}) as session:
                assert await review(session) == FOUND
    usage = (await Runs(store).get("run-1")).usage
    assert [each.body["reasoning"]["effort"] for each in fake.calls] == ["medium", "low"]
    assert "took too long" in fake.calls[1].prompt
    assert usage.model_calls == 2 and usage.output_tokens > 50 and usage.input_tokens > 1.5 * fake.calls[0].tokens


async def test_a_second_timeout_is_the_last_and_names_its_setting(store):
    with FakeModel(script(Slow(60, DONE))) as fake, pytest.raises(ModelFailed, match="ai_api_idle_timeout_seconds"):
        async with session_with(fake, store=store, ai_api_idle_timeout_seconds=0.3) as session:
            await review(session)
    assert (await Runs(store).get("run-1")).usage.model_calls == 2


async def test_a_request_is_cut_before_its_step_ends_and_goes_on_in_the_next(store):
    with FakeModel(script(Slow(60, DONE), DONE)) as fake:
        for sent in (0, 1):  # first put off for a fresh step, then cut at that step's end
            async with session_with(fake, store=store) as session:
                session.models.provider("main-model")
                with pytest.raises(Later):
                    await review(replace(session, pause_at=time.monotonic() + 1))
            assert len(fake.calls) == sent
        async with session_with(fake, store=store, pause_at=time.monotonic() + 60) as session:
            assert await review(session) == FOUND


async def test_a_server_with_one_slot_answers_eight_batches_that_each_outwait_the_timeout():
    with Ollama(lambda _: time.sleep(0.4) or DONE) as fake:
        async with session_with(fake, ai_api_timeout_seconds=1.5, ai_api_total_timeout_seconds=2) as session:
            assert await asyncio.gather(*(review(session, f"Batch {n}") for n in range(8))) == [FOUND] * 8
    assert len(fake.requests) == 8


async def test_requests_take_turns_and_no_clock_runs_while_they_wait():
    limits = dict.fromkeys(("ai_api_timeout_seconds", "ai_api_total_timeout_seconds", "task_timeout_seconds"), 1.5)
    with counting(0.3) as (fake, counts):
        async with session_with(fake, max_concurrent_requests=1, **limits) as session:
            assert await asyncio.gather(*(review(session, f"Batch {n}") for n in range(8))) == [FOUND] * 8
    assert counts == [1] * 8


@pytest.mark.parametrize(("url", "limit"), [("http://localhost:11434/v1", 1), ("http://gpu.example:11434/v1", 16)])
def test_ollama_on_this_machine_gets_one_request_at_a_time(url, limit):
    assert Endpoints({"default": Account(base_url=url)}).route(Settings(), "m").concurrency(Settings()) == limit


async def test_the_deployments_limit_holds_across_functions_and_repositories(store, monkeypatch):
    monkeypatch.setattr("sakura.agent.slots._POLL_SECONDS", 0.01)

    async def function(number):
        own = replace(store, scope=f"acme/{number}")
        async with session_with(fake, store=own, max_concurrent_requests=50) as session:
            session.models.slots = SharedSlots(own, Settings(max_concurrent_requests=2))
            return await review(session)

    with counting(0.1) as (fake, counts):
        assert await asyncio.gather(*map(function, range(6))) == [FOUND] * 6
    assert max(counts) <= 2


async def test_a_function_steps_aside_from_a_long_queue_and_loses_no_time_by_it(store, monkeypatch):
    monkeypatch.setattr("sakura.agent.slots.LONG_WAIT_SECONDS", 0)
    with FakeModel(script(DONE)) as fake:
        async with session_with(fake, store=store, ai_api_total_timeout_seconds=4) as session:
            slots = session.models.slots = SharedSlots(store, Settings(max_concurrent_requests=1))
            async with slots(session.models.provider("main-model"), session.settings, session.deadline()):
                with pytest.raises(Later) as later:
                    await review(session)
            assert later.value.seconds > 4 and await review(session) == FOUND


@pytest.mark.parametrize("first", ["Looks fine to me.", "", CutOff()])
@pytest.mark.parametrize("model", ["deepseek-flash", "behind-a-gateway"])
async def test_deepseek_is_asked_again_with_its_reasoning(first, model):
    with DeepSeek(script(first, DONE), key=None) as fake:
        async with session_with(fake, model=model) as session:
            assert await review(session) == FOUND
    if first == "Looks fine to me." or model == "deepseek-flash":
        assert [request.status for request in fake.requests] == [200, 200]


async def test_a_call_written_as_text_is_read_or_else_its_cause_is_named():
    with FakeModel(script('<tool_call>{"name": "submit", "arguments": {"bugs": [12]}}</tool_call>')) as fake:
        async with session_with(fake) as session:
            assert await review(session) == FOUND
            fake.respond = script("<|call|>submit(bugs=[12])")
            with pytest.raises(ModelFailed, match=r"as text.*--tool-call-parser"):
                await review(session, "Another.")


async def test_the_date_is_told_after_the_cached_part_and_a_replay_on_the_next_day_is_free(store):
    with FakeModel(script("Prose.", DONE)) as fake:
        async with session_with(fake, store=store, model="gpt-6.2-sol") as session:
            await review(session, ["Knowledge", "The diff"])
            [key], [kept] = (
                await store.scan("runs/run-1/journal/", Transcript.__base__),
                await transcripts(store, "run-1"),
            )
            await store.save(
                key,
                kept.model_copy(update={"started_at": kept.started_at - timedelta(1), "exchanges": kept.exchanges[:1]}),
            )
            await review(session, ["Knowledge", "The diff"])
    shared, own = fake.calls[0].body["input"][1]["content"]
    assert "prompt_cache_breakpoint" in shared and "prompt_cache_breakpoint" not in own
    assert f"{kept.started_at:%Y-%m-%d}" in own["text"] and now() - kept.started_at < timedelta(hours=1)
    assert len(fake.calls) == 3 and f"{kept.started_at - timedelta(1):%Y-%m-%d}" in fake.calls[2].prompt
