"""What the GitHub token of each step may do. Every token may also read its repository's code."""

from collections.abc import Mapping

from sakura.github.auth import Permissions
from sakura.records.runs import Job, JobKind

READ_CODE: Permissions = {"metadata": "read", "contents": "read"}
_CHECKS: Permissions = {"checks": "write"}
_PULLS: Permissions = {"pull_requests": "write"}
_ISSUES: Permissions = {"issues": "write"}
_CONTENTS: Permissions = {"contents": "write"}
"""To commit, and also to resolve a thread."""

_BY_STEP: Mapping[str, Permissions] = {
    "prepare": {**_CHECKS, **_PULLS, "issues": "read"},
    "review": {},
    "triage": {},
    "summary": {},
    "graph": {},
    "describe": _PULLS,
    "publish": {**_CHECKS, **_PULLS, **_CONTENTS},
    "reply": {**_PULLS, **_ISSUES},
    "merge_group": _CHECKS,
    "analyse": {"issues": "read"},
    "publish_analysis": _ISSUES,
    "lock_memory": {"pull_requests": "read"},
    "reflect": {**_CONTENTS, **_PULLS, **_ISSUES},
    "consolidate": {**_CONTENTS, **_PULLS},
    "extract": {**_CONTENTS, **_PULLS},
    "index": {},
    "unlock_memory": {"pull_requests": "read"},
    "conclude": {**_CHECKS, **_PULLS, **_ISSUES},
}
_BY_JOB: Mapping[tuple[JobKind, str], Permissions] = {
    ("recount", "prepare"): {**_CHECKS, **_PULLS},
    ("reply", "reply"): {**_CHECKS, **_PULLS},
    ("dismiss", "reply"): {**_CHECKS, **_PULLS, **_CONTENTS},
}
"""For the jobs that need other rights than the rest of those that share their function."""

CONSOLE: Permissions = {**READ_CODE, **_CONTENTS, **_PULLS}


def permissions_for(job: Job, step: str) -> Permissions:
    return {**READ_CODE, **_BY_JOB.get((job.kind, step), _BY_STEP[step])}
