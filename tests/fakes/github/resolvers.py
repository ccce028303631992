"""Things as GraphQL shows them, and its mutations."""

import base64
import re
from functools import partial

from tests.fakes.github.git import SUBMODULE, is_binary

LONGEST_TEXT = 512_000
_REACTIONS = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}


class Refusal(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def connection(items, shape):
    def page(_, first=None, last=None, after=None):
        if not 1 <= (first or last or 0) <= 100:
            raise Refusal("EXCESSIVE_PAGINATION", "A connection needs a `first` or `last` of 1 to 100.")
        start = int(after or 0) if first else max(len(items) - last, 0)
        end = start + (first or last)
        info = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"pageInfo": info, "nodes": [shape(item) for item in items[start:end]]}

    return page


def actor(login):
    return {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def own_commits(pull):
    return sorted(set(pull.tip.history()) - set(pull.base_tip.history()), key=lambda commit: commit.order)


def closed_by(pull):
    """The issues that its description closes, in any repository."""
    named = re.findall(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? (\S*)#(\d+)", pull.body or "", re.IGNORECASE)
    repos = pull.repo.github.repos
    return [issue for name, number in named if (issue := repos[name or pull.repo.name.lower()].issues.get(int(number)))]


class Resolvers:
    def __init__(self, github, caller):
        self.github, self.caller = github, caller

    def root(self):
        return {
            "repository": lambda _, owner, name: self.repository(self.repo(f"{owner}/{name}")),
            "node": lambda _, **given: self.node(given["id"]),
            "resolveReviewThread": lambda _, **given: self.resolve(given["input"]["threadId"]),
            "unresolveReviewThread": lambda _, **given: self.unresolve(given["input"]["threadId"]),
            "viewer": {"login": self.caller.login},
            "createCommitOnBranch": lambda _, **given: self.commit(given["input"]),
        }

    def require(self, *needs):
        if not all(map(self.caller.may, needs)):
            raise Refusal("FORBIDDEN", "Resource not accessible by integration")

    def repo(self, name):
        repo = self.github.repos.get(name.lower())
        if repo is None or not self.caller.sees(repo):
            raise Refusal("NOT_FOUND", f"Could not resolve to a Repository with the name '{name}'.")
        return repo

    def repository(self, repo):
        tip = repo.at()
        return {
            "url": repo.url,
            "description": repo.description,
            "isPrivate": repo.private,
            "defaultBranchRef": tip
            and {"name": repo.default_branch, "target": {"__typename": "Commit", "oid": tip.sha}},
            "languages": lambda *_, **__: {
                "edges": [{"size": size, "node": {"name": name}} for name, size in repo.languages().items()]
            },
            "object": lambda _, expression: self.blob(repo, *expression.split(":", 1)),
            "pullRequest": lambda _, number: self.subject(repo.pulls.get(number), number),
            "issueOrPullRequest": lambda _, number: self.subject(repo.subject(number), number),
        }

    def blob(self, repo, revision, path):
        self.require("contents=read")
        entry = repo.at(revision) and repo.at(revision).files.get(path)
        if not entry or entry.mode == SUBMODULE:
            return None
        data = repo.objects.blobs[entry.sha]
        text = None if is_binary(data) else data[:LONGEST_TEXT].decode(errors="replace")
        return {"__typename": "Blob", "oid": entry.sha, "text": text, "isTruncated": len(data) > LONGEST_TEXT}

    def subject(self, subject, number):
        if subject is None:
            raise Refusal("NOT_FOUND", f"Could not resolve to an issue or pull request with the number of {number}.")
        self.require("pull_requests=read" if subject.kind == "pull" else "issues=read")
        shown = {"__typename": "Issue", "comments": connection(subject.comments, self.comment)}
        return shown | self.pull(subject) if subject.kind == "pull" else shown

    def pull(self, pull):
        reviews = [r for r in pull.all_reviews if r.state != "PENDING" or r.author == self.caller.login]
        approved = any(r.state == "APPROVED" and r.author in pull.repo.collaborators for r in reviews)
        decision = "APPROVED" if approved else "REVIEW_REQUIRED"
        return {
            "__typename": "PullRequest",
            "url": pull.url,
            "title": pull.title,
            "body": pull.body or "",
            "state": "MERGED" if pull.merged_at else pull.state.upper(),
            "author": actor(pull.author),
            "isDraft": pull.draft,
            "isCrossRepository": pull.fork,
            "isInMergeQueue": pull.queued,
            "reviewDecision": decision if pull.base in pull.repo.protected else None,
            "changedFiles": lambda _: len(pull.changes()),
            "headRefName": pull.branch,
            "headRefOid": pull.head,
            "baseRefName": pull.base,
            "baseRefOid": pull.base_tip.sha,
            "labels": connection(pull.labels, lambda name: {"name": name}),
            "closingIssuesReferences": lambda _, **page: connection(closed_by(pull), self.closed_issue)(_, **page),
            "commits": lambda _, **page: connection(own_commits(pull), partial(self.pull_commit, pull))(_, **page),
            "reviews": connection(reviews, self.review),
            "reviewThreads": connection(pull.threads, self.thread),
        }

    def closed_issue(self, issue):
        self.require("issues=read")
        return {"number": issue.number, "title": issue.title, "body": issue.body or "", "repository": issue.repo}

    def pull_commit(self, pull, commit):
        def check_runs(_, first, **given):
            latest = {run.name: run for run in pull.check_runs if run.head == commit.sha}.values()
            wanted = [run for run in latest if (run.conclusion or "").upper() in given["filterBy"]["conclusions"]]
            return connection(wanted, vars)(_, first)

        def check_suites(*_, **__):
            self.require("checks=read")
            return {"nodes": [{"checkRuns": check_runs}]}

        return {"commit": {"oid": commit.sha, "message": commit.message, "checkSuites": check_suites}}

    def comment(self, comment):
        return {
            "isMinimized": False,
            "fullDatabaseId": str(comment.id),
            "body": comment.body,
            "url": comment.url,
            "createdAt": comment.created_at,
            "author": actor(comment.author),
            "viewerDidAuthor": comment.author == self.caller.login and self.github.tells_authorship,
            "reactions": connection(
                comment.reactions,
                lambda pair: {"content": _REACTIONS.get(pair[0], pair[0].upper()), "user": {"login": pair[1]}},
            ),
        }

    def review(self, review):
        own = {"id": f"PRR_{review.id}", "state": review.state, "commit": {"oid": review.commit}}
        return {"__typename": "PullRequestReview"} | self.comment(review) | own

    def review_comment(self, thread, comment):
        own = {"id": f"PRRC_{comment.id}", "diffHunk": thread.diff_hunk, "originalCommit": {"oid": thread.commit.sha}}
        return {"__typename": "PullRequestReviewComment"} | self.comment(comment) | own

    def thread(self, thread):
        line = thread.line
        return {
            "__typename": "PullRequestReviewThread",
            "id": f"PRRT_{thread.id}",
            "path": thread.path,
            "line": line,
            "originalLine": thread.original_line,
            "isOutdated": line is None,
            "isResolved": thread.resolved,
            "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
            "comments": connection(thread.comments, partial(self.review_comment, thread)),
        }

    def find(self, node):
        """The thing with a global id, and how to show it."""
        pulls = [pull for repo in self.github.repos.values() if self.caller.sees(repo) for pull in repo.pulls.values()]
        threads = [thread for pull in pulls for thread in pull.threads]
        things = {f"PRR_{review.id}": (review, self.review) for pull in pulls for review in pull.reviews}
        things |= {f"PRRT_{thread.id}": (thread, self.thread) for thread in threads}
        things |= {f"PRRC_{c.id}": (c, partial(self.review_comment, t)) for t in threads for c in t.comments}
        if node not in things:
            raise Refusal("NOT_FOUND", f"Could not resolve to a node with the global id of '{node}'.")
        return things[node]

    def node(self, node):
        thing, shape = self.find(node)
        return shape(thing)

    def resolve(self, node):
        self.require("pull_requests=write", "contents=write")
        thread, shape = self.find(node)
        if not thread.resolved:
            thread.resolve(self.caller.login)
        return {"thread": shape(thread)}

    def unresolve(self, node):
        self.require("pull_requests=write", "contents=write")
        thread, shape = self.find(node)
        if thread.resolved:
            thread.unresolve(self.caller.login)
        return {"thread": shape(thread)}

    def commit(self, given):
        self.require("contents=write")
        repo, branch = self.repo(given["branch"]["repositoryNameWithOwner"]), given["branch"]["branchName"]
        if branch not in repo.branches:
            raise Refusal("NOT_FOUND", f"Could not resolve to a branch named '{branch}'.")
        tip, changes = repo.branches[branch], given.get("fileChanges") or {"additions": [], "deletions": []}
        if tip.sha != given["expectedHeadOid"]:
            raise Refusal("STALE_DATA", f'Expected branch to point to "{given["expectedHeadOid"]}" but it did not.')
        if reason := repo.push_refusal(branch):
            raise Refusal("FORBIDDEN", reason)
        files = {file["path"]: None for file in changes["deletions"]}
        if absent := files.keys() - tip.files.keys():
            raise Refusal("NOT_FOUND", f"A path was requested for deletion which does not exist: {min(absent)}")
        files |= {file["path"]: base64.b64decode(file["contents"], validate=True) for file in changes["additions"]}
        message = "\n\n".join(filter(None, map(given["message"].get, ("headline", "body"))))
        return {"commit": {"oid": repo.commit(files, message, branch=branch, by=self.caller.login)}}
