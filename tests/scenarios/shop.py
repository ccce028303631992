"""A repository on the fake GitHub, with a fake model, and the review steps wired to both in this process."""

import re
import uuid
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from unittest.mock import AsyncMock

import pytest

from sakura.github.auth import Token
from sakura.github.client import Client
from sakura.github.repository import GitHubRepository
from sakura.hosts.tokens import permissions_for
from sakura.jobs.reviews import review_pull
from sakura.jobs.runner import run_steps
from sakura.jobs.table import steps_of
from sakura.project.retrying import retrying
from sakura.records.runs import Job
from sakura.storage.runs import Runs
from sakura.storage.store import Store
from tests.fakes.github import FakeGitHub
from tests.fakes.github.access import Caller
from tests.fakes.model import FakeModel
from tests.fakes.storage import held_store
from tests.scenarios.project import project_with
from tests.scenarios.reviewer import reviewer

CART = "".join(f"item_{number} = {number}\n" for number in range(1, 101))


def cart(**lines):
    """The cart with some lines replaced, as in `cart(line_5="x = BUG")`."""
    return {"cart.py": "".join(lines.get(f"line_{n}", f"item_{n} = {n}") + "\n" for n in range(1, 101))}


def shown(pull):
    """All that we have posted, without the prompts for coding agents, which repeat the findings on purpose."""
    posts = [*pull.reviews, *(comment for thread in pull.threads for comment in thread.comments)]
    return re.sub(r"<finding>.*?</finding>", "", "\n".join(post.body for post in posts), flags=re.DOTALL)


@dataclass
class Shop:
    github: FakeGitHub
    model: FakeModel
    repo: object
    settings: dict = field(default_factory=lambda: {"model": "fake"})
    store: Store = field(default_factory=held_store)
    """The App's. A terminal starts with nothing each time."""
    followed: list = field(default_factory=list)

    def answers(self, **by_task):
        self.model.respond = reviewer(**by_task)

    def asked(self, task):
        return [asked for asked in self.model.calls if asked.task == task]

    @asynccontextmanager
    async def project(self, *, app=False, token=None):
        async def follow_up(job):
            self.followed.append(job)

        store = self.store if app else held_store()
        async with Client(self.github.url, Token(token or self.github.token)) as client:
            forge = GitHubRepository(client, "acme/shop", store.blobs)
            yield project_with(self.model, store, self.settings, forge=forge, quotas=app, follow_up=follow_up)

    async def review(self, pull, *, post=True, full=False, token=None):
        """As `sakura review --pr` on a machine that has never run it."""
        self.model.calls.clear()
        async with self.project(token=token) as project:
            return await review_pull(project, pull.number, post=post, full=full)

    def job(self, pull, **fields):
        where = {"repository": "acme/shop", "installation": 1, "number": pull.number, "head": pull.head}
        return Job(**{"id": uuid.uuid4().hex, "kind": "review", **where, **fields})

    async def step(self, step, job, *arguments, token=None):
        """As one Lambda invocation, which shares nothing with the last but the store."""
        async with self.project(app=True, token=token) as project:
            return await retrying(lambda: step(project, job, *arguments))

    async def run(self, job, **instead):
        """As the state machine: each step is an invocation of its own, with a token of its own."""

        def invoked(step):
            return lambda _, *arguments: self.step(step.run, *arguments, token=self.token_for(job, step.name))

        async with self.project(app=True) as project:
            await run_steps(project, job, {name: invoked(step) for name, step in steps_of(job).items()} | instead)
        return await Runs(self.store).get(job.id)

    def token_for(self, job, step):
        """What the step asks for in the cloud, as far as the App has it."""
        granted = self.github.permissions
        asked = {name: level for name, level in permissions_for(job, step).items() if name in granted}
        return self.github.issue_token(
            Caller(self.github.bot, {name: min(asked[name], granted[name]) for name in asked})
        )

    async def finish(self, job, steps):
        """The rest of a review whose `prepare` has returned these steps."""
        return await self.run(job, prepare=AsyncMock(return_value=steps))

    async def deliver(self, pull, **fields):
        return await self.run(self.job(pull, **fields))


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setattr("sakura.project.retrying.RETRY_PAUSES", (0, 0, 0))
    with FakeGitHub() as github, FakeModel(reviewer()) as model:
        yield Shop(github, model, github.repo("acme/shop", {"cart.py": CART, "till.py": "import cart\n"}))
