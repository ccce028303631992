"""What became of each published finding. It is worked out afresh from the pull request, so no event counts twice."""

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
    """Changes when a remark is added, edited or deleted."""
    said = "\0".join(f"{remark.url}\0{remark.text}" for remark in remarks)
    return hashlib.sha256(said.encode(errors="replace")).hexdigest()[:16]


async def remarks_in(comments: Iterable[Comment], can_write: CanWrite) -> tuple[Remark, ...]:
    """What people with write access said in their own words."""
    return tuple(
        [
            Remark(by=comment.author.login, text=text, url=comment.url)
            for comment in comments
            if not comment.author.bot and not _is_sakuras(comment)
            if (text := own_words(comment.body)) and await can_write(comment.author.login)
        ]
    )


def _is_sakuras(comment: Comment) -> bool:
    """`ours` does not tell: with a personal token, it is also true of all that the token's owner wrote by hand."""
    marks = (("finding", FindingMark), ("reply", ReplyMark), ("review", ReviewMark))
    return any(read_marker(comment.body, kind, mark) for kind, mark in marks)


async def objector(comment: Comment, can_write: CanWrite) -> str:
    """Someone with write access who gave it a thumbs-down, if anyone did."""
    for reaction in comment.reactions:
        if reaction.content == "-1" and not reaction.login.endswith("[bot]") and await can_write(reaction.login):
            return reaction.login
    return ""


async def is_vouched_for(pull: Pull, can_write: CanWrite) -> bool:
    """An outsider's commits count once a maintainer has merged them."""
    return pull.state == "merged" or await can_write(pull.author.login)


async def read_outcomes(
    pull: Pull, history: History, receipt: Receipt | None, rejections: Mapping[str, bool], can_write: CanWrite
) -> list[Outcome]:
    """`history` is followed to the head, and `receipt` is of a review that it does not show yet.

    `rejections`: whether a thread's replies reject its finding, by their fingerprint, where a model has said.
    """
    still_open = {finding.id: finding for finding in receipt.findings} if receipt else {}
    fixed = {*history.mark.fixed, *(old.finding.id for old in history.earlier if old.gone)}
    fixed |= {finding.id for finding in receipt.fixed} if receipt else set()
    fixed -= still_open.keys()
    if fixed and not await is_vouched_for(pull, can_write):
        fixed.clear()

    outcomes = {id_: Outcome(number=pull.number, finding=finding) for id_, finding in still_open.items()}
    for old in history.earlier:
        outcome = Outcome(number=pull.number, finding=old.finding, url=old.url)
        if dismissal := await _dismissal(_comments_on(old, pull), rejections, can_write):
            words = {"by": dismissal.by, "reason": shorten(dismissal.text, MOST_REASON), "url": dismissal.url}
            outcome = outcome.model_copy(update={"outcome": "dismissed", **words})
        elif old.finding.id in fixed:
            outcome = outcome.model_copy(update={"outcome": "fixed"})
        elif old.state == "closed" or pull.state != "open":
            outcome = outcome.model_copy(update={"outcome": "ignored"})
        outcomes[old.finding.id] = outcome
    return list(outcomes.values())


def _comments_on(old: Earlier, pull: Pull) -> Sequence[Comment]:
    """Its thread, or else the review in whose body it stands."""
    for thread in pull.threads:
        if thread.comments[0].url == old.url and finding_of(thread):
            return thread.comments
    return [review for review in pull.reviews if review.url == old.url]


async def _dismissal(comments: Sequence[Comment], rejections: Mapping[str, bool], can_write: CanWrite) -> Remark | None:
    replies = await remarks_in(comments[1:], can_write)
    reasons = [reply for reply in replies if stance_of(reply.text) == "rejects"] or replies[:1]
    if replies and rejections.get(fingerprint(replies), last_word(reply.text for reply in replies) == "rejects"):
        return reasons[-1]
    if comments and (login := await objector(comments[0], can_write)):
        theirs = (reply for reply in replies if reply.by == login)
        return next(theirs, Remark(by=login, text="", url=comments[0].url))
    return None


async def note_outcomes(project: Project, pull: Pull, history: History, receipt: Receipt | None) -> list[Outcome]:
    """`history` is followed to the head. No model is called, and GitHub is only asked who may write."""
    book = Outcomes(project.store)
    rejections = (await book.studied(pull.number)).rejections
    outcomes = await read_outcomes(pull, history, receipt, rejections, project.github.can_write)
    await book.note(pull.number, outcomes)
    return outcomes


async def final_history(project: Project, pull: Pull, settings: Settings) -> History:
    """Followed to the last commit, which may have been merged before any review saw it."""
    history = await read_history(pull, project.github.can_write)
    if not history.earlier:
        return history
    changes, snapshot = await project.github.pull_request(pull.number).changes(pull), project.repository.snapshot
    head = await snapshot(changes.revision)
    diffs = await collect(changes, await snapshot(changes.base), head, settings)
    return await follow(history, head, {diff.path: diff for diff in diffs})
