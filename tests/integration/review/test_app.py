"""The steps as the App runs them: each in its own invocation, for events that repeat and come out of order."""

import asyncio

import pytest

from sakura.errors import Later
from sakura.project.finish import fail
from sakura.review.merge_group import pass_merge_group
from sakura.review.prepare import prepare
from sakura.review.publish import publish
from sakura.review.read import review_batch
from sakura.review.threads.replies import reply
from sakura.review.triage import triage
from sakura.storage.runs import Runs
from tests.fakes.model import call, error
from tests.scenarios.reviewer import bugs
from tests.scenarios.shop import cart

BUG = cart(line_5="total = BUG")


def conclusions(shop):
    return [check.conclusion for check in shop.repo.check_runs]


async def test_every_step_can_run_twice(shop):
    pull = shop.repo.open_pull(BUG)
    job = shop.job(pull)
    for step, *arguments in ((prepare,), (review_batch, 0), (triage,), (publish,)):
        assert await shop.step(step, job, *arguments) == await shop.step(step, job, *arguments)
    assert not (await shop.step(prepare, job)).go
    assert (len(shop.model.calls), len(pull.reviews), conclusions(shop)) == (2, 1, ["success"])
    assert [(then.kind, then.after) for then in shop.followed] == [("reflect", job.id)]


async def test_a_long_tool_loop_goes_on_in_the_next_invocation_and_pays_for_no_answer_twice(shop):
    shop.answers(
        review=lambda a: (
            bugs(a) if len(a.results) == 3 else call("read_file", path="cart.py", start_line=len(a.results) + 1)
        )
    )
    pull = shop.repo.open_pull(BUG)
    job = shop.job(pull)
    steps = await shop.step(prepare, job)
    async with shop.project(app=True) as project:
        task = asyncio.create_task(review_batch(project, job, 0))
        while len(shop.model.calls) < 3:
            await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    await shop.finish(job, steps)
    turns = [len(asked.results) for asked in shop.asked("review")]
    assert (turns.count(0), turns.count(1), len(pull.threads)) == (1, 1, 1)


@pytest.mark.parametrize(
    ("settings", "opened", "reason"),
    [
        ({}, {"draft": True}, "review\\_drafts"),
        ({"enable_auto_review": False}, {}, "enable\\_auto\\_review"),
        ({}, {"author": "renovate[bot]"}, "bot"),
    ],
)
async def test_a_rule_skips_the_review_with_its_reason_until_a_maintainer_asks(shop, settings, opened, reason):
    shop.settings |= settings
    pull = shop.repo.open_pull(BUG, **opened)
    await shop.deliver(pull)
    assert (await shop.deliver(pull, asked=True, full=True, sender="visitor")).status == "refused"
    assert (conclusions(shop), shop.model.calls) == (["skipped"], []) and reason in pull.check_runs[0].summary
    await shop.deliver(pull, asked=True, full=True, sender="maintainer")
    await shop.deliver(pull)
    assert (conclusions(shop), len(pull.threads)) == (["skipped", "success"], 1)


async def test_a_draft_gets_exactly_one_review_when_it_is_ready(shop):
    pull = shop.repo.open_pull(BUG, draft=True)
    await shop.deliver(pull)
    pull.mark_ready()
    await shop.deliver(pull)
    assert (len(pull.reviews), conclusions(shop)) == (1, ["skipped", "success"])


@pytest.mark.parametrize(("fork", "status"), [(False, "skipped"), (True, "complete")])
async def test_only_our_own_memory_branch_goes_unreviewed(shop, fork, status):
    assert (await shop.deliver(shop.repo.open_pull(BUG, branch="sakura/memory", fork=fork))).status == status


async def test_a_newer_push_supersedes_a_running_review_which_spends_nothing_more(shop):
    pull = shop.repo.open_pull(BUG)
    old = shop.job(pull)
    steps = await shop.step(prepare, old)
    pull.push(cart(line_50="other = BUG"))
    await shop.deliver(pull)
    assert (await shop.finish(old, steps)).status == "superseded"
    assert (len(shop.model.calls), len(pull.threads), conclusions(shop)) == (2, 1, ["cancelled", "success"])


async def test_closing_a_pull_request_stops_its_running_review(shop):
    pull = shop.repo.open_pull(BUG)
    job = shop.job(pull)
    steps = await shop.step(prepare, job)
    pull.close()
    await shop.deliver(pull, kind="recount")
    assert ((await shop.finish(job, steps)).status, shop.model.calls, conclusions(shop)) == (
        "superseded",
        [],
        ["cancelled"],
    )


