"""A pull request lives through pushes, and each thing is said once. No run here has any local state."""

import pytest

from sakura.errors import InputError
from tests.fakes.model import error, trickle
from tests.scenarios.reviewer import added_lines, bugs, finding, submit, verdicts
from tests.scenarios.shop import cart

BUG = cart(line_5="total = BUG")


@pytest.fixture
async def pull(shop):
    """Reviewed once, with one open finding."""
    shop.settings["fail_on"] = "major"
    pull = shop.repo.open_pull(BUG, author="visitor", fork=True)
    await shop.review(pull)
    return pull


def conclusion(pull):
    return pull.check_runs[-1].conclusion


async def test_a_push_to_1_file_of_40_sends_only_that_diff(shop):
    shop.settings["enable_pr_summary"] = True
    pull = shop.repo.open_pull({f"f{n}.py": f"x = {n}\n" for n in range(40)})
    await shop.review(pull)
    pull.push({"f7.py": "x = 'new'\n"})
    receipt = await shop.review(pull)
    assert {line[0] for asked in shop.model.calls for line in added_lines(asked.prompt)} == {"f7.py"}
    assert sorted(file.status for file in receipt.files) == ["reviewed"] + ["unchanged"] * 39
    assert len(pull.reviews) == 1 and "39 unchanged" in pull.reviews[0].body
    assert pull.body.count("- Touches") == 40


@pytest.mark.parametrize("catch_up", ["rebase", "merge_base_in"])
async def test_catching_up_with_the_base_costs_no_model_call(shop, pull, catch_up):
    shop.settings |= {"enable_pr_summary": True, "enable_pr_dependency_graph": True, "pr_dependency_graph_mode": "ai"}
    await shop.review(pull)
    shop.repo.commit({"other.py": "y = 1\n"})
    getattr(pull, catch_up)()
    receipt = await shop.review(pull)
    assert (shop.model.calls, len(receipt.findings), conclusion(pull)) == ([], 1, "failure")
    assert (len(pull.reviews), pull.check_runs[-1].head) == (1, pull.head)


async def test_a_full_review_reads_everything_and_repeats_nothing(shop, pull):
    receipt = await shop.review(pull, full=True)
    assert (receipt.files[0].status, len(pull.threads), len(pull.reviews)) == ("reviewed", 1, 1)


async def test_a_finding_that_moves_and_is_reworded_is_still_one_thread(shop, pull):
    (before,) = (await shop.review(pull)).findings
    shop.answers(review=lambda asked: bugs(asked, title="Explodes", body="Quite other words."))
    pull.push(cart(line_1="import os\nitem_1 = 1", line_5="total = BUG"))
    (after,) = (await shop.review(pull)).findings
    assert (after.id, after.line, len(pull.threads), len(pull.reviews)) == (before.id, 6, 1, 1)


async def test_a_finding_follows_its_file_through_a_rename(shop):
    pull = shop.repo.open_pull({"a.py": "x = BUG\n"})
    await shop.review(pull)
    pull.push({"a.py": None, "b.py": "x = BUG\n"})
    receipt = await shop.review(pull)
    assert ([found.path for found in receipt.findings], len(pull.threads)) == (["b.py"], 1)


async def test_the_same_fault_in_a_second_place_is_a_new_finding(shop, pull):
    pull.push(cart(line_5="total = BUG", line_60="total = BUG"))
    assert len((await shop.review(pull)).findings) == 2
    assert [thread.line for thread in pull.threads] == [5, 60]


async def test_a_fix_is_said_once_and_resolves_the_thread(shop, pull):
    pull.push(cart(line_5="total = 0"))
    receipt = await shop.review(pull)
    assert (receipt.findings, len(receipt.fixed), conclusion(pull)) == ((), 1, "success")
    pull.threads[0].unresolve()
    assert (await shop.review(pull, full=True)).fixed == ()
    assert (len(pull.threads[0].comments), len(pull.reviews)) == (2, 1)


async def test_a_fault_that_comes_back_counts_again_and_is_not_posted_again(shop, pull):
    pull.push(cart(line_5="total = 0"))
    await shop.review(pull)
    assert pull.threads[0].resolved
    pull.push(BUG)
    await shop.review(pull)
    assert (len((await shop.review(pull)).findings), conclusion(pull), len(pull.threads)) == (1, "failure", 1)


async def test_an_edit_that_leaves_the_fault_is_no_fix_now_or_later(shop, pull):
    pull.push(cart(line_5="total = 2 * BUG"))
    await shop.review(pull)
    assert "Findings of earlier reviews" in shop.asked("review")[0].prompt
    pull.push({"other.py": "y = 1\n"})
    receipt = await shop.review(pull)
    assert (len(receipt.findings), len(pull.threads), pull.threads[0].resolved) == (1, 1, False)


