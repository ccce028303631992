"""Every row of the table of jobs, with each step signed in as it is in the cloud, on a GitHub that refuses the rest."""

import pytest

from sakura.errors import Denied
from sakura.github.events import trim
from sakura.hosts.tokens import READ_CODE, permissions_for
from sakura.jobs.dispatch import jobs_for
from sakura.jobs.runner import abandon, run_steps
from sakura.jobs.table import JOBS, steps_of
from sakura.records.events import Event
from sakura.records.runs import Job
from sakura.settings import Account
from sakura.storage.deployment import Installed
from tests.fakes.github import FakeGitHub
from tests.fakes.github.access import Caller
from tests.fakes.model import call
from tests.scenarios.console import HeldCloud
from tests.scenarios.cycle import Learner, editing
from tests.scenarios.reviewer import verdicts

BUG = {"path": "price.py", "line": 1, "quote": "price = 1 / 0", "severity": "major", "title": "Division", "body": "No."}
OTHER = BUG | {"path": "tax.py", "quote": "tax = None + 1", "title": "None is added"}
SETTINGS = {"model": "large", "enable_pr_summary": True, "enable_pr_dependency_graph": True}


class Cloud(HeldCloud):
    async def queue_memory(self, job):
        self.started.append(job)


class App:
    def __init__(self, github, model):
        self.github, self.model, self.cloud, self.ran = github, model, Cloud({"GITHUB_API_URL": github.url}), set()
        self.repo = github.repo("acme/shop", {"README.md": "# Shop\n"})

    async def install(self, **settings):
        deployment = self.cloud.deployment
        await deployment.save_app(self.github.app_id, self.github.private_key)
        await deployment.save_accounts({"default": Account(base_url=self.model.url)})
        await deployment.save_settings(SETTINGS | settings, over=0)
        await deployment.register(Installed(name="acme/shop", installation=self.repo.installation))

    async def deliver(self, webhook):
        for job in jobs_for(Event.model_validate(trim(webhook.event, webhook.guid, webhook.payload))):
            await self.run(job)

    async def run(self, job):
        def invoked(step):
            async def invocation(_, job, *batch):
                async with self.cloud.open_project("acme/shop", permissions_for(job, step.name)) as project:
                    return await step.run(project, job, *batch)

            return invocation

        async with self.cloud.open_project("acme/shop", permissions_for(job, "conclude")) as project:
            assert not await run_steps(project, job, {name: invoked(step) for name, step in steps_of(job).items()})
            run = await project.runs.get(job.id)
        assert run is None or run.status == "complete", (job.kind, run.reason)
        self.ran.add(job.kind)
        while self.cloud.started:
            await self.run(self.cloud.started.pop())


@pytest.fixture
def app():
    with FakeGitHub() as github, Learner() as model:
        model.answers |= {
            "review": lambda asked: call(
                "submit_review", summary="Prices.", findings=[f for f in (BUG, OTHER) if f["quote"] in asked.prompt]
            ),
            "verify": verdicts,
            "judge": call("judge_replies", rejects=False),
            "issue": call("submit_analysis", category="bug", priority="high", summary="The total is wrong."),
            "learn": editing(call("save_memory", name="cents", description="Prices are cents", content="Use cents.")),
        } | dict.fromkeys(("summary", "reply", "ask", "tidy"), "Nothing more.")
        yield App(github, model)


@pytest.fixture
def refused(monkeypatch):
    """Each permission that GitHub missed, even where Sakura went on without it."""
    missed, require = [], Caller.require

    def noting(caller, need):
        if not caller.may(need):
            missed.append(need)
        require(caller, need)

    monkeypatch.setattr(Caller, "require", noting)
    return missed


@pytest.mark.parametrize("commit_mode", ["direct", "pull_request"])
async def test_no_step_of_any_job_lacks_a_permission(app, refused, commit_mode):
    await app.install(**{"sakura_memory.commit_mode": commit_mode})
    issue = app.repo.open_issue("The total is wrong")
    await app.deliver(issue.webhook)
    pull = app.repo.open_pull(
        {"price.py": "price = 1 / 0\n", "tax.py": "tax = None + 1\n"}, body=f"Fixes #{issue.number}"
    )
    await app.deliver(pull.webhook)
    price, tax = sorted(pull.threads, key=lambda thread: thread.path)
    for text in ("Why?", "/dismiss"):
        tax.reply(text)
        await app.deliver(pull.webhook)
    for place in (pull, issue):
        for text in ("/help", "/ask why?", "/remember Prices are whole cents.", "/forget cents"):
            place.comment(text)
            await app.deliver(place.webhook)
    for text in ("/pause", "/resume"):
        pull.comment(text)
        await app.deliver(pull.webhook)
    pull.push({"price.py": "price = 1\n"})
    await app.deliver(pull.webhook)
    await app.deliver(pull.enqueue())
    pull.merge()
    await app.deliver(pull.webhook)
    for kind in ("init", "index", "consolidate", "extract", "tidy"):
        await app.run(Job(id=kind, kind=kind, repository="acme/shop", asked=True))

    assert refused == [] and app.ran == set(JOBS)
    assert price.resolved and tax.resolved


async def test_a_job_that_broke_off_can_say_so_wherever_it_began(app, refused):
    await app.install()
    pull, issue = app.repo.open_pull({"price.py": "price = 1\n"}), app.repo.open_issue("The total is wrong")
    asked = {"asked": True, "sender": "maintainer", "repository": "acme/shop", "head": pull.head}
    for kind, place in (("review", pull), ("issue", issue)):
        job = Job(id=kind, kind=kind, number=place.number, comment=place.comment("/go").id, **asked)
        async with app.cloud.open_project("acme/shop", permissions_for(job, "conclude")) as project:
            await abandon(project, job, "It broke.")
        assert "It broke" in place.comments[-1].body
    assert refused == [] and pull.check_runs[-1].conclusion == "failure"


async def test_the_token_of_a_step_that_reads_a_change_cannot_write(app):
    await app.install()
    pull, job = app.repo.open_pull({"price.py": "price = 1\n"}), Job(id="run", kind="review", repository="acme/shop")
    assert all(permissions_for(job, step) == READ_CODE for step in ("review", "triage", "summary", "graph"))
    async with app.cloud.open_project("acme/shop", READ_CODE) as project:
        with pytest.raises(Denied):
            await project.github.conversation(pull.number).post("Hello")


async def test_a_permission_that_the_installation_has_not_accepted_does_not_stop_a_review(app):
    await app.install(**{"sakura_memory.enabled": False})
    del app.github.permissions["issues"]
    pull = app.repo.open_pull({"price.py": "price = 1 / 0\n"})
    await app.deliver(pull.webhook)
    assert len(pull.threads) == 1
