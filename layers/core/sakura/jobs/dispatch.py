"""Turns an event into a job, or into nothing, and lets in only the accounts that the deployment serves."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sakura.ports.search import Index
from sakura.records import Stored
from sakura.records.events import Event
from sakura.records.runs import Job, JobKind, Run
from sakura.review.talk.usage import is_in_place
from sakura.review.threads.commands import NAMES, Command, find_command, find_near_miss, is_only_a_command, mentions
from sakura.settings.layers import Layers
from sakura.storage.audit import audit_texts
from sakura.storage.deployment import APP_OWNER, Deployment, Installed, served_accounts
from sakura.storage.runs import Runs

OWNER_SECONDS = 3600


class AppOwner(Stored):
    login: str
    slug: str | None = None
    """The App's own name, by which people mention it."""


@dataclass(frozen=True)
class Dispatch:
    deployment: Deployment
    index: Index
    app_owner: Callable[[], Awaitable[AppOwner]]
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
                runs = (
                    await Runs(self.deployment.store(event.repository)).all() if event.action == "rerequested" else []
                )
                slug = (await self._owner()).slug if "@" in event.text and not event.bot else None
                for job in jobs_for(event, runs, (*NAMES, slug.lower()) if slug else NAMES):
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
        return served_accounts(settings.allowed_accounts or [(await self._owner()).login])

    async def _owner(self) -> AppOwner:
        store = self.deployment.store()
        owner = await store.get(APP_OWNER, AppOwner)
        if owner is None or owner.slug is None:
            owner = await self.app_owner()
            await store.put(APP_OWNER, owner, keep_seconds=OWNER_SECONDS)
        return owner

    async def _register(self, name: str, installation: int, accounts: set[str]) -> bool:
        allowed = _account(name) in accounts
        await self.deployment.register(Installed(name=name, installation=installation, allowed=allowed))
        return allowed

    async def _erase(self, event: Event) -> None:
        """Go by the registry, so that an event that comes late leaves a newer installation's data alone."""
        lost = [
            repository
            for repository in await self.deployment.repositories()
            if repository.installation == event.installation
            and (event.action == "deleted" or repository.name in event.repositories)
        ]
        for repository in lost:
            # Running jobs stop at their next step.
            await self.deployment.register(repository.model_copy(update={"erasing": True}))
            await self.deployment.store(repository.name).erase()
            await audit_texts(self.deployment.store(), repository.name).erase()
        # Search may be down, so it comes after all else. A name goes last: until then, a second try finds it.
        for repository in lost:
            await self.index.drop(repository.name)
            await self.deployment.unregister(repository.name)


def jobs_for(event: Event, runs: Sequence[Run] = (), names: Collection[str] = NAMES) -> list[Job]:
    """Return the jobs that an event calls for. `runs` tell what a check that is to be re-run was for."""
    if (event.name, event.action) == ("pull_request", "closed"):
        # Learning from it may wait long for the memory lease, and a review that is running must stop now.
        closed = _job(event, "closed")
        return [closed, closed.then("recount")]
    if event.comment:
        job = None if event.bot else _job_for_comment(event, names)
        if job and (job.asked or job.resume):
            reaction = job.model_dump(include={"sender", "comment", "in_thread"})
            return [job, job.then("acknowledge").model_copy(update=reaction)]
    else:
        job = job_for_rerun(event, runs) if event.action == "rerequested" else job_for(event)
    return [job] if job else []


def job_for(event: Event) -> Job | None:
    """Whether a job is wanted (drafts, switches, the sender's access) is for its first step to say."""
    match event.name, event.action:
        case "pull_request", action if event.text:
            return _job(event, "review", removed="label" if action == "unlabeled" else "title", text=event.text)
        case "pull_request", _:
            return _job(event, "review")
        case "merge_group", _:
            return _job(event, "merge_group")
        case "issues", _:
            return _job(event, "issue")
        case "push", _:
            return _job(event, "index")
        case "pull_request_review_thread", _ if not event.bot:
            return _job(event, "recount")
    return None


def job_for_rerun(event: Event, runs: Sequence[Run]) -> Job | None:
    """GitHub names no pull request for a fork or a merge group, so the log says what the check was for."""
    checked = [run for run in runs if run.check_run and event.head in (run.head, run.job.head)]
    run = max(checked, key=lambda run: run.check_run == event.check_run, default=None)
    if run and run.job.kind == "merge_group":
        return _job(event, "merge_group")
    number = run.job.number if run else event.number
    return _job(event, "review", number=number, asked=True, sender=event.sender) if number else None


def _job_for_comment(event: Event, names: Collection[str]) -> Job | None:
    text = event.text
    if text.lstrip().startswith("<!-- sakura:"):  # our own, under a personal token
        return None
    if command := find_command(text, names):
        return _job_for_command(event, command)
    if near := find_near_miss(text, names):
        return _asked(event, "help", text=near)
    if mentions(text, names):
        # In one of our own threads, a reply may also dismiss the finding.
        return _asked(event, "reply" if event.is_reply else "question", text=text)
    if event.is_reply and not is_only_a_command(text):
        return _asked(event, "reply", asked=False)
    return None


def _job_for_command(event: Event, command: Command) -> Job:
    match command:
        case name, _ if not is_in_place(name, on_issue=event.on_issue):
            return _asked(event, "help", text=name)
        case ("review" | "full-review") as name, _:
            return _asked(event, "review", full=name == "full-review")
        case "resume", _:
            return _asked(event, "review", resume=True, asked=False)
        case "analyze", _:
            return _asked(event, "issue")
        case "ask", question:
            return _asked(event, "question", text=question) if question else _asked(event, "help", text="ask")
        case "help", _:
            return _asked(event, "help")
        case "dismiss", _ if event.is_reply and command != find_command(event.text):
            # It follows the App's own slug, which those who later read the thread for dismissals do not know.
            return _asked(event, "reply", text=event.text)
    return _asked(event, command.name, text=command.text)


def _asked(event: Event, kind: JobKind, **fields: Any) -> Job:
    where = {"in_thread": event.name == "pull_request_review_comment", "on_issue": event.on_issue}
    return _job(event, kind, **{"asked": True, "sender": event.sender, "comment": event.comment} | where | fields)


def _job(event: Event, kind: JobKind, **fields: Any) -> Job:
    return Job(kind=kind, **event.model_dump(include={"id", "repository", "installation", "number", "head"}) | fields)


def _account(repository: str) -> str:
    return repository.partition("/")[0]
