"""What earlier runs read and said, from the markers in our own reviews and comments on GitHub."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from sakura.records import Record, Stored
from sakura.records.forge import PostedReview, Pull, Thread
from sakura.records.review import Finding, Severity, Waiver
from sakura.review.description.blocks import Block
from sakura.review.threads.parts import joined, posted_parts
from sakura.review.threads.remarks import CanWrite, Remark, remarks_in
from sakura.review.threads.waivers import Judgements, dismissals_by_id, needs_judging, waiver_in, waiver_in_replies
from sakura.settings import Settings
from sakura.text.globs import matcher
from sakura.text.markdown import read_marker
from sakura.text.secrets import mask


class FindingMark(Stored):
    """The marker that opens a thread's first comment, and holds its finding."""

    finding: Finding


class ReplyMark(Stored):
    """The marker that opens our reply to a comment, or (with no comment) our note that a finding is fixed or back."""

    to: int | None = None
    back: bool = False
    judgements: dict[str, bool] = Field(default_factory=dict)


class DescribedBlock(Stored):
    """What the model last wrote for a block of the description, so that the next push need only add to it."""

    seen: tuple[str, ...] = ()
    """The fingerprint of each file that it covers."""
    text: str = ""
    links: tuple[tuple[str, str, str], ...] = ()
    problem: str = ""
    """Why it could not be brought up to date."""


class Standing(Record):
    """Where a finding stood at the last run. Its words stay where they were first posted."""

    path: str
    line: int
    end_line: int
    severity: Severity
    deleted: bool = False
    quote: str | None = None
    """None while it is the one that was posted."""
    around: str = ""
    """Hashes of the lines above and below it."""
    gone: bool = False
    """Its quote is no longer in the code, and what took its place has been judged."""
    waiver: Waiver | None = None
    """Counts only once its thread has been deleted."""

    def applied_to(self, posted: Finding) -> Finding:
        place = self.model_dump(include={"path", "line", "end_line", "severity", "deleted"})
        return posted.model_copy(
            update=place if self.quote is None else {**place, "quote": self.quote, "suggestion": None}
        )


class ReviewMark(Stored):
    """The marker that opens a review's body. `listed` and `threaded` are its own; in all else, the newest counts."""

    run: str = ""
    listed: tuple[Finding, ...] = ()
    """The findings that this body shows, since they have no thread."""
    threaded: tuple[Finding, ...] = ()
    """Short copies of those that have one. A comment can be deleted, and a review cannot."""
    summary: str = ""
    read: tuple[str, ...] = ()
    """The fingerprint of each file whose findings are published."""
    standings: dict[str, Standing] = Field(default_factory=dict)
    revised: tuple[Finding, ...] = ()
    """No longer written: whole findings, in place of `standings`."""
    fixed: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    """Findings whose second look was due, and failed."""
    back: tuple[str, ...] = ()
    """Findings that came back after a fix, in a thread that a person had resolved and that we may not reopen."""
    judgements: dict[str, bool] = Field(default_factory=dict)
    described: dict[Block, DescribedBlock] = Field(default_factory=dict)
    parts: tuple[str, ...] = ()
    """Set when the record is too long for a body: the digests of the parts that hold it."""


class Earlier(Record):
    """A finding that was published before this run."""

    finding: Finding
    state: Literal["open", "fixed", "closed"]
    """`closed`: a person with write access has had the last word, which `waiver` holds."""
    url: str
    commit: str
    posted: tuple[str, str, Severity]
    """Its `essence` when it was posted, on that commit."""
    threaded: bool = True
    """False for one that stands in a review's body."""
    lost: bool = False
    """Its comment was deleted, so no post shows it."""
    waiver: Waiver | None = None
    unjudged: tuple[Remark, ...] = ()
    """The replies to it, if a model has yet to read them."""

    # What `follow` finds out:
    gone: bool = False
    """Its quote is no longer in the code."""
    mended: bool = False
    """It is gone in a way that needs no judgement: deleted outright, or replaced by its own suggestion."""
    look_at: tuple[str, int] | None = None
    """The path and line of what most likely took the place of a quote that is gone."""
    disturbed: bool = False
    """Its code or the lines next to it have changed."""
    around: str = ""

    @property
    def is_contested(self) -> bool:
        """Whether a fix would be news. People also resolve a thread because they have just mended its fault."""
        return self.state == "open" or (self.waiver is not None and not self.waiver.rejects)


class History(Record):
    earlier: tuple[Earlier, ...] = ()
    mark: ReviewMark = ReviewMark()
    review: int | None = None
    """The id of our newest review."""
    uncopied: tuple[Finding, ...] = ()
    """The findings of threads that no review holds a copy of."""

    def masked(self, settings: Settings) -> "History":
        """Return it with credentials masked, so that none is posted again. Older markers may quote one."""
        text = self.model_dump_json() if settings.scan_secrets else ""
        return self if (masked := mask(text)) == text else History.model_validate_json(masked)

    def open(self, settings: Settings) -> list[Earlier]:
        return [old for old in self.counted(settings) if old.state == "open"]

    def counted(self, settings: Settings) -> list[Earlier]:
        """Return the earlier findings outside `ignore_paths`, and all credentials, which are reported anywhere."""
        ignored = matcher(settings.ignore_paths)
        return [old for old in self.earlier if old.finding.origin == "secret" or not ignored(old.finding.path)]

    def has_just_gone(self, old: Earlier) -> bool:
        """Whether its quote is gone, and nothing has looked at what took its place."""
        standing = self.mark.standings.get(old.finding.id)
        return old.gone and not (standing and standing.gone)


