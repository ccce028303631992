"""The App's own view of GitHub, and the webhooks that reach it."""

import json
from datetime import timedelta

import httpx
import pytest

from sakura.errors import NotFound
from sakura.github.app import App
from sakura.github.auth import AppAuth
from sakura.github.client import Client
from sakura.github.events import ACTIONS, trim
from sakura.github.signature import is_signed
from sakura.records import now
from tests.fakes.github.signed_in import impatient_client
from tests.fakes.server import FakeServer, Response


class Receiver(FakeServer):
    def answer(self, request):
        return Response(202)


@pytest.fixture
async def app(github):
    async with impatient_client(github, AppAuth(github.app_id, github.private_key)) as client:
        yield App(client)


async def test_the_app_knows_its_owner_installations_and_repositories(github, repo, app):
    github.repo("other/site")
    info, installations = await app.info(), await app.installations()
    assert (info.owner, info.slug, info.permissions["checks"]) == ("acme", github.slug, "write")
    assert [installation.account for installation in installations] == ["acme", "other"]
    assert await app.repositories(repo.installation) == ["acme/shop"]


async def test_a_webhook_that_never_arrived_is_listed_and_delivered_again(github, repo, app):
    lost = repo.open_issue("Broken").webhook
    lost.lose()
    with Receiver() as receiver:
        github.webhook_url = receiver.root
        (missed,) = await app.deliveries()
        await app.redeliver(missed.id)
        github.settle()

    (request,) = receiver.requests
    assert is_signed(request.body, request.headers["X-Hub-Signature-256"], github.webhook_secret)
    assert [(each.guid, each.arrived) for each in await app.deliveries()] == [(lost.guid, True), (lost.guid, False)]
    assert await app.webhook_url() == receiver.root


async def test_deliveries_are_read_only_as_far_back_as_asked(github, repo, app):
    for _ in range(350):
        repo.webhook.lose()
    for delivery in github.deliveries[:200]:
        delivery["delivered_at"] = "2020-01-01T00:00:00Z"
    assert len(await app.deliveries(since=now() - timedelta(days=3))) == 150
    assert len(github.requests) == 2


async def test_the_manifest_flow_gives_the_apps_secrets_once(github):
    manifest = {"url": github.root, "redirect_url": github.root, "hook_attributes": {"url": github.root}}
    form = {"manifest": json.dumps(manifest | {"default_permissions": {"checks": "write"}})}
    back = httpx.post(f"{github.root}/organizations/team/settings/apps/new?state=s", data=form).next_request.url.params
    async with Client(github.url, None) as client:
        created = await App(client).convert_manifest(back["code"])
        with pytest.raises(NotFound, match="start again"):
            await App(client).convert_manifest(back["code"])

    assert (back["state"], created.owner, created.permissions["checks"]) == ("s", "team", "write")
    assert created.private_key.get_secret_value() == github.private_key
    assert github.webhook_secret not in repr(created)


async def test_the_fake_sends_every_event_that_sakura_acts_on(github, repo, forge):
    pull = repo.open_pull({".sakura/rules/a.md": "A rule\n"}, draft=True)
    await forge.check_runs.start(pull.head, "run-1")
    thread = pull.review_comment(".sakura/rules/a.md", 1, "Why?")
    check_run = pull.check_runs[0]
    for act in (pull.mark_ready, pull.rebase, pull.close, pull.reopen, thread.resolve, thread.unresolve):
        act()
    for act in (check_run.rerun, check_run.rerun_suite, pull.enqueue, pull.merge):
        act()
    repo.open_pull({"b.py": "x\n"}).retarget("release")
    repo.open_pull({"c.py": "x\n"}).emit("pull_request", "unlabeled", "maintainer", label={"name": "wip"})
    repo.open_issue("Broken").comment("/analyze")
    for action in ("created", "added", "removed", "deleted"):
        github.installation_webhook(action)

    events = filter(None, (trim(webhook.event, webhook.guid, webhook.payload) for webhook in github.webhooks))
    expected = {(name, action) for name, actions in ACTIONS.items() for action in actions}
    assert {(event["name"], event["action"]) for event in events} == expected
