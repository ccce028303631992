"""A model that plays its part in the memory cycle, and a project whose reviews have already run."""

import asyncio
import hashlib
import itertools
import time
from dataclasses import replace

from sakura.change.diff import FileDiff, Hunk, Line
from sakura.errors import Later
from sakura.graph.change import ChangeGraph
from sakura.jobs.runner import run_job
from sakura.learning import steps as memory
from sakura.records.review import FileReceipt, Finding, Receipt, Usage
from sakura.records.runs import Job
from sakura.review.plan import Plan
from sakura.review.saved import keep_plan
from sakura.review.threads.history import History
from sakura.settings import Settings
from sakura.settings.layers import Layers
from sakura.storage.store import DAY
from tests.fakes.model import FakeModel, call
from tests.fakes.storage import held_store
from tests.scenarios.project import project_with

INITIALISED = "chore: initialize .sakura/ directory for Sakura AI"
CONSOLIDATED = "chore(sakura): consolidate memory (reflection #%d)"

PATH = "billing/clock.py"
FINDING = Finding(id="f", path=PATH, line=1, end_line=1, severity="major", title="Naive timestamp", body="Use UTC.")


def write(path, content):
    return call("write_file", path=path, content=content)


def editing(*calls, then="Done."):
    """Makes these calls at the start of each conversation, and ends it with `then`."""
    return lambda asked: then if asked.results else list(calls)


class Learner(FakeModel):
    """`answers` holds, by task, an answer or a function that gives one."""

    def __init__(self):
        super().__init__(self._respond)
        self.answers = {
            "review": call("submit_review", summary="Fine.", findings=[]),
            "init": "# Shop\nIt sells teapots.",
            "reflection": "## Lessons\nTimestamps need a time zone.",
            "consolidation": self._writing("SAKURA.md", "memory.md"),
            "extraction": self._writing("rules/time.md"),
        }

    def prompts(self, task):
        """The opening of each conversation."""
        return [asked.prompt for asked in self.calls if asked.task == task and len(asked.messages) == 2]

    def _respond(self, asked):
        answer = self.answers[asked.task]
        return answer(asked) if callable(answer) else answer

    def _writing(self, *paths):
        return lambda asked: editing(*(write(path, f"# {path}\nLesson {len(self.calls)}.\n") for path in paths))(asked)


class Cycle:
    def __init__(self, model, store=None, **adapters):
        self._ids = itertools.count(1)
        settings = {"model": "large", "summary_model": "small"}
        self.project = project_with(model, store or held_store(), settings, **adapters)

    def set(self, under_memory, **settings):
        settings |= {f"sakura_memory.{key}": value for key, value in under_memory.items()}
        self.project = replace(self.project, layers=Layers({**self.project.layers.deployment, **settings}))

    def age(self, days):
        """Whatever expires does, and so do all blobs."""
        self.project.store.state.clock = lambda: time.time() + days * DAY
        self.project.store.blobs.data.clear()
        self.project.loaded.clear()

    def job(self, kind, **fields):
        return Job(id=f"job{next(self._ids)}", kind=kind, repository=self.project.name, **fields)

    async def reviewed(self, number, *, model_calls=1, title="Date the invoices", outsider=False, head=None):
        """The `reflect` job that follows a review."""
        job = self.job("review", number=number)
        head = head or hashlib.sha1(job.id.encode()).hexdigest()
        await self._ran(job, title=title, head=head, outsider=outsider, usage=Usage(model_calls=model_calls))
        files = [FileReceipt(path=PATH, status="reviewed")]
        receipt = Receipt(status="complete", base="", head=head, findings=[FINDING], files=files)
        await self.project.runs.keep_receipt(job.id, receipt)
        line = Line("+", None, 1, f"due = datetime.now()  # {job.id}")
        diff = FileDiff(path=PATH, status="modified", hunks=[Hunk(lines=[line])])
        unused = dict.fromkeys(("description", "base", "base_ref", "revision", "trusted"), "")
        unused |= {"settings": Settings(), "graph": ChangeGraph(), "history": History(), "entries": (), "hits": ()}
        await keep_plan(self.project, job.id, Plan(title=title, head=head, diffs=[diff], fresh=[PATH], **unused))
        return job.then("reflect", head=head)

    async def analysed(self, number, *, asked, outsider):
        job = self.job("issue", number=number, asked=asked)
        await self._ran(job, head="a1b2c3d4", outsider=outsider, usage=Usage(model_calls=1))
        await self.project.store.blobs.put(f"{self.project.name}/runs/{job.id}/analysis.md", b"A bug in billing.")
        return job.then("reflect")

    async def learn(self, *numbers):
        """Review and reflect on each pull request in turn, and return the last memory run."""
        runs = [await run_job(self.project, await self.reviewed(number)) for number in numbers]
        return runs[-1]

    async def learn_at_once(self, jobs):
        """As the state machine runs them, but for its pause while the lease is taken."""

        async def run(job):
            while True:
                try:
                    await memory.begin(self.project, job)
                except Later:
                    await asyncio.sleep(0.02)
                else:
                    return await run_job(self.project, job)

        return await asyncio.gather(*map(run, jobs))

    async def _ran(self, job, **fields):
        await self.project.runs.begin(job)
        await self.project.runs.note(job.id, status="complete", **fields)