def finding_of(thread: Thread) -> Finding | None:
    """Return the finding that a thread is about, if we began it."""
    ours = bool(thread.comments) and thread.comments[0].ours
    mark = read_marker(thread.comments[0].body, "finding", FindingMark) if ours else None
    return mark.finding if mark else None


def our_replies(thread: Thread) -> list[ReplyMark]:
    return [mark for c in thread.comments if c.ours and (mark := read_marker(c.body, "reply", ReplyMark))]


def has_reply(thread: Thread, mark: ReplyMark) -> bool:
    """Whether we have answered the comment that the mark names."""
    return any(ours.to == mark.to for ours in our_replies(thread))


def is_called_fixed(thread: Thread) -> bool:
    """Whether we have said that the thread's finding is fixed, and not taken that back."""
    said = [mark for mark in our_replies(thread) if mark.to is None]
    return bool(said) and not said[-1].back


def our_reviews(pull: Pull) -> list[tuple[PostedReview, ReviewMark]]:
    """Return our reviews with their marks. One that lacks a part tells nothing, so its files are read again."""
    parts, found = posted_parts(pull.reviews).values(), []
    for review in pull.reviews:
        if review.ours and (mark := read_marker(review.body, "review", ReviewMark)):
            whole = joined(mark.parts, parts)
            found.append((review, ReviewMark.model_validate_json(whole) if whole else mark))
    return found


async def read_history(pull: Pull, can_write: CanWrite, judgements: Judgements | None = None) -> History:
    """Read the history from the pull request. `judgements` are those that no marker holds yet."""
    reviews = our_reviews(pull)
    newest, mark = reviews[-1] if reviews else (None, ReviewMark())
    threads = [(finding, thread) for thread in pull.threads if (finding := finding_of(thread))]
    judged = {**(judgements or {}), **mark.judgements}
    for _, thread in threads:
        for reply in our_replies(thread):
            judged |= reply.judgements
    resolved = {finding.id for finding, thread in threads if thread.resolved}
    mark = mark.model_copy(update={"judgements": judged, "back": tuple(id_ for id_ in mark.back if id_ in resolved)})

    # Each later source replaces the one before: a copy counts only if no body and no thread shows the finding.
    said: list[Earlier] = []
    dismissed = {each.finding: each.waiver for each in dismissals_by_id(pull.reviews)}
    for review, its in reviews:
        for finding in its.threaded:
            standing = mark.standings.get(finding.id)
            waiver = dismissed.get(finding.id, standing.waiver if standing else None)
            said.append(_earlier(finding, mark, waiver, review.url, review.commit).model_copy(update={"lost": True}))
    for review, its in reviews:
        waiver = await waiver_in([review], "", judged, can_write) if its.listed else None
        said += [_earlier(f, mark, dismissed.get(f.id, waiver), review.url, review.commit) for f in its.listed]
    said += [await _in_thread(finding, thread, mark, can_write) for finding, thread in threads]
    by_id = {old.finding.id: old for old in said}
    copied = {finding.id for _, its in reviews for finding in its.threaded}
    uncopied = tuple(finding for finding, _ in threads if finding.id not in copied)
    return History(earlier=tuple(by_id.values()), mark=mark, review=newest.id if newest else None, uncopied=uncopied)


def local_history(mark: ReviewMark, waivers: Mapping[str, Waiver]) -> History:
    """Return the history of a working tree, from a mark whose `listed` holds every finding, and waivers by id."""
    return History(earlier=tuple(_earlier(f, mark, waivers.get(f.id), "", "") for f in mark.listed), mark=mark)


def _earlier(posted: Finding, mark: ReviewMark, waiver: Waiver | None, url: str, commit: str) -> Earlier:
    standing, fixed = mark.standings.get(posted.id), posted.id in mark.fixed
    revised = next((finding for finding in mark.revised if finding.id == posted.id), posted)
    # To resolve the thread of a fixed finding waives nothing: if the fault comes back, it counts again.
    if waiver and not waiver.rejects and (fixed or posted.id in mark.back):
        waiver = None
    return Earlier(
        finding=standing.applied_to(posted) if standing else revised,
        state="closed" if waiver else "fixed" if fixed else "open",
        url=url,
        commit=commit,
        posted=posted.essence,
        threaded=False,
        waiver=waiver,
        around=standing.around if standing else "",
    )


async def _in_thread(posted: Finding, thread: Thread, mark: ReviewMark, can_write: CanWrite) -> Earlier:
    opening = thread.comments[0]
    # We resolve what is fixed, and with a personal token we do so under a maintainer's name.
    by_us = is_called_fixed(thread) and thread.resolved_by == opening.author.login
    resolver = thread.resolved_by if thread.resolved and not by_us else ""
    talk = thread.comments[1:]
    if posted.id in mark.fixed:
        # What people say under a fixed finding is about the fix, unless it is `/dismiss`.
        said = waiver_in_replies(await remarks_in(talk, can_write), mark.judgements)
        talk = talk if said and said.how == "command" else ()
    waiver = await waiver_in([opening, *talk], resolver, mark.judgements, can_write)
    old = _earlier(posted, mark, waiver, opening.url, thread.original_commit)
    finding = old.finding
    if thread.line and finding.path == thread.path:
        # GitHub follows a thread's line through pushes, which tells two equal lines of a file apart.
        finding = finding.starting_at(max(thread.line - (finding.end_line - finding.line), 1))
    replies: Sequence[Remark] = await remarks_in(talk, can_write)
    unjudged = replies if needs_judging(replies, mark.judgements) else ()
    return old.model_copy(update={"finding": finding, "threaded": True, "unjudged": unjudged})
