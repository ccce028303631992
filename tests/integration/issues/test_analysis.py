import asyncio
import threading
import uuid
from dataclasses import dataclass, field

import pytest

from sakura.errors import Later
from sakura.issues.steps import analyse, publish_analysis
from sakura.jobs.runner import run_job
from sakura.project.retrying import retrying
from sakura.records.runs import Job
from tests.fakes.github import FakeGitHub
from tests.fakes.github.signed_in import connect
from tests.fakes.model import FakeModel, call, error, script
from tests.fakes.storage import held_store
from tests.scenarios.project import project_with

FILES = {"cart.py": "total = prices[0]\n", ".sakura/SAKURA.md": "A shop that sells tea."}
ASKED = {"asked": True, "sender": "maintainer"}


def submit(**fields):
    required = {"category": "bug", "priority": "high", "summary": "An empty cart has no first price."}
    return call("submit_analysis", **required | {"labels": [{"name": "bug", "confidence": 0.9}]} | fields)


@dataclass
class Shop:
    repo: object
    model: FakeModel
    forge: object
    store: object = field(default_factory=held_store)
    settings: dict = field(default_factory=lambda: {"model": "fake"})
    follow_ups: list = field(default_factory=list)

    @property
    def project(self):
        async def follow_up(job):
            self.follow_ups.append(job)

        return project_with(self.model, self.store, self.settings, forge=self.forge, quotas=True, follow_up=follow_up)

    def open(self, body=None, author="maintainer"):
        return self.repo.open_issue("Checkout crashes with an empty cart", body, author=author)

    def job(self, issue, **fields):
        return Job(id=uuid.uuid4().hex, kind="issue", repository=self.repo.name, number=issue.number, **fields)

    async def run(self, job):
        await analyse(self.project, job)
        await retrying(lambda: publish_analysis(self.project, job))
        return await self.project.runs.get(job.id)


@pytest.fixture
async def shop():
    with FakeGitHub() as github, FakeModel(script(submit())) as model:
        async with connect(repo := github.repo("acme/shop", FILES)) as forge:
            yield Shop(repo, model, forge)


async def test_a_new_issue_gets_one_comment_its_labels_and_a_reflection(shop):
    same, unrelated = shop.repo.open_issue("Crash at checkout"), shop.repo.open_issue("Dark mode")
    issue = shop.open(author="visitor")
    duplicates = [{"number": each.number, "confidence": 0.9} for each in (same, unrelated, issue)]
    shop.model.respond = script(call("read_file", path="cart.py"), submit(files=["cart.py"], duplicates=duplicates))

    run = await shop.run(shop.job(issue))

    [comment] = issue.comments
    assert all(part in comment.body for part in ("high", "no first price", f"/blob/{shop.repo.head}/cart.py", "#1 "))
    assert not any(f"#{each.number}" in comment.body for each in (unrelated, issue))
    assert issue.labels == ["bug"]
    last = shop.model.calls[-1]
    assert (last.task, "sells tea" in last.prompt, "prices[0]" in last.results[0]) == ("issue", True, True)
    assert (run.status, run.title, run.url, run.head) == ("complete", issue.title, issue.url, shop.repo.head)
    assert (run.outsider, run.usage.model_calls) == (True, 2)
    assert [(job.kind, job.number, job.after) for job in shop.follow_ups] == [("reflect", issue.number, run.job.id)]
    assert b"no first price" in shop.store.blobs.data[f"acme/shop/runs/{run.job.id}/analysis.md"]


async def test_analyze_updates_the_comment_in_place_even_with_the_switch_off(shop):
    first = shop.job(issue := shop.open())
    await shop.run(first)
    shop.settings["enable_issue_analysis"] = False
    issue.comment("It happens only on Sundays.", by="visitor")
    shop.model.respond = script(submit(summary="A weekend bug."))
    await shop.run(shop.job(issue, **ASKED))
    await shop.run(first)
    ours, _ = issue.comments
    assert "A weekend bug." in ours.body
    assert "only on Sundays" in shop.model.calls[-1].prompt
    assert len(shop.model.calls) == 2
    assert len({job.id for job in shop.follow_ups}) == 2


async def test_a_comment_whose_answer_was_lost_is_not_posted_again(shop):
    shop.repo.github.fail(502, method="POST", path="/comments$", lost=True)
    run = await shop.run(shop.job(issue := shop.open()))
    assert (run.status, len(issue.comments)) == ("complete", 1)


async def test_two_analyses_that_finish_together_share_one_comment(shop):
    issue = shop.open()
    jobs = [shop.job(issue), shop.job(issue, **ASKED)]
    for job in jobs:
        await analyse(shop.project, job)
    posting, go_on = threading.Event(), threading.Event()
    issue.repo.github.when(r"POST \S+/comments", lambda: (posting.set(), go_on.wait(30)))
    first = asyncio.create_task(publish_analysis(shop.project, jobs[0]))
    await asyncio.to_thread(posting.wait, 30)
    with pytest.raises(Later):
        await publish_analysis(shop.project, jobs[1])
    go_on.set()
    await first
    assert [(await shop.run(job)).status for job in jobs] == ["complete", "complete"]
    assert len(issue.comments) == 1