@pytest.mark.parametrize("holds", [True, False])
async def test_where_the_quote_remains_in_a_changed_file_verification_decides(shop, pull, holds):
    shop.answers(review=submit(), verify=lambda asked: verdicts(asked, keep=holds))
    pull.push(cart(line_4="guard()", line_5="total = BUG"))
    receipt = await shop.review(pull)
    assert "(raised earlier)" in shop.asked("verify")[0].prompt
    assert (len(receipt.findings), pull.threads[0].resolved) == (holds, not holds)


async def test_a_broken_caller_is_fixed_by_a_change_to_another_file(shop):
    shop.answers(review=submit(finding("till.py", 1, "import cart")))
    pull = shop.repo.open_pull(cart(line_5="raise SystemExit"))
    await shop.review(pull)
    shop.answers(review=submit(), verify=lambda asked: verdicts(asked, keep=False))
    pull.push(cart(line_5="total = 0"))
    assert (await shop.review(pull)).findings == ()
    assert len(pull.reviews) == 1 and "~~Wrong: import cart~~" in pull.reviews[0].body


async def test_nothing_is_fixed_in_a_file_that_could_not_be_read(shop, pull):
    shop.answers(review=error(401, "Bad key"))
    pull.push(cart(line_5="total = 2 * BUG"))
    assert (await shop.review(pull)).fixed == ()


@pytest.mark.parametrize(("by", "result"), [("maintainer", "success"), ("visitor", "failure")])
@pytest.mark.parametrize(
    "close", [lambda thread, by: thread.resolve(by=by), lambda thread, by: thread.react("-1", by=by)]
)
async def test_only_write_access_closes_a_finding_and_it_is_never_posted_again(shop, pull, close, by, result):
    close(pull.threads[0], by)
    await shop.review(pull, full=True)
    assert (conclusion(pull), len(pull.threads)) == (result, 1)


async def test_a_thumbs_down_on_a_review_closes_the_findings_in_its_body(shop):
    shop.settings["max_inline_comments"] = 0
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    pull.reviews[0].react("-1")
    assert (await shop.review(pull)).findings == ()


async def test_a_marker_in_someone_elses_comment_is_not_trusted(shop, pull):
    other = shop.repo.open_pull(BUG)
    other.review_comment("cart.py", 5, pull.threads[0].body, by="visitor").resolve()
    other.edit(pull.reviews[0].body)
    receipt = await shop.review(other)
    assert (receipt.files[0].status, len(other.threads)) == ("reviewed", 2)


async def test_our_thread_is_found_behind_150_others(shop):
    pull = shop.repo.open_pull(BUG)
    for number in range(150):
        pull.review_comment("cart.py", 4, f"Remark {number}")
    await shop.review(pull)
    await shop.review(pull, full=True)
    assert len(pull.threads) == 151


async def test_a_failed_batch_leaves_the_rest_published_and_is_read_next_time(shop):
    shop.settings["context_window_tokens"] = 16_000
    filler = "".join(f"value_{n} = compute(value_{n}, {n})\n" for n in range(250))
    pull = shop.repo.open_pull({"a.py": f"{filler}a = BUG\n", "b.py": f"{filler}b = BUG\n"})
    shop.answers(review=lambda asked: error(400, "Refused") if "## b.py" in asked.prompt else bugs(asked))
    assert ((await shop.review(pull)).status, len(pull.threads), conclusion(pull)) == ("partial", 1, "failure")
    shop.answers()
    receipt = await shop.review(pull)
    assert [file.status for file in receipt.files] == ["unchanged", "reviewed"]
    assert (len(pull.threads), conclusion(pull)) == (2, "success")


@pytest.mark.parametrize("event", ["push", "close", "retarget"])
async def test_nothing_stale_is_posted_when_the_pull_request_moves_on_during_a_review(shop, event):
    shop.repo.commit({"x.txt": "x"}, branch="release")
    shop.settings["enable_pr_summary"] = True
    pull = shop.repo.open_pull(BUG)
    arguments = {"push": [cart(line_5="total = 0")], "close": [], "retarget": ["release"]}[event]
    shop.answers(verify=lambda asked: (getattr(pull, event)(*arguments), verdicts(asked))[1])
    assert (await shop.review(pull)).status == "failed"
    assert not (pull.reviews or pull.body)
    assert [(check.status, check.conclusion) for check in shop.repo.check_runs] == [("completed", "cancelled")]


async def test_a_terminal_stops_spending_when_it_sees_a_newer_push(shop, monkeypatch):
    monkeypatch.setattr("sakura.review.watch.FIRST_LOOK_SECONDS", 0.01)
    pull = shop.repo.open_pull(BUG)
    shop.answers(review=lambda asked: (pull.push(cart(line_5="total = 0")), trickle())[1])
    assert (await shop.review(pull)).status == "failed"
    assert (len(shop.model.calls), shop.repo.check_runs[0].conclusion) == (1, "cancelled")


async def test_posting_to_a_closed_pull_request_is_refused(shop, pull):
    pull.close()
    with pytest.raises(InputError, match="closed"):
        await shop.review(pull)
