"""When a pull request closes: settle its outcomes, and learn from what maintainers said in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sakura.agent.session import Session
from sakura.errors import ModelFailed
from sakura.learning.commit import commit_credit, commit_files, read_memory, redo_on_conflict, require_unfrozen
from sakura.learning.entry_tools import EntryEditor
from sakura.learning.feedback import find_corrections, find_disputes
from sakura.learning.lessons import Study
from sakura.learning.reflection import Missed, kept_if_failed
from sakura.learning.reports import NO_MODEL, announce, has_model
from sakura.learning.topics import Dispute, Topic
from sakura.memory.entries.collection import Change, load_entries
from sakura.memory.entries.credit import Outcomes
from sakura.ports.files import MEMORY_BRANCH
from sakura.project import Project
from sakura.project.session import open_session
from sakura.records.forge import Pull
from sakura.records.runs import Job
from sakura.review.threads.outcomes import Reception, final_history, note_outcomes, read_receptions
from sakura.settings import Settings


@dataclass(frozen=True)
class Closed:
    """A closed pull request, read and ready to be learned from."""

    pull: Pull
    receptions: Sequence[Reception]
    topics: Sequence[Topic]
    """Empty when there is nothing worth a model call."""


async def learn(project: Project, job: Job, settings: Settings) -> str:
    """Learn from the job's pull request, if it is closed and is not Sakura's own."""
    pull = await project.pull_request(job).read()
    if pull.state == "open" or (pull.head_ref == MEMORY_BRANCH and not pull.from_fork):
        return ""
    await project.runs.note(job.id, title=pull.title, url=pull.url, head=pull.head)
    return await learn_from(project, job, settings, pull)


async def learn_from(project: Project, job: Job, settings: Settings, pull: Pull) -> str:
    """Note what became of the findings, commit the lessons, and say what changed."""
    closed, said = await read_closed(project, pull, settings), []
    await note_outcomes(project, pull.number, closed.receptions)
    if closed.topics or await Outcomes(project.store).owed():
        await require_unfrozen(project, settings)
    if closed.topics and not has_model(settings):
        said.append(f"No lessons were drawn: {NO_MODEL}.")
    elif closed.topics:
        await announce(project, job, "Learning from the pull request")
        try:
            async with (
                kept_if_failed(project.store, Missed(number=pull.number)),
                open_session(project, job.id, settings) as session,
            ):
                changes = await study(project, session, closed)
        except ModelFailed:
            await commit_credit(project, settings)
            raise
        said += [f"{change}." for change in changes] or ["The pull request held no lasting lesson."]
    moved = await commit_credit(project, settings)
    return " ".join([*said, *(f"The confidence of {entry.name} is now {entry.confidence:g}." for entry in moved)])


async def read_closed(project: Project, pull: Pull, settings: Settings, *, again: bool = False) -> Closed:
    """Read a pull request, and write nothing. Topics that were studied before are left out, unless `again`."""
    history = await final_history(project, pull, settings)
    receptions = await read_receptions(pull, history, None, project.github.can_write)
    if not settings.sakura_memory.learning.enabled:
        return Closed(pull, receptions, ())
    studied = await Outcomes(project.store).studied(pull.number)
    outcomes = [reception.outcome(studied.rejections) for reception in receptions]
    disputes = await find_disputes(project, pull, receptions, studied.rejections)
    found = [*disputes, *await find_corrections(project, pull, outcomes)]
    topics = [topic for topic in found if again or topic.key not in studied.topics]
    settled = all(isinstance(topic, Dispute) and topic.thumbed_down and topic.exemption for topic in topics)
    return Closed(pull, receptions, () if settled else topics)


@redo_on_conflict
async def study(project: Project, session: Session, closed: Closed) -> list[Change]:
    """Let the model draw lessons from the topics, and commit them with the outcomes as it has read the replies."""
    book, pull, settings = Outcomes(project.store), closed.pull, session.settings
    default_branch = partial(project.repository.snapshot, pull.default_head)
    view = await read_memory(project.memory, settings)
    editor = EntryEditor(await load_entries(view.snapshot), await default_branch(), settings)
    reading = Study(closed.topics, editor, partial(default_branch, whole=True))
    await reading.run(session)

    await book.mark_studied(pull.number, rejections=reading.rejections)
    await note_outcomes(project, pull.number, closed.receptions)
    files = editor.finish()
    if changes := _once_each(editor.changes):
        await commit_files(project, view, f"chore(sakura): learn from pull request #{pull.number}", files)
    await book.mark_studied(pull.number, topics=(topic.key for topic in closed.topics), rejections={})
    return changes


def _once_each(changes: Sequence[Change]) -> list[Change]:
    """Name an entry once though it was saved twice, as when its check had to be mended."""
    firsts: dict[tuple[str, bool], Change] = {}
    for change in changes:
        firsts.setdefault((change.name, change.action in ("added", "updated")), change)
    return list(firsts.values())
