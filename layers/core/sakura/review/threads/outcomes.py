"""Works out what became of each published finding, afresh from the pull request, so that no event counts twice."""

from collections.abc import Iterable, Sequence

from sakura.change.collect import collect
from sakura.change.readable import readable
from sakura.memory.entries.credit import Outcomes
from sakura.project import Project
from sakura.records import Record
from sakura.records.forge import Comment, Pull
from sakura.records.review import Receipt, Waiver
from sakura.records.runs import Outcome
from sakura.review.threads.following import follow
from sakura.review.threads.history import Earlier, History, finding_of, read_history
from sakura.review.threads.remarks import CanWrite, Remark, remarks_in
from sakura.review.threads.waivers import Judgements, waiver_in_replies
from sakura.settings import Settings


async def is_vouched_for(pull: Pull, can_write: CanWrite) -> bool:
    """Return whether its code may be trusted: a maintainer wrote it, or has merged it."""
    return pull.state == "merged" or await can_write(pull.author.login)


class Reception(Record):
    """How maintainers took one finding. All is read from GitHub once, and may be judged again when a model has."""

    unless_dismissed: Outcome
    replies: tuple[Remark, ...] = ()
    waiver: Waiver | None = None
    unjudged: bool = False
    """No model has read the replies yet."""

    def outcome(self, rejections: Judgements) -> Outcome:
        """Return what became of the finding. `rejections` is the learner's reading of replies that were not judged."""
        waiver = self.waiver
        if self.unjudged and not (waiver and waiver.rejects):
            waiver = waiver_in_replies(self.replies, rejections)
        if not (waiver and waiver.rejects):
            return self.unless_dismissed
        return self.unless_dismissed.model_copy(update={"outcome": "dismissed", **waiver.model_dump(exclude={"how"})})


async def read_receptions(
    pull: Pull, history: History, receipt: Receipt | None, can_write: CanWrite
) -> list[Reception]:
    """Read how each finding was taken. `history` is followed to the head, and does not show `receipt` yet."""
    still_open = {finding.id: finding for finding in receipt.findings} if receipt else {}
    fixed = {old.finding.id for old in history.earlier if old.state == "fixed" or (old.mended and not receipt)}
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
        replies = await remarks_in(_comments_on(old, pull)[1:], can_write)
        if (waiver := old.waiver) and waiver.how == "command" and not (old.threaded or old.lost):
            replies = (Remark(by=waiver.by, text=f"/dismiss {waiver.reason}".strip(), url=waiver.url),)
        receptions[old.finding.id] = Reception(
            unless_dismissed=outcome, replies=replies, waiver=old.waiver, unjudged=bool(old.unjudged)
        )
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
    return await follow(history, readable(head, settings), {diff.path: diff for diff in diffs})
