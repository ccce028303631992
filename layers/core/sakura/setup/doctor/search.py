"""Checks the search index of a deployment."""

import asyncio

from sakura.errors import SearchDown
from sakura.project.search import SearchOutage
from sakura.settings import Settings
from sakura.setup.doctor.aws import tried_by_function
from sakura.setup.doctor.diagnosis import Diagnosis, counted, failed, ok, skipped, warning
from sakura.setup.stack import Stack

MAX_REPOSITORIES = 20
_FIX = "Check the endpoint and its access policy, or deploy with Search=embedded. The index rebuilds itself."


async def check_index(stack: Stack, settings: Settings) -> Diagnosis:
    """Check that the index answers, for the repositories that were active last."""
    deployment = stack.cloud.deployment
    served = [repository for repository in await deployment.repositories() if repository.allowed]
    names = [repository.name for repository in sorted(served, key=lambda each: each.seen_at)[-MAX_REPOSITORIES:]]
    noted = await asyncio.gather(*(deployment.store(name).scan("search-outage/", SearchOutage) for name in names))
    if outages := [outage for found in noted for outage in found.values()]:
        detail = f"{counted(len(outages), 'run')} of the last day had to search by keywords alone: {outages[0].why}"
        return warning(detail, f"{_FIX} If the embedding model was at fault, its own check says how.")
    if stack.outputs.get("Search") != "embedded":
        if not settings.embedding_model:
            return skipped("With no embedding model, OpenSearch is not used.")
        return await tried_by_function(stack, "search", passed="OpenSearch answers the review function.", fix=_FIX)
    if not names:
        return skipped("No repository has been heard from yet.")
    try:
        held = dict(zip(names, await asyncio.gather(*map(stack.cloud.index.held, names)), strict=True))
    except SearchDown as error:
        return failed(str(error), _FIX)
    if settings.embedding_model and (bare := [name for name in names if 0 in held[name].values()]):
        fix = "Nothing, if the embedding model is new: the next search there adds the vectors."
        return warning(f"The index of {', '.join(bare)} is keyword-only, although there is an embedding model.", fix)
    passages = counted(sum(map(len, held.values())), "passage")
    return ok(f"It answers, and holds {passages} of {counted(len(names), 'repository', 'repositories')}.")
