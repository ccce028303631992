"""When a pull request closes: settle its outcomes, and learn from what maintainers said in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sakura.agent.session import Session
from sakura.errors import ModelFailed
from sakura.learning.commit import Files, commit, commit_credit
from sakura.learning.entry_tools import EntryEditor
from sakura.learning.feedback import find_corrections, find_disputes
from sakura.learning.lessons import Study
from sakura.learning.reflection import Missed, kept_if_failed
from sakura.learning.reports import NO_MODEL, announce, has_model
from sakura.learning.topics import Dispute, Topic
from sakura.memory.entries.collection import Change, load_entries
from sakura.memory.entries.credit import Outcomes
from sakura.ports.files import MEMORY_BRANCH, MemoryView
from sakura.project import Project
from sakura.project.session import open_session
from sakura.records.forge import Pull
from sakura.records.runs import Job
from sakura.review.threads.history import History
from sakura.review.threads.outcomes import final_history, note_outcomes, read_outcomes
from sakura.settings import Settings


@dataclass(frozen=True)
class Closed:
    """A closed pull request, read and ready to be learned from."""

    pull: Pull
    history: History
    topics: Sequence[Topic]
    """Empty when there is nothing worth a model call."""


async def learn(project: Project, job: Job, settings: Settings) -> str:
    pull = await project.pull_request(job).read()
    if pull.state == "open" or (pull.head_ref == MEMORY_BRANCH and not pull.from_fork):
        return ""
    await project.runs.note(job.id, title=pull.title, url=pull.url, head=pull.head)
    return await learn_from(project, job, settings, pull)


async def learn_from(project: Project, job: Job, settings: Settings, pull: Pull) -> str:
    closed, said = await read_closed(project, pull, settings), []
    await note_outcomes(project, pull, closed.history, None)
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
    """Writes nothing. Topics that were studied before are left out, unless `again`."""
    history = await final_history(project, pull, settings)
    if not settings.sakura_memory.learning.enabled:
        return Closed(pull, history, ())
    studied = await Outcomes(project.store).studied(pull.number)
    outcomes = await read_outcomes(pull, history, None, studied.rejections, project.github.can_write)
    found = [*await find_disputes(project, pull, outcomes), *await find_corrections(project, pull, outcomes)]
    topics = [topic for topic in found if again or topic.key not in studied.topics]
    settled = all(isinstance(topic, Dispute) and topic.thumbed_down and topic.exemption for topic in topics)
    return Closed(pull, history, () if settled else topics)


async def study(project: Project, session: Session, closed: Closed) -> list[Change]:
    """Commit the lessons, with the outcomes as the model has read the replies."""
    book, pull, settings = Outcomes(project.store), closed.pull, session.settings
    default_branch = partial(project.repository.snapshot, pull.default_head)
    changes: list[Change] = []

    async def edit(view: MemoryView) -> Files:
        editor = EntryEditor(await load_entries(view.snapshot), await default_branch(), settings)
        reading = Study(closed.topics, editor, partial(default_branch, whole=True))
        await reading.run(session)
        await book.mark_studied(pull.number, rejections=reading.rejections)
        await note_outcomes(project, pull, closed.history, None)
        files = editor.finish()
        changes[:] = _in_brief(editor.changes)
        return files if changes else {}

    await commit(project, settings, f"chore(sakura): learn from pull request #{pull.number}", edit)
    await book.mark_studied(pull.number, topics=(topic.key for topic in closed.topics), rejections={})
    return changes


def _in_brief(changes: Sequence[Change]) -> list[Change]:
    """An entry that was saved twice, as when its check had to be mended, is named once."""
    firsts: dict[tuple[str, bool], Change] = {}
    for change in changes:
        firsts.setdefault((change.name, change.action in ("added", "updated")), change)
    return list(firsts.values())
