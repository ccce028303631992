"""Answers `/ask` and mentions, in a conversation or on a line, and gathers what any answer on GitHub must know."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from sakura.change.collect import collect
from sakura.errors import ModelFailed
from sakura.project import Project, Trusted
from sakura.project.ask import ANSWERER, Scene, answer
from sakura.project.background import Background, Raised, Said
from sakura.project.comments import has_responded, respond
from sakura.project.session import open_session
from sakura.records.forge import Actor, Comment, Pull, Thread
from sakura.records.runs import Job
from sakura.review.description.blocks import authors_text
from sakura.review.talk.steps import command_step
from sakura.review.threads.history import Earlier, finding_of, our_reviews, read_history
from sakura.review.threads.remarks import is_by_a_person
from sakura.text.lines import shorten
from sakura.text.markdown import defuse
from sakura.text.prompts import instructions
from sakura.text.secrets import mask

MOST_COMMENTS = 20
MOST_HUNK_LINES = 20
MOST_ANSWER_CHARS = 20_000


@command_step
async def answer_question(project: Project, job: Job, trusted: Trusted) -> None:
    settings = trusted.settings
    if await has_responded(project, job):
        return
    if not settings.model:
        raise ModelFailed(settings.say("no model is set"))
    if job.on_issue:
        scene = await _issue_scene(project, job, trusted)
    else:
        scene = await pull_scene(project, job, await project.pull_request(job).read(), trusted)
    system = instructions("sakura.project", "ask.jinja", settings.output_language, on_github=True)
    async with open_session(project, job.id, settings) as session:
        text = await answer(project, session, ANSWERER, system, scene, Said(job.sender, job.text), [])
    await respond(project, job, as_comment(text))


def as_comment(text: str) -> str:
    return defuse(shorten(text, MOST_ANSWER_CHARS))


async def pull_scene(project: Project, job: Job, pull: Pull, trusted: Trusted) -> Scene:
    """Gather the change, its findings, and what was said before the job's comment in the place where it stands."""
    snapshot, thread = project.repository.snapshot, pull.thread_with(job.comment)
    await project.runs.note(
        job.id, title=pull.title, url=thread.comments[0].url if thread else pull.url, head=pull.head
    )
    changes, history, head = await asyncio.gather(
        project.pull_request(job).changes(pull),
        read_history(pull, project.github.can_write),
        snapshot(pull.head, whole=True),
    )
    base = await snapshot(changes.base)
    findings = {old.finding.id: _raised(old) for old in sorted(history.earlier, key=lambda old: old.state != "open")}
    state = "a draft" if pull.draft and pull.state == "open" else pull.state
    background = Background(
        kind="pull request",
        facts=f"#{pull.number} by {pull.author.login}, {state}, from {pull.head_ref} into {pull.base_ref}",
        title=pull.title,
        description=mask(authors_text(pull.body)),
        diffs=await collect(changes, base, head, trusted.settings),
        findings=list(findings.values()) if our_reviews(pull) else None,
    )
    comments = thread.comments if thread else await project.conversation(job).comments()
    if thread:
        finding = finding_of(thread)
        discussed = findings.get(finding.id) if finding else None
        background = replace(
            background, path=thread.path, line=thread.original_line, hunk=_hunk(thread), finding=discussed
        )
        comments = comments[1:] if finding else comments
    said = await _said_before(project, job, comments, pull.author)
    return Scene(replace(background, comments=said), head, trusted.snapshot, base)


async def _issue_scene(project: Project, job: Job, trusted: Trusted) -> Scene:
    issue, comments, about = await asyncio.gather(
        project.github.issues.read(job.number or 0), project.conversation(job).comments(), project.repository.about()
    )
    await project.runs.note(job.id, title=issue.title, url=issue.url)
    background = Background(
        kind="issue",
        facts=f"#{issue.number} by {issue.author.login}, {issue.state}",
        title=issue.title,
        description=mask(issue.body),
        comments=await _said_before(project, job, comments, issue.author),
    )
    return Scene(background, await project.repository.snapshot(about.default_head, whole=True), trusted.snapshot)


async def _said_before(project: Project, job: Job, comments: Sequence[Comment], author: Actor) -> list[Said]:
    """Keep our words, those of people with write access, and the author's, who wrote the description anyway."""
    said = []
    for comment in [comment for comment in comments if comment.id < (job.comment or 0)][-MOST_COMMENTS:]:
        login, text = comment.author.login, re.sub(r"<!-- sakura:\S+ \S+ -->", "", mask(comment.body)).strip()
        if comment.ours and not is_by_a_person(comment):
            said.append(Said("You (Sakura)", text))
        elif not comment.author.bot and await project.github.can_write(login):
            said.append(Said(login, text))
        elif comment.author == author and not author.bot:
            said.append(Said(f"{login} (the author, who has no write access)", text))
    return said


def _raised(old: Earlier) -> Raised:
    waiver = old.waiver
    return Raised(old.finding, f"closed by {waiver.by}: {waiver.reason or 'no reason given'}" if waiver else old.state)


def _hunk(thread: Thread) -> str:
    return "\n".join(shorten(line, 300) for line in thread.diff_hunk.split("\n")[-MOST_HUNK_LINES:])
