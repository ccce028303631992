"""Work that an admin starts: a run again, or a stage of the memory cycle."""

import uuid
from typing import Literal

from sakura.admin.request import AdminRequest, CurrentRequest, Form, new_router
from sakura.admin.runs import RETRIABLE, RunLine, find_run
from sakura.errors import Conflict
from sakura.records import Stored
from sakura.records.runs import Job
from sakura.storage.runs import KEEP_SECONDS, Runs
from sakura.storage.store import Store

Stage = Literal["init", "consolidate", "extract", "tidy"]
router = new_router()


class StageForm(Form):
    kind: Stage


class Started(Stored):
    """The last run of a stage that was started here, so that its progress outlives the page."""

    run: str


@router.post("/repositories/<owner>/<repo>/runs/<run>/retry", summary="Run it again, as a new run", status_code=202)
async def retry(request: CurrentRequest, owner: str, repo: str, run: str) -> RunLine:
    say, earlier = request.say, await find_run(request, owner, repo, run)
    if earlier.status not in RETRIABLE:
        raise Conflict(say("This run is complete or still running, so there is nothing to retry."))
    job = earlier.job
    installed = await request.repository(job.repository)
    # A review reads whatever the head is now. `sender` stays, so a retry lends no one write access.
    fresh = {"id": _new_id(), "asked": True, "installation": installed.installation}
    job = job.model_copy(update=fresh | ({"head": None} if job.kind == "review" else {}))
    await request.audit.add("run.retry", run, repository=job.repository, run=job.id)
    return await _start(request, job, title=earlier.title, url=earlier.url)


@router.post("/repositories/<owner>/<repo>/memory/jobs", summary="Start a stage of the memory cycle", status_code=202)
async def start_stage(request: CurrentRequest, owner: str, repo: str, form: StageForm) -> RunLine:
    installed = await request.repository(owner, repo)
    job = Job(id=_new_id(), kind=form.kind, repository=installed.name, installation=installed.installation, asked=True)
    await request.audit.add("job.start", job.kind, repository=job.repository, run=job.id)
    started = await _start(request, job)
    store = request.deployment.store(job.repository)
    await store.put(f"console/{job.kind}", Started(run=job.id), keep_seconds=KEEP_SECONDS)
    return started


async def last_started(store: Store) -> list[RunLine]:
    runs = [await Runs(store).get(started.run) for started in (await store.scan("console/", Started)).values()]
    return [RunLine.of(run) for run in runs if run]


async def _start(request: AdminRequest, job: Job, **known: str) -> RunLine:
    """Log the run and queue it. It is logged here, not by its first step, so that it can be watched as it waits."""
    runs = Runs(request.deployment.store(job.repository))
    await runs.begin(job)
    await runs.note(job.id, **known)
    try:
        await request.cloud.submit(job)
    except BaseException:
        await runs.finish(job.id, "failed", "the job could not be started; the admin function's log says why")
        raise
    return RunLine.of(await runs.need(job.id))


def _new_id() -> str:
    return f"console-{uuid.uuid4().hex}"
