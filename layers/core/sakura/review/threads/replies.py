"""Answers a maintainer who replied to one of our findings."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from sakura.agent.loop import Agent, converse
from sakura.errors import ModelFailed
from sakura.memory.guides import project_knowledge
from sakura.memory.recall import recall
from sakura.project import Project
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records.forge import Comment, Pull, Thread
from sakura.records.review import Finding
from sakura.records.runs import Job
from sakura.review.render import paragraphs
from sakura.review.threads.history import ReplyMark, finding_of, has_reply, is_called_fixed
from sakura.review.threads.judging import judge
from sakura.review.threads.recount import recount
from sakura.review.threads.remarks import is_by_a_person, remarks_in
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import defuse, find_marker, marker, plain
from sakura.text.prompts import instructions, render

REPLIER = Agent("reply", role="main")
MOST_COMMENTS, MOST_CHARS = 10, 3000


async def reply(project: Project, job: Job) -> None:
    pull = await project.pull_request(job).read()
    for thread in pull.threads:
        comment = next((comment for comment in thread.comments if comment.id == job.comment), None)
        if comment and (finding := finding_of(thread)) and is_by_a_person(comment):
            if await project.github.can_write(comment.author.login):
                await _reply(project, job, pull, thread, finding)
            return


async def _reply(project: Project, job: Job, pull: Pull, thread: Thread, finding: Finding) -> None:
    await project.runs.begin(job)
    if not await project.runs.is_running(job.id):
        return
    await project.runs.note(job.id, title=pull.title, url=thread.comments[0].url, head=pull.head)
    mark, problem = ReplyMark(to=job.comment), ""
    if not has_reply(thread, mark):
        settings = (await project.trusted(pull.default_head))[1].settings
        try:
            mark = mark.model_copy(update={"judgements": await _judged(project, job, thread, finding, settings)})
            answer = await _answer(project, job, pull, thread, finding, settings, any(mark.judgements.values()))
            text = defuse(shorten(answer, 20_000))
        except ModelFailed as failure:
            problem = str(failure)
            text = settings.say("I could not answer: {why}", why=plain(problem))
        closed = (
            settings.say("This finding is dismissed, and no longer counts.") if any(mark.judgements.values()) else ""
        )
        await project.github.reviews(pull.number).reply(thread, paragraphs(marker("reply", mark), text, closed))
    await recount(project, job)
    await project.runs.finish(job.id, "failed" if problem else "complete", problem)


def _without_marker(body: str) -> str:
    return body[found.end() :] if (found := find_marker(body)) else body


def _up_to(job: Job, thread: Thread) -> Sequence[Comment]:
    """Return the replies as far as the job's. Later ones get their own answers."""
    return thread.comments[1 : [comment.id for comment in thread.comments].index(job.comment or 0) + 1]


async def _judged(project: Project, job: Job, thread: Thread, finding: Finding, settings: Settings) -> dict[str, bool]:
    """Judge the replies so far. If that fails, the next review tries again, and says so."""
    replies = await remarks_in(_up_to(job, thread), project.github.can_write)
    if replies and not is_called_fixed(thread):
        with suppress(ModelFailed):
            async with open_session(project, job.id, settings) as session:
                return await judge(session, finding, replies)
    return {}


async def _answer(
    project: Project, job: Job, pull: Pull, thread: Thread, finding: Finding, settings: Settings, dismissed: bool
) -> str:
    snapshot = project.repository.snapshot
    head, trusted = await asyncio.gather(snapshot(pull.head, whole=True), snapshot(pull.default_head))
    # People without write access have no say.
    comments = [
        (comment.author.login, shorten(_without_marker(comment.body), MOST_CHARS))
        for comment in _up_to(job, thread)[-MOST_COMMENTS:]
        if comment.ours or await project.github.can_write(comment.author.login)
    ]
    prompt = render(
        "sakura.review.threads",
        "thread.jinja",
        knowledge=await project_knowledge(trusted, settings),
        entries=(await recall(trusted, settings)).prompt([thread.path], finding.title),
        finding=finding,
        hunk=thread.diff_hunk[-MOST_CHARS:],
        comments=comments,
        dismissed=dismissed,
    )
    async with open_session(project, job.id, settings) as session:
        tools = await agent_tools(project, session, head, trusted, [])
        system = instructions("sakura.review.threads", "reply.jinja", settings.output_language)
        return await converse(session, REPLIER, system, prompt, tools)
