"""What a memory job tells people: what it is doing while it runs, and what it did when it ends."""

from collections.abc import Awaitable, Callable

from pydantic import Field

from sakura.errors import ModelFailed, SakuraError, SearchDown
from sakura.model.limits import model_for
from sakura.project import Project
from sakura.records import Record, Stored
from sakura.records.runs import Job, RunStatus
from sakura.settings import Settings
from sakura.storage.runs import KEEP_SECONDS

NO_MODEL = "no model is set (SAKURA_MODEL)"
FROZEN = "The memory pull request is approved or queued, so nothing is pushed until it is merged."

MemoryTask = Callable[[Project, Job, Settings], Awaitable[str]]
"""Returns a sentence on what it did, or nothing if it had nothing to do."""


class PartlyDone(SakuraError):
    """Some of a task's work was committed, and some was not."""


class Note(Record):
    text: str
    status: RunStatus = "complete"


class Report(Stored):
    notes: dict[str, Note] = Field(default_factory=dict)
    """By task, in the order in which they ran."""

    @property
    def status(self) -> RunStatus:
        statuses = {note.status for note in self.notes.values()} - {"skipped"}
        return "partial" if len(statuses) > 1 else next(iter(statuses), "skipped")

    @property
    def reason(self) -> str:
        return " ".join(dict.fromkeys(note.text for note in self.notes.values())) or "There was nothing to do."


def has_model(settings: Settings) -> bool:
    return bool(model_for(settings, "summary"))


async def announce(project: Project, job: Job, doing: str) -> None:
    project.progress(doing)
    await project.runs.note(job.id, reason=doing)


async def read_report(project: Project, job: Job) -> Report:
    return await project.store.get(f"memory/report/{job.id}", Report) or Report()


async def perform(project: Project, job: Job, settings: Settings, name: str, task: MemoryTask) -> None:
    """Do the task, unless this job has done it. A model's or an index's failure holds back no other task."""
    report = await read_report(project, job)
    if (done := report.notes.get(name)) and done.status != "failed":
        return
    try:
        text = await task(project, job, settings)
        note = Note(text=text, status="skipped" if text == FROZEN else "complete")
    except PartlyDone as error:
        note = Note(text=str(error), status="partial")
    except (ModelFailed, SearchDown) as error:
        note = Note(text=f"{name} failed: {str(error).rstrip('.')}.", status="failed")
    if note.text or done:
        notes = {key: kept for key, kept in (report.notes | {name: note}).items() if kept.text}
        await project.store.put(f"memory/report/{job.id}", Report(notes=notes), keep_seconds=KEEP_SECONDS)


async def close_run(project: Project, job: Job, status: RunStatus, reason: str) -> None:
    """A run that has ended already keeps its own last word."""
    if await project.runs.is_running(job.id):
        await project.runs.finish(job.id, status, reason)
