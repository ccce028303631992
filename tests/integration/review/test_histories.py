"""Awkward histories, in which a finding could be lost, doubled, or wrongly called fixed."""

import re

import pytest

from sakura.errors import Unavailable
from sakura.review.prepare import prepare
from tests.fakes.model import call, error
from tests.scenarios.reviewer import bugs, finding, submit, verdicts
from tests.scenarios.shop import CART, cart

BUG = cart(line_5="total = BUG")


@pytest.fixture(autouse=True)
def strict(shop):
    shop.settings["fail_on"] = "major"


def check(pull):
    return pull.check_runs[-1].conclusion


def said_fixed(pull):
    return [any("Fixed as of" in c.body for c in t.comments) for t in pull.threads]


def judge(keep):
    def answer(asked):
        parts = re.split(r"^## Finding \d+", asked.prompt, flags=re.MULTILINE)[1:]
        return call(
            "submit_verdicts", verdicts=[{"finding": n, "keep": keep(p), "reason": "."} for n, p in enumerate(parts, 1)]
        )

    return answer


async def test_refuting_another_claim_on_the_line_does_not_fix_the_old_one(shop):
    shop.answers(review=lambda a: bugs(a, title="SQL injection through name"))
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    shop.answers(
        review=lambda a: bugs(a, title="Slow for large carts", severity="minor"),
        verify=judge(lambda p: "SQL injection" in p),
    )
    pull.push(cart(line_5="total = BUG", line_90="x = 1"))
    await shop.review(pull)
    assert (said_fixed(pull), check(pull)) == ([False], "failure")


async def test_rebase_that_edits_a_quoted_context_line_is_no_fix(shop):
    shop.answers(review=submit(finding("cart.py", 5, "total = BUG", end_line=8)))
    pull = shop.repo.open_pull(BUG)
    (old,) = (await shop.review(pull)).findings
    shop.answers(review=submit(finding("cart.py", 5, "total = BUG", end_line=8, repeats=old.id)))
    shop.repo.commit(cart(line_8="item_8 = 0"))
    pull.rebase()
    await shop.review(pull)
    assert (said_fixed(pull), check(pull)) == ([False], "failure")


async def test_source_with_a_stray_nul_keeps_its_findings(shop):
    pull = shop.repo.open_pull({"a.js": "// a comment that is long enough \0\nlet total = BUG\n"})
    receipt = await shop.review(pull)
    assert (receipt.files[0].status, receipt.dropped.unquoted, check(pull)) == ("reviewed", 0, "failure")


async def test_adding_a_nul_fixes_nothing(shop):
    pull = shop.repo.open_pull({"a.js": "let total = BUG\n"})
    await shop.review(pull)
    pull.push({"a.js": "let total = BUG\n// a comment that is long enough \0\n"})
    await shop.review(pull)
    assert (said_fixed(pull), check(pull)) == ([False], "failure")


async def test_file_over_10_mb_keeps_its_findings(shop):
    filler = ("# " + "x" * 5000 + "\n") * 2050
    shop.repo.commit({"big.py": CART + filler})
    pull = shop.repo.open_pull({"big.py": BUG["cart.py"] + filler})
    receipt = await shop.review(pull)
    assert check(pull) == "failure", (receipt.files, receipt.dropped)


async def test_moving_an_added_line_is_a_new_diff(shop):
    pull = shop.repo.open_pull(cart(line_5="check_access()\nitem_5 = 5"))
    await shop.review(pull)
    pull.push(cart(line_90="item_90 = 90\ncheck_access()"))
    assert (await shop.review(pull)).files[0].status == "reviewed"


@pytest.mark.parametrize("how", ["dismissed", "fixed"])
async def test_a_finished_finding_does_not_swallow_a_new_one_85_lines_away(shop, how):
    shop.answers(review=lambda a: bugs(a, title="Missing null check on user"))
    pull = shop.repo.open_pull(cart(line_5="user.name(BUG)"))
    await shop.review(pull)
    if how == "dismissed":
        pull.threads[0].resolve()
    pull.push(cart(line_5="ok()"))
    await shop.review(pull)
    shop.answers(review=lambda a: bugs(a, title="Missing null check on payment", severity="critical"))
    pull.push(cart(line_5="ok()", line_90="charge(payment.card, BUG)"))
    receipt = await shop.review(pull)
    assert (len(pull.threads), check(pull), [f.title for f in receipt.findings]) == (
        2,
        "failure",
        ["Missing null check on payment"],
    )


