"""Reads the event that started a workflow, and says which jobs it calls for. Most events end here."""

import json
import uuid
from pathlib import Path
from typing import NamedTuple

from sakura.errors import InputError
from sakura.github.events import trim
from sakura.jobs.dispatch import jobs_for
from sakura.ports import Json
from sakura.records.events import Event
from sakura.records.runs import Job

MAX_EVENT_BYTES = 25_000_000
"""GitHub sends nothing larger."""
NO_INSTALLATION = 0
"""A job with an installation follows the App's rules for what starts by itself, as a workflow's job must."""
SCHEDULED = ("schedule", "workflow_dispatch")


class EventJobs(NamedTuple):
    jobs: list[Job]
    in_fork: bool = False
    """GitHub runs this event for a fork, with no secrets and a token that cannot write."""


def read_event(name: str, path: Path, repository: str | None) -> EventJobs:
    """`repository` is for a scheduled event, which may name none."""
    try:
        if path.stat().st_size > MAX_EVENT_BYTES:
            raise InputError(f"it is over {MAX_EVENT_BYTES // 1_000_000} MB")
        return _wanted(name, json.loads(path.read_bytes()), repository)
    except OSError as error:
        raise InputError(f"cannot read the event in {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} does not hold a `{name}` event as JSON: {error}") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} does not hold a `{name}` event of GitHub's") from None


def _wanted(name: str, payload: Json, repository: str | None) -> EventJobs:
    id_ = f"actions-{uuid.uuid4().hex}"
    repository = (payload.get("repository") or {}).get("full_name") or repository
    if name in SCHEDULED:
        if not repository:
            raise InputError("it names no repository, and GITHUB_REPOSITORY is not set")
        # The schedule takes the place of the tidy's gates on time and count, which need a store.
        return EventJobs(
            [Job(id=id_, kind="tidy", repository=repository.lower(), installation=NO_INSTALLATION, asked=True)]
        )
    delivery = payload | {
        "installation": {"id": NO_INSTALLATION},
        "repository": {"full_name": repository} | (payload.get("repository") or {}),
    }
    # A push only updates the search index, which a runner does not keep.
    event = None if name == "push" else trim(name.removesuffix("_target"), id_, delivery)
    jobs = jobs_for(Event.model_validate(event)) if event else []
    if jobs and not repository:
        raise InputError("it names no repository")
    return EventJobs(jobs, in_fork=name != "pull_request_target" and _is_forks(payload.get("pull_request"), repository))


def _is_forks(pull: Json | None, repository: str | None) -> bool:
    """A fork that was deleted is null."""
    head = (pull or {}).get("head") or {}
    return "repo" in head and (head["repo"] or {}).get("full_name") != repository
