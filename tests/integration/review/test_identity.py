"""What makes a finding the same one, what makes it fixed, and what people may do to our comments meanwhile."""

import random
import re
import string

import pytest

from tests.fakes.model import script
from tests.scenarios.entries import entry_file
from tests.scenarios.reviewer import bugs, finding, submit, verdicts
from tests.scenarios.shop import CART, cart, shown

BUG = cart(line_5="total = BUG")
NO_PRINT = entry_file("no-print", "Use the logger.", check={"language": "python", "pattern": "print($A)"})


@pytest.fixture(autouse=True)
def strict(shop):
    shop.settings["fail_on"] = "major"


@pytest.fixture
async def pull(shop):
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    return pull


def check(pull):
    return pull.check_runs[-1].conclusion


@pytest.mark.parametrize("severity", ["minor", "critical"])
@pytest.mark.parametrize("edited", ["query = 'SELECT * FROM t WHERE a=' + name", "query = 'SELECT * FROM t' + where"])
async def test_a_shared_word_does_not_make_a_new_fault_on_an_edited_line_a_repeat(shop, severity, edited):
    first = "query = 'SELECT * FROM t'"
    shop.answers(review=submit(finding("cart.py", 5, first, title="Query selects every column", severity="minor")))
    pull = shop.repo.open_pull(cart(line_5=first))
    await shop.review(pull)
    pull.threads[0].resolve()
    shop.answers(review=submit(finding("cart.py", 5, edited, title="SQL injection into the query", severity=severity)))
    pull.push(cart(line_5=edited))

    receipt = await shop.review(pull)

    assert ([found.title for found in receipt.findings], len(pull.threads)) == (["SQL injection into the query"], 2)
    assert check(pull) == ("failure" if severity == "critical" else "success")


async def test_a_dismissed_finding_stays_dismissed_through_an_edit_if_the_model_knows_it_again(shop, pull):
    (old,) = (await shop.review(pull)).findings
    pull.threads[0].react("-1")
    shop.answers(review=lambda asked: bugs(asked, repeats=old.id if old.id in asked.prompt else None))
    pull.push(cart(line_5="amount = BUG"))

    assert ((await shop.review(pull)).findings, len(pull.threads)) == ((), 1)


async def test_a_decorator_that_moves_to_another_function_is_read_again_and_a_rebase_is_not(shop):
    def views(exempt=None, top=""):
        functions = (
            f"\n{'@csrf_exempt\n' * (name == exempt)}def {name}(request):\n    return ok()\n" for name in "abc"
        )
        return {"views.py": top + "import web\n" * 4 + "".join(functions)}

    shop.repo.commit(views())
    pull = shop.repo.open_pull(views("b"))
    await shop.review(pull)
    pull.push(views("c"))
    assert (await shop.review(pull)).files[0].status == "reviewed"

    shop.repo.commit(views(top="import os\n"))
    pull.rebase()
    assert ((await shop.review(pull)).files[0].status, shop.model.calls) == ("unchanged", [])


@pytest.mark.parametrize("inline", [10, 0])
async def test_notes_typed_around_our_posts_lose_nothing_and_are_kept(shop, inline):
    shop.settings["max_inline_comments"] = inline
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    for post in (pull.reviews[0], *(thread.comments[0] for thread in pull.threads)):
        post.body = f"Look at this, Ann.\r\n\r\n{post.body}\r\n\r\nAnd this."
    pull.push({"other.py": "y = 1\n"})

    receipt = await shop.review(pull, full=True)

    assert (len(receipt.findings), check(pull), shown(pull).count("Wrong: total = BUG")) == (1, "failure", 1)
    assert re.fullmatch(r"Look at this, Ann\..*2 reviewed.*And this\.", pull.reviews[0].body, re.DOTALL)


async def test_a_finding_whose_comment_was_deleted_stays_open_in_the_body_where_it_can_be_dismissed(shop, pull):
    pull.threads[0].delete()
    for full in (False, True):
        await shop.review(pull, full=full)
        assert (check(pull), pull.threads, shown(pull).count("Wrong: total = BUG")) == ("failure", [], 1)

    pull.reviews[0].react("-1")
    await shop.review(pull)
    assert (check(pull), len(pull.reviews)) == ("success", 1)


async def test_an_old_thumbs_down_on_the_review_does_not_close_a_finding_whose_comment_was_deleted(shop, pull):
    pull.reviews[0].react("-1")
    pull.threads[0].delete()
    await shop.review(pull)
    await shop.review(pull)
    assert check(pull) == "failure"


@pytest.mark.parametrize("second_look", [True, False])
@pytest.mark.parametrize(
    "push",
    [
        cart(line_5="amount = BUG"),
        cart(line_5="total = BUG + 1"),
        cart(line_5="yield from map(str, [BUG])"),
        {"cart.py": CART, "sums.py": "totals = BUG\n"},
    ],
    ids=["renamed", "extended", "rewritten", "moved and renamed"],
)
async def test_silence_about_edited_code_is_no_fix_and_the_look_is_not_paid_for_twice(shop, pull, push, second_look):
    shop.settings["verify_findings"] = second_look
    shop.answers(review=submit())
    pull.push(push)

    receipt = await shop.review(pull)

    assert (receipt.fixed, check(pull), pull.threads[0].resolved, len(shop.asked("verify"))) == (
        (),
        "failure",
        False,
        1,
    )
    await shop.review(pull)
    assert (check(pull), shop.model.calls) == ("failure", [])


