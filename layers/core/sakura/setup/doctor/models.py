"""Checks the models, by a tiny review for the main one and one small request for the others."""

import math

from sakura.errors import ModelFailed
from sakura.model.client import Endpoints
from sakura.model.failures import Transient
from sakura.model.probe import ProbedRole, probe
from sakura.settings import Settings
from sakura.setup.doctor.diagnosis import Diagnosis, failed, ok, skipped, warning
from sakura.setup.doctor.trial import trial_review


async def check_main(endpoints: Endpoints, settings: Settings, *, how: str) -> Diagnosis:
    """Check that the main model can review. `how` says where a model is chosen."""
    if not settings.model:
        return warning("No model is set, so a review runs only the checks in memory.", how)
    try:
        return ok(f"{settings.model}: {await trial_review(endpoints, settings, settings.model)}")
    except ModelFailed as failure:
        return failed(f"{settings.model}: {failure}", f"{_remedy(failure)}{how}")


def _remedy(failure: ModelFailed) -> str:
    """What to do, for the failures whose own message does not say."""
    if isinstance(failure, Transient) and failure.attempts == math.inf:
        return "A review would wait this out; try again later, or lower max_concurrent_requests. "
    if "even when asked again" in str(failure):
        return "See that tool calling is on in its server, or use a more capable model. "
    return ""


async def check_summary(endpoints: Endpoints, settings: Settings, *, how: str) -> Diagnosis:
    if settings.summary_model in (None, settings.model):
        return skipped("None of its own: summaries and memory use the main model.")
    return await _probed(endpoints, settings, "summary", how)


async def check_embeddings(endpoints: Endpoints, settings: Settings, *, how: str) -> Diagnosis:
    if not settings.embedding_model:
        return warning("No embedding model is set, so search is keyword-only: it misses what is worded otherwise.", how)
    return await _probed(endpoints, settings, "embedding", how)


async def _probed(endpoints: Endpoints, settings: Settings, role: ProbedRole, how: str) -> Diagnosis:
    tried = await probe(endpoints, settings.model_copy(update={"output_language": "en"}), role)
    return ok(f"{tried.model}: {tried.message}") if tried.ok else failed(f"{tried.model}: {tried.message}", how)
