import pytest

from sakura.github.app import App
from sakura.github.auth import AppAuth
from sakura.github.client import Client
from sakura.setup.doctor.github import (
    check_deliveries,
    check_installations,
    check_permissions,
    check_sign_in,
    check_webhook,
)
from tests.fakes.github import FakeGitHub
from tests.fakes.server import Response


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
async def app(github):
    async with Client(github.url, AppAuth(github.app_id, github.private_key)) as client:
        yield App(client)


def installed(github, **differences):
    accepted = {"permissions": github.permissions, "events": github.events, "html_url": "https://github.invalid/7"}
    answer = Response(200, [{"id": 7, "account": {"login": "acme"}, **accepted, **differences}])
    github.when("GET /app/installations", answer)


async def test_a_deleted_app_is_to_be_replaced(github, app):
    github.app_id += 1
    found = await check_sign_in(app)
    assert found.status == "failed" and "--replace-app" in found.fix


@pytest.mark.parametrize(
    ("permissions", "without_event", "status", "words"),
    [
        ({}, None, "ok", "manifest"),
        ({"checks": "read"}, "push", "failed", "the permission checks (write), the event push"),
        ({"merge_queues": None}, "merge_group", "warning", "Only merge queues"),
        ({"administration": "write"}, None, "warning", "more than it needs to: administration"),
    ],
)
async def test_permissions_and_events_are_held_against_the_manifest(
    github, app, permissions, without_event, status, words
):
    github.permissions = {name: level for name, level in (github.permissions | permissions).items() if level}
    github.events = [event for event in github.events if event != without_event]
    found = await check_permissions(app)
    assert found.status == status and words in found.detail


async def test_an_app_that_is_installed_nowhere_gets_its_link(app):
    found = await check_installations(app, ())
    assert found.status == "failed" and found.fix.endswith("/apps/sakura-reviewer/installations/new")


async def test_what_an_installation_has_not_accepted_is_named_with_the_page_for_it(github, app):
    installed(github, permissions=github.permissions | {"contents": "read"}, events=github.events[1:])
    found = await check_installations(app, ())
    assert found.status == "failed" and "https://github.invalid/7" in found.fix
    assert found.detail == "acme has not accepted the permission contents (write), the event issue_comment."


async def test_a_suspended_installation_fails(github, app):
    installed(github, suspended_at="2026-01-01T00:00:00Z")
    assert "suspended" in (await check_installations(app, ())).detail


async def test_an_account_that_is_not_served_warns(github, app):
    github.installation("acme"), github.installation("stranger")
    assert "stranger is not in allowed_accounts" in (await check_installations(app, ())).detail
    assert (await check_installations(app, ["ACME", "@stranger"])).status == "ok"


async def test_webhooks_that_go_elsewhere_fail(github, app):
    github.webhook_url = "https://old.invalid/webhook"
    found = await check_webhook(app, "https://new.invalid/webhook")
    assert found.status == "failed" and "https://new.invalid/webhook" in found.fix


async def test_deliveries_are_judged_by_the_last_and_a_redelivery_makes_good_a_loss(github, app):
    assert (await check_deliveries(app)).status == "warning"
    repo = github.repo()
    (first := repo.webhook).lose(401)
    found = await check_deliveries(app)
    assert found.status == "failed" and "WebhookSecret" in found.fix
    repo.open_issue("Later").webhook.lose(202)
    assert "1 of the last 2" in (await check_deliveries(app)).detail
    first.lose(202)
    assert (await check_deliveries(app)).status == "ok"


async def test_the_ping_that_comes_before_the_secret_is_stored_is_no_failure(github, app):
    github.emit("ping", "admin", installation={"id": None}).lose(401)
    assert (await check_deliveries(app)).status == "warning"
