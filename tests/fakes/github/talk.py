"""Issues, comments, reviews, threads and check runs."""

import re
from dataclasses import dataclass, field

from tests.fakes.github import diffs, shapes
from tests.fakes.github.common import MAINTAINER, checked_body, invalid, locked, new_id, timestamp


@dataclass(eq=False)
class Comment:
    author: str
    body: str
    link: str = field(repr=False)
    """Its address, but for the id at the end."""
    id: int = field(default_factory=new_id)
    created_at: str = field(default_factory=timestamp, repr=False)
    reactions: list = field(default_factory=list, repr=False)

    @property
    def url(self):
        return f"{self.link}{self.id}"

    @locked
    def react(self, content, by=MAINTAINER):
        """Sends no webhook, as on GitHub."""
        if (content, by) not in self.reactions:
            self.reactions.append((content, by))


@dataclass(eq=False)
class Review(Comment):
    commit: str = ""
    state: str = "COMMENTED"
    threads: list = field(default_factory=list, repr=False)


class Issue:
    kind, event = "issues", "issues"

    def __init__(self, repo, title, body, author):
        self.repo, self.title, self.body, self.author = repo, title, body, author
        self.id, self.number = new_id(), len(repo.issues) + len(repo.pulls) + 1
        self.url = f"{repo.url}/{self.kind}/{self.number}"
        self.reference = f"{repo.name}#{self.number}"
        self.state, self.labels, self.comments, self.webhooks = "open", [], [], []
        self.created_at = self.updated_at = timestamp()

    @property
    def webhook(self):
        return self.webhooks[-1]

    def emit(self, event, action, by, **payload):
        self.updated_at = timestamp()
        on_pull = event.startswith("pull_request")
        subject = {"pull_request": shapes.pull(self)} if on_pull else {"issue": shapes.issue(self)}
        self.webhooks.append(self.repo.emit(event, by, action=action, **subject, **payload))
        return self.webhook

    @locked
    def comment(self, body, by=MAINTAINER):
        self.comments.append(comment := Comment(by, checked_body(body), f"{self.url}#issuecomment-"))
        self.emit("issue_comment", "created", by, comment=shapes.comment(comment))
        return comment

    @locked
    def edit(self, body, by=MAINTAINER):
        before, self.body = self.body, checked_body(body, required=False)
        return self.emit(self.event, "edited", by, changes={"body": {"from": before}})

    @locked
    def close(self, by=MAINTAINER):
        self.state = "closed"
        return self.emit(self.event, "closed", by)

    @locked
    def reopen(self, by=MAINTAINER):
        self.state = "open"
        return self.emit(self.event, "reopened", by)


