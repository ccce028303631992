"""What a run needs to ask its models."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sakura.model.client import Models
from sakura.model.deadline import Deadline
from sakura.settings import Settings
from sakura.storage.store import Store


@dataclass(frozen=True)
class Session:
    settings: Settings
    models: Models
    store: Store
    run_id: str
    pause_at: float | None = None

    def deadline(self, waited: float = 0, *, resumed: bool = False, queued_since: float | None = None) -> Deadline:
        """The deadline for a request that has had `waited` seconds of its time already."""
        give_up_at = time.monotonic() + self.settings.ai_api_total_timeout_seconds - waited
        return Deadline(give_up_at, math.inf if self.pause_at is None else self.pause_at, resumed, queued_since)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        # Vectors come quickly and cost little, so they take whatever time the step has left.
        return await self.models.embed(texts, lambda: self.deadline(resumed=True))
