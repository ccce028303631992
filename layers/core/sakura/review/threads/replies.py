"""Answers a maintainer who replied to one of our findings."""

from collections.abc import Sequence
from contextlib import suppress

from sakura.agent.loop import Agent
from sakura.errors import ModelFailed
from sakura.project import Project, Trusted
from sakura.project.ask import answer
from sakura.project.background import Said
from sakura.project.session import open_session
from sakura.records.forge import Comment, Pull, Thread
from sakura.records.review import Finding
from sakura.records.runs import Job
from sakura.review.render import paragraphs
from sakura.review.talk.questions import answer_question, as_comment, pull_scene
from sakura.review.threads.history import ReplyMark, finding_of, has_reply, is_called_fixed
from sakura.review.threads.judging import judge
from sakura.review.threads.recount import recount
from sakura.review.threads.remarks import is_by_a_person, remarks_in
from sakura.settings import Settings
from sakura.text.markdown import marker, plain
from sakura.text.prompts import instructions

REPLIER = Agent("reply", role="main")


async def reply(project: Project, job: Job) -> None:
    """Answer in one of our threads. In another, only a mention is answered, as a question."""
    pull = await project.pull_request(job).read()
    thread = pull.thread_with(job.comment)
    if thread and (finding := finding_of(thread)):
        comment = _up_to(job, thread)[-1]
        if is_by_a_person(comment) and await project.github.can_write(comment.author.login):
            await _reply(project, job, pull, thread, finding)
    elif thread and job.asked:
        await answer_question(project, job)


async def _reply(project: Project, job: Job, pull: Pull, thread: Thread, finding: Finding) -> None:
    await project.runs.begin(job)
    if not await project.runs.is_running(job.id):
        return
    await project.runs.note(job.id, title=pull.title, url=thread.comments[0].url, head=pull.head)
    mark, problem = ReplyMark(to=job.comment), ""
    if not has_reply(thread, mark):
        trusted = await project.trusted(pull.default_head)
        settings = trusted.settings
        try:
            mark = mark.model_copy(update={"judgements": await _judged(project, job, thread, finding, settings)})
            text = await _answer(project, job, pull, thread, trusted, dismissed=any(mark.judgements.values()))
        except ModelFailed as failure:
            problem = str(failure)
            text = settings.say("I could not answer: {why}", why=plain(problem))
        closed = (
            settings.say("This finding is dismissed, and no longer counts.") if any(mark.judgements.values()) else ""
        )
        await project.github.reviews(pull.number).reply(thread, paragraphs(marker("reply", mark), text, closed))
    await recount(project, job)
    await project.runs.finish(job.id, "failed" if problem else "complete", problem)


def _up_to(job: Job, thread: Thread) -> Sequence[Comment]:
    """Return the comments as far as the job's. Later ones get their own answers."""
    return thread.comments[: [comment.id for comment in thread.comments].index(job.comment or 0) + 1]


async def _judged(project: Project, job: Job, thread: Thread, finding: Finding, settings: Settings) -> dict[str, bool]:
    """Judge the replies so far. If that fails, the next review tries again, and says so."""
    replies = await remarks_in(_up_to(job, thread)[1:], project.github.can_write)
    if replies and not is_called_fixed(thread):
        with suppress(ModelFailed):
            async with open_session(project, job.id, settings) as session:
                return await judge(session, finding, replies)
    return {}


async def _answer(project: Project, job: Job, pull: Pull, thread: Thread, trusted: Trusted, *, dismissed: bool) -> str:
    settings, comment = trusted.settings, _up_to(job, thread)[-1]
    scene, said = await pull_scene(project, job, pull, trusted), Said(comment.author.login, comment.body)
    system = instructions("sakura.review.threads", "reply.jinja", settings.output_language, dismissed=dismissed)
    async with open_session(project, job.id, settings) as session:
        return as_comment(await answer(project, session, REPLIER, system, scene, said, []))
