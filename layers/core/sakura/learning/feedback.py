"""Picks out of a pull request what maintainers said that may hold a lesson. Nobody else's words are taken."""

from collections.abc import Iterable, Mapping, Sequence

from sakura.change.readable import readable
from sakura.errors import NotFound
from sakura.learning.fixes import EditedFile, find_fixes
from sakura.learning.topics import Correction, Dispute
from sakura.memory.folder import in_folder
from sakura.ports.snapshots import read_texts
from sakura.project import Project
from sakura.records.forge import Comment, Pull, Thread
from sakura.records.runs import Outcome
from sakura.review.quotes import squeeze
from sakura.review.threads.commands import find_command
from sakura.review.threads.history import finding_of
from sakura.review.threads.outcomes import Reception, is_vouched_for
from sakura.review.threads.remarks import Remark, remarks_in
from sakura.text.lines import shorten

WHO_COUNTS = "only people with write access count, and GitHub names them only to a token that has it too."
MAX_FILE_BYTES = 500_000
MOST_FILES = 40
"""Of those that a pull request edited after a comment. The files that were commented on come first."""
HUNK_LINES, HUNK_COLUMNS = 8, 200


async def find_disputes(
    project: Project, pull: Pull, receptions: Iterable[Reception], rejections: Mapping[str, bool]
) -> list[Dispute]:
    """Return the findings that were not simply fixed, and whose replies may hold a reason."""
    disputes = []
    for reception in receptions:
        outcome = reception.outcome(rejections)
        disputed = outcome.outcome == "dismissed" or reception.unjudged
        if outcome.outcome == "fixed" or not disputed or _only_commands(reception.replies):
            continue
        finding = outcome.finding
        if not await is_vouched_for(pull, project.github.can_write):
            finding = finding.model_copy(update={"quote": "", "body": ""})
        disputes.append(
            Dispute(
                remarks=reception.replies,
                finding=finding,
                dismissed=outcome.outcome == "dismissed",
                thumbed_down=bool(reception.waiver and reception.waiver.how == "thumbs_down"),
            )
        )
    return disputes


async def find_corrections(project: Project, pull: Pull, outcomes: Sequence[Outcome] = ()) -> list[Correction]:
    """Return reviewers' comments that the code answered with a change, on lines where Sakura had raised nothing."""
    threads = [thread for thread in pull.threads if not finding_of(thread) and not _was_raised(thread, outcomes)]
    places = [(thread.comments, thread.original_commit, thread) for thread in threads]
    corrections, edited = [], dict[str, list[EditedFile]]()
    for comments, commit, thread in [*places, *(((review,), review.commit, None) for review in pull.reviews)]:
        if remarks := await _before_a_push(project, pull, comments, commit):
            if commit not in edited:
                edited[commit] = await _edited_since(project, pull, commit)
            corrections.append(_correction(remarks, commit, thread, edited[commit]))
    corrections = [correction for correction in corrections if correction.fixes]
    return corrections if corrections and await is_vouched_for(pull, project.github.can_write) else []


def _was_raised(thread: Thread, outcomes: Iterable[Outcome]) -> bool:
    """A hunk ends with the line that the comment is on."""
    line = squeeze(thread.diff_hunk.rpartition("\n")[2][1:])
    return any(
        outcome.finding.path == thread.path and line in map(squeeze, outcome.finding.quote.split("\n"))
        for outcome in outcomes
        if line and outcome.outcome != "dismissed"
    )


def _correction(
    remarks: Sequence[Remark], commit: str, thread: Thread | None, edited: Sequence[EditedFile]
) -> Correction:
    said = "\n".join(remark.text for remark in remarks)
    if thread is None:
        return Correction(remarks=remarks, commit=commit, fixes=find_fixes(edited, said))
    code = "\n".join(shorten(row, HUNK_COLUMNS) for row in thread.diff_hunk.split("\n")[1:][-HUNK_LINES:])
    fixes = find_fixes(edited, said, thread.path, thread.original_line)
    return Correction(
        remarks=remarks, commit=commit, path=thread.path, line=thread.original_line, code=code, fixes=fixes
    )


async def _before_a_push(project: Project, pull: Pull, comments: Sequence[Comment], commit: str) -> tuple[Remark, ...]:
    remarks = () if commit in ("", pull.head) else await remarks_in(comments, project.github.can_write)
    return () if _only_commands(remarks) else remarks


def _only_commands(remarks: Iterable[Remark]) -> bool:
    """Whether nothing was said to learn from. `/remember` has made its entry, but `/dismiss` may give a reason."""
    commands = (find_command(remark.text) for remark in remarks)
    return all(command and not (command.name == "dismiss" and command.text) for command in commands)


async def _edited_since(project: Project, pull: Pull, commit: str) -> list[EditedFile]:
    """Return the pull request's own files that differ between the commit and its head."""
    try:
        then, now = await project.repository.snapshot(commit), await project.repository.snapshot(pull.head)
    except NotFound:  # a force-push took the commit away
        return []
    changes = await project.github.pull_request(pull.number).changes(pull)
    edited = [
        path
        for path in dict.fromkeys([*(thread.path for thread in pull.threads), *(file.path for file in changes.files)])
        if then.files.get(path) != now.files.get(path) and not in_folder(path)
        if all(side.files[path].size <= MAX_FILE_BYTES for side in (then, now) if path in side.files)
    ][:MOST_FILES]
    before, after = await read_texts(readable(then), edited), await read_texts(readable(now), edited)
    texts = ((path, before.get(path, ""), after.get(path, "")) for path in edited)
    return [EditedFile.of(path, old, new) for path, old, new in texts if "\0" not in old + new]
