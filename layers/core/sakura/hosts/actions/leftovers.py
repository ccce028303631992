"""Memory work that the App would leave waiting in its store, and that a runner must put on GitHub before it ends."""

from contextlib import suppress

from sakura.learning.backlog import POSTPONED, Postponed
from sakura.learning.commit import Frozen, commit_files, read_memory, redo_on_conflict
from sakura.learning.reflection import placed
from sakura.memory.ledger import Ledger
from sakura.ports.files import MEMORY_BRANCH
from sakura.project import Project
from sakura.records.runs import Job
from sakura.text.markdown import marker, read_marker


@redo_on_conflict
async def commit_waiting(project: Project) -> None:
    """Commit the reflections that wait, since their files are all that the next runner can count."""
    ledger = Ledger(project.store)
    if waiting := await ledger.waiting():
        settings = (await project.trusted()).settings
        view = await read_memory(project.memory, settings)
        with suppress(Frozen):
            await commit_files(
                project, settings, view, "chore(sakura): add a reflection", placed(waiting, view.snapshot)
            )
        await ledger.mark_committed(waiting)


async def hand_on_postponed(project: Project) -> None:
    """Leave each job that waits for the memory pull request in a comment on it, for the run that its merge starts."""
    for key, postponed in (await project.store.scan(POSTPONED, Postponed)).items():
        settings = (await project.trusted()).settings
        say, url = settings.say, (await read_memory(project.memory, settings)).proposal_url
        if url:
            text = say("What was said in #{number} will be learned once this is merged.", number=postponed.job.number)
            conversation = project.github.conversation(int(url.rpartition("/")[2]))
            await conversation.post(f"{marker('postponed', postponed)}\n\n{text}")
        await project.store.delete(key)


async def take_up_postponed(project: Project, closed: Job) -> None:
    """Put the jobs that waited back in the store, if it is the memory pull request that has closed."""
    pull = await project.pull_request(closed).read()
    if pull.head_ref != MEMORY_BRANCH or pull.from_fork:
        return
    for comment in await project.github.conversation(pull.number).comments():
        if comment.ours and (postponed := read_marker(comment.body, "postponed", Postponed)):
            await project.store.put(POSTPONED + postponed.job.id, postponed)