async def test_an_old_event_that_comes_late_does_not_displace_the_newer_run(shop, monkeypatch):
    monkeypatch.setattr("sakura.review.admit.LAG_SECONDS", 0)
    pull = shop.repo.open_pull(cart(line_5="first = 1"))
    late = shop.job(pull)
    pull.push(BUG)
    new = shop.job(pull)
    steps = await shop.step(prepare, new)
    async with shop.project(app=True) as project:
        with pytest.raises(Later):
            await prepare(project, late)
    assert (await shop.finish(new, steps)).status == "complete"
    await shop.finish(late, await shop.step(prepare, late))
    assert (len(shop.model.calls), len(pull.reviews), len(pull.threads)) == (2, 1, 1)


async def test_a_batch_that_crashed_for_good_is_unread(shop):
    job = shop.job(shop.repo.open_pull(BUG))
    await shop.step(prepare, job)
    await shop.step(publish, job)
    assert (await Runs(shop.store).receipt(job.id)).files[0].status == "unread"
    assert conclusions(shop) == ["failure"]


@pytest.mark.parametrize("prepared", [True, False])
async def test_a_failure_at_any_point_ends_in_one_failed_check_run(shop, prepared):
    job = shop.job(shop.repo.open_pull(BUG))
    if prepared:
        await shop.step(prepare, job)
    await shop.step(fail, job, "out of memory")
    await shop.step(fail, job, "again")
    assert [(check.conclusion, check.summary) for check in shop.repo.check_runs] == [("failure", "out of memory")]


async def test_the_daily_quota_holds_under_concurrency_and_the_check_run_explains(shop):
    shop.settings["daily_reviews_per_repo"] = 2
    pulls = [shop.repo.open_pull(cart(line_5=f"x = {n}")) for n in range(5)]
    runs = await asyncio.gather(*map(shop.deliver, pulls))
    assert sorted(run.status for run in runs) == ["complete"] * 2 + ["refused"] * 3
    refused = [check for check in shop.repo.check_runs if check.conclusion == "failure"]
    assert len(refused) == 3 and all("quota of 2 reviews" in check.summary for check in refused)


async def test_resolving_a_thread_lets_the_check_pass_and_reopening_it_does_not(shop):
    shop.settings["fail_on"] = "major"
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull)
    seen = conclusions(shop)
    for act in (pull.threads[0].resolve, pull.threads[0].unresolve):
        act()
        await shop.deliver(pull, kind="recount")
        seen += conclusions(shop)
    assert (seen, len(shop.model.calls)) == (["failure", "success", "failure"], 2)


async def test_a_merge_group_passes_with_no_model_call(shop):
    job = shop.job(shop.repo.open_pull(BUG), kind="merge_group", number=None)
    await shop.step(pass_merge_group, job)
    await shop.step(pass_merge_group, job)
    assert (conclusions(shop), shop.model.calls) == (["success"], [])


@pytest.mark.parametrize(("by", "answers"), [("maintainer", 1), ("visitor", 0), ("helper[bot]", 0)])
async def test_a_reply_from_someone_with_write_access_is_answered_once(shop, by, answers):
    shop.repo.collaborators["helper[bot]"] = "write"
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull)
    shop.answers(reply="It does, @maintainer: see line 5.")
    job = shop.job(pull, kind="reply", comment=pull.threads[0].reply("Does it really?", by=by).id)
    shop.github.fail(502, method="POST", path="/replies$", lost=True)
    await shop.step(reply, job)
    await shop.step(reply, job.model_copy(update={"id": "redelivered"}))
    assert len(pull.threads[0].comments) - 2 == len(shop.asked("reply")) == answers
    assert all("Does it really?" in asked.prompt for asked in shop.asked("reply"))
    assert "@maintainer" not in pull.threads[0].comments[-1].body


async def test_a_reply_that_cannot_be_answered_says_so(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull)
    shop.answers(reply=error(401, "Bad key"))
    await shop.step(reply, shop.job(pull, kind="reply", comment=pull.threads[0].reply("Why?").id))
    assert "I could not answer" in pull.threads[0].comments[-1].body


async def test_a_conversation_between_people_is_left_to_them(shop):
    pull = shop.repo.open_pull(BUG)
    thread = pull.review_comment("cart.py", 5, "Hm?")
    await shop.step(reply, shop.job(pull, kind="reply", comment=thread.reply("Yes.").id))
    assert (len(thread.comments), shop.model.calls) == (2, [])
