"""A pull request, and all that people do to one."""

import re

from tests.fakes.github import diffs, shapes
from tests.fakes.github.common import MAINTAINER, checked_body, invalid, locked, timestamp
from tests.fakes.github.git import merge_base
from tests.fakes.github.talk import Issue, Review, Thread

_CLOSING = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)", re.IGNORECASE)


class Pull(Issue):
    kind, event = "pull", "pull_request"

    def __init__(self, repo, title, body, author, *, tip, branch, base, draft=False, fork=False):
        super().__init__(repo, title, body, author)
        self.tip, self.branch, self.base, self.draft, self.fork = tip, branch, base, draft, fork
        self.heads = [tip.sha]
        self.reviews, self.reply_reviews, self.threads = [], [], []
        self.queued, self.merged_at, self.merge_commit = False, None, None
        self._last_base = None
        self._changes = {}

    @property
    def head(self):
        return self.tip.sha

    @property
    def base_tip(self):
        """Stays where it was once the pull request is closed."""
        return self._last_base if self.state == "closed" else self.repo.at(self.base)

    @property
    def check_runs(self):
        """Those of every head that it has had, oldest first."""
        return [check_run for check_run in self.repo.check_runs if check_run.head in self.heads]

    @property
    def all_reviews(self):
        return sorted(self.reviews + self.reply_reviews, key=lambda review: review.id)

    @locked
    def changes(self, commit=None):
        """The three-dot diff."""
        head = commit or self.tip
        if (key := (self.base_tip, head)) not in self._changes:
            self._changes[key] = diffs.compare(self.repo.objects, merge_base(*key), head)
        return self._changes[key]

    def emit(self, event, action, by, **payload):
        number = {"number": self.number} if event == "pull_request" else {}
        return super().emit(event, action, by, **number, **payload)

    @locked
    def push(self, files, message="Change it", *, by=None):
        """Returns the new head."""
        objects, by = self.repo.objects, by or self.author
        return self._move(objects.add_commit(objects.changed(self.tip.files, files), [self.tip], message, by), by)

    @locked
    def rebase(self):
        """A force-push of the same change, as one commit on the tip of the base."""
        commit = self.repo.objects.add_commit(self._merged_files(), [self.base_tip], self.title, self.author)
        return self._move(commit, self.author)

    @locked
    def force_push(self, files):
        """Replaces the branch with one commit of these files, on the tip of the base."""
        objects, base = self.repo.objects, self.base_tip
        commit = objects.add_commit(objects.changed(base.files, files), [base], self.title, self.author)
        return self._move(commit, self.author)

    @locked
    def merge_base_in(self):
        parents, message = [self.tip, self.base_tip], f"Merge {self.base}"
        return self._move(
            self.repo.objects.add_commit(self._merged_files(), parents, message, self.author), self.author
        )

    @locked
    def retarget(self, base, by=MAINTAINER):
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_tip.sha}}}
        self.repo.branches.setdefault(base, self.base_tip)
        self.base = base
        return self.emit("pull_request", "edited", by, changes=changes)

    @locked
    def mark_ready(self):
        self.draft = False
        return self.emit("pull_request", "ready_for_review", self.author)

    @locked
    def close(self, by=MAINTAINER):
        self._last_base, self.queued = self.base_tip, False
        return super().close(by)

    @locked
    def enqueue(self, by=MAINTAINER):
        """Put it in the merge queue. Returns the merge group's webhook."""
        self.queued = True
        commit = self.repo.objects.add_commit(self._merged_files(), [self.base_tip], self.title, by)
        group = {
            "head_sha": commit.sha,
            "head_ref": f"refs/heads/gh-readonly-queue/{self.base}/pr-{self.number}-{self.base_tip.sha}",
            "base_sha": self.base_tip.sha,
            "base_ref": f"refs/heads/{self.base}",
        }
        return self.repo.emit("merge_group", by, action="checks_requested", merge_group=group)

    @locked
    def merge(self, by=MAINTAINER, *, squash=False):
        """Returns the webhook for its closing. Raises AssertionError for a conflict."""
        assert self.state == "open", "only an open pull request can be merged"
        base, files = self.base_tip, self._merged_files()
        said = [self.body or "", *(commit.message for commit in set(self.tip.history()) - set(base.history()))]
        parents = [base] if squash else [base, self.tip]
        self.merge_commit = self.repo.objects.add_commit(files, parents, f"{self.title} (#{self.number})", by)
        self.merged_at = timestamp()
        closed = self.close(by)
        self.repo.move(self.base, self.merge_commit, by)
        for number in _CLOSING.findall("\n".join(said)) if self.base == self.repo.default_branch else ():
            if issue := self.repo.issues.get(int(number)):
                issue.close(by)
        return closed

    def approve(self, by=MAINTAINER):
        return self.review("", by=by, state="APPROVED")

    def review_comment(self, path, line, body, by=MAINTAINER, **anchor):
        return self.review("", [{"path": path, "line": line, "body": body, **anchor}], by=by).threads[0]

    @locked
    def review(self, body, comments=(), *, by=MAINTAINER, commit=None, state="COMMENTED"):
        """All or nothing: one bad anchor refuses the whole review."""
        self.refuse_if_pending(by)
        commit = self.repo.objects.commits.get(commit or self.head)
        if commit is None or not (commit.sha in self.heads or commit in self.tip.history()):
            raise invalid("The commitOID is not part of the pull request")
        checked_body(body, required=state == "COMMENTED" and not comments)
        threads = [Thread(self, commit, anchor, by) for anchor in comments]
        review = Review(
            by, body or "", f"{self.url}#pullrequestreview-", commit=commit.sha, state=state, threads=threads
        )
        self.reviews.append(review)
        if state != "PENDING":
            self.threads += threads
            self.emit("pull_request_review", "submitted", by, review=shapes.review(review))
            for thread in threads:
                comment = shapes.review_comment(thread, thread.comments[0])
                self.emit("pull_request_review_comment", "created", by, comment=comment)
        return review

    def refuse_if_pending(self, by):
        if any(review.state == "PENDING" and review.author == by for review in self.reviews):
            raise invalid("User can only have one pending review per pull request")

    def follow(self, commit, by):
        """Its branch has moved."""
        before, self.tip = self.head, commit
        self.heads.append(commit.sha)
        self.emit("pull_request", "synchronize", by, before=before, after=commit.sha)

    def _move(self, commit, by):
        if self.fork:
            self.follow(commit, by)
        else:
            self.repo.move(self.branch, commit, by)
        return commit.sha

    def _merged_files(self):
        return diffs.merge(self.repo.objects, merge_base(self.base_tip, self.tip), self.base_tip, self.tip)
