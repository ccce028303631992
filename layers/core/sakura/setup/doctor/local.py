"""Checks what the commands need on this machine."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from sakura.errors import Denied, InputError, NotFound
from sakura.github.auth import Token
from sakura.github.client import Client
from sakura.local import commits
from sakura.local.git import Git, NoGit
from sakura.local.selection import WORKING_TREE
from sakura.local.storage import open_store, state_folder
from sakura.local.worktree import WorkingTree
from sakura.memory.checks import read_check
from sakura.memory.entries.collection import load_entries
from sakura.memory.recall import stale_entries
from sakura.model.client import Endpoints
from sakura.ports.files import MEMORY_FOLDER, Snapshot
from sakura.settings.layers import Layers
from sakura.setup.doctor import models
from sakura.setup.doctor.diagnosis import Diagnoses, Diagnosis, counted, examine, failed, ok, skipped, warning

_ENDPOINT = "Its account is OPENAI_API_KEY and OPENAI_BASE_URL, or ANTHROPIC_API_KEY; bedrock/ID uses your AWS sign-in."


async def check_machine(workdir: Path, layers: Layers) -> Diagnoses:
    listing = asyncio.ensure_future(_files(workdir))

    async def with_model(check: Callable[..., Awaitable[Diagnosis]], variable: str) -> Diagnosis:
        settings = layers.without_repository().settings
        with suppress(InputError):  # a repository that cannot be read is another check's news
            settings = (await layers.resolve(await asyncio.shield(listing))).settings
        return await check(Endpoints.from_environment(), settings, how=f"Choose one with {variable}. {_ENDPOINT}")

    async def settings() -> Diagnosis:
        return await _settings(await asyncio.shield(listing), layers)

    async def memory() -> Diagnosis:
        return await _memory(await asyncio.shield(listing))

    return await examine(
        {
            "git": _git(workdir),
            "repository": _repository(workdir),
            "state": asyncio.to_thread(_state),
            "settings": settings(),
            "memory": memory(),
            "model": with_model(models.check_main, "SAKURA_MODEL"),
            "summary model": with_model(models.check_summary, "SAKURA_SUMMARY_MODEL"),
            "embeddings": with_model(models.check_embeddings, "SAKURA_EMBEDDING_MODEL"),
            "token": _token(),
        }
    )


async def _files(workdir: Path) -> Snapshot:
    return await (await WorkingTree.around(workdir)).snapshot(WORKING_TREE)


async def _git(workdir: Path) -> Diagnosis:
    try:
        return ok(f"{await Git(workdir).ask('version')}.")
    except NoGit as error:
        return failed(str(error), "Install git. Only `sakura review --pr` and the memory commands work without it.")


async def _repository(workdir: Path) -> Diagnosis:
    git = Git(workdir)
    try:
        root = os.fsdecode(await git.run("rev-parse", "--show-toplevel")).strip()
    except NoGit:
        return warning(f"{workdir.resolve()} is in no git repository.", "Run Sakura in one, or name one with -C.")
    if not await commits.commit_named(git, "HEAD"):
        return ok(f"{root} has no commit yet, so a review reads every file.")
    if await git.ask("rev-parse", "--is-shallow-repository") == "true":
        return warning(f"{root} is a shallow clone, which may lack the merge base.", "Run `git fetch --unshallow`.")
    if branch := await commits.default_branch(git):
        return ok(f"{root}, whose changes are compared with {branch.name}.")
    return warning(f"{root} has no default branch.", "Pass --base, or run `git remote set-head origin --auto`.")


def _state() -> Diagnosis:
    with open_store("local/doctor"):
        return ok(f"Kept in {state_folder()}")


async def _settings(snapshot: Snapshot, layers: Layers) -> Diagnosis:
    resolved = await layers.resolve(snapshot)
    if resolved.warnings:
        return warning("\n".join(resolved.warnings), "Correct them. `sakura config` shows what is in effect.")
    return ok(f"{len(resolved.origins)} set. `sakura config` shows them." if resolved.origins else "All are defaults.")


async def _memory(snapshot: Snapshot) -> Diagnosis:
    if not any(path.startswith(MEMORY_FOLDER) for path in snapshot.files):
        return skipped("There is no .sakura/ here. `sakura memory init` creates it.")
    loaded = await load_entries(snapshot)
    broken = [f"{path}: {error}" for path, error in loaded.broken]
    checks = [entry for entry in loaded.entries if entry.check]
    for entry in checks:
        try:
            read_check(entry.check)
        except InputError as error:
            broken.append(f"{entry.file}: its check is invalid: {error}")
    if broken:
        return failed("\n".join(broken), "Correct or delete these files. Until then, reviews go without them.")
    if stale := await stale_entries(loaded.entries, snapshot):
        detail = f"Held back, since their evidence is gone: {', '.join(entry.name for entry in stale)}."
        return warning(detail, "Update the evidence, or run `sakura memory forget NAME`.")
    return ok(f"{counted(len(loaded.entries), 'entry', 'entries')}, {len(checks)} with a check.")


async def _token() -> Diagnosis:
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    if not token:
        return skipped("GITHUB_TOKEN is not set. Only work on GitHub needs it, such as `sakura review --pr`.")
    async with Client(os.environ.get("GITHUB_API_URL"), Token(token)) as client:
        try:
            await client.get("/rate_limit")  # the one route that every kind of token may call
        except Denied as refusal:
            return failed(str(refusal), "Get a new one: export GITHUB_TOKEN=$(gh auth token)")
        except NotFound:
            fix = "Check GITHUB_API_URL. An Enterprise Server without rate limits answers so too, and is fine."
            return warning(f"{client.api_url} would not say whether it accepts the token.", fix)
        return ok(f"{client.api_url} accepts GITHUB_TOKEN.")
