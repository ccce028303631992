"""When a pull request closes: settle its outcomes, and learn from what maintainers said in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sakura.agent.session import Session
from sakura.errors import ModelFailed
from sakura.learning.commit import commit_credit, commit_files, read_memory, redo_on_conflict, require_unfrozen
from sakura.learning.entry_tools import EntryEditor, drop_expired
from sakura.learning.exceptions import notices
from sakura.learning.feedback import find_corrections, find_disputes
from sakura.learning.lessons import Study
from sakura.learning.reflection import Missed, kept_if_failed
from sakura.learning.reports import NO_MODEL, announce, has_model
from sakura.learning.studied import read_studied, studied_file
from sakura.learning.topics import Dispute, Topic
from sakura.memory.entries.collection import Change, load_entries
from sakura.memory.entries.credit import Outcomes, Studied
from sakura.ports.files import MEMORY_BRANCH
from sakura.project import Project
from sakura.project.comments import upsert_comment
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
    studied: Studied
    """What a model has made of its threads before."""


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
    await note_closed(project, closed)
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
            await _settle(project, job, settings, closed)
            raise
        said += [f"{change}." for change in changes] or ["The pull request held no lasting lesson."]
    return " ".join([*said, *await _settle(project, job, settings, closed)])


async def _settle(project: Project, job: Job, settings: Settings, closed: Closed) -> list[str]:
    """Commit the credit, tell the pull request what its dismissals did to rules, and say which confidences moved."""
    pull, say = closed.pull, settings.say
    moved = await commit_credit(project, settings, [pull.number])
    outcomes = await Outcomes(project.store).of(pull.number)
    if not job.quiet and any(outcome.outcome == "dismissed" and outcome.finding.memory for outcome in outcomes):
        view = await read_memory(project.memory, settings)
        if lines := list(notices((await load_entries(view.snapshot)).entries, pull, settings)):
            if view.proposal_url:
                lines.append(say("This takes effect once {url} is merged.", url=view.proposal_url))
            await upsert_comment(project.github.conversation(pull.number), "rules", "\n\n".join(lines))
    return [f"The confidence of {entry.name} is now {entry.confidence:g}." for entry in moved]


async def note_closed(project: Project, closed: Closed) -> None:
    """Store the outcomes, with what `.sakura/` knows of the replies and the store may not."""
    book, number = Outcomes(project.store), closed.pull.number
    if closed.studied != await book.studied(number):
        await book.mark_studied(number, topics=closed.studied.topics, rejections=closed.studied.rejections)
    await note_outcomes(project, number, closed.receptions)


async def read_closed(project: Project, pull: Pull, settings: Settings, *, again: bool = False) -> Closed:
    """Read a pull request, and write nothing. Topics that were studied before are left out, unless `again`."""
    history = await final_history(project, pull, settings)
    receptions = await read_receptions(pull, history, None, project.github.can_write)
    studied = await Outcomes(project.store).studied(pull.number)
    if not settings.sakura_memory.learning.enabled:
        return Closed(pull, receptions, (), studied)
    outcomes = [reception.outcome(studied.rejections) for reception in receptions]
    disputes = await find_disputes(project, pull, receptions, studied.rejections)
    topics = [*disputes, *await find_corrections(project, pull, outcomes)]
    if keys := {topic.key for topic in topics} - studied.topics:
        committed = await read_studied((await read_memory(project.memory, settings)).snapshot)
        rejections = {key: rejects for key, rejects in committed.rejections.items() if key in keys}
        studied = Studied(topics=studied.topics | keys & committed.topics, rejections=studied.rejections | rejections)
    topics = [topic for topic in topics if again or topic.key not in studied.topics]
    settled = all(isinstance(topic, Dispute) and topic.settled for topic in topics)
    return Closed(pull, receptions, () if settled else topics, studied)


@redo_on_conflict
async def study(project: Project, session: Session, closed: Closed) -> list[Change]:
    """Let the model draw lessons from the topics, and commit them with the outcomes as it has read the replies."""
    book, pull, settings = Outcomes(project.store), closed.pull, session.settings
    default_branch = partial(project.repository.snapshot, pull.default_head)
    view = await read_memory(project.memory, settings)
    editor = EntryEditor(await load_entries(view.snapshot), await default_branch(), settings)
    drop_expired(editor.entries)
    reading = Study(closed.topics, editor, partial(default_branch, whole=True))
    await reading.run(session)

    await book.mark_studied(pull.number, rejections=reading.rejections)
    await note_outcomes(project, pull.number, closed.receptions)
    files, keys = editor.finish(), frozenset(topic.key for topic in closed.topics)
    if changes := _once_each(editor.changes):
        cited = {name for topic in closed.topics if isinstance(topic, Dispute) for name in topic.finding.memory}
        await book.recount(pull.number, cited)
        files |= await studied_file(view.snapshot, Studied(topics=keys, rejections=reading.rejections))
        subject = f"chore(sakura): learn from pull request #{pull.number}"
        await commit_files(project, settings, view, subject, files, [pull.number])
    await book.mark_studied(pull.number, topics=keys, rejections={})
    return changes


def _once_each(changes: Sequence[Change]) -> list[Change]:
    """Name an entry once though it was saved twice, as when its check had to be mended."""
    firsts: dict[tuple[str, bool], Change] = {}
    for change in changes:
        firsts.setdefault((change.name, change.action in ("added", "updated")), change)
    return list(firsts.values())
