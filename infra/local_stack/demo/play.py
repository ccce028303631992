"""Plays the script as people would: pull requests are opened on the fake GitHub, and its webhooks do the rest."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import httpx
from pydantic import SecretStr

from sakura.errors import SakuraError
from sakura.hosts.cloud import Cloud
from sakura.records.runs import Outcome
from sakura.settings import Account
from sakura.settings.layers import Layers
from sakura.storage.runs import Runs
from sakura.storage.store import Store
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel

from ..setup import Setup
from .encore import Encore
from .model import ScriptedModel
from .script import OWNER, Issue, Pull, Repository, read_script

PATIENCE_SECONDS = 600
SETTINGS = {
    "model": "scripted",
    "embedding_model": "scripted-embeddings",
    "models.scripted.input_price": 2,
    "models.scripted.output_price": 10,
    "models.scripted-embeddings.input_price": 0.02,
    "enable_pr_summary": True,
    "enable_pr_dependency_graph": True,
    "sakura_memory.consolidation.interval": 4,
}


@dataclass(frozen=True)
class Demo:
    github: FakeGitHub
    model: ScriptedModel
    setup: Setup
    encore: Encore

    async def play(self, outputs: Mapping[str, str], addresses: Mapping[str, str], tell: Callable[[str], None]) -> None:
        """`addresses` is the stack's line of JSON."""
        deployment, script = Cloud.from_outputs(outputs).deployment, self.model.script
        repos = [self.github.repo(f"{OWNER}/{repository.name}", repository.files) for repository in script]
        stages = [Stage(repo, deployment.store(repo.name), tell) for repo in repos]
        self.github.webhook_url, self.github.auto_deliver = addresses["webhook_url"], True
        await asyncio.gather(*map(Stage.play, stages, script))
        self.model.playing = False
        await _change_a_setting(addresses, over=(await deployment.settings()).revision)
        if script[0].encore:
            self.encore.play = partial(stages[0].open_pull, script[0].encore)


@contextmanager
def scripted_demo(sets: Sequence[str]) -> Iterator[Demo]:
    """The environment's models and App are left alone, so a demo costs nothing and reaches nobody."""
    overrides = Layers.from_environment(sets).overrides
    scripted = ScriptedModel(read_script())
    with FakeGitHub(owner=OWNER) as github, FakeModel(scripted) as model, Encore() as encore:
        setup = Setup(
            settings={**SETTINGS, **overrides},
            accounts={"default": Account(base_url=model.url, api_key=SecretStr("sk-demo"))},
            github_api_url=github.url,
            app_id=str(github.app_id),
            private_key=github.private_key,
            webhook_secret=github.webhook_secret,
            warnings=Layers(overrides=overrides).without_repository().warnings,
        )
        yield Demo(github, scripted, setup, encore)


@dataclass(frozen=True)
class Stage:
    """One repository: as the fake GitHub has it, and as the stack does."""

    repo: Any
    store: Store
    tell: Callable[[str], None]

    async def play(self, repository: Repository) -> None:
        days_ago = {}
        scenes: list[Pull | Issue] = [*repository.pulls, *repository.issues]
        for scene in sorted(scenes, key=lambda scene: -scene.days_ago):
            number = await (self._pull(scene) if isinstance(scene, Pull) else self._issue(scene))
            days_ago[number] = scene.days_ago
            self.tell(f"  {self.repo.name}#{number}  {scene.label}")
        await self._quiet()
        await self._backdate(days_ago)

    async def open_pull(self, scene: Pull) -> Any:
        """Open the pull request, and return it once its review has ended."""
        pull = self.repo.open_pull(scene.files, title=scene.label, body="A scripted pull request.")
        await self._handled(pull.webhook)
        return pull

    async def _pull(self, scene: Pull) -> int:
        pull = await self.open_pull(scene)
        for finding in scene.findings:
            # Settings given with --set may have kept a finding from getting a thread.
            thread = next((thread for thread in pull.threads if finding.title in thread.body), None)
            if thread and finding.fate == "fixed":
                thread.apply_suggestion()
                await self._handled(pull.webhook)
            elif thread and finding.fate == "dismissed":
                thread.react("-1")
                thread.reply(finding.reply)
                await self._handled(pull.webhook)
        if scene.merged:
            pull.merge()
        return int(pull.number)

    async def _issue(self, scene: Issue) -> int:
        issue = self.repo.open_issue(scene.label, scene.body)
        await self._handled(issue.webhook)
        return int(issue.number)

    async def _handled(self, webhook: Any) -> None:
        """A run is named after the delivery that caused it."""

        async def ended() -> bool:
            run = await Runs(self.store).get(webhook.guid)
            return run is not None and run.status != "running"

        await _until(ended, f"{webhook} in {self.repo.name}")

    async def _quiet(self) -> None:
        """Memory work passes through a queue, where the log does not show it, so one quiet look proves nothing."""

        async def unchanged() -> bool:
            before = await Runs(self.store).all()
            await asyncio.sleep(3)
            return all(run.status != "running" for run in before) and before == await Runs(self.store).all()

        await _until(unchanged, f"the memory work in {self.repo.name}")

    async def _backdate(self, days_ago: Mapping[int, int]) -> None:
        """Spreads the play over two weeks, or every chart would be a single point."""

        def shift(number: int | None) -> timedelta:
            return timedelta(days=days_ago.get(number or 0, 0))

        for run in await Runs(self.store).all():
            if run.finished_at:
                moments = {"started_at": run.started_at, "finished_at": run.finished_at}
                await Runs(self.store).note(run.job.id, **{k: at - shift(run.job.number) for k, at in moments.items()})
        for key, outcome in (await self.store.scan("outcome/", Outcome)).items():
            earlier = outcome.raised_at - shift(outcome.number)
            await self.store.put(key, outcome.model_copy(update={"raised_at": earlier}))


async def _change_a_setting(addresses: Mapping[str, str], over: int) -> None:
    """Through the console's own API, which gives the audit log its first line."""
    form = {"revision": over, "changes": {"max_inline_comments": 8}}
    async with httpx.AsyncClient(
        headers={"Authorization": addresses["admin_token"]}, timeout=120, trust_env=False
    ) as console:
        answer = await console.put(f"{addresses['admin_url']}/api/settings", json=form)
    if not answer.is_success:
        raise SakuraError(f"the console refused the demo's change of a setting: {answer.text}")


async def _until(condition: Callable[[], Awaitable[bool]], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not await condition():
        if time.monotonic() > deadline:
            raise SakuraError(f"the demo waited in vain for {what}")
        await asyncio.sleep(0.3)
