"""Answers a maintainer who replied to one of our findings."""

import asyncio

from sakura.agent.loop import Agent, converse
from sakura.errors import ModelFailed
from sakura.memory.guides import project_knowledge
from sakura.memory.recall import recall
from sakura.project import Project
from sakura.project.search import agent_tools
from sakura.project.session import open_session
from sakura.records.forge import Pull, Thread
from sakura.records.review import Finding
from sakura.records.runs import Job
from sakura.review.render import paragraphs
from sakura.review.threads.history import ReplyMark, finding_of, has_reply
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import defuse, marker, plain
from sakura.text.prompts import instructions, render

REPLIER = Agent("reply", role="main")
MOST_COMMENTS, MOST_CHARS = 10, 3000


async def reply(project: Project, job: Job) -> None:
    pull = await project.pull_request(job).read()
    for thread in pull.threads:
        comment = next((comment for comment in thread.comments if comment.id == job.comment), None)
        if comment and (finding := finding_of(thread)) and not comment.ours and not comment.author.bot:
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
        say = settings.say
        try:
            text = defuse(shorten(await _answer(project, job, pull, thread, finding, settings), 20_000))
        except ModelFailed as failure:
            problem = str(failure)
            text = say("I could not answer: {why}", why=plain(problem))
        await project.github.reviews(pull.number).reply(thread, paragraphs(marker("reply", mark), text))
    await project.runs.finish(job.id, "failed" if problem else "complete", problem)


async def _answer(project: Project, job: Job, pull: Pull, thread: Thread, finding: Finding, settings: Settings) -> str:
    snapshot = project.repository.snapshot
    head, trusted = await asyncio.gather(snapshot(pull.head, whole=True), snapshot(pull.default_head))
    # Later comments get their own answers, and those of people without write access have no say.
    upto = [comment.id for comment in thread.comments].index(job.comment or 0) + 1
    comments = [
        (comment.author.login, shorten(comment.body.partition("-->")[2] if comment.ours else comment.body, MOST_CHARS))
        for comment in thread.comments[1:upto][-MOST_COMMENTS:]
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
    )
    async with open_session(project, job.id, settings) as session:
        tools = await agent_tools(project, session, head, trusted, [])
        system = instructions("sakura.review.threads", "reply.jinja", settings.output_language)
        return await converse(session, REPLIER, system, prompt, tools)
