"""`/dismiss` where there is no open thread, under the App and in Actions, where the store is empty at each event."""

import re
from functools import partial

import pytest

from sakura.storage.runs import Runs
from tests.scenarios.actions import Actions
from tests.scenarios.reviewer import bugs
from tests.scenarios.secrets import token
from tests.scenarios.shop import cart
from tests.scenarios.talk import Host
from tests.scenarios.team import merge, outcomes

TOKEN = token()
TWO = cart(line_5="total = BUG", line_50="tax = BUG")


@pytest.fixture(params=["app", "actions"])
def host(request, shop, tmp_path, monkeypatch):
    host = Host(shop, Actions(shop, tmp_path).enter(monkeypatch) if request.param == "actions" else None)
    host.settings["fail_on"] = "major"
    return host


async def in_the_body(host, files=TWO):
    """Return a pull request whose findings have no threads, and their ids as its review shows them."""
    host.settings["max_inline_comments"] = 0
    pull = host.shop.repo.open_pull(files)
    await host.deliver(pull.webhook)
    return pull, re.findall(r" · `([0-9a-f]{12})`", pull.reviews[0].body)


def check(pull):
    return pull.check_runs[-1].conclusion, pull.check_runs[-1].title


async def test_a_finding_in_the_body_is_dismissed_alone_and_stays_so(host):
    pull, (total, tax) = await in_the_body(host)
    await host.say(pull, f"/dismiss {total[:5].upper()} Never empty, says {TOKEN}")
    await host.deliver(pull.webhooks[-1])  # again
    assert (host.tasks, check(pull)) == ([], ("failure", "Open findings: 1 major · Waived: 1"))
    [review, answer] = pull.reviews
    assert "Dismissed" in answer.body and "total = BUG" in answer.body
    for text in (review.body, pull.check_runs[-1].summary):
        assert "dismissed by maintainer" in text and "Never empty" in text and TOKEN not in text

    await host.say(pull, f"@sakura /dismiss `{tax}`")
    assert check(pull) == ("success", "No open findings · Waived: 2")
    pull.push(cart(line_5="total = BUG", line_50="tax = BUG", line_90="fee = BUG"))
    await host.deliver(pull.webhook)
    await host.say(pull, "/full-review")
    assert check(pull) == ("failure", "Open findings: 1 major · Waived: 2")


async def test_only_a_maintainers_id_that_fits_one_finding_dismisses(host):
    pull, ids = await in_the_body(host, cart(**{f"line_{n * 5}": f"v{n} = BUG" for n in range(1, 18)}))
    shared = next(id_[0] for id_ in ids if sum(other[0] == id_[0] for other in ids) > 1)
    _, [answer] = await host.say(pull, f"/dismiss {shared}")
    assert "several ids" in answer and all((id_ in answer) == id_.startswith(shared) for id_ in ids)
    for text in (f"/dismiss {ids[0]}0", f"/dismiss {ids[0][:4]}x", "/dismiss not a fault", f"/dismiss {ids[0][:3]} x"):
        assert "Nothing was dismissed" in (await host.say(pull, text))[1][0]
    assert (await host.say(pull, f"/dismiss {ids[0]}", by="stranger"))[1] == []
    assert (len(pull.reviews), check(pull)) == (1, ("failure", "Open findings: 17 major"))


async def test_the_dismissal_is_taken_back_with_the_marker_of_its_answer(host):
    pull, [total] = await in_the_body(host, cart(line_5="total = BUG"))
    await host.say(pull, f"/dismiss {total}")
    assert check(pull)[0] == "success"
    pull.reviews[-1].body = pull.reviews[-1].body.partition("\n")[2]
    await host.say(pull, "/review")
    assert check(pull)[0] == "failure"


async def test_a_folded_finding_shows_its_id_and_the_receipt_and_memory_take_its_dismissal(shop):
    host = Host(shop)
    shop.settings["verify_findings"] = False
    shop.answers(review=partial(bugs, evident=10, harm=10))
    pull = shop.repo.open_pull(cart(line_5="total = BUG"))
    run = await shop.deliver(pull)
    [id_] = re.findall(r"<code>([0-9a-f]{12})</code></summary>", pull.reviews[0].body)
    comment, _ = await host.say(pull, f"/dismiss {id_}: Carts are checked at the till.")
    [waived] = (await Runs(shop.store).receipt(run.job.id)).waived
    assert (waived.how, waived.by, waived.reason) == ("command", "maintainer", "Carts are checked at the till.")
    assert waived.url.endswith(f"#issuecomment-{comment.id}") and await outcomes(shop) == ["dismissed"]
    shop.settings["sakura_memory.enabled"] = True
    await merge(shop, pull)
    assert any("checked at the till" in asked.prompt for asked in shop.asked("learn"))


@pytest.mark.parametrize(("said", "conclusion"), [("/dismiss It was harmless.", "success"), ("Thanks.", "failure")])
async def test_dismiss_under_a_fixed_finding_holds_if_the_fault_returns(host, said, conclusion):
    pull = host.shop.repo.open_pull(bug := cart(line_5="total = BUG"))
    await host.deliver(pull.webhook)
    pull.push(cart(line_5="total = 0"))
    await host.deliver(pull.webhook)
    [thread] = pull.threads
    assert "Fixed as of" in thread.comments[-1].body
    await host.say(thread, said)
    for files in (bug, {"more.py": "more = 1\n"}):
        pull.push(files)
        await host.deliver(pull.webhook)
        assert (check(pull)[0], len(pull.threads), thread.resolved) == (conclusion, 1, conclusion == "success")
        assert ("It was harmless." in pull.check_runs[-1].summary) == (conclusion == "success")
