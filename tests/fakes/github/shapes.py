"""Things as REST answers and webhook payloads show them."""

import zlib

from tests.fakes.github.common import WEB


def user(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "id": zlib.crc32(login.encode()), "type": kind, "html_url": f"{WEB}/{login}"}


def repository(repo):
    return {
        "id": repo.id,
        "name": repo.name.partition("/")[2],
        "full_name": repo.name,
        "owner": user(repo.owner) | {"type": "Organization"},
        "private": True,
        "html_url": repo.url,
        "description": repo.description,
        "default_branch": repo.default_branch,
    }


def issue(subject):
    return {
        "id": subject.id,
        "number": subject.number,
        "html_url": subject.url,
        "repository_url": f"{subject.repo.github.url}/repos/{subject.repo.name}",
        "title": subject.title,
        "body": subject.body or None,
        "state": subject.state,
        "user": user(subject.author),
        "author_association": "CONTRIBUTOR",
        "labels": [{"name": name} for name in subject.labels],
        "created_at": subject.created_at,
        "updated_at": subject.updated_at,
    } | ({"pull_request": {"html_url": subject.url}} if subject.kind == "pull" else {})


def found_issue(subject):
    return {name: value for name, value in issue(subject).items() if value is not None}


def pull(subject):
    return listed_pull(subject) | {"merged": subject.merged_at is not None}


def listed_pull(subject):
    repo = repository(subject.repo)
    return {name: value for name, value in issue(subject).items() if name not in ("pull_request", "repository_url")} | {
        "draft": subject.draft,
        "merged_at": subject.merged_at,
        "merge_commit_sha": subject.merge_commit and subject.merge_commit.sha,
        "head": {"ref": subject.branch, "sha": subject.head, "repo": None if subject.fork else repo},
        "base": {"ref": subject.base, "sha": subject.base_tip.sha, "repo": repo},
    }


def changed_file(change):
    added, removed = change.count("+"), change.count("-")
    file = {"sha": change.sha, "filename": change.path, "status": change.status}
    file |= {"additions": added, "deletions": removed, "changes": added + removed}
    return file | {
        name: text for name, text in (("patch", change.patch), ("previous_filename", change.old_path)) if text
    }


def comment(said):
    return {
        "id": said.id,
        "body": said.body,
        "user": user(said.author),
        "author_association": "CONTRIBUTOR",
        "html_url": said.url,
        "created_at": said.created_at,
    }


def review(said):
    shown = comment(said)
    return {"submitted_at": shown.pop("created_at"), **shown, "state": said.state, "commit_id": said.commit}


def review_comment(thread, said):
    opening = thread.comments[0]
    return (
        comment(said)
        | {"path": thread.path, "side": thread.side, "line": thread.line, "original_line": thread.original_line}
        | {"diff_hunk": thread.diff_hunk, "commit_id": thread.pull.head, "original_commit_id": thread.commit.sha}
        | ({} if said is opening else {"in_reply_to_id": opening.id})
    )


def check_run(run):
    pulls = [
        {"number": each.number, "head": {"ref": each.branch, "sha": each.head}, "base": {"ref": each.base}}
        for each in run.repo.pulls.values()
        if each.state == "open" and run.head in each.heads and not each.fork
    ]
    shared = {"head_sha": run.head, "pull_requests": pulls, "app": {"id": run.repo.github.app_id}}
    return shared | {
        "id": run.id,
        "name": run.name,
        "external_id": run.external_id,
        "status": run.status,
        "conclusion": run.conclusion,
        "output": {"title": run.title, "summary": run.summary},
        "check_suite": {"id": zlib.crc32(run.head.encode())},
    }


def check_suite(run):
    shown = check_run(run)
    return shown["check_suite"] | {name: shown[name] for name in ("head_sha", "pull_requests", "app")}


def push(branch, before, after):
    known = set(before.history() if before else after.parents and after.parents[0].history())
    history = after.history()
    commits = [_pushed(commit) for commit in reversed(history) if commit not in known]
    return {
        "ref": f"refs/heads/{branch}",
        "before": before.sha if before else "0" * 40,
        "after": after.sha,
        "created": before is None,
        "deleted": False,
        "forced": before is not None and before not in history,
        "commits": commits,
        "head_commit": commits[-1] if commits else None,
    }


def _pushed(commit):
    before, paths = commit.parents[0].files if commit.parents else {}, commit.paths
    return {
        "id": commit.sha,
        "message": commit.message,
        "added": [path for path in paths if path not in before],
        "removed": [path for path in paths if path not in commit.files],
        "modified": [path for path in paths if path in before and path in commit.files],
    }
