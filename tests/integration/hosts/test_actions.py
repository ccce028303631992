"""What a runner with an empty store must get right."""

import asyncio
import codecs
import json

import pytest

from sakura.errors import InputError
from sakura.hosts.actions.events import read_event
from tests.fakes.github.talk import CheckRun
from tests.fakes.model import error
from tests.scenarios.actions import Actions
from tests.scenarios.shop import cart
from tests.scenarios.team import AWARE, CLOCK, NAIVE, USE_UTC, calling, entries, save

BUG = cart(line_5="total = BUG")
NO_REFLECTION = "sakura_memory.enabled=false"


@pytest.fixture
def actions(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("sakura.github.shared_checks.PAUSES", (0.05,) * 600)
    return Actions(shop, tmp_path).enter(monkeypatch)


def conclusions(pull):
    return [check.conclusion for check in pull.check_runs if check.name == "Sakura Review"]


def learning(shop, **answers):
    lesson = calling([save("aware-timestamps", USE_UTC)])
    shop.answers(
        **{"learn": lesson, "init": "# Shop\nTeapots.", "reflection": "## Lessons\nTime.", "tidy": "Fine."} | answers
    )


def closing(shop, pull):
    return next(h for h in shop.repo.webhooks if h.action == "closed" and h.payload["number"] == pull.number)


async def test_runs_at_once_post_each_finding_once_and_pay_once(shop, actions):
    pull = shop.repo.open_pull(BUG)
    await asyncio.gather(*(actions.run(pull.webhook, NO_REFLECTION) for _ in range(3)))
    assert (len(pull.threads), len(pull.reviews), len(shop.asked("review"))) == (1, 1, 1)
    assert conclusions(pull) == ["success"] * 3


async def test_the_check_of_a_runner_that_died_holds_up_one_run_and_is_then_closed(shop, actions, monkeypatch):
    monkeypatch.setattr("sakura.github.shared_checks.PAUSES", (0, 0))
    pull = shop.repo.open_pull(BUG)
    shop.repo.check_runs.append(CheckRun(shop.repo, "Sakura Review", pull.head, status="in_progress"))
    await actions.run(pull.webhook, NO_REFLECTION)
    assert (conclusions(pull), len(pull.threads)) == (["cancelled", "success"], 1)


@pytest.mark.parametrize("opened", [{"draft": True}, {"author": "dependabot[bot]"}])
async def test_a_skipped_head_gets_its_check_which_never_covers_a_failed_review(shop, actions, opened):
    pull = shop.repo.open_pull(BUG, **opened)
    opening = pull.webhook
    await actions.run(opening)
    assert (conclusions(pull), shop.model.calls) == (["skipped"], [])
    pull.comment("/full-review")
    await actions.run(pull.webhook, "fail_on=major", NO_REFLECTION)
    await actions.run(opening)
    assert conclusions(pull) == ["skipped", "failure"]


async def test_a_merge_group_gets_its_check(shop, actions):
    queued = shop.repo.open_pull(BUG).enqueue()
    await actions.run(queued)
    assert [(run.head, run.conclusion) for run in shop.repo.check_runs] == [
        (queued.payload["merge_group"]["head_sha"], "success")
    ]


@pytest.mark.parametrize(("by", "threads"), [("maintainer", 1), ("visitor", 0)])
async def test_a_fork_is_reviewed_when_a_maintainer_asks(shop, actions, by, threads):
    pull = shop.repo.open_pull(BUG, author="visitor", fork=True)
    pull.comment("/full-review", by=by)
    await actions.run(pull.webhook, NO_REFLECTION)
    assert len(pull.threads) == threads


@pytest.mark.parametrize(("name", "in_fork"), [("pull_request", True), ("pull_request_target", False)])
def test_pull_request_target_is_the_way_to_review_every_fork(shop, actions, tmp_path, name, in_fork):
    webhook = shop.repo.open_pull(BUG, author="visitor", fork=True).webhook
    (file := tmp_path / "event.json").write_bytes(codecs.BOM_UTF8 + webhook.body)
    found = read_event(name, file, None)
    assert ([job.kind for job in found.jobs], found.in_fork) == (["review"], in_fork)


@pytest.mark.parametrize("text", ["", "[1]", "{", json.dumps({"action": "opened", "pull_request": 7}), "[" * 100_000])
def test_a_file_that_holds_no_event_is_refused_by_name(tmp_path, text):
    (file := tmp_path / "event.json").write_text(text)
    with pytest.raises(InputError, match=r"event\.json does not hold a `pull_request` event"):
        read_event("pull_request", file, "acme/shop")


@pytest.mark.parametrize("fate", ["never ran", "model failed", "learned"])
async def test_the_schedule_draws_the_lessons_that_a_merges_own_run_did_not_and_only_once(shop, actions, fate):
    shop.repo.commit(CLOCK)
    learning(shop, **{"learn": error(403, "No")} if fate == "model failed" else {})
    pull = shop.repo.open_pull(NAIVE)
    await actions.run(pull.webhook)
    pull.review_comment("billing/invoice.py", 2, USE_UTC)
    pull.push(AWARE)
    pull.merge()
    if fate != "never ran":
        await actions.run(closing(shop, pull))
    assert bool(await entries(shop)) == (fate == "learned")

    learning(shop)
    await actions.run()
    assert list(await entries(shop)) == ["aware-timestamps"]
    shop.model.calls.clear()
    handled = await actions.run()
    assert [(run.job.kind, run.status) for run in handled.runs] == [("tidy", "complete")] and not shop.asked("learn")


async def test_a_protected_branch_loses_no_reflection_and_no_command_while_its_memory_is_frozen(shop, actions):
    shop.repo.commit({".sakura/config.yml": "sakura_memory: {commit_mode: pull_request}\n"})
    learning(shop)
    pull = shop.repo.open_pull(BUG)
    await actions.run(pull.webhook)
    (proposal,) = shop.repo.open_pulls("sakura/memory")
    assert len(shop.repo.files(at="sakura/memory", under=".sakura/memory/")) == 1

    proposal.approve()
    pull.comment("/remember Prices are in cents.")
    await actions.run(pull.webhook, "model=")
    assert "once" in pull.comments[-1].body

    proposal.merge()
    await actions.run(closing(shop, proposal), "model=")
    remembered = shop.repo.files(at="sakura/memory", under=".sakura/entries/")
    assert any("Prices are in cents." in text for text in remembered.values())
    assert "Remembered" in pull.comments[-1].body
