"""What a run may spend, and how it pauses and goes on without paying twice."""

import asyncio
import time
from dataclasses import replace

import pytest

from sakura.agent.journal import transcripts
from sakura.agent.loop import Agent, converse
from sakura.agent.tools import Arguments, Tool
from sakura.errors import BudgetSpent, Later, ModelFailed, Superseded
from sakura.settings import Settings
from sakura.storage.quota import daily_budgets
from sakura.storage.runs import Runs
from tests.fakes.model import FakeModel, call, error, script, trickle
from tests.fakes.storage import held_store
from tests.scenarios.session import session_with


class Note(Arguments):
    text: str


@pytest.fixture
def store():
    return held_store()


async def ask(fake, store, prompt="Hello", notes=None, **options):
    async def note(arguments):
        notes.append(arguments.text)
        return "Noted. " * 300

    tools = [] if notes is None else [Tool("note", "Note.", Note, note)]
    async with session_with(fake, store=store, **options) as session:
        return await converse(session, Agent("ask", "main"), "Answer.", prompt, tools, label="question")


async def spent(store, run="run-1"):
    return (await Runs(store).get(run)).usage


async def test_a_step_that_runs_again_rebuilds_its_tools_state_and_pays_nothing(store):
    answers = script(*(call("note", text=str(number)) for number in range(9)), "Done")
    first, second = [], []
    with FakeModel(lambda asked: "Notes" if asked.task == "compress" else answers(asked)) as fake:
        await ask(fake, store, notes=first, context_window_tokens=4000)
        calls = len(fake.calls)
        assert await ask(fake, store, notes=second, context_window_tokens=4000) == "Done"
    assert first == second == list("012345678")
    assert (await spent(store)).model_calls == len(fake.calls) == calls > 10


async def test_a_step_that_failed_midway_goes_on_from_its_last_answer(store):
    with FakeModel(script(call("note", text="a"), error(403, "No"), "Done")) as fake:
        with pytest.raises(ModelFailed):
            await ask(fake, store, notes=[])
        assert await ask(fake, store, notes=[]) == "Done"
    assert fake.calls[1].body == fake.calls[2].body
    [transcript] = await transcripts(store, "run-1")
    assert (transcript.label, transcript.prompt) == ("question", "Hello")
    assert transcript.exchanges[1].told[0].startswith("Noted.")


async def test_a_replay_does_not_send_again_what_overflowed(store):
    answers = script(*(call("note", text=str(number)) for number in range(9)), "Done")
    with FakeModel(lambda asked: "Notes" if asked.task == "compress" else answers(asked), window=4000) as fake:
        await ask(fake, store, notes=[], max_output_tokens=256)
        statuses = [request.status for request in fake.requests]
        await ask(fake, store, notes=[], max_output_tokens=256)
    assert 400 in statuses
    assert len(fake.requests) == len(statuses)


async def test_a_request_that_might_outlive_the_step_waits_for_the_next(store):
    with FakeModel() as fake:
        with pytest.raises(Later):
            await ask(fake, store, pause_at=time.monotonic() + 60)
        assert not fake.requests
        assert await ask(fake, store, pause_at=time.monotonic() + 800) == "OK"


async def through_pauses(step):
    for _ in range(20):
        try:
            return await step()
        except Later as later:
            await asyncio.sleep(later.seconds)
    pytest.fail("the step never ended")


async def test_a_timeout_longer_than_any_step_lives_still_makes_progress(store):
    with FakeModel(script(call("note", text="a"), call("note", text="b"), "Done")) as fake:
        answer = await through_pauses(
            lambda: ask(fake, store, notes=[], pause_at=time.monotonic() + 60, ai_api_timeout_seconds=3000)
        )
    assert (answer, len(fake.calls)) == ("Done", 3)


async def test_the_total_timeout_holds_across_pauses(store):
    with FakeModel(lambda _: trickle()) as fake, pytest.raises(ModelFailed, match="timed out"):
        await through_pauses(
            lambda: ask(fake, store, pause_at=time.monotonic() + 0.3, ai_api_total_timeout_seconds=1.5)
        )


