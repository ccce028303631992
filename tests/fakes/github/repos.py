"""A repository: its branches, people, issues and pull requests."""

from collections import Counter
from pathlib import PurePosixPath

from tests.fakes.github import shapes
from tests.fakes.github.common import MAINTAINER, WEB, locked, new_id
from tests.fakes.github.git import Objects
from tests.fakes.github.pulls import Pull
from tests.fakes.github.talk import Issue

_LANGUAGES = {".py": "Python", ".js": "JavaScript", ".ts": "TypeScript", ".go": "Go", ".rs": "Rust", ".java": "Java"}


class Repo:
    def __init__(self, github, name, default_branch, description):
        self.github, self.name, self.default_branch, self.description = github, name, default_branch, description
        self.id, self.owner, self.url = new_id(), name.partition("/")[0], f"{WEB}/{name}"
        self.installation = github.installation(self.owner)
        self.objects, self.branches, self.protected = Objects(), {}, set()
        self.collaborators = {MAINTAINER: "write", "admin": "admin"}
        self.labels = {"bug": "Something is not working", "enhancement": "New feature or request", "question": ""}
        self.issues, self.pulls, self.check_runs, self.webhooks = {}, {}, [], []
        self.tree_limit, self.private = 100_000, True

    @property
    def head(self):
        return self.at().sha

    @property
    def webhook(self):
        return self.webhooks[-1]

    def at(self, revision=None):
        """The commit that a branch or an id names, or None."""
        return self.branches.get(revision or self.default_branch) or self.objects.commits.get(revision)

    @locked
    def read(self, path, at=None):
        """A file's text, or None."""
        entry = self.at(at).files.get(path)
        return entry and self.objects.content(entry).decode()

    @locked
    def files(self, at=None, under=""):
        files = sorted(item for item in self.at(at).files.items() if item[0].startswith(under))
        return {path: self.objects.content(entry).decode(errors="replace") for path, entry in files}

    @locked
    def log(self, at=None):
        """Commits, newest first, each with sha, subject, message, author and paths."""
        return self.at(at).history()

    def languages(self):
        sizes = Counter()
        for path, entry in self.at().files.items() if self.at() else ():
            if language := _LANGUAGES.get(PurePosixPath(path).suffix):
                sizes[language] += len(self.objects.content(entry))
        return dict(sizes.most_common())

    @locked
    def commit(self, files, message="Change it", *, branch=None, by=MAINTAINER):
        """A new branch starts from the default branch. Returns the commit's id."""
        parent = self.at(branch) or self.at()
        files = self.objects.changed(parent.files if parent else {}, files)
        commit = self.objects.add_commit(files, [parent] if parent else [], message, by)
        self.move(branch or self.default_branch, commit, by)
        return commit.sha

    @locked
    def move(self, branch, commit, by):
        before, self.branches[branch] = self.branches.get(branch), commit
        self.emit("push", by, **shapes.push(branch, before, commit))
        for pull in self.open_pulls(branch):
            pull.follow(commit, by)

    @locked
    def delete_branch(self, branch, by=MAINTAINER):
        for pull in self.open_pulls(branch):
            pull.close(by)
        del self.branches[branch]

    def open_pulls(self, branch):
        return [pull for pull in self.pulls.values() if (pull.state, pull.branch, pull.fork) == ("open", branch, False)]

    @locked
    def open_pull(
        self, files, *, title="A change", body=None, author=MAINTAINER, draft=False, base=None, branch=None, fork=False
    ):
        """With no files, it proposes a branch that exists."""
        base, branch = base or self.default_branch, branch or f"change-{len(self.issues) + len(self.pulls) + 1}"
        tip = (None if fork else self.at(branch)) or self.at(base)
        if files:
            tip = self.objects.add_commit(self.objects.changed(tip.files, files), [tip], title, author)
            if not fork:
                self.move(branch, tip, author)
        pull = Pull(self, title, body, author, tip=tip, branch=branch, base=base, draft=draft, fork=fork)
        self.pulls[pull.number] = pull
        pull.emit("pull_request", "opened", author)
        return pull

    @locked
    def open_issue(self, title, body=None, *, author=MAINTAINER):
        issue = Issue(self, title, body, author)
        self.issues[issue.number] = issue
        issue.emit("issues", "opened", author)
        return issue

    def subject(self, number):
        return self.issues.get(int(number)) or self.pulls.get(int(number))

    def push_refusal(self, branch):
        """Why the API may not move a branch, if it may not."""
        if branch in self.protected:
            return "Repository rule violations found\n\nChanges must be made through a pull request.\n\n"
        if any(pull.queued for pull in self.open_pulls(branch)):
            return "A pull request for this branch has been added to a merge queue. It cannot be updated."
        return None

    def emit(self, event, by, **payload):
        payload |= {"repository": shapes.repository(self), "installation": {"id": self.installation}}
        self.webhooks.append(webhook := self.github.emit(event, by, **payload))
        return webhook
