"""What earlier runs read and said, from the markers in our own reviews and comments on GitHub."""

from collections.abc import Awaitable, Callable
from typing import Literal

from pydantic import Field

from sakura.records import Record, Stored
from sakura.records.forge import Comment, PostedReview, Pull, Thread
from sakura.records.review import Finding, Severity
from sakura.review.description.blocks import Block
from sakura.settings import Settings
from sakura.text.globs import matcher
from sakura.text.markdown import read_marker


class FindingMark(Stored):
    """The marker that opens a thread's first comment, and holds its finding."""

    finding: Finding


class ReplyMark(Stored):
    """The marker that opens our reply to a comment, or (with no comment) our note that the finding is fixed."""

    to: int | None = None


class DescribedBlock(Stored):
    """What the model last wrote for a block of the description, so that the next push need only add to it."""

    seen: tuple[str, ...] = ()
    """The fingerprint of each file that it covers."""
    text: str = ""
    links: tuple[tuple[str, str, str], ...] = ()
    problem: str = ""
    """Why it could not be brought up to date."""


class ReviewMark(Stored):
    """The marker that opens a review's body, with what the next run needs. The newest one counts."""

    run: str = ""
    summary: str = ""
    read: tuple[str, ...] = ()
    """The fingerprint of each file whose findings are published."""
    listed: tuple[Finding, ...] = ()
    """The findings that this body shows, since they have no thread."""
    revised: tuple[Finding, ...] = ()
    """Earlier findings that have moved to other code or become graver, as they stand now."""
    fixed: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    """Findings whose second look was due, and failed."""
    described: dict[Block, DescribedBlock] = Field(default_factory=dict)


class Earlier(Record):
    finding: Finding
    state: Literal["open", "fixed", "closed"]
    """`closed`: a person with write access has had the last word."""
    url: str
    commit: str
    posted: tuple[str, str, Severity]
    """Its `essence` when it was posted, on that commit."""
    threaded: bool = True
    """False for one that stands in a review's body."""
    gone: bool = False
    """Its quote is no longer in the code."""


class History(Record):
    earlier: tuple[Earlier, ...] = ()
    mark: ReviewMark = ReviewMark()
    review: int | None = None
    """The id of our newest review."""

    def open(self, settings: Settings) -> list[Earlier]:
        ignored = matcher(settings.ignore_paths)
        return [old for old in self.earlier if old.state == "open" and not ignored(old.finding.path)]


def finding_of(thread: Thread) -> Finding | None:
    """The finding that a thread is about, if we began it."""
    ours = bool(thread.comments) and thread.comments[0].ours
    mark = read_marker(thread.comments[0].body, "finding", FindingMark) if ours else None
    return mark.finding if mark else None


def has_reply(thread: Thread, mark: ReplyMark) -> bool:
    return any(c.ours and read_marker(c.body, "reply", ReplyMark) == mark for c in thread.comments)


def our_reviews(pull: Pull) -> list[tuple[PostedReview, ReviewMark]]:
    return [(r, mark) for r in pull.reviews if r.ours and (mark := read_marker(r.body, "review", ReviewMark))]


def _objectors(comment: Comment) -> list[str]:
    return [reaction.login for reaction in comment.reactions if reaction.content == "-1"]


def _resolvers(thread: Thread) -> list[str]:
    """Who resolved the thread, unless we did. With a personal token we do so under a maintainer's name."""
    by_us = has_reply(thread, ReplyMark()) and thread.resolved_by == thread.comments[0].author.login
    return [thread.resolved_by] if thread.resolved and thread.resolved_by and not by_us else []


async def read_history(pull: Pull, can_write: Callable[[str], Awaitable[bool]]) -> History:
    reviews = our_reviews(pull)
    newest, mark = reviews[-1] if reviews else (None, ReviewMark())
    revised = {finding.id: finding for finding in mark.revised}

    async def earlier(posted: Finding, post: Comment, commit: str, thread: Thread | None = None) -> Earlier:
        finding = revised.get(posted.id, posted)
        if thread and thread.line and finding.path == thread.path:
            # GitHub follows a thread's line through pushes, which tells two equal lines of a file apart.
            finding = finding.starting_at(max(thread.line - (finding.end_line - finding.line), 1))
        # An author may resolve threads without having write access.
        closed = any([await can_write(login) for login in _objectors(post) + (_resolvers(thread) if thread else [])])
        return Earlier(
            finding=finding,
            state="closed" if closed else "fixed" if finding.id in mark.fixed else "open",
            url=post.url,
            commit=commit,
            posted=posted.essence,
            threaded=thread is not None,
        )

    said = [await earlier(finding, review, review.commit) for review, its in reviews for finding in its.listed]
    said += [await earlier(f, t.comments[0], t.original_commit, t) for t in pull.threads if (f := finding_of(t))]
    by_id = {old.finding.id: old for old in said}
    return History(earlier=tuple(by_id.values()), mark=mark, review=newest.id if newest else None)
