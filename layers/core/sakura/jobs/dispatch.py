"""Turns an event into a job, or into nothing, and lets in only the accounts that the deployment serves."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sakura.ports.search import Index
from sakura.records import Stored
from sakura.records.events import Event
from sakura.records.runs import Job, JobKind, Run
from sakura.review.threads.commands import find_command
from sakura.settings.layers import Layers
from sakura.storage.deployment import APP_OWNER, Deployment, Installed, served_accounts
from sakura.storage.runs import Runs

OWNER_SECONDS = 3600


class AppOwner(Stored):
    login: str


@dataclass(frozen=True)
class Dispatch:
    deployment: Deployment
    index: Index
    app_owner: Callable[[], Awaitable[str]]
    start: Callable[[Job], Awaitable[None]]
    """Does nothing for a job that was started before."""

    async def receive(self, event: Event) -> None:
        match event.name, event.action:
            case ("installation", "created") | ("installation_repositories", "added"):
                accounts = await self._accounts()
                for name in event.repositories:
                    await self._register(name, event.installation, accounts)
            case ("installation", "deleted") | ("installation_repositories", "removed"):
                await self._erase(event)
            case _:
                rerun = event.action == "rerequested"
                for job in jobs_for(event, await Runs(self.deployment.store(event.repository)).all() if rerun else []):
                    if not await self.submit(job):
                        break

    async def submit(self, job: Job) -> bool:
        """Start the job. False if its account is not served: then its run is logged as refused, with the reason."""
        assert job.installation is not None, "in the cloud, every job comes from an installation"
        if await self._register(job.repository, job.installation, await self._accounts()):
            await self.start(job)
            return True
        runs = Runs(self.deployment.store(job.repository))
        await runs.begin(job)
        await runs.finish(job.id, "refused", f"{_account(job.repository)} is not in allowed_accounts")
        return False

    async def _accounts(self) -> set[str]:
        settings = Layers((await self.deployment.settings()).values).without_repository().settings
        return served_accounts(settings.allowed_accounts or [await self._owner()])

    async def _owner(self) -> str:
        store = self.deployment.store()
        owner = await store.get(APP_OWNER, AppOwner)
        if owner is None:
            owner = AppOwner(login=await self.app_owner())
            await store.put(APP_OWNER, owner, keep_seconds=OWNER_SECONDS)
        return owner.login

    async def _register(self, name: str, installation: int, accounts: set[str]) -> bool:
        allowed = _account(name) in accounts
        await self.deployment.register(Installed(name=name, installation=installation, allowed=allowed))
        return allowed

    async def _erase(self, event: Event) -> None:
        """Go by the registry, so that an event that comes late leaves a newer installation's data alone."""
        for repository in await self.deployment.repositories():
            lost = event.action == "deleted" or repository.name in event.repositories
            if lost and repository.installation == event.installation:
                # Running jobs stop at their next step. The name goes last: until then, a second try finds it.
                await self.deployment.register(repository.model_copy(update={"erasing": True}))
                await self.deployment.store(repository.name).erase()
                await self.index.drop(repository.name)
                await self.deployment.unregister(repository.name)


def jobs_for(event: Event, runs: Sequence[Run] = ()) -> list[Job]:
    """Return the jobs that an event calls for. `runs` tell what a check that is to be re-run was for."""
    if (event.name, event.action) == ("pull_request", "closed"):
        # Learning from it may wait long for the memory lease, and a review that is running must stop now.
        closed = _job(event, "closed")
        return [closed, closed.then("recount")]
    job = job_for_rerun(event, runs) if event.action == "rerequested" else job_for(event)
    return [job] if job else []


def job_for(event: Event) -> Job | None:
    """Whether a job is wanted (drafts, switches, the sender's access) is for its first step to say."""
    match event.name, event.action:
        case "pull_request", _:
            return _job(event, "review")
        case "merge_group", _:
            return _job(event, "merge_group")
        case "issues", _:
            return _job(event, "issue")
        case "push", _:
            return _job(event, "index")
        case _ if event.bot:
            return None
        case "pull_request_review_thread", _:
            return _job(event, "recount")
    return _job_for_comment(event)


def job_for_rerun(event: Event, runs: Sequence[Run]) -> Job | None:
    """GitHub names no pull request for a fork or a merge group, so the log says what the check was for."""
    checked = [run for run in runs if run.check_run and event.head in (run.head, run.job.head)]
    run = max(checked, key=lambda run: run.check_run == event.check_run, default=None)
    if run and run.job.kind == "merge_group":
        return _job(event, "merge_group")
    number = run.job.number if run else event.number
    return _job(event, "review", number=number, asked=True, sender=event.sender) if number else None


def _job_for_comment(event: Event) -> Job | None:
    said = {"sender": event.sender, "comment": event.comment}
    match find_command(event.text):
        case "full-review", _ if not event.on_issue:
            return _job(event, "review", full=True, asked=True, **said)
        case "analyze", _ if event.on_issue:
            return _job(event, "issue", asked=True, **said)
        case "remember", text:
            return _job(event, "remember", text=text, asked=True, **said)
        case "forget", name:
            return _job(event, "forget", text=name, asked=True, **said)
    return _job(event, "reply", **said) if event.is_reply else None


def _job(event: Event, kind: JobKind, **fields: Any) -> Job:
    return Job(kind=kind, **event.model_dump(include={"id", "repository", "installation", "number", "head"}) | fields)


def _account(repository: str) -> str:
    return repository.partition("/")[0]