async def test_a_dismissed_nit_does_not_swallow_a_critical_on_its_line(shop):
    shop.answers(review=lambda a: bugs(a, title="Slow for large carts", severity="minor"))
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    pull.threads[0].resolve()
    shop.answers(
        review=lambda a: bugs(
            a, title="SQL injection through name", severity="critical", body="Line 4 now passes user input."
        )
    )
    pull.push(cart(line_4="name = request.args['n']", line_5="total = BUG"))
    receipt = await shop.review(pull)
    assert check(pull) == "failure", receipt.dropped


async def test_fixing_one_of_two_equal_lines_fixes_its_own_thread(shop):
    pull = shop.repo.open_pull(cart(line_5="total = BUG", line_60="total = BUG"))
    await shop.review(pull)
    assert [t.line for t in pull.threads] == [5, 60]
    pull.push(cart(line_5="total = 0", line_60="total = BUG"))
    await shop.review(pull)
    assert said_fixed(pull) == [True, False]


async def test_a_dismissed_twin_does_not_take_over_the_open_one(shop):
    pull = shop.repo.open_pull(cart(line_5="total = BUG", line_60="total = BUG"))
    await shop.review(pull)
    pull.threads[0].resolve()
    pull.push(cart(line_5="total = 0", line_60="other = 1", line_70="x = 1"))
    await shop.review(pull)
    pull.push(cart(line_5="total = 0", line_95="total = BUG"))
    await shop.review(pull)
    assert check(pull) == "failure"


