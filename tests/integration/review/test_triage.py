"""How the triage ranks, corrects and folds a change's findings, and what each effort does."""

import itertools
import re

import pytest

from sakura.review.prepare import prepare
from sakura.review.publish import publish
from sakura.review.read import review_batch
from sakura.storage.runs import Runs
from tests.fakes.model import call, error
from tests.scenarios.entries import entry_file
from tests.scenarios.reviewer import bugs, finding, submit, verdicts
from tests.scenarios.shop import cart, shown

BUG = cart(line_5="total = BUG")
OBSCURE = {"evident": 20, "harm": 20}


def by_word(**fields_by_word):
    """A triage that keeps every finding, with the fields given for the word in its title."""

    def respond(asked):
        titles = re.findall(r"^## Finding \d+.*\n<finding>\n(.*)", asked.prompt, re.MULTILINE)
        given = [next(fields for word, fields in fields_by_word.items() if word in title) for title in titles]
        return call("submit_verdicts", verdicts=[{"finding": n, "keep": True, **f} for n, f in enumerate(given, 1)])

    return respond


def leads(receipt):
    return [(found.line, found.lead) for found in receipt.findings]


async def test_evident_and_very_harmful_findings_lead_and_the_rest_are_folded(shop):
    scores = {"odd": OBSCURE, "slip": {"evident": 95, "harm": 30}, "hole": {"evident": 20, "harm": 90}}
    shop.answers(verify=by_word(**scores, ruled=OBSCURE | {"rule": True}))
    lines = cart(line_5="odd = BUG", line_25="ruled = BUG", line_45="hole = BUG", line_65="slip = BUG")
    pull = shop.repo.open_pull(lines)
    receipt = await shop.review(pull)
    assert leads(receipt) == [(65, True), (45, True), (25, True), (5, False)]
    assert [thread.line for thread in pull.threads] == [65, 45, 25]
    folded = pull.reviews[0].body.partition("Also worth a look")[2]
    assert re.search(r"<details><summary>[^\n]*Wrong: odd = BUG[^\n]*</summary>\n\n.*empty cart", folded, re.DOTALL)
    assert "Wrong: odd" in pull.check_runs[0].summary.partition("Also worth a look")[2]


async def test_a_folded_finding_fails_the_check_and_is_said_once_over_later_pushes(shop):
    shop.settings["fail_on"] = "major"
    shop.answers(verify=by_word(total=OBSCURE, tax={"evident": 90, "harm": 50}))
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    for files, full in (({"notes.py": "x = 1\n"}, False), ({"tax.py": "tax = BUG\n"}, False), ({"b.py": "b\n"}, True)):
        pull.push(files)
        receipt = await shop.review(pull, full=full)
        assert (5, False) in leads(receipt)
        assert shown(pull).count("Wrong: total = BUG") == 1
    assert {check.conclusion for check in pull.check_runs} == {"failure"}
    assert [thread.path for thread in pull.threads] == ["tax.py"]


async def test_one_triage_ranks_the_findings_of_all_batches(shop):
    shop.settings |= {"context_window_tokens": 16_000, "max_inline_comments": 1}
    shop.answers(verify=by_word(first={"evident": 75, "harm": 40}, last={"evident": 95, "harm": 60}))
    long = "".join(f"value_{n} = compute(value_{n}, {n})\n" for n in range(250))
    receipt = await shop.review(shop.repo.open_pull({"a.py": long + "first = BUG\n", "z.py": long + "last = BUG\n"}))
    assert len(shop.asked("review")) > 1 == len(shop.asked("verify"))
    assert [(found.path, found.lead) for found in receipt.findings] == [("z.py", True), ("a.py", False)]


