"""Keeps one comment for each topic, and one answer to each command, however often a step runs."""

from collections.abc import Iterable

from sakura.ports.forge import Conversation
from sakura.project import Project
from sakura.records import Stored
from sakura.records.forge import Comment, Thread
from sakura.records.runs import Job
from sakura.text.lines import shorten
from sakura.text.markdown import BODY_LIMIT, marker, read_marker


class CommentMark(Stored):
    key: str


async def upsert_comment(conversation: Conversation, key: str, body: str) -> None:
    """Post the one comment on this topic, or bring it up to date."""
    text, earlier = _marked(key, body), _on_topic(await conversation.comments(), key)
    if earlier is None:
        await conversation.post(text)
    elif earlier.body != text:
        await conversation.update(earlier.id, text)


async def respond(project: Project, job: Job, body: str, *, failed: bool = False) -> None:
    """Answer the job's command once, where it was given. After an answer that says it `failed`, another may follow."""
    key = f"{_topic(job)}/failed" if failed else _topic(job)
    if (thread := await _thread_of(project, job)) is None:
        await upsert_comment(project.conversation(job), key, body)
    elif not _on_topic(thread.comments, key):
        await project.github.reviews(job.number or 0).reply(thread, _marked(key, body))


async def has_responded(project: Project, job: Job) -> bool:
    thread = await _thread_of(project, job)
    return bool(_on_topic(thread.comments if thread else await project.conversation(job).comments(), _topic(job)))


async def _thread_of(project: Project, job: Job) -> Thread | None:
    return (await project.pull_request(job).read()).thread_with(job.comment) if job.in_thread else None


def _topic(job: Job) -> str:
    return f"{job.kind}/{job.comment}"


def _marked(key: str, body: str) -> str:
    return shorten(f"{marker('topic', CommentMark(key=key))}\n\n{body}", BODY_LIMIT)


def _on_topic(comments: Iterable[Comment], key: str) -> Comment | None:
    topic = CommentMark(key=key)
    return next((c for c in comments if c.ours and read_marker(c.body, "topic", CommentMark) == topic), None)
