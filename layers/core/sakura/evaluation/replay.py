"""Reviews known cases again, with memory on and off, and marks the findings. Nothing is posted or learned."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sakura.errors import ForgeError, ModelFailed
from sakura.evaluation.cases import Case, Fault, GoldenComment
from sakura.evaluation.matching import naming
from sakura.evaluation.scores import Marked, Score
from sakura.jobs.reviews import review_changes
from sakura.learning.feedback import find_corrections
from sakura.memory.folder import in_folder
from sakura.ports.files import MEMORY_BRANCH, Repository, Snapshot
from sakura.ports.progress import silent
from sakura.project import Project
from sakura.project.logged_run import logged_run, new_job
from sakura.project.retrying import retrying
from sakura.records import Record
from sakura.records.forge import About
from sakura.records.review import Receipt

MemorySwitch = Literal["on", "off"]
CASES_AT_ONCE = 4


class Replayed(Record):
    name: str
    faults: tuple[Fault | GoldenComment, ...]
    had_memory: bool
    reviews: dict[MemorySwitch, Marked]

    @property
    def failure(self) -> str:
        return next((review.failure for review in self.reviews.values() if review.failure), "")


@dataclass(frozen=True)
class _AsOf:
    """The repository as if its default branch had stopped at a commit, so that memory cannot hold the answer."""

    repository: Repository
    commit: str

    async def about(self) -> About:
        return About(default_branch="main", default_head=self.commit)

    async def snapshot(self, revision: str, *, whole: bool = False) -> Snapshot:
        return await self.repository.snapshot(revision, whole=whole)


async def past_cases(project: Project, count: int) -> list[Case]:
    numbers, cases = await retrying(partial(project.github.merged, count), project.progress), []
    for done, number in enumerate(numbers):
        project.progress("Reading pull requests", done, len(numbers))
        cases.append(await retrying(partial(_past_case, project, number), project.progress))
    return [case for case in cases if case]


async def _past_case(project: Project, number: int) -> Case | None:
    """The pull request as it was when a maintainer first asked for a change, with those requests as its faults."""
    pull_request = project.github.pull_request(number)
    pull = await pull_request.read()
    if pull.head_ref == MEMORY_BRANCH:
        return None
    corrections = [
        each for each in await find_corrections(project, pull) if each.line and each.fixes[0].path == each.path
    ]
    commit = corrections[0].commit if corrections else pull.head
    faults = tuple(
        Fault(path=each.path, lines=(each.line, each.line), what=each.remarks[0].text)
        for each in corrections
        if each.commit == commit
    )
    return Case(f"#{number}", pull.title, project.repository, await pull_request.changes_at(pull, commit), faults)


async def replay(project: Project, cases: Sequence[Case], wanted: Sequence[MemorySwitch]) -> list[Replayed]:
    turns, done = asyncio.Semaphore(CASES_AT_ONCE), list[str]()

    async def in_turn(case: Case) -> Replayed:
        async with turns:
            replayed = await _replay(project, case, wanted)
        done.append(case.name)
        project.progress("Replaying", len(done), len(cases))
        return replayed

    project.progress("Replaying", 0, len(cases))
    return await asyncio.gather(*map(in_turn, cases))


def scores(replayed: Sequence[Replayed], wanted: Sequence[MemorySwitch]) -> Mapping[MemorySwitch, Score]:
    """Score each side. A case that failed on one is left out of both, so that the two can be compared."""
    return {memory: Score.of([case.reviews[memory] for case in replayed if not case.failure]) for memory in wanted}


async def _replay(project: Project, case: Case, wanted: Sequence[MemorySwitch]) -> Replayed:
    had_memory = any(map(in_folder, (await case.repository.snapshot(case.changes.base)).files))
    # With nothing to switch off, a second review would cost as much and measure only chance.
    reviews = {memory: await _review(project, case, memory) for memory in (wanted if had_memory else wanted[:1])}
    reviews = {memory: reviews.get(memory, reviews[wanted[0]]) for memory in wanted}
    return Replayed(name=case.name, faults=case.faults, had_memory=had_memory, reviews=reviews)


async def _review(project: Project, case: Case, memory: MemorySwitch) -> Marked:
    switches = {
        "sakura_memory.enabled": memory == "on",
        "enable_pr_summary": False,
        "enable_pr_dependency_graph": False,
    }
    project = replace(
        project,
        repository=_AsOf(case.repository, case.changes.base),
        # Each base has a search index of its own, and these runs are no part of the project's log.
        store=replace(project.store, scope=f"{project.name}/eval/{case.changes.base}"),
        layers=replace(project.layers, overrides={**project.layers.overrides, **switches}),
        progress=silent,
        loaded={},
    )
    try:
        return await _mark(project, case, await review_changes(project, case.changes, title=case.title))
    except (ForgeError, ModelFailed) as error:
        return Marked(failure=str(error))


async def _mark(project: Project, case: Case, receipt: Receipt) -> Marked:
    if receipt.incomplete:
        reasons = [file.reason for file in receipt.files if file.status == "unread" and file.reason]
        return Marked(findings=receipt.findings, usage=receipt.usage, failure=[*reasons, receipt.status][0])
    job, (_, resolved) = new_job(project, "review", quiet=True), await project.trusted()
    async with logged_run(project, job, resolved.settings) as session:
        matches = [await naming(session, fault, receipt.findings) for fault in case.faults]
    return Marked(
        findings=receipt.findings,
        right=tuple(dict.fromkeys(finding.id for match in matches for finding in match)),
        found=tuple(map(bool, matches)),
        found_leading=tuple(any(finding.lead for finding in match) for match in matches),
        usage=receipt.usage,
        marking_usage=(await project.runs.need(job.id)).usage,
    )