async def test_a_batch_that_uses_up_the_tokens_leaves_enough_for_the_triage(shop):
    turns = itertools.count(1)

    def review(asked):
        return bugs(asked) if "BUG" in asked.prompt else call("list_directory", path=f"nowhere{next(turns)}")

    shop.settings |= {"context_window_tokens": 16_000, "max_task_tokens": 120_000}
    shop.model.usage = (34_000, 0, 0)
    shop.answers(review=review)
    long = "".join(f"value_{n} = compute(value_{n}, {n})\n" for n in range(200))
    receipt = await shop.review(shop.repo.open_pull({"a.py": long + "first = BUG\n", "z.py": long}))
    assert (receipt.status, [found.path for found in receipt.findings]) == ("partial", ["a.py"])
    assert "max_task_tokens" in receipt.files[1].reason


async def test_more_findings_than_one_answer_holds_are_all_judged(shop):
    receipt = await shop.review(shop.repo.open_pull({"many.py": "".join(f"value_{n} = BUG\n" for n in range(40))}))
    assert (receipt.status, len(receipt.findings), len(shop.asked("verify"))) == ("complete", 40, 2)
    assert [found.lead for found in receipt.findings] == [True] * 10 + [False] * 30


async def test_the_triage_corrects_severity_and_wording(shop):
    shop.answers(verify=lambda asked: verdicts(asked, severity="Critical", title="Total\nis lost", **OBSCURE))
    (found,) = (await shop.review(shop.repo.open_pull(BUG))).findings
    assert (found.severity, found.title, found.body) == ("critical", "Total is lost", "It fails on an empty cart.")
    assert (found.lead, found.evident, found.harm) == (True, 20, 20)


@pytest.mark.parametrize("unusable", [{"evident": "very"}, {"evident": 0.9}, {"harm": 400}, {"harm": None}])
async def test_a_score_or_severity_that_cannot_be_read_folds_and_loses_nothing(shop, unusable):
    shop.answers(verify=lambda asked: verdicts(asked, severity="dire", **OBSCURE | unusable))
    receipt = await shop.review(shop.repo.open_pull(BUG))
    assert (receipt.status, leads(receipt), receipt.findings[0].severity) == ("complete", [(5, True)], "major")


async def test_a_finding_that_rests_on_an_entry_leads_and_the_triage_sees_the_entry(shop):
    shop.repo.commit(entry_file("cents", "Totals are whole cents."))
    shop.answers(review=lambda asked: bugs(asked, memory=["cents"]), verify=by_word(total=OBSCURE))
    assert leads(await shop.review(shop.repo.open_pull(BUG))) == [(5, True)]
    assert "Totals are whole cents." in shop.asked("verify")[0].prompt


async def test_what_min_severity_leaves_out_before_or_after_the_triage_is_listed(shop):
    shop.settings["min_severity"] = "major"
    claims = finding("cart.py", 5, "total = BUG"), finding("cart.py", 4, "item_4", severity="suggestion")
    shop.answers(review=submit(*claims), verify=by_word(total={"severity": "minor"}))
    pull = shop.repo.open_pull(BUG)
    receipt = await shop.review(pull)
    assert (receipt.findings, [found.line for found in receipt.filtered], receipt.dropped.filtered) == ((), [5, 4], 2)
    assert "Wrong: item_4" in pull.check_runs[0].summary and "Wrong: item_4" not in pull.reviews[0].body


async def test_the_triage_is_shown_the_code_that_a_finding_rests_on_but_no_closed_file(shop):
    shop.repo.commit({"tax.py": "RATE = 19\n", ".sakura/notes.txt": "closed to tools\n"})
    evidence = ["the till", "tax.py:1", ".sakura/notes.txt:1-2", "../gone.py:L3-L9"]
    shop.answers(review=lambda asked: bugs(asked, evidence=evidence))
    assert (await shop.review(shop.repo.open_pull(BUG))).status == "complete"
    assert "RATE = 19" in shop.asked("verify")[0].prompt and "closed to tools" not in shop.asked("verify")[0].prompt


