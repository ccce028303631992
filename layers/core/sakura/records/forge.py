"""What GitHub, or a git working tree, says about a repository and its pull requests and issues."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sakura.records import Record

Conclusion = Literal["success", "failure", "skipped", "cancelled", "action_required"]


class ChangedFile(Record):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    """Set for a rename."""
    patch: str | None = None
    """The hunks, from the first `@@`. None: binary, too large, or no line changed."""
    filter: str | None = None
    """The git filter that keeps this working file's content out of the repository, as git-crypt and LFS do."""


class Changes(Record):
    base: str
    """The merge base."""
    head: str
    revision: str
    """What to ask a snapshot of for the new side: `head`, unless the change is in a working tree."""
    files: tuple[ChangedFile, ...]
    messages: str = ""
    """Those of a working tree's commits, which stand in for a pull request's description."""
    complete: bool = True
    """False when the list stops short (GitHub lists 3,000): the rest come from comparing the trees."""


class About(Record):
    url: str = ""
    description: str = ""
    private: bool = True
    default_branch: str
    default_head: str
    languages: dict[str, int] = Field(default_factory=dict)
    """Bytes of code by language."""


class Actor(Record):
    login: str
    """As REST spells it: a bot is `name[bot]`."""
    bot: bool = False


class Reaction(Record):
    content: Literal["+1", "-1"]
    login: str


class Comment(Record):
    id: int
    author: Actor
    body: str
    url: str
    created_at: datetime
    ours: bool = False
    """Written with the credentials that we hold. Only then can a marker in it be trusted."""
    reactions: tuple[Reaction, ...] = ()
    """Filled in for a review and for the comment that opens a thread."""


class Thread(Record):
    id: str
    path: str
    line: int | None
    """In the head commit. None once the thread is outdated."""
    original_line: int | None
    original_commit: str
    diff_hunk: str
    resolved: bool = False
    resolved_by: str = ""
    comments: tuple[Comment, ...]


class PostedReview(Comment):
    commit: str = ""


class InlineComment(Record):
    path: str
    body: str
    line: int
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    start_line: int | None = None


class Pull(Record):
    number: int
    url: str
    title: str
    body: str
    author: Actor
    state: Literal["open", "closed", "merged"]
    draft: bool
    head: str
    head_ref: str
    from_fork: bool
    base: str
    """The tip of the base branch, which is not the merge base."""
    base_ref: str
    default_branch: str
    default_head: str
    repository_url: str
    changed_files: int | None = None
    labels: tuple[str, ...] = ()
    reviews: tuple[PostedReview, ...] = ()
    """Oldest first, as are `threads`."""
    threads: tuple[Thread, ...] = ()

    def thread_with(self, comment: int | None) -> Thread | None:
        return next((thread for thread in self.threads if any(each.id == comment for each in thread.comments)), None)


class IssueText(Record):
    number: int
    url: str
    title: str
    body: str
    author: Actor
    state: Literal["open", "closed"]
    labels: tuple[str, ...] = ()
