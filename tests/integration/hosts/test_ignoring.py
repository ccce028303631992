"""A pull request that stops being ignored, under the App and in Actions."""

import pytest

from sakura.project.finish import fail
from tests.scenarios.actions import Actions
from tests.scenarios.shop import cart
from tests.scenarios.talk import Host


@pytest.fixture(params=["app", "actions"])
def host(request, shop, tmp_path, monkeypatch):
    shop.repo.commit({".sakura/config.yml": "fail_on: major\nignore_titles: [wip]\nignore_labels: [no-review]\n"})
    return Host(shop, Actions(shop, tmp_path).enter(monkeypatch) if request.param == "actions" else None)


async def opened(host, title, *labels):
    pull = host.shop.repo.open_pull(cart(line_5="total = BUG"), title=title)
    pull.labels = list(labels)
    await host.deliver(pull.webhook)
    return pull


def unlabel(pull, name):
    pull.labels.remove(name)
    return pull.emit("pull_request", "unlabeled", "maintainer", label={"name": name})


def retitle(pull, title):
    before, pull.title = pull.title, title
    return pull.emit("pull_request", "edited", "maintainer", changes={"title": {"from": before}})


def conclusions(pull):
    return [check.conclusion for check in pull.check_runs]


@pytest.mark.parametrize("last", ["label", "title"])
async def test_removing_the_last_thing_that_was_ignored_starts_a_review(host, last):
    pull = await opened(host, "WIP: Sum", "No-Review", "bug")
    edits = {"label": lambda: unlabel(pull, "No-Review"), "title": lambda: retitle(pull, "Sum")}
    freeing = edits.pop(last)
    for edit in (lambda: unlabel(pull, "bug"), *edits.values()):
        await host.deliver(edit())
        assert (host.tasks, conclusions(pull)) == ([], ["skipped"])
    await host.deliver(freeing())
    assert conclusions(pull) == ["skipped", "failure"]


async def test_other_edits_cost_no_model_call_check_or_comment(host):
    pull = await opened(host, "Sum", "bug")
    pull.labels.append("no-review")
    for edit, text in ((unlabel, "bug"), (unlabel, "no-review"), (retitle, "WIP"), (retitle, "Add up")):
        await host.deliver(edit(pull, text))
        assert (host.tasks, conclusions(pull), pull.comments, len(pull.reviews)) == ([], ["failure"], [], 1)


async def test_a_pause_outlasts_the_label(host):
    pull = await opened(host, "Sum", "no-review")
    await host.say(pull, "/pause")
    await host.deliver(unlabel(pull, "no-review"))
    assert (host.tasks, conclusions(pull)) == ([], ["skipped"])


async def test_an_edit_that_could_not_be_looked_at_does_not_fail_the_check(shop):
    pull = shop.repo.open_pull(cart(line_5="fine = 1"))
    await shop.deliver(pull)
    await shop.step(fail, shop.job(pull, removed="title", text="An older title"), "GitHub answered 502")
    assert conclusions(pull) == ["success"]
