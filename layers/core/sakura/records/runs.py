"""Work that was asked for, and what became of it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sakura.records import Stored, now
from sakura.records.review import Finding, Usage

JobKind = str
"""A row of `jobs/table.py`, or work that a person waits for and that is only logged: `ask`, `onboard`."""
RunStatus = Literal["running", "complete", "checks_only", "partial", "failed", "skipped", "superseded", "refused"]


class Job(Stored):
    """Small enough for a queue message. The same job always has the same id, and the id names its run."""

    id: str
    """At most 80 of `A-Za-z0-9_-`."""
    kind: JobKind
    repository: str
    installation: int | None = None
    number: int | None = None
    """The pull request or issue."""
    head: str | None = None
    """The commit that the event named. It may be stale: steps read the pull request again."""
    full: bool = False
    asked: bool = False
    """A person asked for this, so the switches for automatic work do not apply."""
    quiet: bool = False
    """Nothing is written to GitHub."""
    sender: str = ""
    """The GitHub login that must have write access for the job to run. Empty: no check is needed."""
    comment: int | None = None
    in_thread: bool = False
    """`comment` stands on a line of the change, not in the conversation."""
    on_issue: bool = False
    """`comment` stands under an issue, not a pull request."""
    resume: bool = False
    """For `review`: lift a pause first."""
    removed: Literal["label", "title"] | None = None
    """For `review`: `text` is a label or title that the pull request had. It is wanted only if that was ignored."""
    text: str = ""
    """What followed the command. For `help`: the command to give a hint about."""
    after: str | None = None
    """For `reflect`: the run to reflect on."""

    def then(self, kind: JobKind, *, head: str | None = None) -> "Job":
        """The job that follows from this one."""
        where = self.model_dump(include={"repository", "installation", "number"})
        return Job(id=f"{self.id[: 79 - len(kind)]}-{kind}", kind=kind, head=head, after=self.id, **where)


class Run(Stored):
    job: Job
    status: RunStatus = "running"
    reason: str = ""
    """Why it failed or was never started; while it runs, what it is doing."""
    title: str = ""
    url: str = ""
    head: str = ""
    language: str = "en"
    outsider: bool = False
    """The pull request or issue is by someone without write access."""
    check_run: int | None = None
    started_at: datetime = Field(default_factory=now)
    finished_at: datetime | None = None
    usage: Usage = Usage()
    retried_as: str = ""
    """The run that an admin started in this one's place."""


class Outcome(Stored):
    """What people did with a published finding."""

    number: int
    finding: Finding
    outcome: Literal["open", "fixed", "dismissed", "ignored"] = "open"
    by: str = ""
    reason: str = ""
    url: str = ""
    raised_at: datetime = Field(default_factory=now)
