"""Pull requests, issues and check runs.

Reads and repeatable writes are retried by the adapter. A write that creates something is sent once, and raises
Unavailable when its fate is unknown: the caller looks for its marker before it tries again.
"""

from collections.abc import Sequence
from typing import Protocol

from sakura.records.forge import Changes, Comment, Conclusion, InlineComment, IssueText, Pull, Thread
from sakura.records.intent import Intent


class PullRequest(Protocol):
    async def read(self) -> Pull:
        """The pull request as it is now, with all its reviews and threads."""

    async def changes(self, pull: Pull) -> Changes: ...

    async def changes_at(self, pull: Pull, commit: str) -> Changes:
        """The changes as of an earlier commit. No file is listed: they come from comparing the trees."""

    async def intent(self, pull: Pull) -> Intent:
        """What it is meant to do, and what others have noticed."""

    async def describe(self, body: str) -> None: ...


class Reviews(Protocol):
    async def post(self, commit: str, body: str, comments: Sequence[InlineComment]) -> int:
        """Post a review, and return its id. Raises Refused if one anchor is not accepted."""

    async def update(self, review: int, body: str) -> None: ...

    async def reply(self, thread: Thread, body: str) -> None: ...

    async def resolve(self, thread: Thread) -> None: ...

    async def reopen(self, thread: Thread) -> None: ...


class CheckRuns(Protocol):
    async def start(self, head: str, run: str, *, again: bool = False) -> int:
        """Start a check run, or raise Denied if the token cannot. `again`: look for one that this run started."""

    async def complete(self, check_run: int, conclusion: Conclusion, title: str, summary: str) -> None: ...

    async def has_result(self, head: str) -> bool:
        """Say whether this commit has been reviewed, or is being reviewed."""


class Conversation(Protocol):
    """The comments under an issue or a pull request."""

    async def comments(self) -> list[Comment]: ...

    async def post(self, body: str) -> Comment: ...

    async def update(self, comment: int, body: str) -> None: ...

    async def acknowledge(self, comment: int, *, in_thread: bool) -> None:
        """React to a comment with 👀. `in_thread`: it stands on a line of the change."""


class Issues(Protocol):
    async def read(self, number: int) -> IssueText: ...

    async def search(self, words: Sequence[str]) -> list[IssueText]:
        """This repository's issues that hold any of the words, best first."""

    async def labels(self) -> dict[str, str]:
        """The repository's labels, with their descriptions."""

    async def add_labels(self, number: int, labels: Sequence[str]) -> None: ...


class Forge(Protocol):
    """One repository on GitHub."""

    @property
    def check_runs(self) -> CheckRuns: ...

    @property
    def issues(self) -> Issues: ...

    def pull_request(self, number: int) -> PullRequest: ...

    def reviews(self, number: int) -> Reviews: ...

    def conversation(self, number: int) -> Conversation: ...

    async def can_write(self, login: str) -> bool: ...

    async def subjects(self, after: str, head: str) -> dict[str, str]:
        """The first line of each commit that `head` has and `after` lacks, by its id: the oldest, up to 250."""

    async def merged(self, count: int) -> list[int]:
        """The numbers of the last merged pull requests, newest first."""
