from datetime import timedelta

import pytest

from sakura.errors import Refused
from sakura.github.app import Delivery
from sakura.jobs.sweep import MAX_ATTEMPTS, MAX_REDELIVERIES, redeliver, tidy_jobs
from sakura.records import now
from sakura.storage.deployment import Installed
from tests.fakes.storage import held_store
from tests.scenarios.deployment import held_deployment


class Webhooks:
    def __init__(self, answer=202):
        self.answer = answer
        self.attempts = []

    def attempt(self, guid, status, hours_ago=0):
        at = now() - timedelta(hours=hours_ago)
        self.attempts.append(Delivery(id=len(self.attempts), guid=guid, delivered_at=at, status_code=status))

    async def deliveries(self, since):
        return [attempt for attempt in reversed(self.attempts) if attempt.delivered_at >= since]

    async def redeliver(self, delivery):
        if self.attempts[delivery].guid == "cursed":
            raise Refused("422")
        self.attempt(self.attempts[delivery].guid, self.answer)


async def test_a_webhook_that_never_arrived_is_sent_again_once():
    store, webhooks = held_store(), Webhooks()
    for guid, status, hours_ago in [("lost", 502, 5), ("lost", 0, 4), ("late", 500, 3), ("late", 202, 2)]:
        webhooks.attempt(guid, status, hours_ago)
    webhooks.attempt("too old", 500, hours_ago=80)
    assert await redeliver(store, webhooks) == ["lost"]
    assert await redeliver(store, webhooks) == []


async def test_a_webhook_that_always_fails_is_given_up():
    store, webhooks = held_store(), Webhooks(answer=500)
    webhooks.attempt("broken", 500)
    assert [guid for _ in range(30) for guid in await redeliver(store, webhooks)] == ["broken"] * MAX_ATTEMPTS


async def test_a_long_outage_is_made_up_over_several_sweeps_oldest_first():
    store, webhooks = held_store(), Webhooks()
    guids = [f"guid-{n}" for n in range(MAX_REDELIVERIES + 20)]
    for guid in guids:
        webhooks.attempt(guid, 503, hours_ago=6)
    assert await redeliver(store, webhooks) == guids[:MAX_REDELIVERIES]
    assert await redeliver(store, webhooks) == guids[MAX_REDELIVERIES:]


async def test_a_redelivery_that_github_refuses_holds_up_no_other():
    store, webhooks = held_store(), Webhooks()
    webhooks.attempt("cursed", 500, hours_ago=2)
    webhooks.attempt("lost", 500, hours_ago=1)
    assert await redeliver(store, webhooks) == ["lost"]


@pytest.mark.parametrize(
    ("repository", "tidied"), [({}, True), ({"allowed": False}, False), ({"seen_at": now() - timedelta(9)}, False)]
)
async def test_only_active_repositories_that_are_served_get_a_tidy(repository, tidied):
    deployment = held_deployment()
    await deployment.register(Installed(name="acme/shop", installation=4, **repository))
    jobs = await tidy_jobs(deployment)
    assert [(job.kind, job.repository, job.installation) for job in jobs] == [("tidy", "acme/shop", 4)] * tidied
