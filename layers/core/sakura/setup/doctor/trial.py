"""Sends one tiny review through the main model, with the loop, the tools and the closing call of a real one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sakura.agent.journal import transcripts
from sakura.agent.loop import PartlyGood, converse
from sakura.agent.reading import reading_tools
from sakura.agent.session import Session
from sakura.agent.tools import ToolError
from sakura.errors import ModelFailed
from sakura.local.storage import FolderBlobs, SqliteState
from sakura.model.accounts import Endpoints
from sakura.model.client import Models
from sakura.model.probe import ATTEMPTS
from sakura.ports.snapshots import HeldSnapshot
from sakura.records.review import Usage
from sakura.review.answers import SUBMIT_REVIEW, Submitted
from sakura.review.reviewer import REVIEWER
from sakura.settings import Settings
from sakura.storage.store import Store
from sakura.text.prompts import instructions, render

SECONDS = 100
_FILES = {
    "cart.py": "from prices import price_of\n\n\ndef total(item):\n    return price_of(item) * 2\n",
    "prices.py": 'def price_of(item):\n    """None for an unknown item."""\n    return {"tea": 3}.get(item)\n',
}
_API_NAMES = {"chat": "Chat Completions", "responses": "Responses", "anthropic": "Messages"}


async def trial_review(endpoints: Endpoints, settings: Settings, model: str) -> str:
    """Say how the review went. Raises ModelFailed, with the remedy, if it could not be finished."""
    total = min(settings.ai_api_total_timeout_seconds, 2 * SECONDS)
    async with _session(endpoints, settings.model_copy(update={"ai_api_total_timeout_seconds": total})) as session:
        try:
            async with asyncio.timeout(SECONDS):
                answer = await _review(session)
        except TimeoutError:
            raise ModelFailed(
                f"it did not review one line within {SECONDS} seconds; lower reasoning_effort, or if it is a local "
                "model that was still loading, try again"
            ) from None
        except PartlyGood as failure:
            raise ModelFailed(f"{failure}. It failed on its second turn; check its server's chat template") from None
        exchanges = [each for kept in await transcripts(session.store, session.run_id) for each in kept.exchanges]
        provider = session.models.provider(model)
    usage = sum((exchange.answer.usage for exchange in exchanges), Usage())
    cost = "an unknown price" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    verdict = "found" if answer.findings else "missed"
    return (
        f"It reviewed a sample through {_API_NAMES[provider.dialect.api]}, and {verdict} its bug, "
        f"for {usage.tokens:,} tokens at {cost}."
    ) + (f" It refuses {', '.join(sorted(provider.refused))}, so requests go without." if provider.refused else "")


async def _review(session: Session) -> Submitted:
    """The first closing call is sent back, so that even a model that opens no file must take a tool's result."""
    submitted: list[Submitted] = []

    async def second_time(answer: Submitted) -> None:
        submitted.append(answer)
        if len(submitted) == 1:
            raise ToolError("This tests a second turn. Submit the same review again.")

    system = instructions("sakura.review", "system.jinja", "en")
    prompt, tools = render("sakura.setup.doctor", "trial.jinja"), reading_tools(HeldSnapshot(_FILES))
    return await converse(session, REVIEWER, system, prompt, tools, replace(SUBMIT_REVIEW, check=second_time))


@asynccontextmanager
async def _session(endpoints: Endpoints, settings: Settings) -> AsyncIterator[Session]:
    with TemporaryDirectory() as folder, closing(SqliteState(Path(folder, "state"))) as state:
        async with Models(endpoints, settings, most_attempts=ATTEMPTS) as models:
            yield Session(settings, models, Store("doctor", state, FolderBlobs(Path(folder, "blobs"))), "trial")
