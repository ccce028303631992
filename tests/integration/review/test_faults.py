"""Each call of a review fails in turn, and the pull request ends up the same."""

import pytest

from tests.fakes.server import Response
from tests.scenarios.shop import cart

FAILURE = Response(502, {"message": "Bad Gateway"}, {"Retry-After": "0"})
EVERYTHING = {"enable_pr_summary": True, "enable_pr_dependency_graph": True, "pr_dependency_graph_mode": "ai"}


def seen_on(pull):
    threads = [(t.path, t.resolved, [c.body.split("\n")[2][:10] for c in t.comments]) for t in pull.threads]
    checks = [(check.status, check.conclusion) for check in pull.check_runs if check.head == pull.head]
    return len(pull.reviews), threads, checks, pull.body


async def first_review(shop, number):
    return shop.repo.open_pull(cart(line_5="a = BUG", line_50=f"b = BUG + {number}"))


async def later_review(shop, number):
    pull = await first_review(shop, number)
    await shop.review(pull)
    pull.push(cart(line_5="fine()", line_50=f"b = BUG + {number}") | {"new.py": "c = BUG\n"})
    return pull


@pytest.mark.parametrize("lost", [False, True], ids=["before it takes effect", "answer lost"])
@pytest.mark.parametrize("service", ["github", "model"])
@pytest.mark.parametrize(("situation", "reviews"), [(first_review, 1), (later_review, 2)])
async def test_whichever_call_fails_the_result_is_the_same(shop, situation, reviews, service, lost):
    shop.settings |= EVERYTHING
    server, pull = getattr(shop, service), await situation(shop, 0)
    before = len(server.requests)
    await shop.review(pull)
    calls, model_calls, expected = len(server.requests) - before, len(shop.model.calls), seen_on(pull)
    assert (expected[0], expected[2]) == (reviews, [("completed", "success")])

    for index in range(calls):
        pull = await situation(shop, index + 1)
        fault = server.fail(FAILURE, skip=index, lost=lost)
        receipt = await shop.review(pull)
        assert (fault.fired, receipt.status, seen_on(pull)) == (1, "complete", expected), f"call {index}"
        assert len(shop.model.calls) == model_calls + (service == "model" and lost)


async def test_a_first_review_with_everything_on_makes_at_most_18_requests(shop):
    shop.settings |= EVERYTHING
    shop.repo.commit({".sakura/SAKURA.md": "A shop.", ".sakura/entries/a.md": "Cents.", "AGENTS.md": "Be kind."})
    pull = await first_review(shop, 0)
    shop.repo.commit({".sakura/memory.md": "Lessons.", ".sakura/config.yml": "min_severity: minor"})
    await shop.review(pull)
    assert len(shop.github.requests) <= 18