@pytest.mark.parametrize(
    ("settings", "author", "job", "status"),
    [
        ({"enable_issue_analysis": False}, "maintainer", {}, "skipped"),
        ({"model": None}, "maintainer", {}, "skipped"),
        ({}, "renovate[bot]", {}, "skipped"),
        ({}, "visitor", {"asked": True, "sender": "visitor"}, "refused"),
        ({"outsider_quota_share": 0}, "visitor", {}, "refused"),
        ({"daily_tokens": 0}, "maintainer", {}, "refused"),
    ],
)
async def test_an_analysis_that_may_not_run_is_logged_and_says_nothing(shop, settings, author, job, status):
    shop.settings |= settings
    run = await shop.run(shop.job(issue := shop.open(author=author), **job))
    assert (run.status, bool(run.reason)) == (status, True)
    assert shop.model.calls == issue.comments == shop.follow_ups == []


async def test_someone_who_asked_is_told_that_the_quota_is_spent(shop):
    shop.settings["daily_tokens"] = 0
    await shop.run(shop.job(issue := shop.open(), **ASKED))
    assert "daily_tokens" in issue.comments[0].body.replace("\\", "")


async def test_an_analysis_that_lacks_a_required_field_twice_fails_visibly_and_invents_nothing(shop):
    lacking = call("submit_analysis", category="bug", summary="Crash.", labels=[{"name": "bug", "confidence": 1}])
    shop.model.respond = script(lacking, lacking, submit())
    run = await shop.run(shop.job(issue := shop.open()))
    assert (run.status, "priority" in run.reason) == ("failed", True)
    assert "The analysis failed" in issue.comments[0].body
    assert "**Priority" not in issue.comments[0].body
    assert issue.labels == shop.follow_ups == []


async def test_a_malformed_label_costs_only_itself(shop):
    shop.model.respond = script(submit(labels=[{"name": "question"}, {"name": "bug", "confidence": 0.8}]))
    run = await shop.run(shop.job(issue := shop.open()))
    assert (run.status, issue.labels) == ("complete", ["bug"])


async def test_a_refusal_by_the_provider_is_a_visible_failure(shop):
    shop.model.respond = script(error(401, "Incorrect API key"))
    run = await shop.run(shop.job(issue := shop.open()))
    assert (run.status, "401" in run.reason) == ("failed", True)
    assert "The analysis failed" in issue.comments[0].body


async def test_a_failed_second_analysis_is_shown_above_the_first_until_one_succeeds(shop):
    await shop.run(shop.job(issue := shop.open()))
    shop.model.respond = script(error(401, "Incorrect API key"))
    for _ in range(2):
        await shop.run(shop.job(issue, **ASKED))
    [comment] = issue.comments
    assert (comment.body.count("The analysis failed"), comment.body.count("no first price")) == (1, 1)

    shop.model.respond = script(submit(summary="A weekend bug."))
    await shop.run(shop.job(issue, **ASKED))
    assert not any(old in issue.comments[0].body for old in ("failed", "no first price"))


@pytest.mark.parametrize("switch", ["sakura_memory.enabled", "sakura_memory.issue_reflection.enabled"])
async def test_no_memory_work_follows_when_it_is_switched_off(shop, switch):
    shop.settings[switch] = False
    assert ((await shop.run(shop.job(shop.open()))).status, shop.follow_ups) == ("complete", [])


async def test_the_title_of_an_outsiders_duplicate_is_not_kept_for_the_reflection(shop):
    other = shop.repo.open_issue("Checkout crashes FOREIGN", author="visitor")
    shop.model.respond = script(submit(duplicates=[{"number": other.number, "confidence": 0.9}]))
    run = await shop.run(shop.job(shop.open()))
    kept = shop.store.blobs.data[f"acme/shop/runs/{run.job.id}/analysis.md"].decode()
    assert (f"#{other.number} " in kept, "FOREIGN" in kept) == (True, False)


async def test_the_analysis_goes_on_without_githubs_search_and_says_so(shop):
    shop.repo.github.fail(503, path="/search/issues", times=100)
    await shop.run(shop.job(issue := shop.open()))
    assert "duplicates were not looked for" in issue.comments[0].body


async def test_labels_that_cannot_be_applied_do_not_cost_the_comment(shop):
    shop.repo.github.fail(403, method="POST", path="/labels$")
    run = await shop.run(shop.job(issue := shop.open()))
    assert (run.status, len(issue.comments), "labels were not applied" in run.reason) == ("complete", 1, True)


async def test_a_huge_chinese_issue_fits_a_small_window(shop):
    shop.repo.commit({".sakura/config.yml": "output_language: zh-CN", "AGENTS.md": "约定。" * 20_000})
    shop.settings["context_window_tokens"] = shop.model.window = 8000
    run = await shop.run(shop.job(issue := shop.open("购物车为空时崩溃。" * 7000)))
    assert run.status == "complete"
    assert "议题分析" in issue.comments[0].body
    assert "zh-CN" in shop.model.calls[0].prompt


@pytest.mark.parametrize("failing", ["^GET .*/git/trees/", "^GET .*/labels"])
async def test_a_failure_of_github_before_the_model_is_asked_is_said_under_the_issue(monkeypatch, failing):
    monkeypatch.setattr("sakura.project.retrying.RETRY_PAUSES", ())
    with FakeGitHub() as github, FakeModel(script(submit())) as model:
        async with connect(repo := github.repo("acme/shop", FILES)) as forge:
            shop = Shop(repo, model, forge)
            issue = shop.open()
            github.when(failing, 502, times=1000)
            run = await run_job(shop.project, shop.job(issue))
    [comment] = issue.comments
    assert (run.status, model.calls) == ("failed", [])
    assert all(part in comment.body for part in ("The analysis failed", "502", "/analyze"))
