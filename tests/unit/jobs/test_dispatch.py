"""From a webhook's payload to a job, through the trimming that the webhook function does."""

import json
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest

from sakura.errors import SearchDown
from sakura.github.events import trim
from sakura.jobs.dispatch import AppOwner, Dispatch
from sakura.ports.search import Indexed
from sakura.records.events import Event
from sakura.records.runs import Job
from sakura.search.embedded import EmbeddedIndex
from sakura.storage.runs import Runs
from tests.scenarios.deployment import held_deployment

PERSON = {"login": "maintainer", "type": "User"}
BOT = {"login": "sakura[bot]", "type": "Bot"}
PULL = {"number": 7, "head": {"sha": "abc"}}
UNDER_PULL = {"number": 7, "pull_request": {"url": "…"}}


class App:
    def __init__(self):
        self.deployment = held_deployment()
        self.index = EmbeddedIndex(self.deployment.blobs)
        self.login, self.jobs = "Acme", []
        self.dispatch = Dispatch(self.deployment, self.index, self.owner, self.start)

    async def owner(self):
        return AppOwner(login=self.login, slug="Acme-Review")

    async def start(self, job):
        self.jobs.append(job)

    async def deliver(self, name, *, on="Acme/Shop", installed=1, **payload):
        """The job that it started, if any."""
        self.jobs.clear()
        if event := trim(name, "guid-1", payload_of(on, installed) | payload):
            await self.dispatch.receive(Event.model_validate_json(json.dumps(event)))
        return next(iter(self.jobs), None)

    def runs(self, name="acme/shop"):
        return Runs(self.deployment.store(name))


def payload_of(repository="acme/shop", installation=1):
    about = {"full_name": repository, "default_branch": "main"}
    return {"repository": about, "installation": {"id": installation}, "sender": PERSON}


def comment(body, user=PERSON, **fields):
    return {"action": "created", "comment": {"id": 5, "body": body, "user": user} | fields}


@pytest.fixture
def app():
    return App()


@pytest.mark.parametrize("action", ["opened", "synchronize", "reopened", "ready_for_review"])
async def test_a_pull_request_gets_a_review_named_after_the_delivery_whoever_wrote_it(app, action):
    job = await app.deliver("pull_request", action=action, pull_request=PULL | {"draft": True}, sender=BOT)
    assert job == Job(id="guid-1", kind="review", repository="acme/shop", installation=1, number=7, head="abc")


async def test_closing_a_pull_request_starts_the_learning_and_the_job_that_stops_its_review(app):
    await app.deliver("pull_request", action="closed", pull_request=PULL)
    started = [(job.id, job.kind, job.number) for job in app.jobs]
    assert started == [("guid-1", "closed", 7), ("guid-1-recount", "recount", 7)]


async def test_only_an_edit_that_retargets_starts_a_review(app):
    edit = {"action": "edited", "pull_request": PULL}
    assert await app.deliver("pull_request", **edit, changes={"body": {"from": ""}}) is None
    assert (await app.deliver("pull_request", **edit, changes={"base": {"ref": {"from": "dev"}}})).kind == "review"


