"""`/pause` and `/resume`. A pause is a marker in one of our comments, so it needs no store."""

from collections.abc import Sequence
from datetime import datetime

from sakura.project import Project
from sakura.records import Stored, now
from sakura.records.forge import Comment
from sakura.records.runs import Job
from sakura.text.markdown import marker, read_marker
from sakura.text.translation import Speaker


class PauseMark(Stored):
    """The marker of our answer to `/pause` or `/resume`."""

    paused: bool
    by: str
    comment: int
    at: datetime
    """When the command was given. The last command counts, in whatever order they were answered."""


async def paused_by(project: Project, number: int) -> str | None:
    """Return who paused automatic reviews of the pull request, or None if they are on."""
    marks = _marks(await project.github.conversation(number).comments())
    last = max(marks, key=lambda mark: (mark.at, mark.comment), default=None)
    return last.by if last and last.paused else None


async def set_pause(project: Project, job: Job, say: Speaker, *, paused: bool) -> None:
    """Answer the job's command with a comment that holds the new state, once."""
    conversation = project.conversation(job)
    comments = await conversation.comments()
    if any(mark.comment == job.comment for mark in _marks(comments)):
        return
    given = next((comment.created_at for comment in comments if comment.id == job.comment), now())
    mark = PauseMark(paused=paused, by=job.sender, comment=job.comment or 0, at=given)
    if paused:
        text = say("Automatic reviews of this pull request are paused. `/resume` goes on; `/review` reviews it once.")
    else:
        text = say("Automatic reviews of this pull request are on again.")
    await conversation.post(f"{marker('pause', mark)}\n\n{text}")


def _marks(comments: Sequence[Comment]) -> list[PauseMark]:
    return [mark for comment in comments if comment.ours and (mark := read_marker(comment.body, "pause", PauseMark))]