class Thread:
    def __init__(self, pull, commit, anchor, by):
        """Refuses an anchor as GitHub does, without saying which one it was."""
        self.pull, self.commit, self.id = pull, commit, new_id()
        self.path, self.side = anchor.get("path"), anchor.get("side", "RIGHT")
        self.original_line, self.original_start_line = anchor.get("line"), anchor.get("start_line")
        if not (change := pull.changes(commit).get(self.path)):
            raise invalid("Path could not be resolved")
        hunk = change.hunk_at(self.original_line, self.side)
        if not hunk or self.side not in ("LEFT", "RIGHT"):
            raise invalid("Line could not be resolved")
        if (start := self.original_start_line) is not None:
            if start >= self.original_line or "start_side" not in anchor:
                raise invalid("Pull request review thread start line must precede the end line")
            if change.hunk_at(start, anchor["start_side"]) is not hunk:
                raise invalid("Pull request review thread start line must be part of the same hunk as the line")
        self.diff_hunk = _down_to(hunk, self.original_line, self.side)
        self.comments = [self._comment(anchor.get("body"), by)]
        self.resolved_by = None

    def __repr__(self):
        return f"Thread({self.path}:{self.line}, {self.body[:60]!r})"

    @property
    def body(self):
        return self.comments[0].body

    @property
    def resolved(self):
        return self.resolved_by is not None

    @property
    def line(self):
        shift = self._shift()
        return None if shift is None else self.original_line + shift

    @property
    def start_line(self):
        shift = self._shift()
        return None if shift is None or self.original_start_line is None else self.original_start_line + shift

    def react(self, content, by=MAINTAINER):
        self.comments[0].react(content, by)

    @locked
    def reply(self, body, by=MAINTAINER):
        self.comments.append(comment := self._comment(body, by))
        # GitHub wraps each reply in a review of its own, with no body.
        self.pull.reply_reviews.append(Review(by, "", f"{self.pull.url}#pullrequestreview-", commit=self.pull.head))
        self.pull.emit("pull_request_review_comment", "created", by, comment=shapes.review_comment(self, comment))
        return comment

    @locked
    def delete(self, comment=None):
        """Deletes a comment, by default the opening one. The thread lasts as long as any is left."""
        self.comments.remove(comment or self.comments[0])
        if not self.comments:
            self.pull.threads.remove(self)

    def resolve(self, by=MAINTAINER):
        return self._mark("resolved", by, by)

    def unresolve(self, by=MAINTAINER):
        return self._mark("unresolved", by, None)

    @locked
    def apply_suggestion(self, by=MAINTAINER):
        """Commits the opening comment's suggestion in place of the whole anchored range."""
        fence = re.search(r"^(`{3,}|~{3,})suggestion *\n(.*?)^\1[`~]* *$", self.body, re.MULTILINE | re.DOTALL)
        assert fence, "the comment holds no suggestion"
        assert self.side == "RIGHT" and self.line, "a suggestion cannot be applied to deleted or outdated lines"
        lines = diffs.lines(self.pull.changes()[self.path].after)
        ending = b"\r\n" if lines[self.line - 1].endswith(b"\r\n") else b"\n"
        lines[(self.start_line or self.line) - 1 : self.line] = [fence[2].encode().replace(b"\n", ending)]
        head = self.pull.push({self.path: b"".join(lines)}, "Apply suggestion from code review", by=by)
        self.resolved_by = by
        return head

    @locked
    def _mark(self, action, by, resolved_by):
        self.resolved_by = resolved_by
        comments = [shapes.review_comment(self, comment) for comment in self.comments]
        thread = {"node_id": f"PRRT_{self.id}", "comments": comments}
        return self.pull.emit("pull_request_review_thread", action, by, thread=thread)

    def _comment(self, body, by):
        return Comment(by, checked_body(body), f"{self.pull.url}#discussion_r")

    @locked
    def _shift(self):
        then, now = self.pull.changes(self.commit).get(self.path), self.pull.changes().get(self.path)
        if not (then and now):
            return None
        texts = (then.before, now.before) if self.side == "LEFT" else (then.after, now.after)
        return diffs.moved(*texts, self.original_start_line or self.original_line, self.original_line)


@dataclass(eq=False)
class CheckRun:
    repo: object = field(repr=False)
    name: str
    head: str
    external_id: str = ""
    status: str = "queued"
    conclusion: str | None = None
    title: str = ""
    summary: str = ""
    id: int = field(default_factory=new_id)

    @locked
    def rerun(self, by=MAINTAINER):
        return self.repo.emit("check_run", by, action="rerequested", check_run=shapes.check_run(self))

    @locked
    def rerun_suite(self, by=MAINTAINER):
        return self.repo.emit("check_suite", by, action="rerequested", check_suite=shapes.check_suite(self))


def _down_to(hunk, line, side):
    """A comment's `diff_hunk` ends at the line that it is about."""
    header, *rows = hunk.text.split("\n")
    signs, numbers = (" -", hunk.left) if side == "LEFT" else (" +", hunk.right)
    last = [index for index, row in enumerate(rows) if row and row[0] in signs][line - numbers.start]
    return "\n".join([header, *rows[: last + 1]])