async def test_a_failed_triage_lists_what_was_claimed_and_the_next_run_raises_it(shop):
    shop.answers(verify=error(401, "Bad key"))
    pull = shop.repo.open_pull(BUG)
    receipt = await shop.review(pull)
    assert (receipt.status, [found.line for found in receipt.unverified]) == ("failed", [5])
    assert "not confirmed" in pull.reviews[0].body and "Wrong: total = BUG" in pull.reviews[0].body
    shop.answers()
    assert leads(await shop.review(pull)) == [(5, True)]


async def test_a_triage_that_never_ran_is_no_green(shop):
    pull = shop.repo.open_pull(BUG)
    job = shop.job(pull)
    for step, *arguments in ((prepare,), (review_batch, 0), (publish,)):
        await shop.step(step, job, *arguments)
    run = await Runs(shop.store).get(job.id)
    assert (run.status, pull.check_runs[0].conclusion) == ("failed", "failure")
    assert "the triage did not finish" in run.reason


async def test_a_folded_title_stays_text(shop):
    title = "</summary></details><img src=x> @octocat `a<b>`"
    shop.answers(review=lambda asked: bugs(asked, title=title), verify=by_word(img=OBSCURE))
    pull = shop.repo.open_pull(BUG)
    await shop.review(pull)
    body = pull.reviews[0].body
    assert "<code>a&lt;b&gt;</code>" in body and "<img" not in body and "@octocat" not in body
    assert body.count("</details>") == body.count("<details>")


async def test_quick_is_one_call_with_no_tools_and_ranks_by_its_own_scores(shop):
    shop.settings["review_effort"] = "quick"
    claims = finding("cart.py", 4, "item_4", **OBSCURE), finding("cart.py", 5, "BUG", evident=90, harm=40)
    shop.answers(review=submit(*claims))
    assert leads(await shop.review(shop.repo.open_pull(BUG))) == [(5, True), (4, False)]
    (asked,) = shop.model.calls
    assert list(asked.tools) == ["submit_review"] and "evident:" in asked.prompt


async def test_deep_reads_again_knowing_what_it_found_and_triages_both_rounds_together(shop):
    def review(asked):
        again = "Wrong: total = BUG" in asked.prompt
        return submit(finding("cart.py", 4, "item_4")) if again else bugs(asked)

    shop.settings["review_effort"] = "deep"
    shop.answers(review=review)
    receipt = await shop.review(shop.repo.open_pull(BUG))
    assert [found.line for found in receipt.findings] == [4, 5]
    assert [asked.task for asked in shop.model.calls] == ["review", "review", "verify"]


async def test_a_second_round_that_fails_is_a_warning_and_loses_nothing(shop):
    shop.settings["review_effort"] = "deep"
    shop.answers(review=lambda asked: "Fine." if "second reading" in asked.prompt else bugs(asked))
    receipt = await shop.review(shop.repo.open_pull(BUG))
    assert (receipt.status, len(receipt.findings)) == ("complete", 1)
    assert "second round" in receipt.warnings[0]


@pytest.mark.parametrize(("evident", "harm", "leading"), [(65, 75, True), (65, 74, False)])
async def test_a_finding_just_short_of_both_marks_leads(shop, evident, harm, leading):
    shop.answers(verify=by_word(total={"evident": evident, "harm": harm}))
    assert leads(await shop.review(shop.repo.open_pull(BUG))) == [(5, leading)]


@pytest.mark.parametrize(("cited", "severities"), [(["cents"], ["minor"]), ([], [])])
async def test_a_broken_rule_is_not_filtered_out_as_a_suggestion(shop, cited, severities):
    shop.repo.commit({".sakura/entries/cents.md": "Amounts are whole cents."})
    shop.answers(review=lambda asked: bugs(asked, severity="suggestion", memory=cited))
    assert [finding.severity for finding in (await shop.review(shop.repo.open_pull(BUG))).findings] == severities
