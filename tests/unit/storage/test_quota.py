import asyncio
from datetime import timedelta

from sakura.records import now
from sakura.settings import Settings
from sakura.storage import quota
from sakura.storage.quota import charge_review, daily_budgets, task_budget
from tests.fakes.storage import held_store


async def admitted(store, settings, runs, outsider=False):
    reasons = await asyncio.gather(*(charge_review(store, settings, run, outsider) for run in runs))
    return reasons.count(None)


async def test_the_daily_reviews_hold_when_many_arrive_at_once():
    assert await admitted(held_store(), Settings(daily_reviews_per_repo=7), map(str, range(30))) == 7


async def test_a_retried_step_is_charged_once():
    store, settings = held_store(), Settings(daily_reviews_per_repo=2)
    assert await admitted(store, settings, "aaaaa") == 5
    assert await admitted(store, settings, "bc") == 1


async def test_outsiders_have_a_share_and_members_the_rest():
    store, settings = held_store(), Settings(daily_reviews_per_repo=10)
    assert await admitted(store, settings, "abcde", outsider=True) == 2
    assert "outsider_quota_share" in await charge_review(store, settings, "f", True)
    assert await admitted(store, settings, map(str, range(20))) == 8


async def test_a_small_share_admits_one_outsider_and_no_share_admits_none():
    assert await admitted(held_store(), Settings(daily_reviews_per_repo=2), "ab", outsider=True) == 1
    assert await admitted(held_store(), Settings(outsider_quota_share=0), "ab", outsider=True) == 0


async def test_a_new_day_renews_the_quota_and_does_not_charge_yesterdays_run_again(monkeypatch):
    store, settings = held_store(), Settings(daily_reviews_per_repo=1)
    await charge_review(store, settings, "old", False)
    monkeypatch.setattr(quota, "now", lambda: now() + timedelta(days=1))
    assert await admitted(store, settings, ["old", "new"]) == 2


async def test_no_review_starts_once_the_days_tokens_are_gone_and_the_reason_is_in_the_readers_language():
    store, settings = held_store(), Settings(daily_tokens=100, output_language="zh-CN")
    await daily_budgets(store, settings, False)[0].settle("someone", 100)
    assert "（daily_tokens）已用完" in await charge_review(store, settings, "a", False)


async def test_tokens_that_others_hold_are_waited_for_until_they_settle_or_lapse():
    budget = task_budget(held_store(), Settings(max_task_tokens=100), "run")
    assert await budget.hold("dead", 100, seconds=-1) == 100
    assert await budget.hold("a", 80, seconds=60) == 80
    assert await budget.hold("b", 80, seconds=60) is None
    await budget.settle("a", 30)
    assert await budget.hold("b", 80, seconds=60) == 70
