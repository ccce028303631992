"""The runs of every repository, and each one's receipt. Any signed-in user may see them."""

import asyncio
import heapq
import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from sakura.admin.request import AdminRequest, CurrentRequest, new_router
from sakura.admin.wording import reworded
from sakura.errors import NotFound
from sakura.records import Record
from sakura.records.review import Receipt, Usage
from sakura.records.runs import JobKind, Outcome, Run, RunStatus
from sakura.storage.runs import Runs
from sakura.storage.store import LAST
from sakura.storage.timeline import place_of
from sakura.text.lines import shorten
from sakura.text.translation import Speaker

PAGE = 50
SHOWN_FILES = 500
SHOWN_FINDINGS = 100
RETRIABLE = ("failed", "partial", "refused", "skipped", "superseded")
_LISTS = ("findings", "fixed", "waived", "withheld", "filtered", "unverified")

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
    known_cost: float | None
    """In US dollars, of the calls whose models have prices."""
    unpriced_tokens: int
    retriable: bool
    retried_as: str

    @classmethod
    def of(cls, run: Run, say: Speaker) -> Self:
        own = {
            "reason": reworded(shorten(run.reason, 2000), say),
            "head": run.head or run.job.head or "",
            "known_cost": run.usage.known_cost,
            "unpriced_tokens": run.usage.unpriced_tokens,
            "retriable": run.status in RETRIABLE and not run.retried_as,
        }
        return cls.model_validate(dict(run.job) | dict(run) | own)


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
    left_out: dict[str, int] = Field(default_factory=dict)
    """For each list of the receipt, how many more it had."""


@router.get("/runs", summary="Runs, newest first")
async def list_runs(
    request: CurrentRequest,
    repository: Annotated[str | None, Query()] = None,
    kind: Annotated[JobKind | None, Query()] = None,
    status: Annotated[RunStatus | None, Query()] = None,
    before: Annotated[str | None, Query(max_length=200)] = None,
) -> RunPage:
    names = [installed.name for installed in await request.repositories()]
    chosen = [(await request.repository(repository)).name] if repository else names

    def wanted(run: Run) -> bool:
        return kind in (None, run.job.kind) and status in (None, run.status)

    logs = [Runs(request.deployment.store(name)) for name in chosen]
    pages = await asyncio.gather(*(_page(log, before or LAST, wanted) for log in logs))
    runs = heapq.nlargest(PAGE + 1, (run for page in pages for run in page), key=place_of)
    older = place_of(runs[PAGE - 1]) if runs[PAGE:] else None
    return RunPage(runs=[RunLine.of(run, request.say) for run in runs[:PAGE]], older=older, repositories=names)


@router.get("/repositories/<owner>/<repo>/runs/<run>", summary="A run, with its receipt and its findings' outcomes")
async def show_run(request: CurrentRequest, owner: str, repo: str, run: str) -> RunDetail:
    logged = await find_run(request, owner, repo, run)
    store = request.deployment.store(logged.job.repository)
    receipt = await Runs(store).receipt(run)
    if receipt is None:
        return RunDetail(run=RunLine.of(logged, request.say))
    shown = _abridged(receipt, request.say)
    outcomes = (await store.scan(f"outcome/{logged.job.number}/", Outcome)).values()
    ids = {finding.id for finding in (*shown.findings, *shown.fixed)}
    return RunDetail(
        run=RunLine.of(logged, request.say),
        receipt=shown,
        outcomes={each.finding.id: Fate.model_validate(dict(each)) for each in outcomes if each.finding.id in ids},
        files=Counter(file.status for file in receipt.files),
        findings_left_out=len(receipt.findings) - len(shown.findings),
        left_out={name: len(getattr(receipt, name)) - len(getattr(shown, name)) for name in _LISTS},
    )


async def find_run(request: AdminRequest, owner: str, repo: str, run: str) -> Run:
    say, runs = request.say, Runs(request.deployment.store((await request.repository(owner, repo)).name))
    logged = await runs.get(run) if re.fullmatch(r"[\w-]{1,80}", run) else None
    if logged is None:
        raise NotFound(say("There is no such run. Runs are kept for 90 days."))
    return logged


async def _page(log: Runs, before: str, wanted: Callable[[Run], bool]) -> list[Run]:
    """Read one repository's runs until they fill a page, and one more shows that there is another."""
    found: list[Run] = []
    async for run in log.timeline.newest(PAGE + 1, before=before):
        if wanted(run):
            found.append(run)
        if len(found) > PAGE:
            break
    return found


def _abridged(receipt: Receipt, say: Speaker) -> Receipt:
    """Cut a receipt to fit one answer. What was not read comes first, so it is the last to be left out."""
    order = ("unread", "skipped", "reviewed", "unchanged")
    files = tuple(
        file.model_copy(update={"reason": file.reason and reworded(file.reason, say)})
        for file in sorted(receipt.files, key=lambda file: order.index(file.status))[:SHOWN_FILES]
    )
    warnings = tuple(reworded(warning, say) for warning in receipt.warnings[:SHOWN_FINDINGS])
    lists = {name: getattr(receipt, name)[:SHOWN_FINDINGS] for name in _LISTS}
    return receipt.model_copy(update=lists | {"files": files, "warnings": warnings, "reach": {}})
