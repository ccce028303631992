"""What people do with findings, and what that does to the entries that the findings cite."""

from functools import partial

import pytest

from sakura.jobs.runner import run_job
from sakura.memory.entries.credit import Outcomes
from tests.fakes.model import call
from tests.fakes.storage import held_store
from tests.scenarios.entries import entry_file
from tests.scenarios.reviewer import bugs
from tests.scenarios.shop import cart
from tests.scenarios.team import calling, closed, entries, merge, outcomes

RULE = entry_file("no-bugs", "Carts must not hold bugs.", confidence=0.9)


@pytest.fixture(autouse=True)
def citing(shop):
    shop.repo.commit(RULE)
    shop.answers(review=partial(bugs, memory=["no-bugs"], suggestion="x = 1"))


async def flagged(shop, **options):
    pull = shop.repo.open_pull({f"part_{len(shop.repo.pulls)}.py": "x = BUG\n"}, **options)
    await shop.deliver(pull)
    return pull, pull.threads[0]


async def answered(shop, thread):
    for comment in thread.comments[1:]:
        await shop.deliver(thread.pull, kind="reply", comment=comment.id)


async def confidence(shop):
    return (await entries(shop))["no-bugs"].confidence


async def memory_job(shop, pull, **fields):
    async with shop.project(app=True) as project:
        return await run_job(project, shop.job(pull, **fields))


@pytest.mark.parametrize(
    ("act", "outcome"),
    [
        (lambda thread: None, "ignored"),
        (lambda thread: thread.resolve(), "ignored"),
        (lambda thread: thread.react("+1"), "ignored"),
        (lambda thread: thread.reply("Is this a false positive?"), "ignored"),
        (lambda thread: thread.reply("Good catch, will fix in a follow-up."), "ignored"),
        (lambda thread: thread.react("-1", by="stranger"), "ignored"),
        (lambda thread: thread.reply("False positive.", by="stranger"), "ignored"),
        (lambda thread: thread.reply("False positive.", by="helper[bot]"), "ignored"),
        (lambda thread: thread.react("-1"), "dismissed"),
        (lambda thread: thread.reply("False positive."), "dismissed"),
        (lambda thread: thread.apply_suggestion(), "fixed"),
        (lambda thread: thread.pull.push({thread.path: None}), "fixed"),
        (lambda thread: thread.pull.push({thread.path: "y = BUG\n"}), "ignored"),
    ],
)
async def test_at_close_each_finding_has_an_outcome_even_if_no_review_saw_the_last_push(shop, act, outcome):
    shop.repo.collaborators["helper[bot]"] = "write"
    pull, thread = await flagged(shop)
    act(thread)
    await answered(shop, thread)

    await merge(shop, pull)

    assert await outcomes(shop) == [outcome]
    assert await confidence(shop) == {"ignored": 0.9, "dismissed": 0.585, "fixed": 0.95}[outcome]


async def test_three_dismissals_silence_an_entry_and_replaying_them_changes_nothing(shop):
    pulls = []
    for _ in range(3):
        pull, thread = await flagged(shop)
        thread.react("-1")
        await merge(shop, pull)
        pulls.append(pull)
    head = shop.repo.head

    for store in (shop.store, held_store()):
        shop.store = store
        for pull in pulls:
            await closed(shop, pull)

    assert (await confidence(shop), shop.repo.head) == (0.247, head)
    await flagged(shop)
    assert not any("Carts must not hold bugs" in asked.prompt for asked in shop.asked("review"))


async def test_counts_from_a_push_wait_for_the_next_memory_commit_of_any_kind(shop):
    pull, thread = await flagged(shop)
    thread.apply_suggestion()
    await shop.deliver(pull)
    assert (await outcomes(shop), await confidence(shop)) == (["fixed"], 0.9)

    await memory_job(shop, pull, kind="remember", text="Prices are in cents.")

    assert await confidence(shop) == 0.95
    assert ".sakura/entries/prices-are-in-cents.md" in shop.repo.log()[0].paths
    assert await Outcomes(shop.store).owed() == []


async def test_a_thumbs_down_that_is_taken_back_is_uncounted(shop):
    pull, thread = await flagged(shop)
    thread.react("-1")
    pull.push(cart(line_1="a = 1"))
    await shop.deliver(pull)
    await memory_job(shop, pull, kind="remember", text="Prices are in cents.")
    assert await confidence(shop) == 0.585

    thread.comments[0].reactions.clear()
    await merge(shop, pull)

    assert await confidence(shop) == 0.9


async def test_an_entry_that_a_person_has_put_back_is_not_lowered_for_the_same_dismissal_again(shop):
    pull, thread = await flagged(shop)
    thread.react("-1")
    await merge(shop, pull)
    shop.repo.commit(RULE)

    await closed(shop, pull)
    await memory_job(shop, pull, kind="remember", text="Prices are in cents.")

    assert await confidence(shop) == 0.9


@pytest.mark.parametrize(("ending", "expected"), [("close", 0.9), ("merge", 0.95)])
async def test_an_outsiders_fix_counts_once_it_is_merged(shop, ending, expected):
    pull, thread = await flagged(shop, author="stranger", fork=True)
    pull.push({thread.path: "x = 2\n"})
    await shop.deliver(pull)
    getattr(pull, ending)()

    await closed(shop, pull)

    assert await confidence(shop) == expected


async def test_one_thumbs_down_on_a_review_counts_once_however_many_findings_its_body_holds(shop):
    shop.settings["max_inline_comments"] = 0
    pull = shop.repo.open_pull(cart(line_5="a = BUG", line_50="b = BUG"))
    await shop.deliver(pull)
    pull.reviews[0].react("-1")

    await merge(shop, pull)

    assert (await outcomes(shop), await confidence(shop)) == (["dismissed"] * 2, 0.585)


@pytest.mark.parametrize(
    ("reply", "rejects", "outcome"),
    [("Das ist Absicht.", True, "dismissed"), ("Sure, by design. Everything is.", False, "ignored")],
)
async def test_the_model_has_the_last_word_on_what_a_reply_means_and_is_asked_once(shop, reply, rejects, outcome):
    pull, thread = await flagged(shop)
    thread.reply(reply)
    shop.answers(learn=calling(call("judge_replies", thread=1, rejects=rejects)))

    await merge(shop, pull)
    await closed(shop, pull)

    assert (await outcomes(shop), shop.model.calls) == ([outcome], [])


async def test_consolidation_is_told_the_outcomes(shop):
    pull, thread = await flagged(shop)
    thread.reply("False positive: carts are checked at the till.")
    await answered(shop, thread)
    await merge(shop, pull)
    shop.repo.commit({".sakura/SAKURA.md": "# Shop\n"})
    shop.answers(consolidation="UNCHANGED")

    await memory_job(shop, pull, kind="consolidate", asked=True)

    told = "dismissed: Wrong: x = BUG (part_0.py, pull request 1). maintainer: False positive: carts are checked"
    assert told in shop.asked("consolidation")[0].prompt
