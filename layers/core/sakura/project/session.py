"""Opens the metered session through which a step talks to models."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from sakura.agent.meter import RunMeter
from sakura.agent.session import Session
from sakura.agent.slots import SharedSlots
from sakura.model.client import Models, slot_in_process
from sakura.ports.progress import Stopwatch
from sakura.project import Project
from sakura.settings import Settings


@asynccontextmanager
async def open_session(project: Project, run_id: str, settings: Settings, share: float = 1) -> AsyncIterator[Session]:
    """Open a metered session for a run that is in the log. Nothing is loaded or sent until a model is asked."""
    meter = RunMeter(project.store, settings, run_id, project.quotas, share)
    slots = SharedSlots(project.store, project.layers.without_repository().settings) if project.quotas else None
    during = project.progress.during if isinstance(project.progress, Stopwatch) else nullcontext
    async with Models(project.endpoints, settings, meter, slots or slot_in_process, during) as models:
        yield Session(settings, models, project.store, run_id, project.pause_at)
