"""What maintainers mean by a reply, and that the check, the receipt and memory all take it the same way."""

from functools import partial

import pytest

from sakura.storage.runs import Runs
from tests.fakes.model import call, error
from tests.fakes.storage import held_store
from tests.scenarios.entries import entry_file
from tests.scenarios.reviewer import bugs
from tests.scenarios.shop import cart
from tests.scenarios.team import entries, merge, outcomes


@pytest.fixture
async def pull(shop):
    shop.settings["fail_on"] = "major"
    shop.repo.commit(entry_file("no-bugs", "Carts must not hold bugs.", confidence=0.9))
    shop.answers(review=partial(bugs, memory=["no-bugs"]))
    pull = shop.repo.open_pull(cart(line_5="total = BUG"))
    pull.run = await shop.deliver(pull)
    return pull


async def says(shop, pull, text, **who):
    comment = pull.threads[0].reply(text, **who)
    await shop.deliver(pull, kind="reply", comment=comment.id)
    return comment


def check(pull):
    return pull.check_runs[-1].conclusion


async def test_a_rejection_closes_the_finding_everywhere_and_the_check_says_what_was_waived(shop, pull):
    await says(shop, pull, "False positive.")

    receipt = await Runs(shop.store).receipt(pull.run.job.id)
    assert (check(pull), pull.check_runs[-1].title) == ("success", "No open findings · Waived: 1")
    assert (receipt.findings, [(each.how, each.by) for each in receipt.waived]) == ((), [("reply", "maintainer")])
    for text in (pull.check_runs[-1].summary, pull.reviews[0].body):
        assert all(part in text for part in ("Wrong: total = BUG", "dismissed by maintainer", "False positive."))
    assert "no longer counts" in pull.threads[0].comments[-1].body
    assert await outcomes(shop) == ["dismissed"]


@pytest.mark.parametrize("on_arrival", [True, False])
async def test_a_reply_is_judged_once_on_arrival_or_at_the_next_run_and_github_keeps_the_judgement(
    shop, pull, on_arrival
):
    shop.answers(judge=call("judge_replies", rejects=True))
    if on_arrival:
        await says(shop, pull, "Das ist Absicht.")
    else:
        pull.threads[0].reply("Das ist Absicht.")

    for calls in (int(not on_arrival), 0):
        receipt = await shop.review(pull)
        assert (len(shop.model.calls), len(receipt.waived), check(pull)) == (calls, 1, "success")
    shop.store = held_store()
    await merge(shop, pull)
    assert (await entries(shop))["no-bugs"].confidence == 0.585


@pytest.mark.parametrize("reviewed_first", [True, False])
async def test_approval_of_a_fix_is_no_dismissal(shop, pull, reviewed_first):
    pull.push(cart(line_5="total = 0"))
    if reviewed_first:
        await shop.deliver(pull)
    await says(shop, pull, "The fix is fine.")
    await shop.deliver(pull)
    await merge(shop, pull)

    assert (await outcomes(shop), (await entries(shop))["no-bugs"].confidence) == (["fixed"], 0.95)


async def test_no_phrase_closes_a_finding_without_a_models_reading(shop, pull):
    shop.answers(judge=error(403, "No"))
    await says(shop, pull, "False positive.")

    receipt = await shop.review(pull)

    assert (check(pull), await outcomes(shop)) == ("failure", ["open"])
    assert any("replies to a finding could not be read" in warning for warning in receipt.warnings)


async def test_an_outsiders_rejection_is_not_even_judged(shop, pull):
    await says(shop, pull, "False positive.", by="visitor")
    await shop.review(pull)
    assert (check(pull), shop.model.calls) == ("failure", [])


@pytest.mark.parametrize("how", ["reply", "edit", "delete"])
async def test_a_rejection_can_be_taken_back(shop, pull, how):
    comment = await says(shop, pull, "False positive.")
    if how == "reply":
        await says(shop, pull, "On second thought, it is right.")
    elif how == "edit":
        comment.body = "Good catch."
    else:
        pull.threads[0].delete(comment)

    await shop.review(pull)

    assert check(pull) == "failure"


async def test_dismiss_needs_no_model_and_outlasts_its_thread(shop, pull):
    thread = pull.threads[0]
    thread.reply("/dismiss Carts are checked at the till.")
    (waived,) = (await shop.review(pull)).waived
    assert (waived.how, waived.reason, shop.model.calls) == ("command", "Carts are checked at the till.", [])

    while thread.comments:
        thread.delete()
    assert (await shop.review(pull, full=True)).waived == (waived,)
