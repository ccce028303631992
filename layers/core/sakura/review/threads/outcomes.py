"""Works out what became of each published finding, afresh from the pull request, so that no event counts twice."""

import hashlib
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence

from sakura.change.collect import collect
from sakura.memory.entries.credit import Outcomes
from sakura.project import Project
from sakura.records import Record
from sakura.records.forge import Comment, Pull
from sakura.records.review import Receipt
from sakura.records.runs import Outcome
from sakura.review.threads.following import follow
from sakura.review.threads.history import Earlier, FindingMark, History, ReplyMark, ReviewMark, finding_of, read_history
from sakura.review.threads.phrases import last_word, own_words, stance_of
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import read_marker

MOST_REASON = 500

CanWrite = Callable[[str], Awaitable[bool]]


class Remark(Record):
    """The words of a person with write access."""

    by: str
    text: str
    url: str


def fingerprint(remarks: Iterable[Remark]) -> str:
    """Return a short hash, which changes when a remark is added, edited or deleted."""
    said = "\0".join(f"{remark.url}\0{remark.text}" for remark in remarks)
    return hashlib.sha256(said.encode(errors="replace")).hexdigest()[:16]


async def remarks_in(comments: Iterable[Comment], can_write: CanWrite) -> tuple[Remark, ...]:
    """Return what people with write access said in their own words."""
    return tuple(
        [
            Remark(by=comment.author.login, text=text, url=comment.url)
            for comment in comments
            if not comment.author.bot and not _is_sakuras(comment)
            if (text := own_words(comment.body)) and await can_write(comment.author.login)
        ]
    )


def _is_sakuras(comment: Comment) -> bool:
    """Tell by the marker. With a personal token, `ours` is also true of what the token's owner wrote by hand."""
    marks = (("finding", FindingMark), ("reply", ReplyMark), ("review", ReviewMark))
    return any(read_marker(comment.body, kind, mark) for kind, mark in marks)


async def _objector(comment: Comment, can_write: CanWrite) -> str:
    """Return the login of someone with write access who gave the comment a thumbs-down, if anyone did."""
    for reaction in comment.reactions:
        if reaction.content == "-1" and not reaction.login.endswith("[bot]") and await can_write(reaction.login):
            return reaction.login
    return ""


async def is_vouched_for(pull: Pull, can_write: CanWrite) -> bool:
    """Return whether its code may be trusted: a maintainer wrote it, or has merged it."""
    return pull.state == "merged" or await can_write(pull.author.login)


class Reception(Record):
    """How maintainers took one finding. All is read from GitHub once, and may be judged again when a model has."""

    unless_dismissed: Outcome
    replies: tuple[Remark, ...] = ()
    thumbs_down: Remark | None = None
    """With the reply of whoever gave it, or else with no text."""

    def outcome(self, rejections: Mapping[str, bool]) -> Outcome:
        """Return what became of the finding. `rejections` is a model's reading of replies, by their fingerprint."""
        dismissal, replies = self.thumbs_down, self.replies
        if replies and rejections.get(fingerprint(replies), last_word(reply.text for reply in replies) == "rejects"):
            dismissal = next((reply for reply in reversed(replies) if stance_of(reply.text) == "rejects"), replies[0])
        if dismissal is None:
            return self.unless_dismissed
        words = {"by": dismissal.by, "reason": shorten(dismissal.text, MOST_REASON), "url": dismissal.url}
        return self.unless_dismissed.model_copy(update={"outcome": "dismissed", **words})


async def read_receptions(
    pull: Pull, history: History, receipt: Receipt | None, can_write: CanWrite
) -> list[Reception]:
    """Read how each finding was taken. `history` is followed to the head, and does not show `receipt` yet."""
    still_open = {finding.id: finding for finding in receipt.findings} if receipt else {}
    fixed = {*history.mark.fixed, *(old.finding.id for old in history.earlier if old.gone)}
    fixed |= {finding.id for finding in receipt.fixed} if receipt else set()
    fixed -= still_open.keys()
    if fixed and not await is_vouched_for(pull, can_write):
        fixed.clear()

    receptions = {
        id_: Reception(unless_dismissed=Outcome(number=pull.number, finding=finding))
        for id_, finding in still_open.items()
    }
    for old in history.earlier:
        outcome = Outcome(number=pull.number, finding=old.finding, url=old.url)
        if old.finding.id in fixed:
            outcome = outcome.model_copy(update={"outcome": "fixed"})
        elif old.state == "closed" or pull.state != "open":
            outcome = outcome.model_copy(update={"outcome": "ignored"})
        comments, thumbs_down = _comments_on(old, pull), None
        replies = await remarks_in(comments[1:], can_write)
        if comments and (login := await _objector(comments[0], can_write)):
            theirs = (reply for reply in replies if reply.by == login)
            thumbs_down = next(theirs, Remark(by=login, text="", url=comments[0].url))
        receptions[old.finding.id] = Reception(unless_dismissed=outcome, replies=replies, thumbs_down=thumbs_down)
    return list(receptions.values())


def _comments_on(old: Earlier, pull: Pull) -> Sequence[Comment]:
    """Return the finding's thread, or else the review in whose body it stands."""
    for thread in pull.threads:
        if thread.comments[0].url == old.url and finding_of(thread):
            return thread.comments
    return [review for review in pull.reviews if review.url == old.url]


async def note_outcomes(project: Project, number: int, receptions: Iterable[Reception]) -> None:
    """Store the outcomes of a pull request's findings, with what a model has said of the replies so far."""
    book = Outcomes(project.store)
    rejections = (await book.studied(number)).rejections
    await book.note(number, [reception.outcome(rejections) for reception in receptions])


async def final_history(project: Project, pull: Pull, settings: Settings) -> History:
    """Return the history followed to the last commit, which may have been merged before any review saw it."""
    history = await read_history(pull, project.github.can_write)
    if not history.earlier:
        return history
    changes, snapshot = await project.github.pull_request(pull.number).changes(pull), project.repository.snapshot
    head = await snapshot(changes.revision)
    diffs = await collect(changes, await snapshot(changes.base), head, settings)
    return await follow(history, head, {diff.path: diff for diff in diffs})
