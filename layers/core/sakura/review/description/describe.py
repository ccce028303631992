"""The steps that write the summary and the graph. Nothing else edits a pull request's description."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from sakura.agent.session import Session
from sakura.errors import ModelFailed, Superseded
from sakura.graph.mermaid import draw
from sakura.project import Project
from sakura.project.session import open_session
from sakura.records.runs import Job
from sakura.review.admit import LEASE_SECONDS, ensure_current
from sakura.review.description.blocks import Block, with_blocks
from sakura.review.description.graph import find_links
from sakura.review.description.summary import write_summary
from sakura.review.plan import Plan
from sakura.review.render import bullets, paragraphs
from sakura.review.saved import find_described, keep_described, load_plan
from sakura.review.threads.history import DescribedBlock
from sakura.text.markdown import defuse, fence, plain


async def summarise(project: Project, job: Job) -> None:
    plan = await load_plan(project, job.id)
    say = plan.settings.say
    problem = say("The summary could not be brought up to date")
    await _ask(project, job, plan, "summary", write_summary, problem)


async def draw_graph(project: Project, job: Job) -> None:
    """Ask the model for the graph's links, in `ai` mode. Imports were followed when the review was prepared."""
    plan = await load_plan(project, job.id)
    say = plan.settings.say
    if plan.settings.pr_dependency_graph_mode == "ai":
        await _ask(project, job, plan, "depgraph", find_links, say("The graph shows imports alone"))


async def _ask(
    project: Project,
    job: Job,
    plan: Plan,
    block: Block,
    write: Callable[[Session, Plan, DescribedBlock], Awaitable[DescribedBlock]],
    problem: str,
) -> None:
    # Our review carries a copy, for a terminal with no state; in the App it may be published before this is done.
    key = f"pulls/{job.number}/{block}.json"
    stored = await project.store.load(key, DescribedBlock) if job.number else None
    previous = stored or plan.history.mark.described.get(block, DescribedBlock())
    with suppress(Superseded):
        try:
            async with open_session(project, job.id, plan.settings) as session:
                described = await write(session, plan, DescribedBlock() if job.full else previous)
        except ModelFailed as failure:
            described = previous.model_copy(update={"problem": f"{problem}: {failure}"})
        await keep_described(project, job.id, block, described)
        if not job.quiet:
            await project.store.save(key, described)


async def describe(project: Project, job: Job) -> None:
    plan = await load_plan(project, job.id)
    blocks = _blocks(plan, await find_described(project, job.id))
    if job.quiet or not blocks:
        return
    pull_request = project.pull_request(job)
    # GitHub has no conditional write, so the author's edits are safest when nothing comes between reading and writing.
    async with project.store.lease(f"description/{job.number}", job.id, LEASE_SECONDS):
        pull = await pull_request.read()
        with suppress(Superseded):
            ensure_current(pull, plan.head, plan.base_ref, plan.settings)
            if (body := with_blocks(pull.body, blocks)) != pull.body:
                await pull_request.describe(body)


def _blocks(plan: Plan, described: dict[Block, DescribedBlock]) -> dict[Block, str]:
    say = plan.settings.say
    blocks: dict[Block, str] = {}
    if summary := described.get("summary"):
        text = paragraphs(defuse(summary.text), _note(summary))
        blocks["summary"] = text and paragraphs(f"### 🌸 {say('Summary')}", text)
    if plan.settings.enable_pr_dependency_graph:
        added = described.get("depgraph", DescribedBlock())
        drawing = draw(plan.graph, plan.settings, () if added.problem else added.links)
        parts = f"### 🌸 {say('Dependency graph')}", fence(drawing.mermaid, "mermaid"), bullets(drawing.notes)
        blocks["depgraph"] = drawing.mermaid and paragraphs(*parts, _note(added))
    return blocks


def _note(described: DescribedBlock) -> str:
    return described.problem and f"> ⚠️ {plain(described.problem)}"
