"""A metered session against a fake model, for tests that need no repository."""

from contextlib import asynccontextmanager

from sakura.agent.meter import RunMeter
from sakura.agent.session import Session
from sakura.model.client import Endpoints, Models
from sakura.records.runs import Job
from sakura.settings import Account, Settings
from sakura.storage.runs import Runs
from tests.fakes.storage import held_store


def endpoints_of(fake, key=None):
    return Endpoints({"default": Account(base_url=fake.url, api_key=key)})


@asynccontextmanager
async def session_with(fake, *, store=None, run="run-1", quotas=False, pause_at=None, **chosen):
    store, settings = store or held_store(), Settings(**{"model": "main-model"} | chosen)
    await Runs(store).begin(Job(id=run, kind="review", repository=store.scope))
    async with Models(endpoints_of(fake), settings, RunMeter(store, settings, run, quotas)) as models:
        yield Session(settings, models, store, run, pause_at)
