"""Picks the deliveries that matter, and cuts each down to the fields of `records.events.Event`.

The webhook function imports this, so it uses the standard library alone.
"""

import hashlib
import re
from typing import Any

from sakura.ports import Json

ACTIONS = {
    "pull_request": {"opened", "synchronize", "reopened", "ready_for_review", "edited", "unlabeled", "closed"},
    "pull_request_review_comment": {"created"},
    "pull_request_review_thread": {"resolved", "unresolved"},
    "issue_comment": {"created"},
    "issues": {"opened"},
    "check_run": {"rerequested"},
    "check_suite": {"rerequested"},
    "merge_group": {"checks_requested"},
    "push": {""},
    "installation": {"created", "deleted"},
    "installation_repositories": {"added", "removed"},
}
# However it is escaped, a text must fit the 256 KiB of an execution's input, and a list the 1 MiB of a message.
MAX_TEXT = 16_000
MAX_REPOSITORIES = 5_000
# A push that lists this many commits may hold more. Older Enterprise Servers stop at 20.
LISTED_COMMITS = 20


def trim(name: str, delivery: str, payload: Json) -> Json | None:
    """Cut a delivery down to an Event's fields. None if it gives Sakura nothing to do."""
    action = payload.get("action", "")
    if action not in ACTIONS.get(name, ()) or not payload.get("installation"):
        return None
    if name == "push" and not _may_change_documents(payload):
        return None
    removed = _removed(payload) if action in ("edited", "unlabeled") else None
    if action in ("edited", "unlabeled") and not removed and _at(payload, "changes", "base") is None:
        return None
    check = payload.get("check_run") or payload.get("check_suite") or {}
    subject = payload.get("pull_request") or payload.get("issue") or (check.get("pull_requests") or [{}])[0]
    person = _at(payload, "comment", "user") or payload.get("sender") or {}
    listed = payload.get(f"repositories_{action}") or payload.get("repositories") or []
    event = {
        "id": delivery if re.fullmatch(r"[A-Za-z0-9_-]{1,50}", delivery) else _digest(delivery),
        "name": name,
        "action": action,
        "installation": payload["installation"]["id"],
        "repository": (_at(payload, "repository", "full_name") or "").lower(),
        "repositories": [repository["full_name"].lower() for repository in listed[:MAX_REPOSITORIES]],
        "sender": person.get("login"),
        "bot": person.get("type") == "Bot" or person.get("login", "").endswith("[bot]"),
        "number": subject.get("number"),
        "on_issue": "issue" in payload and subject.get("pull_request") is None,
        "head": check.get("head_sha") or _at(subject, "head", "sha") or _at(payload, "merge_group", "head_sha"),
        "check_run": _at(payload, "check_run", "id"),
        "comment": _at(payload, "comment", "id"),
        "is_reply": _at(payload, "comment", "in_reply_to_id") is not None,
        "text": (_at(payload, "comment", "body") or removed or "")[:MAX_TEXT],
    }
    return {field: value for field, value in event.items() if value is not None}


def _removed(payload: Json) -> str | None:
    """Return the label that was taken off, or the title that was replaced. None for a retarget, which is reviewed."""
    if _at(payload, "changes", "base") is not None:
        return None
    return _at(payload, "label", "name") or _at(payload.get("changes") or {}, "title", "from") or None


def _may_change_documents(push: Json) -> bool:
    if push.get("deleted") or push.get("ref") != f"refs/heads/{_at(push, 'repository', 'default_branch')}":
        return False
    commits = push.get("commits") or []
    if push.get("forced") or not 0 < len(commits) < LISTED_COMMITS:
        return True
    paths = (path for commit in commits for kind in ("added", "modified", "removed") for path in commit.get(kind, ()))
    # Each review commits a reflection, and reflections are not indexed.
    return any(path.lower().startswith(".sakura/") and not path.startswith(".sakura/memory/") for path in paths)


def _at(payload: Json, outer: str, inner: str) -> Any:
    return (payload.get(outer) or {}).get(inner)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
