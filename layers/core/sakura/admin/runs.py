"""The runs of every repository, and each one's receipt. Any signed-in user may see them."""

import asyncio
import heapq
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from sakura.admin.request import AdminRequest, CurrentRequest, new_router
from sakura.errors import NotFound
from sakura.records import Record
from sakura.records.review import Receipt, Usage
from sakura.records.runs import JobKind, Outcome, Run, RunStatus
from sakura.storage.runs import Runs
from sakura.text.lines import shorten

PAGE = 50
SHOWN_FILES = 500
SHOWN_FINDINGS = 100
RETRIABLE = ("failed", "partial", "refused", "skipped", "superseded")

router = new_router()


class RunLine(Record):
    """A run without its job's text, which may be memory."""

    id: str
    repository: str
    kind: JobKind
    number: int | None
    status: RunStatus
    reason: str
    title: str
    url: str
    head: str
    started_at: datetime
    finished_at: datetime | None
    usage: Usage
    retriable: bool

    @classmethod
    def of(cls, run: Run) -> Self:
        own = {"reason": shorten(run.reason, 2000), "head": run.head or run.job.head or ""}
        return cls.model_validate(dict(run.job) | dict(run) | own | {"retriable": run.status in RETRIABLE})


class RunPage(Record):
    runs: list[RunLine]
    older: str | None
    """The `before` that gives the next page."""
    repositories: list[str]


class Fate(Record):
    """What people did with a finding."""

    outcome: str
    by: str
    reason: str
    url: str


class RunDetail(Record):
    run: RunLine
    receipt: Receipt | None = None
    outcomes: dict[str, Fate] = Field(default_factory=dict)
    """By the finding's id."""
    files: dict[str, int] = Field(default_factory=dict)
    """How many have each status, including those that the receipt here leaves out."""
    findings_left_out: int = 0


@router.get("/runs", summary="Runs, newest first")
async def list_runs(
    request: CurrentRequest,
    repository: Annotated[str | None, Query()] = None,
    kind: Annotated[JobKind | None, Query()] = None,
    status: Annotated[RunStatus | None, Query()] = None,
    before: Annotated[str | None, Query()] = None,
) -> RunPage:
    names = [installed.name for installed in await request.repositories()]
    wanted = (
        run
        for run in await logged_runs(request, [(await request.repository(repository)).name] if repository else names)
        if kind in (None, run.job.kind) and status in (None, run.status) and (not before or _place(run) < before)
    )
    runs = heapq.nlargest(PAGE + 1, wanted, key=_place)
    older = _place(runs[PAGE - 1]) if runs[PAGE:] else None
    return RunPage(runs=list(map(RunLine.of, runs[:PAGE])), older=older, repositories=names)


@router.get("/repositories/<owner>/<repo>/runs/<run>", summary="A run, with its receipt and its findings' outcomes")
async def show_run(request: CurrentRequest, owner: str, repo: str, run: str) -> RunDetail:
    logged = await find_run(request, owner, repo, run)
    store = request.deployment.store(logged.job.repository)
    receipt = await Runs(store).receipt(run)
    if receipt is None:
        return RunDetail(run=RunLine.of(logged))
    shown = _abridged(receipt)
    outcomes = (await store.scan(f"outcome/{logged.job.number}/", Outcome)).values()
    ids = {finding.id for finding in (*shown.findings, *shown.fixed)}
    return RunDetail(
        run=RunLine.of(logged),
        receipt=shown,
        outcomes={each.finding.id: Fate.model_validate(dict(each)) for each in outcomes if each.finding.id in ids},
        files=Counter(file.status for file in receipt.files),
        findings_left_out=len(receipt.findings) - len(shown.findings),
    )


async def find_run(request: AdminRequest, owner: str, repo: str, run: str) -> Run:
    say, runs = request.say, Runs(request.deployment.store((await request.repository(owner, repo)).name))
    logged = await runs.get(run) if re.fullmatch(r"[\w-]{1,80}", run) else None
    if logged is None:
        raise NotFound(say("There is no such run. Runs are kept for 90 days."))
    return logged


async def logged_runs(request: AdminRequest, repositories: Sequence[str]) -> list[Run]:
    """The runs of these repositories, without searches, which are logged only so that their tokens are metered."""
    logs = await asyncio.gather(*(Runs(request.deployment.store(name)).all() for name in repositories))
    return [run for log in logs for run in log if not run.job.id.startswith("search-")]


def _place(run: Run) -> str:
    return f"{run.started_at:%Y%m%dT%H%M%S.%f}-{run.job.id}"


def _abridged(receipt: Receipt) -> Receipt:
    """Cut a receipt to fit one answer. What was not read comes first, so it is the last to be left out."""
    order = ("unread", "skipped", "reviewed", "unchanged")
    files = tuple(sorted(receipt.files, key=lambda file: order.index(file.status))[:SHOWN_FILES])
    lists = {name: getattr(receipt, name)[:SHOWN_FINDINGS] for name in ("findings", "fixed", "withheld", "warnings")}
    return receipt.model_copy(update=lists | {"files": files, "reach": {}})
