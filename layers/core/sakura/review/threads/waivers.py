"""Decides whether maintainers have closed a finding. The check, the receipt, memory and the console go by this."""

from collections.abc import Iterable, Mapping, Sequence

from sakura.records import Stored
from sakura.records.forge import Comment
from sakura.records.review import Waiver
from sakura.review.threads.commands import find_command
from sakura.review.threads.remarks import CanWrite, Remark, fingerprint, objector, remarks_in
from sakura.text.lines import shorten
from sakura.text.markdown import read_marker

MOST_REASON = 500

Judgements = Mapping[str, bool]
"""Whether a thread's replies reject its finding, as a model read them, by the fingerprint of those replies."""


class DismissalMark(Stored):
    """The marker of the review with which we answer `/dismiss ID`."""

    finding: str
    waiver: Waiver


def dismissals_by_id(reviews: Iterable[Comment]) -> list[DismissalMark]:
    """Return the marks of our answers to `/dismiss ID`, the oldest first."""
    return [mark for each in reviews if each.ours and (mark := read_marker(each.body, "dismissal", DismissalMark))]


async def waiver_in(
    comments: Sequence[Comment], resolved_by: str, judgements: Judgements, can_write: CanWrite
) -> Waiver | None:
    """Return how a finding was closed, if it was. `comments` are its thread, or the review whose body holds it."""
    replies = await remarks_in(comments[1:], can_write)
    if waiver := waiver_in_replies(replies, judgements):
        return waiver
    if login := await objector(comments[0], can_write):
        theirs = next((reply for reply in replies if reply.by == login), Remark(by=login, text="", url=comments[0].url))
        return Waiver(how="thumbs_down", by=login, reason=shorten(theirs.text, MOST_REASON), url=theirs.url)
    # The author of a pull request may resolve its threads without having write access.
    if resolved_by and await can_write(resolved_by):
        return Waiver(how="resolved", by=resolved_by, url=comments[0].url)
    return None


def waiver_in_replies(replies: Sequence[Remark], judgements: Judgements) -> Waiver | None:
    """Return the dismissal that stands at the end of the replies. One that no model has read yet changes nothing."""
    waiver = None
    for count, reply in enumerate(replies, start=1):
        command, rejects = find_command(reply.text), judgements.get(fingerprint(replies[:count]))
        if command and command.name == "dismiss":
            waiver = Waiver(how="command", by=reply.by, reason=shorten(command.text, MOST_REASON), url=reply.url)
        elif rejects is False:
            waiver = None
        elif rejects and waiver is None:
            waiver = Waiver(how="reply", by=reply.by, reason=shorten(reply.text, MOST_REASON), url=reply.url)
    return waiver


def needs_judging(replies: Sequence[Remark], judgements: Judgements) -> bool:
    """Whether a model has yet to read the replies. Commands speak for themselves."""
    for count in range(len(replies), 0, -1):
        command = find_command(replies[count - 1].text)
        if fingerprint(replies[:count]) in judgements or (command and command.name == "dismiss"):
            return False
        if command is None:
            return True
    return False
