"""Runs a job in this process, as the state machines do in the cloud."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from sakura.errors import ForgeError, InputError, SakuraError, Superseded
from sakura.jobs.flow import Flow, ForEachBatch, If, InOrder, SideBySide, Step, StepFunction, steps_in
from sakura.jobs.table import JOBS, steps_of
from sakura.project import Project
from sakura.project.finish import end, fail
from sakura.project.retrying import retrying
from sakura.records.runs import Job, Run
from sakura.review.prepare import NextSteps


async def run_job(project: Project, job: Job) -> Run:
    """Run the job, and return its run. Wrong input is raised; any other failure is told in the run."""
    try:
        await run_steps(project, job)
    except InputError:
        raise
    except SakuraError:
        pass
    return await project.runs.get(job.id) or Run(job=job, status="skipped")


async def run_steps(project: Project, job: Job, instead: Mapping[str, StepFunction] | None = None) -> list[str]:
    """Run the job's steps, and return why any optional ones failed. `instead` replaces steps, by name.

    However it stops, by Ctrl-C too, it leaves no check run spinning.
    """
    execution = _Execution(project, job, instead or {})
    try:
        await execution.watched()
    except BaseException as error:
        with suppress(SakuraError):
            await retrying(partial(abandon, project, job, str(error) or "The review was interrupted."))
        raise
    return execution.warnings


async def abandon(project: Project, job: Job, reason: str) -> None:
    """Fail a job that broke off, and leave no check run open and no lease held."""
    try:
        await fail(project, job, reason)
    finally:
        if clean_up := JOBS[job.kind].clean_up:
            await clean_up(project, job)


class _Execution:
    def __init__(self, project: Project, job: Job, instead: Mapping[str, StepFunction]) -> None:
        self.warnings: list[str] = []
        self._project, self._job, self._instead = project, job, instead
        self._next = NextSteps()
        self._batches_done = 0
        self._over = {name: asyncio.Event() for name in steps_of(job)}

    async def watched(self) -> None:
        row = JOBS[self._job.kind]
        watch = [row.watch(self._project, self._job)] if row.watch else []
        try:
            await _together([self._run(row.flow), *watch], until=asyncio.FIRST_COMPLETED)
        except Superseded as why:
            await retrying(partial(end, self._project, self._job, "superseded", str(why)))

    async def _run(self, flow: Flow) -> None:
        match flow:
            case ForEachBatch():
                self._project.progress("Reviewing", 0, self._next.batches)
                await _together(self._batch(flow, index) for index in range(self._next.batches))
            case Step():
                await self._step(flow)
            case InOrder():
                for part in flow:
                    await self._run(part)
            case SideBySide():
                await _together(map(self._run, flow))
            case If() if getattr(self._next, flow.wanted):
                await self._run(flow.flow)
        for step in steps_in(flow):
            self._over[step.name].set()

    async def _batch(self, step: Step, index: int) -> None:
        await self._step(step, index)
        self._batches_done += 1
        self._project.progress("Reviewing", self._batches_done, self._next.batches)

    async def _step(self, step: Step, *batch: int) -> None:
        for name in step.waits_for:
            await self._over[name].wait()
        run = partial(self._instead.get(step.name, step.run), self._project, self._job, *batch)
        try:
            if steps := await retrying(run, self._project.progress):
                self._next = steps
        except ForgeError as error:
            if not step.optional:
                raise
            self.warnings.append(str(error))


async def _together(work: Iterable[Awaitable[object]], until: str = asyncio.FIRST_EXCEPTION) -> None:
    """Run all at once. The first failure stops the rest, and is raised as it is, which a TaskGroup would not do."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        for task in (await asyncio.wait(tasks, return_when=until))[0] if tasks else ():
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