async def test_asking_again_draws_on_the_same_total_timeout(store):
    with FakeModel(script(""), delay=0.6) as fake, pytest.raises(ModelFailed, match="timed out"):
        await ask(fake, store, ai_api_total_timeout_seconds=1)


async def test_once_a_model_has_been_down_for_the_total_timeout_the_runs_other_requests_fail_at_once(store):
    with FakeModel(lambda asked: "OK" if "Hello" in asked.prompt else trickle()) as fake:
        await ask(fake, store, "Hello")
        for prompt in ("one", "two", "three", "four"):
            with pytest.raises(ModelFailed, match="timed out"):
                await ask(fake, store, prompt, ai_api_total_timeout_seconds=1)
    assert not any("three" in each.prompt or "four" in each.prompt for each in fake.calls)


async def test_one_request_that_hangs_does_not_condemn_the_next(store):
    with FakeModel(lambda asked: trickle() if "one" in asked.prompt else "OK") as fake:
        with pytest.raises(ModelFailed):
            await ask(fake, store, "one", ai_api_total_timeout_seconds=2)
        assert await ask(fake, store, "two", ai_api_total_timeout_seconds=2) == "OK"


async def test_the_runs_time_is_counted_from_its_first_request_through_all_its_steps(store):
    with FakeModel(lambda _: trickle(3600)) as fake:
        for prompt in ("one", "two"):
            with pytest.raises(BudgetSpent, match="task_timeout_seconds"):
                await ask(fake, store, prompt, task_timeout_seconds=0.5)
    assert not any("two" in each.prompt for each in fake.calls)


async def test_a_superseded_run_stops_spending(store):
    with FakeModel() as fake:
        await ask(fake, store, "one")
        await Runs(store).finish("run-1", "superseded")
        with pytest.raises(Superseded):
            await ask(fake, store, "two")
    assert len(fake.calls) == 1


@pytest.mark.parametrize("usage", [None, (0, 0, 0)], ids=["reported", "unreported"])
async def test_parallel_steps_share_the_runs_tokens(store, usage):
    with FakeModel() as fake:
        fake.usage = usage
        steps = [ask(fake, store, f"{number} " + "word " * 800, max_task_tokens=6000) for number in range(10)]
        results = await asyncio.gather(*steps, return_exceptions=True)
    assert all(result == "OK" or "max_task_tokens" in str(result) for result in results)
    assert 4000 <= sum(each.tokens for each in fake.calls) <= 6000


async def test_daily_tokens_hold_across_repositories_that_spend_at_once(store):
    stores = [replace(store, scope=f"acme/{number}") for number in range(10)]
    options = {"quotas": True, "daily_tokens": 6000, "max_output_tokens": 256}
    with FakeModel(delay=0.05) as fake:
        steps = [ask(fake, each, "word " * 800, **options) for each in stores]
        results = await asyncio.gather(*steps, return_exceptions=True)
    total = sum([(await spent(each)).tokens for each in stores])
    assert all(result == "OK" or "daily_tokens" in str(result) for result in results)
    assert 4000 <= total <= 6000
    assert await daily_budgets(store, Settings(daily_tokens=6000), False)[0].left() == 6000 - total


async def test_an_outsider_runs_out_while_members_go_on(store):
    options = {"quotas": True, "daily_tokens": 10_000}
    with FakeModel() as fake:
        await ask(fake, store, **options)
        await Runs(store).note("run-1", outsider=True)
        with pytest.raises(BudgetSpent, match="outsider_quota_share"):
            await ask(fake, store, "word " * 2000, **options)
        assert await ask(fake, store, "word " * 2000, run="run-2", **options) == "OK"


async def test_a_prompt_that_was_truncated_is_still_paid_for(store):
    with FakeModel(window=2048, quirks=["truncates"]) as fake, pytest.raises(ModelFailed):
        await ask(fake, store, "word " * 6000)
    assert (await spent(store)).input_tokens == 2048


async def test_embeddings_are_counted_and_priced(store):
    with FakeModel() as fake:
        async with session_with(fake, store=store, embedding_model="text-embedding-3-small") as session:
            await session.embed(["word" * 1000])
    usage = await spent(store)
    assert (usage.model_calls, usage.input_tokens, usage.cost_usd) == (0, 1000, 0.00002)
