"""Work that an admin starts: a run again, or a stage of the memory cycle."""

import uuid
from typing import Literal

from sakura.admin.request import AdminRequest, CurrentRequest, Form, new_router
from sakura.admin.runs import RETRIABLE, RunLine, find_run
from sakura.errors import Conflict
from sakura.learning.edits import RunCommits, commits_of
from sakura.records import Stored
from sakura.records.runs import Job
from sakura.storage.runs import KEEP_SECONDS, Runs
from sakura.storage.store import Store
from sakura.text.translation import Speaker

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
    if earlier.retried_as:
        raise Conflict(say("This run has been retried already. Load the page again to see the new one."))
    if earlier.status not in RETRIABLE:
        raise Conflict(say("This run is complete or still running, so there is nothing to retry."))
    job = earlier.job
    installed = await request.repository(job.repository)
    # A review reads whatever the head is now. `sender` stays, so a retry lends no one write access.
    fresh = {"id": _new_id(), "asked": True, "installation": installed.installation}
    job = job.model_copy(update=fresh | ({"head": None} if job.kind == "review" else {}))
    async with request.audit.recording("run.retry", run, repository=job.repository, run=job.id):
        started = await _start(request, job, title=earlier.title, url=earlier.url)
    await Runs(request.deployment.store(job.repository)).note(run, retried_as=job.id)
    return started


@router.post("/repositories/<owner>/<repo>/memory/jobs", summary="Start a stage of the memory cycle", status_code=202)
async def start_stage(request: CurrentRequest, owner: str, repo: str, form: StageForm) -> RunLine:
    installed = await request.repository(owner, repo)
    job = Job(id=_new_id(), kind=form.kind, repository=installed.name, installation=installed.installation, asked=True)
    async with request.audit.recording("job.start", job.kind, repository=job.repository, run=job.id):
        started = await _start(request, job)
    store = request.deployment.store(job.repository)
    await store.put(f"console/{job.kind}", Started(run=job.id), keep_seconds=KEEP_SECONDS)
    return started


@router.get("/repositories/<owner>/<repo>/runs/<run>/commits", summary="What a run changed in .sakura/")
async def show_commits(request: CurrentRequest, owner: str, repo: str, run: str) -> RunCommits:
    job = (await find_run(request, owner, repo, run)).job
    return await commits_of(request.deployment.store(job.repository), job.id)


async def last_started(store: Store, say: Speaker) -> list[RunLine]:
    runs = [await Runs(store).get(started.run) for started in (await store.scan("console/", Started)).values()]
    return [RunLine.of(run, say) for run in runs if run]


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
    return RunLine.of(await runs.need(job.id), request.say)


def _new_id() -> str:
    return f"console-{uuid.uuid4().hex}"