@pytest.mark.parametrize(
    ("name", "payload", "wanted"),
    [
        ("issues", {"action": "opened", "issue": {"number": 3}}, {"kind": "issue", "number": 3, "asked": False}),
        (
            "merge_group",
            {"action": "checks_requested", "merge_group": {"head_sha": "def"}},
            {"kind": "merge_group", "head": "def"},
        ),
        (
            "issue_comment",
            comment("/full-review") | {"issue": UNDER_PULL},
            {"kind": "review", "full": True, "asked": True, "sender": "maintainer"},
        ),
        (
            "issue_comment",
            comment("/analyze") | {"issue": {"number": 3}},
            {"kind": "issue", "asked": True, "sender": "maintainer"},
        ),
        (
            "issue_comment",
            comment("/forget old-rule") | {"issue": {"number": 3}},
            {"kind": "forget", "text": "old-rule", "sender": "maintainer"},
        ),
        (
            "pull_request_review_comment",
            comment("/remember Use UTC.", in_reply_to_id=4) | {"pull_request": PULL},
            {"kind": "remember", "text": "Use UTC.", "sender": "maintainer", "comment": 5},
        ),
        (
            "pull_request_review_comment",
            comment("Why?", in_reply_to_id=4) | {"pull_request": PULL},
            {"kind": "reply", "number": 7, "sender": "maintainer", "comment": 5},
        ),
        (
            "pull_request_review_thread",
            {"action": "resolved", "pull_request": PULL},
            {"kind": "recount", "asked": False},
        ),
    ],
)
async def test_each_event_starts_its_job(app, name, payload, wanted):
    job = await app.deliver(name, **payload)
    assert job.model_dump(include=set(wanted)) == wanted


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("ping", {}),
        ("pull_request", {"action": "labeled", "pull_request": PULL}),
        ("pull_request", {"action": "opened", "pull_request": PULL, "installation": None}),
        ("issue_comment", comment("Looks good") | {"issue": UNDER_PULL}),
        ("issue_comment", comment(None) | {"issue": UNDER_PULL}),
        ("issue_comment", comment("/full-review", BOT) | {"issue": UNDER_PULL}),
        ("issue_comment", comment("/full-review") | {"issue": UNDER_PULL, "action": "edited"}),
        ("pull_request_review_comment", comment("A new thread") | {"pull_request": PULL}),
        ("pull_request_review_comment", comment("/full-review", BOT, in_reply_to_id=4) | {"pull_request": PULL}),
        ("pull_request_review_thread", {"action": "resolved", "pull_request": PULL, "sender": BOT}),
        ("check_suite", {"action": "rerequested", "check_suite": {"head_sha": "abc", "pull_requests": []}}),
    ],
)
async def test_other_events_start_nothing(app, name, payload):
    assert await app.deliver(name, **payload) is None


@pytest.mark.parametrize(
    ("push", "indexed"),
    [
        ({"commits": [{"removed": [".sakura/rules/time.md"]}]}, True),
        ({"commits": [{"modified": ["app.py"]}], "forced": True}, True),
        ({"commits": [{"modified": ["app.py"]}] * 20}, True),
        ({"commits": [{"modified": ["app.py"], "added": [".sakura/memory/2026-04-20_PR1_abc.md"]}]}, False),
        ({"commits": [{"added": [".sakura/rules/time.md"]}], "ref": "refs/heads/feature"}, False),
    ],
)
async def test_a_push_to_the_default_branch_is_indexed_if_it_may_have_changed_a_document(app, push, indexed):
    await app.deliver("push", **{"ref": "refs/heads/main"} | push)
    assert [job.kind for job in app.jobs] == ["index"] * indexed


@pytest.mark.parametrize(("kind", "number"), [("review", 7), ("merge_group", None)])
async def test_a_rerun_that_names_no_pull_request_is_found_in_the_log(app, kind, number):
    for check_run, logged in ((40, number), (41, 8)):
        await app.runs().begin(Job(id=f"run-{check_run}", kind=kind, repository="acme/shop", number=logged))
        await app.runs().note(f"run-{check_run}", check_run=check_run, head="abc")
    check = {"id": 40, "head_sha": "abc", "pull_requests": []}
    job = await app.deliver("check_run", action="rerequested", check_run=check)
    assert (job.kind, job.number, job.head, job.full) == (kind, number, "abc", False)


async def test_a_rerun_that_the_log_has_forgotten_goes_by_the_payload(app):
    suite = {"head_sha": "abc", "pull_requests": [PULL]}
    job = await app.deliver("check_suite", action="rerequested", check_suite=suite)
    assert (job.kind, job.number, job.asked) == ("review", 7, True)


async def test_only_the_apps_owner_is_served_and_a_refusal_is_logged_with_its_reason(app):
    assert await app.deliver("pull_request", on="other/tool", action="opened", pull_request=PULL) is None
    [run] = await app.runs("other/tool").all()
    assert (run.status, run.reason) == ("refused", "other is not in allowed_accounts")


async def test_allowed_accounts_replaces_the_owner_from_the_next_event_on(app):
    await app.deployment.save_settings({"allowed_accounts": ["Other"]}, over=0)
    assert await app.deliver("pull_request", on="other/tool", action="opened", pull_request=PULL)
    assert await app.deliver("pull_request", on="acme/shop", action="opened", pull_request=PULL) is None


async def test_the_owner_of_a_new_app_is_served_at_once(app):
    assert await app.deliver("pull_request", on="other/tool", action="opened", pull_request=PULL) is None
    app.login = "other"
    await app.deployment.save_app(8, "PEM")
    assert await app.deliver("pull_request", on="other/tool", action="opened", pull_request=PULL)