async def test_full_review_of_the_same_commit_fixes_nothing(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    shop.answers(review=submit(), verify=lambda a: verdicts(a, keep=False))
    await shop.review(pull, full=True)
    assert said_fixed(pull) == [False]


async def test_a_maintainer_can_close_a_finding_that_came_back(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull)
    pull.push(cart(line_5="total = 0"))
    await shop.deliver(pull)
    pull.push(BUG)
    await shop.deliver(pull)
    pull.threads[0].unresolve()
    pull.threads[0].resolve()
    await shop.deliver(pull, kind="recount")
    assert check(pull) == "success"


async def test_rename_then_edit_is_one_thread_and_no_fix(shop):
    pull = shop.repo.open_pull({"a.py": "x = BUG\n"})
    await shop.review(pull)
    pull.push({"a.py": None, "b.py": "x = BUG\n"})
    await shop.review(pull)
    pull.push({"b.py": "x = 2 * BUG\n"})
    await shop.review(pull)
    assert said_fixed(pull) == [False]


async def test_rename_with_edit_is_no_fix_when_the_model_is_down(shop):
    pull = shop.repo.open_pull({"a.py": "x = BUG\n"})
    await shop.review(pull)
    shop.answers(review=error(401, "Bad key"))
    pull.push({"a.py": None, "b.py": "x = 2 * BUG\n"})
    await shop.review(pull)
    assert said_fixed(pull) == [False]


async def test_finding_on_removed_code_follows_a_rename(shop):
    less = CART.replace("item_5 = 5\n", "")
    shop.answers(review=submit(finding("cart.py", 5, "item_5 = 5")))
    pull = shop.repo.open_pull({"cart.py": less})
    await shop.review(pull)
    shop.answers(review=submit(finding("basket.py", 5, "item_5 = 5")))
    pull.push({"cart.py": None, "basket.py": less})
    receipt = await shop.review(pull)
    assert said_fixed(pull) == [False], receipt.files


async def test_resolve_and_reopen_keeps_the_revised_quote(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    pull.push(cart(line_5="total = 2 * BUG"))
    await shop.review(pull)
    pull.threads[0].resolve()
    pull.push({"o.py": "y = 1\n"})
    await shop.review(pull)
    pull.threads[0].unresolve()
    pull.push({"o.py": "y = 2\n"})
    await shop.review(pull)
    assert (said_fixed(pull), check(pull)) == ([False], "failure")


@pytest.mark.parametrize("slip", [{"quote": "total = 2 * BUG;"}, {"severity": "suggestion"}])
async def test_raised_again_by_id_but_dropped_is_no_fix(shop, slip):
    pull = shop.repo.open_pull(BUG)
    (old,) = (await shop.review(pull)).findings
    shop.answers(review=submit(finding("cart.py", 5, "total = 2 * BUG", repeats=old.id) | slip))
    pull.push(cart(line_5="total = 2 * BUG"))
    await shop.review(pull)
    assert (said_fixed(pull), check(pull)) == ([False], "failure")


async def test_a_draft_of_the_same_commit_does_not_cover_a_failure(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull)
    twin = shop.repo.open_pull({"z.py": "z = 1\n"}, draft=True)
    twin.follow(pull.tip, twin.author)
    await shop.deliver(twin)
    assert [c.conclusion for c in shop.repo.check_runs if c.head == pull.head][-1] == "failure"


async def test_retarget_there_and_back_does_not_cover_a_failure(shop):
    shop.settings["enable_auto_review"] = False
    shop.repo.commit({"x.txt": "x"}, branch="release")
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull, asked=True, full=True, sender="maintainer")
    for base in ("release", "main"):
        pull.retarget(base)
        await shop.deliver(pull)
    assert check(pull) == "failure"


async def test_a_skipped_push_stops_the_running_review(shop):
    shop.settings["enable_auto_review"] = False
    pull = shop.repo.open_pull(BUG)
    old = shop.job(pull, asked=True, full=True)
    steps = await shop.step(prepare, old)
    pull.push(cart(line_5="x = 1"))
    await shop.deliver(pull)
    await shop.finish(old, steps)
    assert len(shop.model.calls) == 0


async def test_lost_check_run_answer_then_a_push_leaves_no_check_open(shop, monkeypatch):
    monkeypatch.setattr("sakura.review.admit.LAG_SECONDS", 0)
    pull = shop.repo.open_pull(BUG)
    job = shop.job(pull)
    shop.github.fail(502, method="POST", path="/check-runs$", lost=True)
    async with shop.project(app=True) as project:
        with pytest.raises(Unavailable):
            await prepare(project, job)
    pull.push(cart(line_5="x = 1"))
    await shop.finish(job, await shop.step(prepare, job))
    await shop.deliver(pull)
    assert {c.status for c in shop.repo.check_runs} == {"completed"}


@pytest.mark.parametrize("field", ["title", "body", "suggestion"])
async def test_half_an_emoji_from_the_model_loses_no_finding(shop, field):
    shop.answers(review=lambda a: bugs(a, **{field: "Broken \ud83d here"}))
    pull = shop.repo.open_pull(BUG)
    assert ((await shop.review(pull)).status, len(pull.threads)) == ("complete", 1)


async def test_a_change_that_is_reverted_to_nothing_leaves_no_block(shop):
    shop.settings |= {"enable_pr_summary": True, "enable_pr_dependency_graph": True, "pr_dependency_graph_mode": "ai"}
    pull = shop.repo.open_pull(BUG, body="Mine")
    await shop.review(pull)
    pull.push({"cart.py": CART})
    receipt = await shop.review(pull)
    assert (receipt.status, pull.body.strip()) == ("complete", "Mine")


async def test_failed_recheck_is_tried_again(shop):
    shop.answers(review=submit(finding("till.py", 1, "import cart")))
    pull = shop.repo.open_pull(cart(line_5="raise SystemExit") | {"o.py": "y = 1\n"})
    await shop.review(pull)
    shop.answers(verify=error(401, "Bad key"))
    pull.push({"cart.py": CART})
    first = await shop.review(pull)
    shop.answers(verify=lambda a: verdicts(a, keep=False))
    assert (await shop.review(pull)).findings == (), first.status


async def test_code_moved_to_another_file_is_no_fix(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    pull.push({"cart.py": CART, "sums.py": "total = BUG\n"})
    await shop.review(pull)
    assert said_fixed(pull) == [False]


async def test_lost_answer_with_over_100_findings_is_one_review(shop):
    pull = shop.repo.open_pull({"a.py": "".join(f"v{n} = BUG_{n}\n" for n in range(120))})
    shop.github.fail(502, method="POST", path="/reviews$", lost=True)
    await shop.review(pull)
    assert len(pull.reviews) == 1


async def test_ignored_file_finding_stops_counting(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    shop.settings["ignore_paths"] = ["cart.py"]
    await shop.review(pull, full=True)
    assert check(pull) == "success"


async def test_with_no_model_nothing_is_called_fixed(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.deliver(pull)
    del shop.settings["model"]
    pull.push(cart(line_5="total = 2 * BUG"))
    await shop.deliver(pull)
    assert said_fixed(pull) == [False]
