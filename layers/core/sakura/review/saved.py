"""Stores what the steps of a review hand to each other. The state machine passes only the job, never a diff."""

from sakura.errors import SakuraError
from sakura.project import Project
from sakura.review.description.blocks import Block
from sakura.review.plan import Plan, Reading
from sakura.review.threads.history import DescribedBlock


def _plan_key(run: str) -> str:
    return f"runs/{run}/brief.json"


async def keep_plan(project: Project, run: str, plan: Plan) -> None:
    await project.store.save(_plan_key(run), plan, masked=plan.settings.scan_secrets)
    project.loaded[_plan_key(run)] = plan


async def find_plan(project: Project, run: str) -> Plan | None:
    key = _plan_key(run)
    if isinstance(loaded := project.loaded.get(key), Plan):
        return loaded
    if plan := await project.store.load(key, Plan):
        project.loaded[key] = plan
    return plan


async def load_plan(project: Project, run: str) -> Plan:
    if plan := await find_plan(project, run):
        return plan
    raise SakuraError(f"the stored work of run {run} has expired; start the review again")


async def keep_reading(project: Project, run: str, batch: int, reading: Reading) -> None:
    await project.store.save(f"runs/{run}/batch-{batch}.json", reading)


async def find_reading(project: Project, run: str, batch: int) -> Reading | None:
    return await project.store.load(f"runs/{run}/batch-{batch}.json", Reading)


async def keep_triaged(project: Project, run: str, reading: Reading) -> None:
    await project.store.save(f"runs/{run}/triage.json", reading)


async def find_triaged(project: Project, run: str) -> Reading | None:
    return await project.store.load(f"runs/{run}/triage.json", Reading)


async def keep_described(project: Project, run: str, block: Block, described: DescribedBlock) -> None:
    await project.store.save(f"runs/{run}/{block}.json", described)


async def find_described(project: Project, run: str) -> dict[Block, DescribedBlock]:
    blocks: tuple[Block, ...] = ("summary", "depgraph")
    return {
        block: kept
        for block in blocks
        if (kept := await project.store.load(f"runs/{run}/{block}.json", DescribedBlock))
    }
