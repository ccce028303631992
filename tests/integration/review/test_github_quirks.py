"""Reviews on a GitHub that gives up on a diff, or does not say which comments are a token's own."""

import pytest

from tests.fakes.github.common import refusal
from tests.scenarios.shop import cart

BUG = cart(line_5="total = BUG")
TOO_SLOW = refusal(422, "Server Error: Sorry, this diff is taking too long to generate.")


@pytest.mark.parametrize("refused", ["/files$", "/files$|/compare/"])
async def test_when_github_gives_up_on_the_diff_the_trees_are_compared(shop, refused):
    shop.settings["fail_on"] = "major"
    pull = shop.repo.open_pull(BUG)
    shop.repo.commit({"merged_in.py": "x = BUG\n"})
    pull.merge_base_in()
    shop.repo.commit({"later.py": "y = BUG\n"})
    shop.github.fail(TOO_SLOW, path=refused, times=100)

    receipt = await shop.review(pull)

    assert (receipt.status, [file.path for file in receipt.files]) == ("complete", ["cart.py"])
    assert "Wrong: total = BUG" in pull.reviews[0].body
    assert pull.check_runs[-1].conclusion == "failure"


@pytest.mark.parametrize("kind", ["installation", "workflow", "personal"])
async def test_every_kind_of_token_knows_its_own_comments(shop, kind):
    token = {
        "installation": shop.github.token,
        "workflow": shop.github.limited_token(contents="read", pull_requests="write", checks="write"),
        "personal": shop.github.personal_token(),
    }[kind]
    shop.github.tells_authorship = False
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull, token=token)

    receipt = await shop.review(pull, token=token)

    assert (len(receipt.findings), len(pull.threads), len(pull.reviews), shop.model.calls) == (1, 1, 1, [])


@pytest.mark.parametrize("author", ["other[bot]", "sakura-reviewer"])
async def test_a_marker_from_another_bot_or_a_person_of_the_same_name_is_not_ours(shop, author):
    first, second = shop.repo.open_pull(BUG), shop.repo.open_pull(BUG)
    await shop.review(first)
    second.review(first.reviews[0].body, by=author)

    assert [file.status for file in (await shop.review(second)).files] == ["reviewed"]