@pytest.mark.parametrize("push", [{"a.py": "one()\nthree()\n"}, {"a.py": None}], ids=["line", "file"])
async def test_code_that_is_plainly_deleted_is_fixed_with_no_second_look_until_it_is_back(shop, push):
    faulty = {"a.py": "one()\ntotal = BUG\nthree()\n"}
    pull = shop.repo.open_pull(faulty | {"b.py": "y = 1\n"})
    await shop.review(pull)
    shop.answers(review=submit())
    pull.push(push)
    assert (len((await shop.review(pull)).fixed), shop.asked("verify"), check(pull)) == (1, [], "success")

    pull.push(faulty)
    await shop.review(pull)
    assert (check(pull), pull.threads[0].resolved) == ("failure", False)
    assert "This is back" in pull.threads[0].comments[-1].body


async def test_a_fault_that_comes_back_counts_although_its_resolved_thread_cannot_be_reopened(shop):
    token = shop.github.limited_token(contents="read", pull_requests="write", checks="write")
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull, token=token)
    pull.push(cart(line_5="total = 0"))
    pull.threads[0].resolve()
    assert len((await shop.review(pull, token=token)).fixed) == 1

    pull.push(BUG)
    for _ in range(2):
        await shop.review(pull, token=token)
        assert (check(pull), len(pull.threads)) == ("failure", 1)


@pytest.mark.parametrize("named", ["cart.h", "src/cart.c", "nowhere.txt"])
async def test_a_finding_filed_under_the_wrong_file_moves_to_its_quote(shop, named):
    shop.repo.commit({"cart.h": "int total(void);\n"})
    shop.answers(review=submit(finding(named, 1, "return sum / 0;")))
    pull = shop.repo.open_pull({"cart.c": "int total(void) {\n  return sum / 0;\n}\n"})
    await shop.review(pull)
    assert [(thread.path, thread.line) for thread in pull.threads] == [("cart.c", 2)]


async def test_the_model_is_asked_again_about_a_quote_that_is_nowhere(shop):
    shop.answers(
        review=script(submit(finding("cart.py", 5, "sum = BUG")), submit(finding("cart.py", 5, "total = BUG")))
    )
    receipt = await shop.review(shop.repo.open_pull(BUG))
    assert (len(receipt.findings), receipt.dropped.unquoted) == (1, 0)


async def test_with_no_model_every_hit_is_shown_or_else_counted_and_said(shop):
    del shop.settings["model"]
    shop.repo.commit(NO_PRINT)
    pull = shop.repo.open_pull({"noisy.py": "".join(f"print({n})\n" for n in range(150))})
    assert len((await shop.review(pull, post=False)).findings) == 150

    first = await shop.review(pull)
    assert (first.status, len(first.findings), check(pull)) == ("partial", 100, "failure")
    assert "come with the next: 50" in pull.reviews[0].body
    second = await shop.review(pull)
    assert (second.status, len(second.findings)) == ("checks_only", 150)


@pytest.mark.parametrize(("megabytes", "status", "hits"), [(2.4, "checks_only", 1), (6, "partial", 0)])
async def test_with_no_model_a_large_new_file_is_checked_or_else_unread(shop, megabytes, status, hits):
    del shop.settings["model"]
    shop.repo.commit(NO_PRINT)
    filler = f"# {'x' * 997}\n" * int(megabytes * 1000)
    receipt = await shop.review(shop.repo.open_pull({"big.py": f"{filler}print(1)\n"}), post=False)
    assert (receipt.status, len(receipt.findings)) == (status, hits)


async def test_500_findings_with_long_titles_survive_the_renaming_of_their_folder(shop):
    def title(quote):
        return "".join(random.Random(quote).choices(string.ascii_letters + "总计价格商品数量", k=200))

    def review(asked):
        lines = re.findall(r"^(\d+)\+(v(\d)_\d+ = BUG)$", asked.prompt, re.MULTILINE)
        folder = "new" if "## new/" in asked.prompt else "old"
        return submit(*(finding(f"{folder}/f{f}.py", int(n), quote, title=title(quote)) for n, quote, f in lines))

    def files(folder):
        return {f"{folder}/f{f}.py": "".join(f"v{f}_{n} = BUG\n" for n in range(100)) for f in range(5)}

    shop.settings["verify_findings"] = False
    shop.answers(review=review, verify=verdicts)
    pull = shop.repo.open_pull(files("old"))
    for _ in range(5):
        before = await shop.review(pull)
    threads = len(pull.threads)
    pull.push(dict.fromkeys(files("old")) | files("new"))

    for _ in range(2):
        after = await shop.review(pull)
        assert {found.id for found in after.findings} == {found.id for found in before.findings}
    assert (len(after.findings), after.status, len(pull.threads), shop.model.calls) == (500, "complete", threads, [])
    posted = shown(pull)
    assert all(found.path.startswith("new/") and posted.count(found.title) == 1 for found in after.findings)


async def test_a_record_too_long_for_a_body_is_spread_over_reviews_that_are_used_again(shop):
    noise = random.Random(0)
    lines = [f"v{n} = BUG('{''.join(noise.choices(string.ascii_letters, k=3000))}')\n" for n in range(40)]
    shop.settings |= {"verify_findings": False, "max_inline_comments": 0}
    shop.answers(review=lambda asked: bugs(asked, title="Wrong"))
    pull = shop.repo.open_pull({"a.py": "".join(lines)})
    counts = []
    for push in range(5):
        pull.push({"b.py": f"y = {push}\n"})
        receipt = await shop.review(pull)
        counts.append(len(pull.reviews))
    assert (len(receipt.findings), [file.status for file in receipt.files]) == (40, ["unchanged", "reviewed"])
    assert 1 < counts[0] <= counts[2] == counts[4]
