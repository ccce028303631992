import asyncio
import stat

import httpx
import pytest
from botocore.exceptions import EndpointConnectionError

from sakura.errors import InputError, Unavailable
from sakura.setup.app import AppWishes, connect_app
from sakura.setup.browser import web_url
from sakura.setup.manifest import EVENTS, PERMISSIONS
from sakura.setup.stack import AwsFailed, Stack
from sakura.setup.unfinished import Unfinished
from tests.fakes.github import FakeGitHub
from tests.scenarios.deployment import HeldSecret, held_deployment
from tests.scenarios.setup import Person, click_through

BY_HAND = AppWishes("acme", by_hand=True)


@pytest.fixture
def github(request):
    with FakeGitHub(owner="someone", enterprise=getattr(request, "param", False)) as fake:
        yield fake


@pytest.fixture
def webhook_secret(monkeypatch):
    secret = HeldSecret("as deployed")
    monkeypatch.setattr("sakura.setup.app.AwsSecret", lambda _: secret)
    return secret


@pytest.fixture
def stack(github, webhook_secret, monkeypatch):
    monkeypatch.setattr("sakura.setup.browser.has_browser", lambda: False)
    outputs = {"GitHubApiUrl": github.url, "AppSecret": "app", "WebhookSecret": "webhook"}
    stack = Stack("sakura", "us-east-1", "CREATE_COMPLETE", outputs, "https://stack.invalid/live/admin")
    vars(stack.cloud)["deployment"] = held_deployment()
    return stack


async def stored_key(stack):
    return (await stack.cloud.deployment.app()).private_key.get_secret_value()


@pytest.mark.parametrize("github", [False, True], ids=["github.com", "enterprise"], indirect=True)
@pytest.mark.parametrize(("typed", "owner"), [("https://github.com/acme/", "acme"), ("", "someone")])
async def test_on_a_remote_shell_one_address_is_copied_out_and_one_pasted_back(
    stack, github, webhook_secret, typed, owner
):
    app = await connect_app(stack, AppWishes(by_hand=True), Person(typed, "no address", click_through))
    assert (app.owner, app.permissions, list(app.events)) == (owner, PERMISSIONS, EVENTS)
    assert github.webhook_url == "https://stack.invalid/live/webhook"
    assert (await stored_key(stack), webhook_secret.text) == (github.private_key, github.webhook_secret)
    assert not Unfinished.of(stack).file.exists()


async def test_the_loopback_page_takes_a_code_only_with_its_own_state(stack, github):
    person = Person(attended=False)
    connecting = asyncio.create_task(connect_app(stack, AppWishes("acme"), person))
    while "Waiting" not in person.heard:
        await asyncio.sleep(0.01)
    back = await asyncio.to_thread(click_through, person.heard)
    origin, state = back.partition("/created")[0], back.partition("state=")[2]
    async with httpx.AsyncClient() as browser:
        for wrong in (back + "x", back.partition("&")[0], origin):
            answer = await browser.get(wrong)
            assert answer.status_code == 400 and state not in answer.text
        assert github.manifests and not connecting.done()
        assert (await browser.get(back)).status_code == 200
    assert (await connecting).owner == "acme"


async def test_a_new_key_outlives_a_failure_of_aws(stack, github, webhook_secret, monkeypatch):
    async def unreachable(_):
        raise EndpointConnectionError(endpoint_url="https://aws.invalid")

    with monkeypatch.context() as outage, pytest.raises(AwsFailed, match="key is safe"):
        outage.setattr(webhook_secret, "write", unreachable)
        await connect_app(stack, BY_HAND, Person(click_through))
    assert stat.S_IMODE(Unfinished.of(stack).file.stat().st_mode) == 0o600

    await connect_app(stack, BY_HAND, Person())
    assert await stored_key(stack) == github.private_key
    assert not Unfinished.of(stack).file.exists()


async def test_a_new_key_outlives_an_interruption_while_github_hands_it_over(stack, github):
    connecting, loop = asyncio.create_task(connect_app(stack, BY_HAND, Person(click_through))), asyncio.get_event_loop()
    github.when("/conversions", lambda: loop.call_soon_threadsafe(connecting.cancel), after=True)
    with pytest.raises(asyncio.CancelledError):
        await connecting
    await connect_app(stack, BY_HAND, Person())
    assert await stored_key(stack) == github.private_key


async def test_the_address_that_an_interrupted_run_never_got_is_good_for_the_next(stack, github):
    addresses = []

    def leave(said):
        addresses.append(click_through(said))
        raise EOFError

    with pytest.raises(EOFError):
        await connect_app(stack, BY_HAND, Person(leave))
    await connect_app(stack, BY_HAND, Person(*addresses))
    assert await stored_key(stack) == github.private_key


async def test_a_working_app_is_replaced_only_on_request(stack, github, webhook_secret, monkeypatch, tmp_path):
    await stack.cloud.deployment.save_app(github.app_id, github.private_key)
    for name, value in github.app_env(tmp_path).items():
        monkeypatch.setenv(name, value)
    await connect_app(stack, AppWishes(), Person(attended=False))
    assert webhook_secret.text == "as deployed"
    await connect_app(stack, AppWishes(replace=True), Person(attended=False))
    assert webhook_secret.text == github.webhook_secret


async def test_an_app_that_cannot_sign_in_replaces_nothing(stack, github, monkeypatch, tmp_path):
    await stack.cloud.deployment.save_app(github.app_id, github.private_key)
    for name, value in github.app_env(tmp_path).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "app.pem").write_text("no key")
    with pytest.raises(InputError, match="PEM"):
        await connect_app(stack, AppWishes(replace=True), Person(attended=False))
    assert await stored_key(stack) == github.private_key


async def test_a_deleted_app_is_replaced_after_asking(stack, github):
    await stack.cloud.deployment.save_app(1, github.private_key)
    with pytest.raises(InputError, match="--replace-app"):
        await connect_app(stack, BY_HAND, Person(attended=False))
    assert (await connect_app(stack, BY_HAND, Person("yes", click_through))).id == github.app_id


async def test_an_outage_of_github_is_no_reason_to_replace_the_app(stack, github):
    await stack.cloud.deployment.save_app(github.app_id, github.private_key)
    github.fail(503, times=99)
    with pytest.raises(Unavailable):
        await connect_app(stack, BY_HAND, Person())


async def test_an_app_that_is_half_named_says_what_is_missing(stack, monkeypatch):
    monkeypatch.setenv("SAKURA_GITHUB_APP_ID", "1")
    with pytest.raises(InputError, match="SAKURA_GITHUB_PRIVATE_KEY_FILE and SAKURA_WEBHOOK_SECRET"):
        await connect_app(stack, BY_HAND, Person())


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com/api/v3", "https://api.example.com"),
    ],
)
def test_the_manifest_goes_to_the_site_that_belongs_to_the_api(api, web):
    assert web_url(api) == web