async def install(app, installation, *names):
    listed = [{"full_name": name} for name in names]
    await app.deliver("installation", installed=installation, action="created", repositories=listed)
    for name in names:
        await app.runs(name).begin(Job(id="run", kind="review", repository=name))
        await app.deployment.blobs.put(f"{name}/runs/run/receipt.json", b"{}")
        await app.index.update(name, [Indexed("passage", ["time"])], [])


async def kept(app):
    deployment = app.deployment
    registered = {repository.name for repository in await deployment.repositories()}
    assert {scope for scope, _ in deployment.state.items} - {"deployment"} == registered
    assert {"/".join(key.split("/")[:2]) for key in deployment.blobs.data} == registered
    return registered


async def test_uninstalling_erases_that_installations_repositories_and_no_others(app):
    await install(app, 1, "acme/shop", "acme/shop-admin", "acme/site")
    await install(app, 2, "other/tool")
    await app.deliver("installation_repositories", action="removed", repositories_removed=[{"full_name": "Acme/Shop"}])
    assert await kept(app) == {"acme/shop-admin", "acme/site", "other/tool"}
    await app.deliver("installation", action="deleted")
    assert await kept(app) == {"other/tool"}


async def test_uninstalling_erases_every_repository_while_search_is_down_and_the_index_at_the_next_try(app):
    await install(app, 1, "acme/shop", "acme/site")
    index = AsyncMock(**{"drop.side_effect": [SearchDown("503"), None, None]})
    app.dispatch = replace(app.dispatch, index=index)
    with pytest.raises(SearchDown):
        await app.deliver("installation", action="deleted")
    assert {scope for scope, _ in app.deployment.state.items} == {"deployment"} and not app.deployment.blobs.data

    await app.deliver("installation", action="deleted")
    assert [asked.args for asked in index.drop.await_args_list[1:]] == [("acme/shop",), ("acme/site",)]
    assert await kept(app) == set()


async def test_events_of_an_earlier_installation_that_arrive_late_erase_nothing(app):
    await install(app, 2, "acme/shop")
    await app.deliver("pull_request", installed=1, action="opened", pull_request=PULL)
    await app.deliver("installation", installed=1, action="deleted", repositories=[{"full_name": "acme/shop"}])
    assert await kept(app) == {"acme/shop"}


def test_the_largest_payloads_fit_a_queue_message_and_any_delivery_id_can_name_an_execution():
    huge = comment("🌸" * 200_000) | {"issue": UNDER_PULL | {"body": "x" * 5_000_000}}
    many = {"action": "created", "repositories": [{"full_name": f"{'o' * 39}/{n:0100}"} for n in range(20_000)]}
    for name, payload in (("issue_comment", huge), ("installation", many)):
        event = trim(name, "not a guid: 交付" * 20, payload_of() | payload)
        assert len(json.dumps(event)) < 1024**2
        assert event["id"].isalnum() and event["id"].isascii() and len(event["id"]) <= 50


@pytest.mark.parametrize(
    ("text", "issue", "wanted"),
    [
        ("@acme-review why?", UNDER_PULL, [("question", "@acme-review why?"), ("acknowledge", "")]),
        ("/forget old", UNDER_PULL, [("forget", "old"), ("acknowledge", "")]),
        ("/full-review", {"number": 3}, [("help", "full-review"), ("acknowledge", "")]),
        ("/analyze", UNDER_PULL, [("help", "analyze"), ("acknowledge", "")]),
        ("/ask", UNDER_PULL, [("help", "ask"), ("acknowledge", "")]),
        ("@kim /review", UNDER_PULL, []),
        ("<!-- sakura:topic x -->\n\n/review", UNDER_PULL, []),
    ],
)
async def test_what_is_addressed_to_us_starts_its_job_and_a_reaction(app, text, issue, wanted):
    await app.deliver("issue_comment", **comment(text), issue=issue)
    assert [(job.kind, job.text) for job in app.jobs] == wanted


async def test_another_bots_command_in_a_thread_is_no_reply(app):
    said = comment("/retest", in_reply_to_id=4)
    assert await app.deliver("pull_request_review_comment", **said, pull_request=PULL) is None
