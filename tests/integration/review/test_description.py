"""The summary and the graph in a pull request's description."""

import pytest

from tests.fakes.model import error
from tests.scenarios.reviewer import added_lines, summary
from tests.scenarios.shop import cart

CHANGE = cart(line_5="total = 0") | {"api.py": "route('/pay')\n", "web.js": "fetch('/pay')\n"}


@pytest.fixture(autouse=True)
def both_on(shop):
    shop.settings |= {"enable_pr_summary": True, "enable_pr_dependency_graph": True, "summary_model": "small"}


def patches(shop):
    return sum(request.method == "PATCH" and "/pulls/" in request.path for request in shop.github.requests)


@pytest.mark.parametrize("body", [None, "Mine.\r\n\r\nStill mine."])
async def test_there_is_one_block_of_each_kind_and_nothing_is_written_twice(shop, body):
    pull = shop.repo.open_pull(CHANGE, body=body)
    await shop.review(pull)
    assert {asked.model for asked in shop.asked("summary")} == {"small"} and not shop.asked("graph")
    pull.edit(pull.body.replace("\r\n", "\n").replace("\n", "\r\n"))
    await shop.review(pull)
    await shop.review(pull, full=True)
    assert pull.body.startswith(body or "<!--") and "till.py" in pull.body
    assert (pull.body.count("summary-start"), pull.body.count("depgraph-start"), patches(shop)) == (1, 1, 1)
    assert not any("Touches" in asked.prompt for asked in shop.model.calls)


async def test_text_that_a_person_adds_during_a_review_survives(shop):
    pull = shop.repo.open_pull(CHANGE, body="Before.")
    shop.answers(summary=lambda asked: (pull.edit("Before. And during."), "Pays.")[1])
    await shop.review(pull)
    assert pull.body.startswith("Before. And during.\n\n<!-- sakura-ai-summary-start -->")


async def test_a_file_that_is_taken_out_again_leaves_the_summary_and_the_graph(shop):
    pull = shop.repo.open_pull(CHANGE | {"tmp.py": "import cart\n"})
    await shop.review(pull)
    assert pull.body.count("tmp.py") == 2
    pull.push({"tmp.py": None})
    await shop.review(pull)
    assert "tmp.py" not in pull.body and "Touches api.py" in pull.body


async def test_a_summary_closes_no_issue(shop):
    issue, pull = shop.repo.open_issue("Bug", "Broken."), shop.repo.open_pull(CHANGE)
    shop.answers(summary=f"This fixes #{issue.number}. <!-- sakura-ai-summary-end -->")
    await shop.review(pull)
    pull.merge()
    assert (issue.state, pull.body.count("<!-- sakura-ai-summary-end -->")) == ("open", 1)


@pytest.mark.parametrize("told", [8000, 128_000])
async def test_a_summary_covers_a_change_of_many_windows(shop, told):
    shop.settings["models"] = {"small": {"context_window_tokens": told, "max_output_tokens": 1000}}
    too_long = error(400, "maximum context length exceeded", "context_length_exceeded")
    shop.answers(summary=lambda asked: too_long if asked.tokens > 7000 else summary(asked))
    pull = shop.repo.open_pull({f"f{n}.py": f"value_{n} = compute(value, {n})\n" * 100 for n in range(30)})
    await shop.review(pull)
    assert len({line[:2] for asked in shop.asked("summary") for line in added_lines(asked.prompt)}) == 3000
    assert pull.body.count("- Touches") == 30


async def test_a_summary_that_fails_says_so_and_is_tried_again(shop):
    shop.answers(summary=error(401, "Bad key"))
    pull = shop.repo.open_pull(CHANGE)
    receipt = await shop.review(pull)
    assert receipt.status == "complete" and "summary could not" in receipt.warnings[0]
    assert "summary could not" in pull.body
    shop.answers()
    await shop.review(pull)
    assert "summary could not" not in pull.body and "Touches api.py" in pull.body


async def test_the_models_links_are_merged_with_those_of_the_last_push(shop):
    shop.settings["pr_dependency_graph_mode"] = "ai"
    shop.answers(graph="- `web.js` -> `api.py`: calls pay\nweb.js -> invented.py: no")
    pull = shop.repo.open_pull(CHANGE)
    await shop.review(pull)
    shop.answers(graph="job.py -> api.py: polls")
    pull.push({"job.py": "poll('/pay')\n"})
    await shop.review(pull)
    assert "calls pay" in pull.body and "polls" in pull.body and "invented" not in pull.body
    pull.push({"web.js": None})
    await shop.review(pull)
    assert "calls pay" not in pull.body and "polls" in pull.body


@pytest.mark.parametrize("answer", ["", "Sorry, I cannot.", "a.py -> b.py: unknown files"])
async def test_an_empty_or_invalid_answer_falls_back_to_the_static_graph_with_a_note(shop, answer):
    shop.settings["pr_dependency_graph_mode"] = "ai"
    shop.answers(graph=answer)
    pull = shop.repo.open_pull(CHANGE)
    await shop.review(pull)
    assert "```mermaid" in pull.body and "The graph shows imports alone" in pull.body
