"""From a maintainer's words in one pull request to the review of the next."""

from functools import partial

from tests.scenarios.reviewer import bugs
from tests.scenarios.team import (
    AWARE,
    CHECK,
    CLOCK,
    NAIVE,
    PRINT_IS_FINE,
    PRINTING,
    USE_UTC,
    calling,
    entries,
    merge,
    outcomes,
    save,
)

NEXT = {"scripts/report.py": "print(total)  # BUG\n", "billing/refund.py": "refunded = datetime.now()\n"}


async def talk_over_and_merge(shop, speaker):
    """The speaker rejects Sakura's finding and points out what it missed. Returns the link to the latter."""
    shop.repo.commit(CLOCK)
    lessons = [save("scripts-print", PRINT_IS_FINE), save("aware-timestamps", USE_UTC, check=CHECK)]
    shop.answers(review=partial(bugs, title="Prints instead of logging"), learn=calling(lessons))
    pull = shop.repo.open_pull(PRINTING | NAIVE)
    await shop.deliver(pull)
    (finding,) = pull.threads
    finding.react("-1", by=speaker)
    finding.reply(PRINT_IS_FINE, by=speaker)
    missed = pull.review_comment("billing/invoice.py", 2, USE_UTC, by=speaker)
    pull.push(AWARE)
    await shop.deliver(pull)
    await merge(shop, pull)
    return missed.comments[0].url


async def test_what_a_maintainer_dismissed_is_withheld_and_what_they_pointed_out_is_caught_without_a_model(shop):
    comment = await talk_over_and_merge(shop, "maintainer")

    with_model = await shop.review(shop.repo.open_pull(NEXT))
    assert [(held.finding.path, held.entry) for held in with_model.withheld] == [("scripts/report.py", "scripts-print")]
    assert [finding.title for finding in with_model.findings] == ["Use utc_now()"]

    shop.settings = {}
    without = await shop.review(pull := shop.repo.open_pull(NEXT))
    assert (without.status, shop.model.calls) == ("checks_only", [])
    (thread,) = pull.threads
    assert (thread.path, thread.line) == ("billing/refund.py", 1)
    assert comment in thread.body


async def test_the_same_words_from_an_outsider_change_nothing(shop):
    await talk_over_and_merge(shop, "stranger")

    assert (shop.model.calls, await entries(shop), await outcomes(shop)) == ([], {}, ["ignored"])
    receipt = await shop.review(shop.repo.open_pull(NEXT))
    assert [finding.title for finding in receipt.findings] == ["Prints instead of logging"]
