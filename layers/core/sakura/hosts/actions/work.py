"""Runs an event's jobs with a store that starts empty. What must last is read from GitHub, and put back there."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sakura.errors import Denied
from sakura.github.remote import Remote
from sakura.github.repository import GitHubRepository
from sakura.github.shared_checks import SharedCheckRuns
from sakura.hosts.actions.leftovers import commit_waiting, hand_on_postponed, take_up_postponed
from sakura.hosts.terminal import github_client, github_project
from sakura.jobs.runner import run_job
from sakura.learning.reports import FROZEN
from sakura.local.storage import FolderBlobs, SqliteState
from sakura.ports.files import MEMORY_BRANCH
from sakura.ports.progress import Progress
from sakura.project import Project
from sakura.project.retrying import retrying
from sakura.records.review import Receipt
from sakura.records.runs import Job, Run
from sakura.review.threads.history import our_reviews
from sakura.settings import Settings
from sakura.storage.store import Store
from sakura.text.markdown import plain

LOOK_BACK = 30
"""How many of the last merged pull requests a scheduled run looks through for lessons that were never drawn."""


class Handled(NamedTuple):
    runs: list[Run]
    """The event's own first."""
    receipt: Receipt | None
    settings: Settings


async def handle(jobs: Sequence[Job], sets: Sequence[str], progress: Progress) -> Handled:
    """Run the jobs of one event, and those that follow from them."""
    name = jobs[0].repository
    # Not under SAKURA_HOME: what one runner of several remembered would be out of date.
    with TemporaryDirectory(prefix="sakura-") as folder, closing(SqliteState(Path(folder, "state"))) as state:
        store = Store(name, state, FolderBlobs(Path(folder, "blobs")))
        async with github_client(name) as client:
            repository, checks = GitHubRepository(client, name, store.blobs), SharedCheckRuns(Remote(client, name))
            repository.check_runs = checks
            return await _Work(github_project(repository, store, sets, progress), checks, _in_turn(jobs)).do()


def _in_turn(jobs: Sequence[Job]) -> list[Job]:
    """Put a command's reaction first. The App runs it beside the command."""
    return sorted(jobs, key=lambda job: job.kind != "acknowledge")


@dataclass
class _Work:
    project: Project
    checks: SharedCheckRuns
    queue: list[Job]
    runs: list[Run] = field(default_factory=list)

    async def do(self) -> Handled:
        self.project = replace(self.project, follow_up=self._enqueue)
        trusted = await retrying(self.project.trusted)  # a wrong token or name is raised here, as wrong input
        while self.queue:
            job = self.queue.pop(0)
            if job.kind == "acknowledge":  # no run to report
                await run_job(self.project, job)
            elif instead := await retrying(partial(self._before, job)):
                self.runs.append(run := await run_job(self.project, instead))
                await retrying(partial(self._after, run))
        await retrying(partial(commit_waiting, self.project))
        await retrying(partial(hand_on_postponed, self.project))
        receipts = [await self.project.runs.receipt(run.job.id) for run in self.runs]
        return Handled(self.runs, next(filter(None, receipts), None), trusted.settings)

    async def _enqueue(self, job: Job) -> None:
        self.queue.append(job)

    async def _before(self, job: Job) -> Job | None:
        """Fetch what the job would have found in the store, and return the job to run."""
        if job.kind == "recount":
            return await self._as_review(job)
        if job.kind == "closed":
            await take_up_postponed(self.project, job)
        elif job.kind == "tidy":
            self.queue += await self._unlearned(job)
        return job

    async def _after(self, run: Run) -> None:
        may_dismiss = run.job.kind in ("reply", "dismiss") and (run.job.in_thread or run.job.text)
        if may_dismiss and run.status not in ("skipped", "refused"):
            self.queue.append(run.job.then("recount"))
        if run.job.kind == "closed" and run.head and run.status in ("complete", "skipped") and FROZEN not in run.reason:
            with suppress(Denied):
                await self.checks.mark_learned(run.head, plain(run.reason))

    async def _as_review(self, recount: Job) -> Job | None:
        """With no receipt to count from, a reviewed commit is reviewed again, which asks no model."""
        pull = await self.project.pull_request(recount).read()
        if pull.state == "open" and our_reviews(pull) and await self.checks.has_result(pull.head):
            return recount.model_copy(update={"kind": "review", "asked": True, "head": pull.head})
        return None

    async def _unlearned(self, schedule: Job) -> list[Job]:
        """Find the pull requests whose own run could not learn: a fork's, or one that was cancelled or failed."""
        jobs = []
        for number in reversed(await self.project.github.merged(LOOK_BACK)):
            pull = await self.project.github.pull_request(number).read()
            ours = pull.head_ref == MEMORY_BRANCH and not pull.from_fork
            if not ours and our_reviews(pull) and not await self.checks.has_learned(pull.head):
                jobs.append(
                    schedule.then("closed").model_copy(update={"id": f"{schedule.id}-{number}", "number": number})
                )
        return jobs
